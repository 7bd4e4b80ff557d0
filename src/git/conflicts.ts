import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { git, gitList, type Place, runGit } from './git.ts';
import { addedLines, blobAt, changedFiles, readBlob, withWorkingFiles } from './objects.ts';
import { newFiles } from './worktree.ts';

/** A merge that git could not finish: `mine` is the task's work, `theirs` the tip, and `left` a tree with the files as git left them. */
export interface Conflict {
  files: string[];
  mine: string;
  theirs: string;
  left: string;
}

export interface Unresolved {
  /** Files that still hold conflict markers. */
  marked: string[];
  /** Files in which one side's change was thrown away. */
  overwritten: string[];
}

/** Merges a task's work into a worktree that shows the tip. A conflict leaves it in mid-merge, as a person would meet it. */
export async function mergeWork(worktree: Place, tip: string, work: string): Promise<Conflict | undefined> {
  // Git will not overwrite an untracked file, such as a lock file that setup has made.
  const untracked = new Set(await newFiles(worktree));
  for (const path of await changedFiles(worktree, tip, work))
    if (untracked.has(path)) rmSync(join(worktree.root, path));

  const { code } = await runGit(worktree, ['merge', '--no-commit', '--no-ff', '--no-verify-signatures', work], {
    allow: [1],
  });
  const unmerged = await gitList(worktree, ['ls-files', '-z', '--unmerged']);
  const files = [...new Set(unmerged.map((entry) => entry.slice(entry.indexOf('\t') + 1)))];
  if (files.length > 0) return { files, mine: work, theirs: tip, left: await withWorkingFiles(worktree, tip, files) };
  if (code !== 0)
    throw new Error(
      `git could not merge the task's earlier work, ${work}, with the tip. To do without that work, replace the task with \`slipway retry --as\`.`,
    );
  await git(worktree, ['merge', '--quit']);
  return undefined;
}

export async function unresolved(place: Place, conflicts: Conflict[], tree: string): Promise<Unresolved> {
  const marked = new Set<string>();
  const overwritten = new Set<string>();
  for (const conflict of conflicts) {
    for (const file of conflict.files) {
      if ((await addedLines(place, conflict.theirs, tree, file)).some((line) => isMarker(line, file))) marked.add(file);
      else if (await dropsASide(place, conflict, tree, file)) overwritten.add(file);
    }
  }
  return { marked: [...marked], overwritten: [...overwritten] };
}

function isMarker(line: string, file: string): boolean {
  // In prose, a row of equals signs underlines a heading.
  return /^(<{7}|>{7}|\|{7}) /.test(line) || (/^={7}\r?$/.test(line) && !/\.(md|markdown|rst|adoc)$/i.test(file));
}

async function dropsASide(
  place: Place,
  { mine, theirs, left }: Conflict,
  tree: string,
  file: string,
): Promise<boolean> {
  const base = await git(place, ['merge-base', mine, theirs]);
  const [resolved, own, other, original, untouched] = await Promise.all(
    [tree, mine, theirs, base, left].map((side) => blobAt(place, side, file)),
  );
  // Some conflicts have no markers, such as an edit against a deletion. There git has picked a side by itself.
  if (resolved && resolved.id === untouched?.id) return true;
  const [keepsMine, keepsTheirs] = [resolved?.id === own?.id, resolved?.id === other?.id];
  const [loser, lost] = keepsMine ? [theirs, other] : [mine, own];
  if (keepsMine === keepsTheirs || lost?.id === original?.id) return false;
  // One side may hold all that the other added.
  const added = await addedLines(place, base, loser, file);
  const kept = new Set(resolved && (await readBlob(place, resolved)).toString().split('\n'));
  return added.length === 0 || added.some((line) => !kept.has(line));
}
