import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { namesIn, readFrom } from '../system/files.ts';
import { git, gitPath, type Place } from './git.ts';
import { isAncestor, resolveCommit } from './objects.ts';

export async function refsBelow(place: Place, prefix: string): Promise<string[]> {
  return (await git(place, ['for-each-ref', '--format=%(refname)', `${prefix}/`])).split('\n').filter(Boolean);
}

/** All of them or none. */
export async function deleteRefs(place: Place, refs: string[]): Promise<void> {
  if (refs.length === 0) return;
  await git(place, ['update-ref', '--stdin'], { input: refs.map((ref) => `delete ${ref}\n`).join('') });
}

/** All of them or none. */
export async function moveRefs(place: Place, refs: string[], renamed: (ref: string) => string): Promise<void> {
  if (refs.length === 0) return;
  const input = refs.map((ref) => `update ${renamed(ref)} ${ref}\ndelete ${ref}\n`).join('');
  await git(place, ['update-ref', '--stdin'], { input });
}

/** For refs that only one job writes. With `from`, it is a compare-and-swap; an empty one means that the ref is new. */
export async function setRef(place: Place, ref: string, commit: string, from?: string): Promise<void> {
  const update = () => git(place, ['update-ref', '-m', 'slipway', ref, commit, ...(from === undefined ? [] : [from])]);
  await update().catch(async (error) => {
    if ((await resolveCommit(place, ref)) === commit) return;
    // Git has already waited for this lock, so the command that took it was killed.
    const stale = await gitPath(place, `${ref}.lock`);
    if (!existsSync(stale)) throw error;
    rmSync(stale);
    await update();
  });
}

/** A rebase or a bisection detaches HEAD, and writes here which branch it will come back to. */
const RETURNS_TO = ['rebase-merge/head-name', 'rebase-apply/head-name', 'BISECT_START'];

/** The checkout that has the branch, under any of its names, or will go back to it. */
export async function checkoutUsing(place: Place, branch: string): Promise<string | undefined> {
  const named = `refs/heads/${branch}`;
  const [alias, common] = await Promise.all([
    git(place, ['symbolic-ref', '--quiet', named], { allow: [1, 128] }),
    git(place, ['rev-parse', '--path-format=absolute', '--git-common-dir']),
  ]);
  const ref = alias || named;
  const user = await git(place, ['for-each-ref', '--format=%(worktreepath)', ref]);
  if (user) return user;
  const linked = join(common, 'worktrees');
  const gitDirs = [common, ...namesIn(linked).map((name) => join(linked, name))];
  const returnsTo = (file: string) => readFrom(file, 0).toString().trim();
  const busy = gitDirs.find((folder) =>
    RETURNS_TO.map((file) => returnsTo(join(folder, file))).some(
      (name) => name === ref || `refs/heads/${name}` === ref,
    ),
  );
  return busy && `${busy}, for a rebase or a bisection`;
}

/** Moves a branch forward, or creates it. Throws, and moves nothing, when that would disturb someone's work. */
export async function advanceBranch(place: Place, branch: string, commit: string): Promise<void> {
  const ref = `refs/heads/${branch}`;
  const current = await resolveCommit(place, ref);
  if (current && (await isAncestor(place, commit, current))) return;
  if (current && !(await isAncestor(place, current, commit))) {
    throw new Error(
      `${branch} has commits that are not this run's. Merge ${commit.slice(0, 12)} into it, or set those commits aside with \`git branch -m ${branch} NAME\`.`,
    );
  }
  const user = await checkoutUsing(place, branch);
  if (user)
    throw new Error(`${branch} is checked out in ${user}, so it was not moved. Switch to another branch there.`);
  await setRef(place, ref, commit, current ?? '');
}
