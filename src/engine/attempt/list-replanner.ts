import type { Draft } from '../../plan/edits/draft.ts';
import { headingsOf, openTasks } from '../../plan/edits/replans.ts';
import { RefusalError } from '../errors.ts';
import { quote } from './history.ts';

// A checklist is its text, so its replanner answers with replacements in that.

export const listGuide = (draft: Draft, file: string): string => `## Sections that have not started
Read them in ${file}. No other part of it may change.
${quote([...new Set(openTasks(draft).map(headingsOf))].join('\n'), Infinity)}

## Your answer
End with one \`\`\`json block: a list of replacements in that file, each as { "old": TEXT, "new": TEXT }. The empty list, [], declines.
- Each "old" has to stand in the file exactly once.
- You may reword, add and remove boxes, and add sections after those that have started. Write them as the others are written.
- You may not tick a box, or touch one that is a person's job.`;

export function withReplacements(list: string, replacements: unknown[]): string {
  const asInList = (text: string) => text.replace(/\r?\n/g, list.includes('\r\n') ? '\r\n' : '\n');
  return replacements.reduce((text: string, replacement, index) => {
    const { old, new: fresh } = Object(replacement);
    if (typeof old !== 'string' || typeof fresh !== 'string' || old === '')
      throw new RefusalError(`Replacement ${index + 1} needs the texts "old" and "new".`);
    const parts = text.split(asInList(old));
    if (parts.length !== 2)
      throw new RefusalError(
        `The "old" of replacement ${index + 1} is in the list ${parts.length - 1} times, not once.`,
      );
    return parts.join(asInList(fresh));
  }, list);
}
