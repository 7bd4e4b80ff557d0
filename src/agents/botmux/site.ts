import { existsSync, mkdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Assignment } from '../protocol.ts';

const LONGEST_NAME = 100;
const MOST_MEGABYTES = 16;

export const numbered = (count: number) => String(count).padStart(3, '0');

/** The id of a node in a loop's body. */
export const expanded = (loop: string, round: number, id: string) => `${loop}.i${numbered(round)}.${id}`;

export const nodeId = ({ loop, task }: Assignment) => (loop ? expanded(loop.id, loop.round, task) : task);

export function siteAt(folder: string) {
  return {
    folder,
    goal: join(folder, 'goal.txt'),
    inputs: join(folder, 'inputs.json'),
    work: join(folder, 'work'),
    manifest: join(folder, 'manifest.json'),
    ask: join(folder, 'ask.json'),
    answer: join(folder, 'answer.json'),
    reason: join(folder, 'revisit-reason.md'),
    log: join(folder, 'pty.log'),
  };
}

/** An attempt's directory. */
export type Site = ReturnType<typeof siteAt>;

/** Makes the next attempt's directory, beside those of the instance's earlier ones. */
export function openSite(assignment: Assignment): { site: Site; earlier: Site[] } {
  // Neither form can be `..`, whatever the id.
  const name = nodeId(assignment)
    .replace(/[^\w.-]/g, '_')
    .slice(0, LONGEST_NAME);
  const instance = assignment.loop ? name : `${name}#${numbered(assignment.generation)}`;
  const earlier: Site[] = [];
  for (;;) {
    const site = siteAt(join(assignment.folder, instance, 'attempts', numbered(earlier.length + 1)));
    if (existsSync(site.folder)) earlier.push(site);
    else {
      mkdirSync(site.work, { recursive: true });
      return { site, earlier };
    }
  }
}

/** What a worker wrote, or why it cannot be read. */
export function readWritten(
  file: string,
): { value: unknown; fault?: undefined } | { value?: undefined; fault: string } {
  try {
    const stats = statSync(file, { throwIfNoEntry: false });
    if (!stats?.isFile()) return { fault: 'was not written' };
    if (stats.size > MOST_MEGABYTES << 20) return { fault: `is larger than ${MOST_MEGABYTES} MB` };
    return { value: JSON.parse(new TextDecoder().decode(readFileSync(file))) };
  } catch (error) {
    return { fault: `cannot be read as JSON: ${(error as Error).message}` };
  }
}
