import type { Work } from '../../core/state.ts';
import { writtenTask } from '../../formats/native/document.ts';
import { Draft } from '../../plan/edits/draft.ts';
import { suggestionsIn } from '../../plan/edits/replanners.ts';
import { headingsOf, isMarkdown, openSections, openTasks } from '../../plan/edits/replans.ts';
import { quote } from '../attempt/history.ts';
import { asJson } from '../edits/nodes.ts';
import { livePlan } from '../edits/plans.ts';
import type { Run } from '../run/index.ts';

/** What the replanner is told. */
export function replanningGuide(run: Run, node: Work): string {
  const draft = new Draft(run.state, livePlan(run));
  const suggestions = suggestionsIn(run.state).filter(({ to }) => to === node.spec.id);
  const { checklist } = run.record.landing ?? {};
  return `## Suggestions
${suggestions.map(({ id, message }) => `From task ${id}:\n${quote(message)}`).join('\n\n')}

${checklist && isMarkdown(draft.plan) ? listGuide(draft, checklist.file) : sectionsGuide(draft)}`;
}

function sectionsGuide(draft: Draft): string {
  const open = openSections(draft);
  const isOpen = new Set(open.flatMap(({ tasks }) => tasks));
  const others = draft.plan.tasks.filter((task) => !isOpen.has(task));
  const written = open.map(({ section, tasks }) => ({
    section,
    tasks: tasks.map((task) => ({ id: task.id, ...writtenTask(task), section: undefined })),
  }));
  return `## Tasks that cannot change
${quote(others.map(({ id, title }) => `${id} (${draft.standing(id).status}): ${title}`).join('\n'), Infinity)}

## Sections that have not started
${quote(asJson(written, 2), Infinity)}

## Your answer
End with one \`\`\`json block: a list of the sections that you revise, in the form above. The empty list, [], declines.
- A section that you list gets exactly the tasks that you give it, and goes if you give it none. Any other stays as it is.
- A task with only its "id" stays as it is. A task that keeps its id keeps the tasks that need it.
- A new task takes an "id" and a "prompt", and may have "needs", "paths", a "tier" from 1 to 5, and "test": true.
- Lower sections run first, and tests last. A new section may go anywhere after those that have started.
- You may not add or change commands, or touch what asks a person.`;
}

/** A checklist is its text, so its replanner answers with replacements in that. */
const listGuide = (draft: Draft, file: string): string => `## Sections that have not started
Read them in ${file}. No other part of it may change.
${quote([...new Set(openTasks(draft).map(headingsOf))].join('\n'), Infinity)}

## Your answer
End with one \`\`\`json block: a list of replacements in that file, each as { "old": TEXT, "new": TEXT }. The empty list, [], declines.
- Each "old" has to stand in the file exactly once.
- You may reword, add and remove boxes, and add sections after those that have started. Write them as the others are written.
- You may not tick a box, or touch one that is a person's job.`;
