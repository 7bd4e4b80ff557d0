import { existsSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { readFrom } from '../system/files.ts';
import { git, gitList, gitPath, type Place, runGit } from './git.ts';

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

export async function isRebasing(place: Place): Promise<boolean> {
  const gitDir = await git(place, ['rev-parse', '--absolute-git-dir']);
  return ['rebase-merge', 'rebase-apply'].some((name) => existsSync(join(gitDir, name)));
}

/** The patterns of the files that git ignores on this machine alone. */
export async function ownExcludes(place: Place): Promise<string> {
  const [personal, local] = await Promise.all([
    git(place, ['config', '--type=path', 'core.excludesFile'], { allow: [1] }),
    gitPath(place, 'info/exclude'),
  ]);
  const usual = join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'git', 'ignore');
  return [resolve(place.root, personal || usual), local].map((file) => readFrom(file, 0)).join('\n');
}

/** Those that Git LFS keeps. */
export const largeFiles = (place: Place): Promise<string[]> =>
  gitList(place, ['ls-files', '-z', '--', ':(top,attr:filter=lfs)']);
