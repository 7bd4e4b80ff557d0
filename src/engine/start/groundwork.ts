import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve } from 'node:path';
import picomatch from 'picomatch';
import { gitList, literally, runGit } from '../../git/git.ts';
import {
  changedFiles,
  commitTree,
  resolveCommit,
  treeOf,
  withBlobs,
  withWorkingFiles,
  writeBlob,
} from '../../git/objects.ts';
import { type Checkout, gitVersion, uncommittedFiles } from '../../git/repository.ts';
import type { FullSettings } from '../../plan/defaults.ts';
import { someOf } from '../../plan/lists.ts';
import type { Plan } from '../../plan/plan.ts';
import { allTasks, deepTasks } from '../../plan/task.ts';
import { RefusalError } from '../errors.ts';
import { filesNamedIn, MANIFESTS, obviousCommands } from '../project/tooling.ts';
import type { LandingRecord } from '../run/record.ts';
import { asCommitter } from './committer.ts';

export type Groundwork = Omit<LandingRecord, 'branch'>;

const MOST_FILES_NAMED = 8;

const isOutside = (path: string) => /^\.\.(\/|$)/.test(path) || isAbsolute(path);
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
  if (!isRecent) throw new RefusalError(`Slipway needs git 2.38 or later, and this is ${version}.`);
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
  if (unseen.length > 0) notes.push(`Warning: the run will not see your uncommitted changes to ${listed(unseen)}.`);

  const newProject =
    settings.newProject ??
    createsProject(plan, settings, await gitList(repository, ['ls-tree', '-rz', '--name-only', first]));
  const missingSetup = settings.setup === undefined ? obviousCommands(repository.root).setup : undefined;
  const plans = deepTasks(plan.tasks).flatMap((task) => (task.kind === 'plan' ? resolve(task.plan.file) : []));
  const own = filesIn(repository.root, [planFile ?? [], plans].flat());
  const protect = [...(preparation.protect ?? []), ...new Set(own.filter((file) => file !== checklist?.file))];
  return { ...preparation, repository, base, first, carried, checklist, missingSetup, copy, protect, newProject };
}

/** Those of the files that lie in a checkout, from its root. */
export const filesIn = (root: string, files: string[]): string[] =>
  files
    .flatMap((file) => (existsSync(file) ? relative(root, realpathSync(file)) : []))
    .filter((file) => !isOutside(file));

/** For `protect`. A name covers all that is in a folder of that name. Some file systems ignore letter case. */
export function matcherOf(globs: string[]): (path: string) => boolean {
  const names = globs.map((glob) => glob.replace(/^\.(\/|$)|\/$/g, '') || '**');
  const matches = picomatch(
    names.flatMap((name) => [name, `${name}/**`]),
    { dot: true, nocase: true },
  );
  return (path) => matches(path);
}

/** How a repository's worktrees are made ready. */
export async function preparationOf(
  repository: Checkout,
  settings: FullSettings,
  notes: string[],
): Promise<Pick<Groundwork, 'setup' | 'copy' | 'timeout' | 'rechecks' | 'protect'>> {
  const command = settings.setup || undefined;
  const inputs = settings.setupInputs ?? [...MANIFESTS.map((name) => `**/${name}`), ...filesNamedIn(command ?? '')];
  const tracked = settings.protect ? await gitList(repository, ['ls-files', '-z', '--full-name', '--', ':/']) : [];
  for (const glob of settings.protect ?? [])
    if (!tracked.some(matcherOf([glob])))
      notes.push(`Warning: \`protect\` names ${glob}, but from the repository's root that matches no tracked file.`);
  return {
    setup: command === undefined ? undefined : { command, inputs, inputsAreGuessed: !settings.setupInputs },
    copy: await filesToCopy(repository, settings.copy ?? [], notes),
    timeout: settings.checkTimeout,
    rechecks: settings.rechecks ?? 1,
    protect: ['slipway.yaml', ...(settings.protect ?? [])],
  };
}

async function withPlanFiles(
  repository: Checkout,
  tree: string,
  plan: Plan,
  planFile?: string,
): Promise<Pick<Groundwork, 'checklist'> & { tree: string }> {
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

async function filesToCopy(repository: Checkout, patterns: string[], notes: string[]): Promise<string[]> {
  const found = new Set<string>();
  for (const pattern of patterns) {
    const files = await gitList(repository, ['ls-files', '-z', '--others', '--', `:(top,glob)${pattern}`]);
    if (files.length === 0)
      notes.push(`Warning: \`copy\` names ${pattern}, but the checkout has no such untracked file.`);
    for (const file of files) found.add(file);
  }
  return [...found];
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
