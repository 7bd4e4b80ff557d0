import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readJson, writeJson } from '../system/files.ts';
import { withLock } from '../system/lock.ts';
import { git, gitList, type Place, runGit } from './git.ts';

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
export function existingWorktree({ repository, path }: WorktreeSite): Place | undefined {
  const gitDir = readJson<{ gitDir: string }>(recordOf(path))?.gitDir;
  if (!gitDir || !existsSync(path) || !existsSync(join(gitDir, 'HEAD'))) return undefined;
  for (const name of LEFTOVERS) rmSync(join(gitDir, name), { recursive: true, force: true });
  return { root: path, gitDir, anonymous: repository.anonymous };
}

/** A new, empty worktree. Whatever was at `site` is lost. */
export async function addWorktree(site: WorktreeSite, commit: string): Promise<Place> {
  const { repository, path } = site;
  await removeWorktree(site);
  mkdirSync(dirname(path), { recursive: true });
  // Forced twice, it replaces the record of an add that was killed halfway.
  await withLock(site.lock, () =>
    git(repository, ['worktree', 'add', '-f', '-f', '--no-checkout', '--detach', path, commit]),
  );
  const gitDir = await git({ root: path }, ['rev-parse', '--absolute-git-dir']);
  writeJson(recordOf(path), { gitDir });
  return { root: path, gitDir, anonymous: repository.anonymous };
}

export async function removeWorktree({ repository, path, lock }: WorktreeSite): Promise<void> {
  const wasAdded = existsSync(path) || existsSync(recordOf(path));
  rmSync(recordOf(path), { force: true });
  rmSync(path, { recursive: true, force: true });
  // It exits 128 when it has no record of the worktree.
  if (wasAdded) await withLock(lock, () => git(repository, ['worktree', 'remove', '-f', '-f', path], { allow: [128] }));
}

/** Makes the worktree show `commit`, and nothing else but the untracked paths in `keep`, and ignored ones if asked. */
export async function checkOut(worktree: Place, commit: string, keep: string[], keepIgnored = false): Promise<void> {
  const link = join(worktree.root, '.git');
  rmSync(link, { recursive: true, force: true });
  writeFileSync(link, `gitdir: ${worktree.gitDir}\n`);
  await git(worktree, ['checkout', '--quiet', '--force', '--detach', '--no-recurse-submodules', commit]);
  const patterns = keep.map((path) => `--exclude=/${path.replace(/[\\*?[ ]/g, '\\$&')}`);
  await git(worktree, ['clean', keepIgnored ? '-ffdq' : '-ffdxq', ...patterns]);
}

/** Leaves the worktree in the middle of a merge, as a person would meet it. */
export async function startMerge(worktree: Place, commit: string): Promise<void> {
  const { code } = await runGit(worktree, ['merge', '--no-commit', '--no-ff', '--no-verify-signatures', commit], {
    allow: [1],
  });
  if (code === 1 && !existsSync(join(worktree.gitDir ?? '', 'MERGE_HEAD')))
    throw new Error(`git could not merge ${commit}.`);
}

/** The tree of all that is in the worktree, apart from ignored files and those in `omit`. */
export async function snapshot(worktree: Place, omit: string[], attic: string): Promise<string> {
  // Git would record a repository that was made inside the worktree as a bare link, without its files.
  const nested = async () =>
    (await untrackedFiles(worktree)).filter((path) => path.endsWith('/') && !omit.includes(path));
  for (let folders = await nested(); folders.length > 0; folders = await nested()) {
    for (const folder of folders) {
      mkdirSync(join(attic, folder), { recursive: true });
      renameSync(join(worktree.root, folder, '.git'), join(attic, folder, '.git'));
    }
  }
  await git(worktree, ['add', '--all']);
  const input = omit.map((path) => `${path.replace(/\/$/, '')}\0`).join('');
  if (input) await git(worktree, ['update-index', '--force-remove', '-z', '--stdin'], { input });
  return git(worktree, ['write-tree']);
}

/** Those that are not ignored. A nested repository is listed as its folder. */
export const untrackedFiles = (worktree: Place): Promise<string[]> =>
  gitList(worktree, ['ls-files', '-z', '--others', '--exclude-standard']);

/** Ignored ones too, with a folder standing for all that is in it. */
export const untrackedPaths = (worktree: Place): Promise<string[]> =>
  gitList(worktree, ['ls-files', '-z', '--others', '--directory']);
