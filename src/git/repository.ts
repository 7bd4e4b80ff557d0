import { existsSync, readdirSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { readFrom } from '../system/files.ts';
import { git, gitList, type Place, runGit } from './git.ts';
import { isAncestor, resolveCommit } from './objects.ts';

export interface Checkout extends Place {
  /** The folder that all worktrees of the repository share. It is the repository's identity. */
  commonDir: string;
}

/** The checkout that `folder` is in. Throws when git itself is missing, or refuses the repository. */
export async function findCheckout(folder: string): Promise<Checkout | undefined> {
  const args = ['rev-parse', '--path-format=absolute', '--show-toplevel', '--git-common-dir'];
  const found = await git({ root: folder }, args, { env: { LC_ALL: 'C' } }).catch((error: Error) => {
    if (/not a git repository/.test(error.message)) return '';
    throw error;
  });
  const [root, commonDir] = found.split('\n');
  return root && commonDir ? { root, commonDir: realpathSync(commonDir) } : undefined;
}

export async function lacksIdentity(place: Place): Promise<boolean> {
  const answers = await Promise.all(
    ['AUTHOR', 'COMMITTER'].map((role) => runGit(place, ['var', `GIT_${role}_IDENT`], { allow: [128] })),
  );
  return answers.some(({ code }) => code !== 0);
}

/** `merge-tree --write-tree` came with 2.38. */
export async function gitVersion(): Promise<{ version: string; isRecent: boolean }> {
  const [version = '', major, minor] = /(\d+)\.(\d+)[.\d]*/.exec(await git({ root: '.' }, ['version'])) ?? [];
  return { version, isRecent: Number(major) * 1000 + Number(minor) >= 2038 };
}

/** What differs from HEAD, each with git's two-letter mark. */
export async function statusEntries(place: Place, ...flags: string[]): Promise<{ mark: string; path: string }[]> {
  const entries = await gitList(place, [
    'status',
    '--porcelain',
    '-z',
    '--no-renames',
    '--untracked-files=all',
    ...flags,
  ]);
  return entries.map((entry) => ({ mark: entry.slice(0, 2), path: entry.slice(3) }));
}

export const uncommittedFiles = async (place: Place): Promise<string[]> =>
  (await statusEntries(place)).map(({ path }) => path);

/** For refs that only one job writes. With `from`, it is a compare-and-swap; an empty one means that the ref is new. */
export async function setRef(place: Place, ref: string, commit: string, from?: string): Promise<void> {
  const update = () => git(place, ['update-ref', '-m', 'slipway', ref, commit, ...(from === undefined ? [] : [from])]);
  await update().catch(async (error) => {
    if ((await resolveCommit(place, ref)) === commit) return;
    // Git has already waited for this lock, so the command that took it was killed.
    const stale = await git(place, ['rev-parse', '--path-format=absolute', '--git-path', `${ref}.lock`]);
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
  const gitDirs = [common, ...(existsSync(linked) ? readdirSync(linked).map((name) => join(linked, name)) : [])];
  const returnsTo = (file: string) => existsSync(file) && readFileSync(file, 'utf8').trim();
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

export async function isRebasing(place: Place): Promise<boolean> {
  const gitDir = await git(place, ['rev-parse', '--absolute-git-dir']);
  return ['rebase-merge', 'rebase-apply'].some((name) => existsSync(join(gitDir, name)));
}

/** The patterns of the files that git ignores on this machine alone. */
export async function ownExcludes(place: Place): Promise<string> {
  const [personal, local] = await Promise.all([
    git(place, ['config', '--type=path', 'core.excludesFile'], { allow: [1] }),
    git(place, ['rev-parse', '--path-format=absolute', '--git-path', 'info/exclude']),
  ]);
  const usual = join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'git', 'ignore');
  return [resolve(place.root, personal || usual), local].map((file) => readFrom(file, 0)).join('\n');
}

/** Those that Git LFS keeps. */
export const largeFiles = (place: Place): Promise<string[]> =>
  gitList(place, ['ls-files', '-z', '--', ':(top,attr:filter=lfs)']);
