import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { git, gitList, type Place } from './git.ts';

/** Fills a worktree's submodules from those that the user's checkout has, with no network. Any other stays empty. */
export async function borrowSubmodules(worktree: Place, checkout: string): Promise<void> {
  if (!existsSync(join(worktree.root, '.gitmodules'))) return;
  for (const entry of await gitList(worktree, ['ls-files', '-z', '--stage'])) {
    const [, commit = '', path] = /^160000 (\w+) \d\t(.*)/s.exec(entry) ?? [];
    if (!path || !existsSync(join(checkout, path, '.git'))) continue;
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
