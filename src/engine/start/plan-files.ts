import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { gitList, literally, runGit } from '../../git/git.ts';
import { withBlobs, withWorkingFiles, writeBlob } from '../../git/objects.ts';
import type { Checkout } from '../../git/repository.ts';
import type { Plan } from '../../plan/plan.ts';
import { RefusalError } from '../errors.ts';
import type { LandingRecord } from '../run/record.ts';

const isOutside = (path: string) => /^\.\.(\/|$)/.test(path) || isAbsolute(path);

/** Those of the files that lie in a checkout, from its root. */
export const filesIn = (root: string, files: string[]): string[] =>
  files
    .flatMap((file) => (existsSync(file) ? relative(root, realpathSync(file)) : []))
    .filter((file) => !isOutside(file));

/** The tree with the plan file and its documents as they are in the checkout, and where a checklist lies in it. */
export async function withPlanFiles(
  repository: Checkout,
  tree: string,
  plan: Plan,
  planFile?: string,
): Promise<Pick<LandingRecord, 'checklist'> & { tree: string }> {
  if (planFile === undefined) return { tree };
  const real = realpathSync(planFile);
  const file = relative(repository.root, real);
  const documents = plan.checklist?.documents.map((name) => resolve(realpathSync(dirname(planFile)), name)) ?? [];
  const status = plan.checklist?.status;
  const paths = documents.map((path) =>
    isOutside(relative(repository.root, path)) ? path : relative(repository.root, path),
  );

  if (isOutside(file)) {
    if (!plan.checklist) return { tree };
    // Its ticks have to be somewhere on the branch.
    const home = join('.slipway', basename(real));
    const blob = await writeBlob(repository, readFileSync(real));
    return {
      tree: await withBlobs(repository, tree, [[home, blob]]),
      checklist: { file: home, documents: paths, status },
    };
  }

  const isIgnored =
    (await runGit(repository, ['check-ignore', '--quiet', '--', `./${file}`], { allow: [1] })).code === 0;
  if (isIgnored && !plan.checklist) return { tree };
  const wanted = [file, ...paths.filter((path) => !isOutside(path))].map(literally);
  const files = await gitList(repository, [
    'ls-files',
    '-z',
    '--cached',
    '--others',
    ...(isIgnored ? [] : ['--exclude-standard']),
    '--',
    ...wanted,
  ]);
  if (plan.checklist && !files.includes(file)) {
    throw new RefusalError(`${plan.file} belongs to another repository inside this one. Run Slipway from there.`);
  }
  return {
    tree: await withWorkingFiles(repository, tree, files),
    checklist: plan.checklist && { file, documents: paths, status },
  };
}
