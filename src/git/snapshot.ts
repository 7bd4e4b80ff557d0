import { existsSync, mkdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { namesIn } from '../system/files.ts';
import { git, gitList, type Place } from './git.ts';

/**
 * All that is in a worktree as a tree, apart from ignored files and new ones that `omit` picks. `base` is the commit that
 * it is a change of: `tip`, unless an agent has moved HEAD back, where taking `tip` would undo other tasks' work.
 * Without an `attic` for their own records, repositories that were made inside it are left out.
 */
export async function snapshot(
  worktree: Place,
  tip: string,
  omit: (path: string) => boolean,
  attic?: string,
): Promise<{ tree: string; base: string }> {
  const base = (await git(worktree, ['merge-base', tip, 'HEAD'], { allow: [1, 128] })) || tip;
  if (attic) await flattenRepositories(worktree, omit, attic);
  const passedOver = attic ? [] : await nestedRepositories(worktree);
  await git(worktree, ['add', '--all', '--', ...passedOver.map((folder) => `:(top,literal,exclude)${folder}`)]);
  const added = await gitList(worktree, ['diff-index', '--cached', '-z', '--name-only', '--diff-filter=A', base]);
  const input = added
    .filter(omit)
    .map((path) => `${path}\0`)
    .join('');
  if (input) await git(worktree, ['update-index', '--force-remove', '-z', '--stdin'], { input });
  if (existsSync(join(worktree.root, '.gitmodules'))) await refuseSubmoduleWork(worktree);
  return { tree: await git(worktree, ['write-tree']), base };
}

async function nestedRepositories(worktree: Place): Promise<string[]> {
  const untracked = await gitList(worktree, ['ls-files', '-z', '--others', '--exclude-standard']);
  return untracked.filter((path) => path.endsWith('/'));
}

/** Git would record a repository that was made inside the worktree as a bare link, without its files. */
async function flattenRepositories(worktree: Place, omit: (path: string) => boolean, attic: string): Promise<void> {
  const nested = (await nestedRepositories(worktree)).filter((path) => !omit(path));
  for (const folder of nested) {
    mkdirSync(join(attic, folder), { recursive: true });
    renameSync(join(worktree.root, folder, '.git'), join(attic, folder, '.git'));
  }
  if (nested.length > 0) await flattenRepositories(worktree, omit, attic);
}

/** A commit holds only a submodule's commit id, so whatever else was done inside one would be lost. */
async function refuseSubmoduleWork(worktree: Place): Promise<void> {
  const entries = await gitList(worktree, ['ls-files', '-z', '--stage']);
  for (const path of entries.flatMap((entry) => /^160000 [^\t]*\t(.*)/s.exec(entry)?.[1] ?? [])) {
    const root = join(worktree.root, path);
    const files = namesIn(root);
    if (files.length === 0) continue;
    const hasWork =
      !files.includes('.git') ||
      (await git({ root }, ['status', '--porcelain'])) !== '' ||
      (await git({ root }, ['rev-list', '-1', 'HEAD', '--not', '--remotes', '--tags'])) !== '';
    if (hasWork) throw new Error(`it changed the submodule ${path}, and only changes to this repository can land`);
  }
}
