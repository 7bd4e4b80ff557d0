import { git } from '../../git/git.ts';
import { commitTree } from '../../git/objects.ts';
import { type Checkout, lacksIdentity, largeFiles } from '../../git/repository.ts';
import type { Settings } from '../../plan/plan.ts';
import { RefusalError } from '../errors.ts';

/** The checkout as Slipway commits to it. What would make every commit fail is refused. */
export async function asCommitter(checkout: Checkout, { sign }: Settings, notes: string[]): Promise<Checkout> {
  const setting = (...args: string[]) => git(checkout, ['config', ...args], { allow: [1] });
  const [anonymous, usuallySigns, large] = await Promise.all([
    lacksIdentity(checkout),
    setting('--type=bool', 'commit.gpgSign'),
    largeFiles(checkout),
  ]);
  const repository = { ...checkout, anonymous, signs: (sign ?? usuallySigns === 'true') || undefined };
  if (anonymous) notes.push("Git has no user.name and user.email here, so the commits carry Slipway's name.");

  if (repository.signs)
    await commitTree(repository, await git(checkout, ['mktree']), [], 'A trial', true).catch((error: Error) => {
      throw new RefusalError(
        `Commits here are to be signed, and git cannot sign one. Unlock your key, or pass --no-sign.\n${error.message}`,
      );
    });
  if (large.length === 0) return repository;
  const remedy = 'Install git-lfs, and run `git lfs install`.';
  if (!(await setting('--get-regexp', '^filter\\.lfs\\.')))
    notes.push(
      `Warning: Git LFS is not set up here, so tasks see pointers in place of files such as ${large[0]}. ${remedy}`,
    );
  else
    await git(checkout, ['lfs', 'version']).catch(() => {
      throw new RefusalError(`This repository uses Git LFS, which was not found. ${remedy}`);
    });
  return repository;
}
