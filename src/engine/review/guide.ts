import { arrivals } from '../../core/arrivals.ts';
import type { Node } from '../../core/state.ts';
import { render } from '../../plan/expressions/template.ts';
import { tickedTasks } from '../../plan/lowering/review.ts';
import { scopeOf } from '../../plan/running/scope.ts';
import { subjectOf } from '../../plan/subject.ts';
import { quote } from '../attempt/history.ts';
import { reportedOutcome } from '../attempt/outcome.ts';
import { outputOf } from '../run/deliveries.ts';
import type { Run } from '../run/index.ts';

/** The characters that all tasks share for each kind of text, and the least and most that one gets. */
const ROOM = { all: 40_000, least: 120, most: 4000 };

/** What the reviewer is told of the run. */
export function reviewGuide(run: Run): string {
  const { checklist, first } = run.landing;
  const { check } = run.record;
  const tasks = tickedTasks(run.state);
  const room = Math.min(ROOM.most, Math.max(ROOM.least, Math.floor(ROOM.all / tasks.length)));
  const spec = checklist
    ? `The spec is the task list ${checklist.file}${checklist.documents.length > 0 ? ', with the documents above' : ''}.`
    : 'The spec is the plan: what each task below was asked to do.';
  return `## The work
${spec} The work is all that came after commit ${first}.
${check ? `This check passes on it: ${check}` : 'No check has been run on it.'}

## Ticked tasks
${tasks.map((task) => entryOf(run, task, room)).join('\n\n')}

## What to find
Name only tasks from the list above, each by its id, with a reason of a sentence or two.
- "unverified": each task that no test and no part of the check exercises, so that nothing would notice if it were broken. These are only reported.
- "redo": each task whose work is missing, a stub, or at odds with the spec. Its agent is given your reason, so say what has to change, and where.
Send nothing back over style, or for want of tests that the spec does not ask for. Either list may be empty.`;
}

function entryOf(run: Run, node: Node, room: number): string {
  const { title, action, ticks, amendment } = subjectOf(node.spec);
  const told = (label: string, text?: string | false) =>
    text && `${label}:\n${quote(text.length > room ? `${text.slice(0, room)}…` : text)}`;
  const answer = outputOf(run.layout, node);
  const outcome = reportedOutcome(answer, node.spec.id);
  const commits = arrivals(node).flatMap(({ commit }) => commit?.slice(0, 12) ?? []);
  return [
    `### ${node.spec.id}: ${title}`,
    `Outcome: ${node.isAttested ? 'a person vouched for it, so it cannot be sent back' : (outcome?.word ?? 'done')}`,
    `Commit: ${commits.join(', ') || 'none of its own'}`,
    // The list has the text of a box.
    told('It was asked', !ticks && action && 'prompt' in action && render(action.prompt, scopeOf(run.world, node))),
    told('An amendment changed it', amendment),
    told('It has been done again, after this complaint', node.feedback?.reason),
    told('Its agent reported', outcome?.evidence ?? answer.trim()),
  ]
    .filter(Boolean)
    .join('\n');
}
