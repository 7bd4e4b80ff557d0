import { isApproved, LABELS } from '../../formats/mandrel/labels.ts';
import type { IssueName } from '../../formats/mandrel/references.ts';
import type { Issue, Issues } from '../api/issues.ts';
import { type Epic, findEpic, readEpic } from '../epic/index.ts';
import type { Memory } from './memory.ts';

/**
 * The epic as a run takes it. The labels that the run has set say nothing to it, and what was approved of a stranger's text
 * stays as it was approved. Taking every label off a story that has not begun withdraws the approval.
 */
export async function readForRun(issues: Issues, name: IssueName, memory: Memory): Promise<Epic> {
  const { approved } = memory;
  const edited: number[] = [];
  const lens = (issue: Issue): Issue => {
    const { number } = issue;
    const own = memory.labels[number]?.own;
    if (approved[number]?.isByLabel && !own && !isApproved(issue.labels)) delete approved[number];
    const labels = issue.labels.filter((label) => !own?.includes(label));
    const text = approved[number];
    if (!text) return { ...issue, labels };
    if (issue.state === 'open' && (text.title !== issue.title || text.body !== issue.body)) edited.push(number);
    return { ...issue, title: text.title, body: text.body, labels: [...labels, LABELS.ready] };
  };
  const epic = await readEpic(issues, name, lens);

  // Whoever blocks a story has not approved its text.
  const taken = epic.stories.filter(({ stage, isUnapproved }) => !['done', 'blocked'].includes(stage) && !isUnapproved);
  // Naming the epic approves it.
  for (const issue of [await findEpic(issues, name), ...taken.map((story) => story.issue)]) {
    const { number, title, body, labels } = issue;
    if (!approved[number] && !(await issues.isByWriter(epic.repo, issue)))
      approved[number] = { title, body, isByLabel: number !== epic.number && isApproved(labels) };
  }
  for (const number of edited)
    epic.warnings.push(
      `#${number} is by someone without write access, so the run keeps to the text that was approved.`,
    );
  return epic;
}
