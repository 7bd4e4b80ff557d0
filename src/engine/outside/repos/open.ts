import { mkdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Node, Work } from '../../../core/state.ts';
import { git, runGit } from '../../../git/git.ts';
import { isAncestor, resolveCommit } from '../../../git/objects.ts';
import { remoteOf, trackingRef } from '../../../git/remote.ts';
import type { Checkout } from '../../../git/repository.ts';
import { removeWorktree } from '../../../git/worktree.ts';
import type { Settings } from '../../../plan/plan.ts';
import { type Opened, type Published, settingsOf } from '../../../plan/subject.ts';
import type { Repo } from '../../../plan/task.ts';
import { digest } from '../../../system/digest.ts';
import type { BatchJob, Mishap } from '../../../workers/job.ts';
import type { Workforce } from '../../drive/workforce.ts';
import { findProject, layoutOf, slug } from '../../project/home.ts';
import { benchOf, type Ground, groundOf } from '../../run/bench.ts';
import type { Run } from '../../run/index.ts';
import { sandboxOf } from '../../run/sandbox.ts';
import { asCommitter } from '../../start/committer.ts';
import { filesIn } from '../../start/plan-files.ts';
import { preparationOf } from '../../start/preparation.ts';
import { defaultBranch, repoNamed, reposOf, tipOf } from './index.ts';

/** Settles where the work starts, and how its worktrees are prepared. It only reads the repository. */
export async function open(run: Run, group: Node, repo: Repo): Promise<Opened> {
  const { name, resume, merge } = repo;
  const { ground, settings } = repo.own ? ownSite(run) : await otherSite(run, name);
  const { repository } = ground;
  const pullRequest = run.record.taskPullRequests ? repo.pullRequest : undefined;
  const remote = pullRequest && (await remoteOf(repository))?.name;
  if (pullRequest && !remote)
    throw new Error(`${name} has no remote to push a pull request to; add one with \`git remote add origin URL\``);
  const base = repo.base ?? (await defaultBranch(repository, name));
  const branch = repo.branch ?? branchFor(run, group);
  for (const one of [base, branch]) {
    const { code } = await runGit(repository, ['check-ref-format', `refs/heads/${one}`], { allow: [1] });
    if (code !== 0 || one.startsWith('-') || one === 'HEAD')
      throw new Error(`git takes no branch named ${JSON.stringify(one)}; choose another name`);
  }
  const remotes = (await git(repository, ['remote'])).split('\n');
  if (['refs', ...remotes].some((first) => branch.startsWith(`${first}/`))) {
    throw new Error(`a branch named ${branch} would hide another ref; give its own name alone`);
  }
  if (base === branch) throw new Error(`${branch} is both its branch and its base; name another branch`);

  const [local, earlier] = await Promise.all([base, branch].map((one) => tipOf(repository, one)));
  // Pull requests are merged on the remote, so the local base lacks them.
  const start = (remote && (await resolveCommit(repository, trackingRef(remote, base)))) ?? local;
  if (!start) throw new Error(`${name} has no branch ${base} to start from; fetch it, or name another base`);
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

/** A task that was sent back goes on with its branch. One that was dropped and added again does not. */
function branchFor({ record, layout, world }: Run, group: Node): string {
  const { spec, generation, earlier } = group;
  const before = earlier && (world.load(earlier.output, group).result as Published | undefined)?.branch;
  // Another project may have a run and a task of the same names.
  const mark = digest([layout.folder, record.createdAt, spec.id, generation]).slice(0, 6);
  return typeof before === 'string' ? before : `slipway/${slug(`${record.id.slice(0, 20)}-${spec.id}`)}-${mark}`;
}

/** Tries the setup and check before their settings are kept, so that a retry takes corrected ones. */
export async function obstacleIn(
  run: Run,
  node: Work,
  ground: Ground,
  workforce: Workforce,
): Promise<Mishap | undefined> {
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
