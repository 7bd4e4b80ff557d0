import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { namesIn } from '../system/files.ts';
import { git, gitList, type Place } from './git.ts';

/** Fills a worktree's submodules from those that the user's checkout has, with no network. Any other stays empty. */
export async function borrowSubmodules(worktree: Place, checkout: string): Promise<void> {
  for (const { path, commit } of await submodulesOf(worktree)) {
    if (!existsSync(join(checkout, path, '.git'))) continue;
    const [source, root] = [join(checkout, path), join(worktree.root, path)];
    try {
      await git({ root: checkout }, ['clone', '--quiet', '--shared', '--no-checkout', '--', source, root]);
      await git({ root }, ['checkout', '--quiet', '--detach', commit]);
      // So that the commit is not taken for work that was done in there.
      await git({ root }, ['update-ref', 'refs/remotes/origin/slipway-start', commit]);
      await borrowSubmodules({ root }, source);
    } catch {
      rmSync(root, { recursive: true, force: true });
      mkdirSync(root);
    }
  }
}

/** A commit holds only a submodule's commit id, so whatever else was done inside one would be lost. */
export async function refuseSubmoduleWork(worktree: Place): Promise<void> {
  for (const { path } of await submodulesOf(worktree)) {
    const root = join(worktree.root, path);
    const files = namesIn(root);
    if (files.length === 0) continue;
    const hasWork =
      !files.includes('.git') ||
      (await git({ root }, ['status', '--porcelain'])) !== '' ||
      (await git({ root }, ['rev-list', '-1', 'HEAD', '--not', '--remotes', '--tags'])) !== '';
    if (hasWork)
      throw new Error(
        `it changed the submodule ${path}, and only changes to this repository can land; a submodule needs a run of its own`,
      );
  }
}

async function submodulesOf(worktree: Place): Promise<{ path: string; commit: string }[]> {
  if (!existsSync(join(worktree.root, '.gitmodules'))) return [];
  return (await gitList(worktree, ['ls-files', '-z', '--stage'])).flatMap((entry) => {
    const [, commit, path] = /^160000 (\w+) \d\t(.*)/s.exec(entry) ?? [];
    return commit && path ? { path, commit } : [];
  });
}
