import { git, type Place } from './git.ts';
import { addedLines, blobAt, readBlob } from './objects.ts';

/** A merge that git could not finish: `mine` is the task's work, and `theirs` the tip. */
export interface Conflict {
  files: string[];
  mine: string;
  theirs: string;
}

export interface Unresolved {
  /** Files that still hold conflict markers. */
  marked: string[];
  /** Files that are the task's version again, with the other side's change thrown away. */
  overwritten: string[];
}

export async function unresolved(place: Place, conflicts: Conflict[], tree: string): Promise<Unresolved> {
  const marked = new Set<string>();
  const overwritten = new Set<string>();
  for (const conflict of conflicts) {
    for (const file of conflict.files) {
      if ((await addedLines(place, conflict.theirs, tree, file)).some((line) => isMarker(line, file))) marked.add(file);
      else if (await dropsTheirs(place, conflict, tree, file)) overwritten.add(file);
    }
  }
  return { marked: [...marked], overwritten: [...overwritten] };
}

function isMarker(line: string, file: string): boolean {
  // In prose, a row of equals signs underlines a heading.
  return /^(<{7}|>{7}|\|{7}) /.test(line) || (/^={7}\r?$/.test(line) && !/\.(md|markdown|rst|adoc)$/i.test(file));
}

async function dropsTheirs(place: Place, { mine, theirs }: Conflict, tree: string, file: string): Promise<boolean> {
  const [resolved, own] = await Promise.all([blobAt(place, tree, file), blobAt(place, mine, file)]);
  if (!resolved || resolved.id !== own?.id) return false;
  const added = await addedLines(place, await git(place, ['merge-base', mine, theirs]), theirs, file);
  const kept = new Set((await readBlob(place, resolved)).toString().split('\n'));
  return added.length === 0 || added.some((line) => !kept.has(line));
}
