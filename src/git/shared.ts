import { git, gitList, type Place } from './git.ts';
import { addedLines, changedFiles, resolveCommit } from './objects.ts';

/** What a task's worktree shares with the user's checkout, and a task can take from them by accident. */
export interface Shared {
  isBare: boolean;
  stash: { commit: string; message: string }[];
}

export async function sharedState(place: Place): Promise<Shared> {
  const [bare, entries] = await Promise.all([
    git(place, ['config', '--local', '--type=bool', 'core.bare'], { allow: [1] }),
    // Unlike `git stash list`, this works in a repository that has been made bare.
    gitList(place, [
      'log',
      '-g',
      '-z',
      '--ignore-missing',
      '--no-show-signature',
      '--format=%H %gs',
      'refs/stash',
      '--',
    ]),
  ]);
  const stash = entries.map((entry) => {
    const space = entry.indexOf(' ');
    return { commit: entry.slice(0, space), message: entry.slice(space + 1) };
  });
  return { isBare: bare === 'true', stash };
}

/** Undoes such accidents, and gives the messages of the stash entries that have ended up in the change from `base` to `tree`. */
export async function restoreShared(place: Place, before: Shared, base: string, tree: string): Promise<string[]> {
  const now = await sharedState(place);
  if (now.isBare && !before.isBare) await git(place, ['config', '--local', 'core.bare', 'false']);
  const taken: string[] = [];
  for (const { commit, message } of before.stash.toReversed()) {
    if (now.stash.some((entry) => entry.commit === commit) || !(await holdsStash(place, commit, base, tree))) continue;
    await git(place, ['stash', 'store', '--message', message, commit]);
    taken.push(message);
  }
  return taken;
}

/** Git does not record who popped an entry. It was the task, if its change has most of the entry's lines. */
async function holdsStash(place: Place, entry: string, base: string, tree: string): Promise<boolean> {
  if (!(await resolveCommit(place, entry))) return false;
  const changed = new Set(await changedFiles(place, base, tree));
  const untracked = await resolveCommit(place, `${entry}^3`);
  const parts = [{ side: entry, files: await changedFiles(place, `${entry}^`, entry) }];
  if (untracked)
    parts.push({ side: untracked, files: await gitList(place, ['ls-tree', '-rz', '--name-only', untracked]) });
  if (!parts.some(({ files }) => files.some((file) => changed.has(file)))) return false;
  let balance = 0;
  for (const { side, files } of parts) {
    for (const file of files) {
      const held = new Set(changed.has(file) ? await addedLines(place, base, tree, file) : []);
      for (const line of await addedLines(place, `${entry}^`, side, file))
        if (line.trim()) balance += held.has(line) ? 1 : -1;
    }
  }
  return balance > 0;
}
