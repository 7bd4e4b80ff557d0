import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isFolder, namesIn, readFrom, readJson, removeLargeFolder, writeJson } from '../system/files.ts';
import { withLock } from '../system/lock.ts';
import { git, gitList, gitPath, literally, type Place } from './git.ts';
import { statusEntries } from './repository.ts';

export interface WorktreeSite {
  repository: Place;
  path: string;
  /** Worktrees that are added or removed at the same moment trip over each other's half-written records. */
  lock: string;
}

/** What a killed command, or an agent, may have left half done. Only one job uses a worktree at a time. */
const LEFTOVERS = ['index.lock', 'HEAD.lock', 'ORIG_HEAD.lock', 'rebase-merge', 'rebase-apply', 'sequencer'];

const recordOf = (path: string) => `${path}.json`;

/** The worktree at `site`, if it is there and whole. */
export function worktreeAt({ repository, path }: WorktreeSite): Place | undefined {
  const gitDir = readJson<{ gitDir: string }>(recordOf(path))?.gitDir;
  // Through a link, a checkout would overwrite whatever that points to.
  if (!gitDir || !isFolder(path) || !existsSync(join(gitDir, 'HEAD'))) return undefined;
  return { root: path, gitDir, anonymous: repository.anonymous };
}

/** The same, cleared for use by one who has it to themselves. */
export function existingWorktree(site: WorktreeSite): Place | undefined {
  const worktree = worktreeAt(site);
  if (worktree)
    for (const name of LEFTOVERS) rmSync(join(worktree.gitDir ?? '', name), { recursive: true, force: true });
  return worktree;
}

/** A new, empty worktree. Whatever was at `site` is lost. */
export async function addWorktree(site: WorktreeSite, commit: string): Promise<Place> {
  const { repository, path } = site;
  await removeWorktree(site);
  mkdirSync(dirname(path), { recursive: true });
  await withLock(site.lock, async () => {
    await forgetHalfAdded(repository);
    // Forced twice, it replaces the record of an add that was killed later on.
    await git(repository, ['worktree', 'add', '-f', '-f', '--no-checkout', '--detach', path, commit]);
  });
  const gitDir = await git({ root: path }, ['rev-parse', '--absolute-git-dir']);
  // The user's sparse patterns would hide files from the check.
  rmSync(join(gitDir, 'info', 'sparse-checkout'), { force: true });
  writeJson(recordOf(path), { gitDir });
  return { root: path, gitDir, anonymous: repository.anonymous };
}

/** An add that was killed early can leave a record of ours on which every later worktree command fails. */
async function forgetHalfAdded(repository: Place): Promise<void> {
  const records = await gitPath(repository, 'worktrees');
  for (const name of namesIn(records)) {
    const isOurs = /^(seat|check)-\d+$/.test(name);
    if (isOurs && readFrom(join(records, name, 'commondir'), 0).length === 0)
      rmSync(join(records, name), { recursive: true });
  }
}

export async function removeWorktree({ repository, path, lock }: WorktreeSite): Promise<void> {
  // It stays until git has forgotten the worktree, so that a removal which was killed is found and finished.
  const mark = `${path}.leaving`;
  const wasAdded = [path, recordOf(path), mark].some(existsSync);
  if (wasAdded) writeFileSync(mark, '');
  rmSync(recordOf(path), { force: true });
  await removeLargeFolder(path);
  // It exits 128 when it has no record of the worktree.
  if (wasAdded) await withLock(lock, () => git(repository, ['worktree', 'remove', '-f', '-f', path], { allow: [128] }));
  rmSync(mark, { force: true });
}

/** While it holds the only copy of some work, `git worktree remove` and `prune` pass it over. */
export function protect({ gitDir = '' }: Place): void {
  writeFileSync(join(gitDir, 'locked'), 'A task of Slipway is at work here. End it with `slipway stop`.');
}

/** Also lets go of a branch that the task has switched to, which nobody else could check out or move. */
export async function release(worktree: Place): Promise<void> {
  const { gitDir = '' } = worktree;
  rmSync(join(gitDir, 'locked'), { force: true });
  // It exits 128 on a branch that has no commit yet.
  if (readFrom(join(gitDir, 'HEAD'), 0).toString().startsWith('ref:'))
    await git(worktree, ['update-ref', '--no-deref', 'HEAD', 'HEAD'], { allow: [128] });
}

/** Makes the worktree show `commit`, and nothing else but the untracked paths in `keep`, and ignored ones if asked. */
export async function checkOut(worktree: Place, commit: string, keep: string[], keepIgnored = false): Promise<void> {
  // These marks outlast a checkout, and would hide the next task's changes.
  if ((await gitList(worktree, ['ls-files', '-z', '-v'])).some((entry) => /^[a-zS]/.test(entry)))
    throw new Error(`git has been told to overlook files in ${worktree.root}.`);
  const link = join(worktree.root, '.git');
  rmSync(link, { recursive: true, force: true });
  writeFileSync(link, `gitdir: ${worktree.gitDir}\n`);
  await git(worktree, ['checkout', '--quiet', '--force', '--detach', commit]);
  await git(worktree, ['clean', keepIgnored ? '-ffdq' : '-ffdxq', ...keep.map(sparing)]);
}

/** Removes what is untracked at `paths`, apart from `keep`, and the folders that this leaves empty. */
export async function removeUntracked(worktree: Place, paths: string[], keep: string[]): Promise<void> {
  if (paths.length > 0) await git(worktree, ['clean', '-ffdxq', ...keep.map(sparing), '--', ...paths.map(literally)]);
  await git(worktree, ['clean', '-ffdq', ...keep.map(sparing)]);
}

const sparing = (path: string) => `--exclude=/${path.replace(/[\\*?[ ]/g, '\\$&')}`;

/** Every untracked file, ignored or not. Only a folder that is itself ignored, or a repository, stands for what is in it. */
export async function untrackedEntries(worktree: Place): Promise<string[]> {
  const entries = await statusEntries(worktree, '--ignored=matching');
  return entries.flatMap(({ mark, path }) => (mark === '??' || mark === '!!' ? path : []));
}

/** The same in few paths: any folder without tracked files stands for what is in it. */
export const untrackedPaths = (worktree: Place): Promise<string[]> =>
  gitList(worktree, ['ls-files', '-z', '--others', '--directory']);

/** Those that are not ignored. A repository is listed as its folder. */
export const newFiles = (worktree: Place): Promise<string[]> =>
  gitList(worktree, ['ls-files', '-z', '--others', '--exclude-standard']);
