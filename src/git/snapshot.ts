import { mkdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { git, gitList, type Place } from './git.ts';
import { refuseSubmoduleWork } from './submodules.ts';
import { newFiles } from './worktree.ts';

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
  await refuseSubmoduleWork(worktree);
  return { tree: await git(worktree, ['write-tree']), base };
}

const nestedRepositories = async (worktree: Place): Promise<string[]> =>
  (await newFiles(worktree)).filter((path) => path.endsWith('/'));

/** Git would record a repository that was made inside the worktree as a bare link, without its files. */
async function flattenRepositories(worktree: Place, omit: (path: string) => boolean, attic: string): Promise<void> {
  const nested = (await nestedRepositories(worktree)).filter((path) => !omit(path));
  for (const folder of nested) {
    mkdirSync(join(attic, folder), { recursive: true });
    renameSync(join(worktree.root, folder, '.git'), join(attic, folder, '.git'));
  }
  if (nested.length > 0) await flattenRepositories(worktree, omit, attic);
}
