import { existsSync, mkdirSync, realpathSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Verdict } from '../../core/events.ts';
import { ROOT } from '../../core/graph.ts';
import { known, type Node, type Work } from '../../core/state.ts';
import { readSettings } from '../../formats/read.ts';
import { git, runGit } from '../../git/git.ts';
import { isAncestor, resolveCommit } from '../../git/objects.ts';
import { advanceBranch, checkoutUsing } from '../../git/refs.ts';
import { remoteOf, trackingRef } from '../../git/remote.ts';
import type { Checkout } from '../../git/repository.ts';
import { removeWorktree } from '../../git/worktree.ts';
import { mergeSettings } from '../../plan/defaults.ts';
import type { Plan, Settings } from '../../plan/plan.ts';
import { PlanError } from '../../plan/problem.ts';
import { type Errand, type Opened, type Published, settingsOf, subjectOf } from '../../plan/subject.ts';
import { deepTasks, type Repo } from '../../plan/task.ts';
import { repoProblems } from '../../plan/validation/names.ts';
import { withLock } from '../../system/lock.ts';
import type { BatchJob, Mishap } from '../../workers/job.ts';
import { digest } from '../cache/fingerprints.ts';
import type { Workforce } from '../drive/workforce.ts';
import { RefusalError } from '../errors.ts';
import { findProject, layoutOf, slug } from '../project/home.ts';
import { settingsFile, withFullPaths } from '../project/settings.ts';
import { benchOf, type Ground, groundOf } from '../run/bench.ts';
import type { Run } from '../run/index.ts';
import { sandboxOf } from '../run/sandbox.ts';
import { asCommitter } from '../start/committer.ts';
import { filesIn, preparationOf } from '../start/groundwork.ts';

/** Throws unless each repository that the plan names is there, with settings that can be read. */
export async function requireRepos(plan: Plan, mapping: () => Promise<Settings>): Promise<void> {
  const names = deepTasks(plan.tasks).flatMap((task) => (task.kind === 'parallel' && task.repo?.name) || []);
  if (names.length === 0) return;
  const settings = await mapping();
  const problems = repoProblems(plan, settings);
  if (problems.length > 0) throw new PlanError(problems);
  for (const name of new Set(names)) {
    const repo = await repoNamed(name, settings);
    await asCommitter(repo.checkout, repo.settings, []);
  }
}

/** Those that the run began with, and any that slipway.yaml has gained since, for the tasks that edits add. */
export async function reposOf({ state, record }: Run): Promise<Settings> {
  const project = await findProject(record.cwd);
  const { repos } = await readSettings(settingsFile(project)).catch((): Settings => ({}));
  return { repos: { ...withFullPaths(project, repos), ...subjectOf(known(state.nodes, ROOT).spec).settings?.repos } };
}

export async function repoNamed(name: string, { repos = {} }: Settings) {
  const path = Object.hasOwn(repos, name) ? repos[name] : undefined;
  const project = path !== undefined && existsSync(join(path, '.git')) ? await findProject(path) : undefined;
  if (!project?.checkout || project.checkout.root !== realpathSync(project.cwd)) {
    throw new RefusalError(
      `\`repos\` has ${name} at ${path ?? 'no path'}, which is not the top of a git checkout. Clone it there, or correct slipway.yaml.`,
    );
  }
  const { checkout } = project;
  return { project, checkout, settings: mergeSettings(await readSettings(join(checkout.root, 'slipway.yaml'))) };
}

/** Either errand can be run twice, so one that a crash cut short needs no recovery. */
export async function runErrand(run: Run, node: Work, errand: Errand, workforce: Workforce): Promise<Verdict> {
  const succeeded = (text: string, result: unknown): Verdict => ({
    type: 'succeeded',
    output: run.world.keep({ text, result }),
    lands: false,
  });
  if ('open' in errand) {
    const opened = await open(run, node.parent as Node, errand.open);
    // The run's own preflight has tried its setup and check.
    const obstacle = errand.open.own ? undefined : await obstacleIn(run, node, opened.ground as Ground, workforce);
    return obstacle ?? succeeded('', opened);
  }
  const { name, base, branch, ground } = errand.publish.opened;
  try {
    for (const tip of node.parent?.children ?? [])
      await removeWorktree(benchOf(ground as Ground, `check-${tip.index}`));
    const result = await withLock((ground as Ground).lock, () => publish(node, errand.publish));
    const fate = result.merged ? `merged into ${base}` : `not merged into ${base}`;
    return succeeded(`The work is on the branch ${branch} of ${name}, and is ${fate}.`, result);
  } catch (error) {
    return { type: 'blocked', reason: (error as Error).message };
  }
}

/** Tries the setup and check before their settings are kept, so that a retry takes corrected ones. */
async function obstacleIn(run: Run, node: Work, ground: Ground, workforce: Workforce): Promise<Mishap | undefined> {
  const { setup, check, passed, first, newProject, repository } = ground;
  if (newProject || !(setup ?? check)) return undefined;
  const bench = benchOf(ground, `check-${node.index}`);
  const job: BatchJob = {
    type: 'batch',
    bench,
    sandbox: sandboxOf(run),
    tip: first,
    offers: [{ id: node.spec.id, message: '', ticks: [] }],
    ref: run.layout.candidateRef(node),
    check: { command: check, passed },
    trial: { mustRun: true },
  };
  const report = await workforce.perform(run.layout.attempt(node, node.attempts), job);
  await removeWorktree(bench);
  if (report.type !== 'blocked') return report.type === 'merged' ? undefined : report;
  const remedy = `Flags do not reach this repository: its settings are in ${join(repository.root, 'slipway.yaml')}.`;
  return { type: 'blocked', reason: `${report.reason}\n${remedy}` };
}

/** Settles where the work starts, and how its worktrees are prepared. It only reads the repository. */
async function open(run: Run, group: Node, repo: Repo): Promise<Opened> {
  const { name, resume, merge } = repo;
  const { ground, settings } = repo.own ? ownSite(run) : await otherSite(run, name);
  const { repository } = ground;
  const pullRequest = run.record.taskPullRequests ? repo.pullRequest : undefined;
  const remote = pullRequest && (await remoteOf(repository))?.name;
  if (pullRequest && !remote) throw new Error(`${name} has no remote to push a pull request to`);
  const base = repo.base ?? (await defaultBranch(repository, name));
  const branch = repo.branch ?? branchFor(run, group);
  for (const one of [base, branch]) {
    const { code } = await runGit(repository, ['check-ref-format', `refs/heads/${one}`], { allow: [1] });
    if (code !== 0 || one.startsWith('-') || one === 'HEAD')
      throw new Error(`git takes no branch named ${JSON.stringify(one)}`);
  }
  const remotes = (await git(repository, ['remote'])).split('\n');
  if (['refs', ...remotes].some((first) => branch.startsWith(`${first}/`))) {
    throw new Error(`a branch named ${branch} would hide another ref; give its own name alone`);
  }
  if (base === branch) throw new Error(`${branch} is both its branch and its base; name another branch`);

  const [local, earlier] = await Promise.all([base, branch].map((one) => tipOf(repository, one)));
  // Pull requests are merged on the remote, so the local base lacks them.
  const start = (remote && (await resolveCommit(repository, trackingRef(remote, base)))) ?? local;
  if (!start) throw new Error(`${name} has no branch ${base} to start from`);
  if (resume && !earlier) throw new Error(`${name} has no branch ${branch} to resume; fetch it`);
  if (typeof resume === 'string') {
    const commit = await resolveCommit(repository, resume);
    if (!commit || !(await isAncestor(repository, commit, earlier ?? start)))
      throw new Error(`the branch ${branch} of ${name} does not hold the commit ${resume} to resume from; fetch it`);
  }

  const commit = earlier ?? start;
  const proposed = pullRequest && { pullRequest, remote, baseCommit: start };
  return { name, base, branch, merge, commit, settings, ground: { ...ground, first: commit }, ...proposed };
}

interface Site {
  ground: Omit<Ground, 'first'>;
  settings: Settings;
}

const ON_A_BRANCH: Settings = { workspace: 'worktree', cache: false };

const ownSite = (run: Run): Site => ({ ground: groundOf(run), settings: ON_A_BRANCH });

async function otherSite(run: Run, name: string): Promise<Site> {
  const { project, checkout, settings } = await repoNamed(name, await reposOf(run));
  const repository = await asCommitter(checkout, settings, []);
  const { setup = false, check = false, checkAt, allow, newProject = false } = settings;
  const preparation = await preparationOf(repository, settings, []);
  // Worktrees and passed checks are shared only where they mean the same.
  const folder = join(run.layout.repos, digest([repository.commonDir, preparation, check]).slice(0, 12));
  mkdirSync(project.folder, { recursive: true, mode: 0o700 });
  return {
    ground: {
      ...preparation,
      protect: [...new Set([...(preparation.protect ?? []), ...(await ownProtection(run, checkout))])],
      repository,
      newProject,
      check: check || undefined,
      worktrees: join(folder, 'worktrees'),
      passed: join(folder, 'passed'),
      lock: layoutOf(project, run.record.id).worktreeLock,
    },
    settings: { ...ON_A_BRANCH, setup, check, checkAt, allow },
  };
}

/** `repos` may name the run's own repository, or the one that holds its plan. */
async function ownProtection({ state, record }: Run, { root, commonDir }: Checkout): Promise<string[]> {
  const isOwn = (await findProject(record.cwd)).checkout?.commonDir === commonDir;
  const listed = isOwn ? (record.landing?.protect ?? settingsOf(state).protect ?? []) : [];
  return [...listed, ...filesIn(root, [resolve(record.cwd, record.plan)])];
}

const tipOf = async (repository: Checkout, branch: string) =>
  (await resolveCommit(repository, `refs/heads/${branch}`)) ??
  (await resolveCommit(repository, `refs/remotes/origin/${branch}`));

/** A task that was sent back goes on with its branch. One that was dropped and added again does not. */
function branchFor({ record, layout, world }: Run, group: Node): string {
  const { spec, generation, earlier } = group;
  const before = earlier && (world.load(earlier.output, group).result as Published | undefined)?.branch;
  // Another project may have a run and a task of the same names.
  const mark = digest([layout.folder, record.createdAt, spec.id, generation]).slice(0, 6);
  return typeof before === 'string' ? before : `slipway/${slug(`${record.id.slice(0, 20)}-${spec.id}`)}-${mark}`;
}

export async function defaultBranch(repository: Checkout, name: string): Promise<string> {
  const target = async (ref: string) =>
    (await git(repository, ['symbolic-ref', '--quiet', ref], { allow: [1, 128] })).replace(
      /^refs\/(heads|remotes\/origin)\//,
      '',
    );
  for (const branch of [await target('refs/remotes/origin/HEAD'), 'main', 'master', await target('HEAD')]) {
    if (branch && (await tipOf(repository, branch))) return branch;
  }
  throw new Error(`${name} has no default branch; name the base branch`);
}

async function publish(
  node: Work,
  { opened, head, merged }: Extract<Errand, { publish: unknown }>['publish'],
): Promise<Published> {
  const { name, base, branch, merge } = opened;
  const { repository } = opened.ground as Ground;
  await advanceBranch(repository, branch, head);
  const outcome = { repo: name, branch, base };
  if (!merge) return { ...outcome, merged: false };

  const [target, current = head] = await Promise.all([base, branch].map((one) => tipOf(repository, one)));
  if (!target) throw new Error(`${name} no longer has the branch ${base}.`);
  const work = merged ?? current;
  const holds = (commit: string) => isAncestor(repository, commit, target);
  if ((await holds(work)) || (await holds(current))) return { ...outcome, merged: true };
  const user = await checkoutUsing(repository, base);
  if (user) {
    throw new Error(
      `${base} is checked out in ${user}, so it was not moved. There, run \`git merge ${branch}\` or \`git switch --detach\`, and then retry.`,
    );
  }
  // Only a commit that was checked as it is may become the base. Someone may have added to the branch.
  if (work !== (merged ?? head) || !(await isAncestor(repository, target, work)))
    return { ...outcome, merged: false, behind: { base: target, work } };
  if (node.isRecalled) return { ...outcome, merged: false };
  await advanceBranch(repository, base, work);
  return { ...outcome, merged: true };
}

/**
 * Has each branch in another repository follow its tip, as far as that has passed. `followed` is what this process has
 * done so far; after a crash it starts anew. A branch that cannot move is reported when it is published.
 */
export async function followTips({ state }: Run, followed: Map<string, string>): Promise<void> {
  for (const { id, start, green = start } of state.tips.values()) {
    if (followed.get(id) === green) continue;
    followed.set(id, green);
    const owner = state.nodes.get(id);
    const { opened, isBranch } = owner ? subjectOf(owner.spec) : {};
    if (!opened || !isBranch || owner?.parent?.status === 'done') continue;
    const { repository, lock } = opened.ground as Ground;
    await withLock(lock, () => advanceBranch(repository, opened.branch, green)).catch(() => {});
  }
}
