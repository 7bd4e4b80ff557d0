import { basename, resolve } from 'node:path';
import { gitList } from '../../git/git.ts';
import { changedFiles, commitTree, resolveCommit, treeOf } from '../../git/objects.ts';
import { type Checkout, gitVersion, uncommittedFiles } from '../../git/repository.ts';
import type { FullSettings } from '../../plan/defaults.ts';
import { someOf } from '../../plan/lists.ts';
import type { Plan } from '../../plan/plan.ts';
import { allTasks, deepTasks } from '../../plan/task.ts';
import { RefusalError } from '../errors.ts';
import { filesNamedIn, MANIFESTS, obviousCommands } from '../project/tooling.ts';
import type { LandingRecord } from '../run/record.ts';
import { asCommitter } from './committer.ts';
import { filesIn, withPlanFiles } from './plan-files.ts';
import { preparationOf } from './preparation.ts';

/** All that a run's record says of its branch, but for the name. */
export type Groundwork = Omit<LandingRecord, 'branch'>;

const MOST_FILES_NAMED = 8;

const listed = (files: string[]) => someOf(files, MOST_FILES_NAMED);

/** Makes the run's first commit, and settles how its worktrees are prepared. No ref moves, and the checkout is only read. */
export async function layGroundwork(
  checkout: Checkout,
  plan: Plan,
  planFile: string | undefined,
  settings: FullSettings,
  notes: string[],
): Promise<Groundwork> {
  const [{ version, isRecent }, base] = await Promise.all([gitVersion(), resolveCommit(checkout, 'HEAD')]);
  if (!isRecent)
    throw new RefusalError(`Slipway needs git 2.38 or later, and this is ${version}. Install a newer one.`);
  if (!base)
    throw new RefusalError('This repository has no commit yet. Make one first: git commit --allow-empty -m Start');
  const repository = await asCommitter(checkout, settings, notes);

  const { tree, checklist } = await withPlanFiles(repository, await treeOf(repository, base), plan, planFile);
  const carried = await changedFiles(repository, base, tree);
  const first =
    carried.length > 0
      ? await commitTree(repository, tree, [base], `Add the plan ${basename(planFile ?? '')}`, repository.signs)
      : base;
  if (carried.length > 0) notes.push(`The run's first commit holds these uncommitted files: ${listed(carried)}.`);

  const preparation = await preparationOf(repository, settings, notes);
  const copy = preparation.copy.filter((file) => !carried.includes(file));
  const seen = new Set([...carried, ...copy, 'slipway.yaml']);
  const unseen = (await uncommittedFiles(repository)).filter((file) => !seen.has(file));
  if (unseen.length > 0)
    notes.push(
      `Warning: the run will not see your uncommitted changes to ${listed(unseen)}. If tasks need them, commit them and start again.`,
    );

  const newProject =
    settings.newProject ??
    createsProject(plan, settings, await gitList(repository, ['ls-tree', '-rz', '--name-only', first]));
  const missingSetup = settings.setup === undefined ? obviousCommands(repository.root).setup : undefined;
  const plans = deepTasks(plan.tasks).flatMap((task) => (task.kind === 'plan' ? resolve(task.plan.file) : []));
  const own = filesIn(repository.root, [planFile ?? [], plans].flat());
  const protect = [...(preparation.protect ?? []), ...new Set(own.filter((file) => file !== checklist?.file))];
  return { ...preparation, repository, base, first, carried, checklist, missingSetup, copy, protect, newProject };
}

/**
 * Whether the plan's tasks make what the setup and check need: they name a missing file that those commands use, or the
 * first manifest, or they start by setting up a project where there is only prose.
 */
function createsProject(plan: Plan, { setup, check }: FullSettings, files: string[]): boolean {
  const tracked = new Set(files);
  const texts = allTasks(plan.tasks).flatMap((task) => {
    if (task.done || (task.kind !== 'prompt' && task.kind !== 'run')) return [];
    return [task.kind === 'prompt' ? task.prompt : task.run, task.paths].flat().join(' ');
  });
  const hasManifest = MANIFESTS.some((name) => tracked.has(name));
  const missing = [...filesNamedIn(`${setup || ''} ${check || ''}`), ...(hasManifest ? [] : MANIFESTS)].filter(
    (file) => !tracked.has(file),
  );
  if (texts.some((text) => missing.some((file) => text.includes(file)))) return true;
  const hasCode = files.some((file) => !/^\.|^(specs|openspec|docs)\/|\.(md|txt)$|^licen[cs]e/i.test(file));
  return (
    !hasCode && texts.slice(0, 3).some((text) => /\b(init\w*|create|set ?up|scaffold)\b.{0,40}\bproject\b/i.test(text))
  );
}
