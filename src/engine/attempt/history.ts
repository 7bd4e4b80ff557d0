import type { Objection } from '../../core/events.ts';
import { lineage, type Work } from '../../core/state.ts';
import { factsOf, partsOf } from '../../plan/running/scope.ts';
import type { Prompt } from '../../plan/subject.ts';
import { readFrom } from '../../system/files.ts';
import type { Run } from '../run/index.ts';

// The parts of a prompt that tell what has happened to the task so far.

const LONGEST_ANSWER = 8000;

/** As a Markdown quotation, in which no line counts as the agent's own. A long text keeps its end. */
export function quote(text: string, longest = LONGEST_ANSWER): string {
  const whole = text.trim();
  return (whole.length > longest ? `…${whole.slice(-longest)}` : whole).replace(/^/gm, '> ');
}

/** Why the task is being done again, with both sides' earlier answers. */
export function redoing({ world }: Run, node: Work, { verbatim }: Prompt): string | undefined {
  const target = lineage(node).find((one) => one.feedback);
  const feedback = target?.feedback;
  // The tasks of a construct are new in each generation, so what came before is the construct's.
  const redone = node.earlier ? node : (target ?? node);
  const own = world.load(redone.earlier?.output, redone).text;
  const yours = own.trim() && `${redone === node ? 'Your' : 'The'} earlier answer:\n${quote(own)}`;
  const hasLanded = redone === node ? node.earlier?.landedAs : node.spec.landing;
  const landed = hasLanded && 'The earlier changes that have landed are in the worktree. Build on them.';
  const joined = (...parts: (string | false | undefined)[]) => parts.filter(Boolean).join('\n\n');
  if (!feedback) {
    if (verbatim || !node.earlier) return undefined;
    return joined('## Once more\nWork that this task builds on was sent back and has been done again.', yours, landed);
  }
  const theirs = world.load(feedback.output, node).text;
  return joined(
    `## Sent back\n${feedback.from} sent this work back:\n${quote(feedback.reason)}`,
    theirs.trim() !== '' && !feedback.reason.includes(theirs.trim()) && `Its whole answer:\n${quote(theirs)}`,
    yours,
    landed,
  );
}

export function history(run: Run, node: Work, { verbatim }: Prompt): (string | undefined)[] {
  return [
    answers(node),
    subTasks(run, node),
    node.objection && turnedBack(node.objection),
    verbatim ? undefined : lastAttempt(node),
  ];
}

function answers(node: Work): string | undefined {
  const given = node.answers
    .filter(({ about }) => about === 'work')
    .map(({ question, text }) => `You asked:\n${quote(question)}\n\nThe answer:\n${quote(text, Infinity)}`);
  return given.length > 0 ? `## Your questions\n${given.join('\n\n')}` : undefined;
}

function subTasks({ world }: Run, node: Work): string | undefined {
  const reports = partsOf(node)
    .map((part) => factsOf(world, part))
    .map(({ id, status, output, error }) => `Sub-task ${id} (${status}):\n${quote(error || output)}`);
  return reports.length > 0
    ? `## Your sub-tasks\nThey have ended. Go on from here.\n\n${reports.join('\n\n')}`
    : undefined;
}

export function turnedBack({ type, reason, log }: Objection): string {
  if (type === 'invalid') return `## Answer again\nThe task was sent back, because ${reason}.`;
  const heading = `## Repair needed\nThe work could not land: ${reason}.`;
  if (type === 'conflict') return heading;
  const output = log ? readFrom(log, 0).toString() : '';
  const evidence = output && ` It printed:\n\n${output.replace(/^/gm, '    ')}`;
  return `${heading}${evidence}\n\nMend the cause. Do not delete, skip or weaken tests to get past the check.`;
}

function lastAttempt({ ending }: Work): string | undefined {
  switch (ending?.type) {
    case 'died':
    case 'interrupted':
      return '## Going on\nAn earlier attempt at this task was interrupted. See how far it got, and finish the task.';
    case 'failed':
    case 'blocked':
      return `## Trying again\nAn earlier attempt at this task did not succeed:\n${ending.reason.replace(/^/gm, '> ')}`;
    default:
      return undefined;
  }
}
