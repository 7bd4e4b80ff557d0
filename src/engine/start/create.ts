import { mkdirSync, readFileSync, statSync } from 'node:fs';
import { basename, extname, relative, resolve } from 'node:path';
import { emptyState } from '../../core/state.ts';
import { step } from '../../core/step.ts';
import { resolveCommit } from '../../git/objects.ts';
import { advanceBranch, setRef } from '../../git/refs.ts';
import type { FullSettings } from '../../plan/defaults.ts';
import { lower, usesWorktrees } from '../../plan/lowering/index.ts';
import type { InputValue, Plan } from '../../plan/plan.ts';
import { adjustmentsOf } from '../../plan/planning/adjustments.ts';
import { portsOf } from '../../plan/running/ports.ts';
import { forgetSources } from '../../plan/source.ts';
import { deepTasks } from '../../plan/task.ts';
import { Journal } from '../../store/journal.ts';
import { type Lock, tryLock } from '../../system/lock.ts';
import type { Agent } from '../../workers/job.ts';
import { discard } from '../actions/clean.ts';
import { RefusalError } from '../errors.ts';
import { stayingNotes } from '../machines/staying.ts';
import { type FleetWish, fleetTermsFor } from '../machines/terms.ts';
import { loadTraces } from '../optional.ts';
import { requireRepos } from '../outside/repos/index.ts';
import { layoutOf, type Project, slug } from '../project/home.ts';
import { vet } from '../project/settings.ts';
import { obviousCommands } from '../project/tooling.ts';
import { surroundingsOf } from '../run/deliveries.ts';
import { ifReadable, Run } from '../run/index.ts';
import type { RunRecord } from '../run/record.ts';
import { sandboxFor } from '../run/sandbox.ts';
import { neverStarted } from '../run/standing.ts';
import { budgetBlindSpots, castAgents } from './cast.ts';
import { layGroundwork } from './groundwork.ts';

export interface Request {
  plan: Plan;
  /** False for an epic, and for a plan that was given as an object. */
  isFile: boolean;
  settings: FullSettings;
  inputs?: Record<string, InputValue>;
  id?: string;
  ignoresCache?: boolean;
  validator?: RunRecord['validator'];
  pullRequest?: RunRecord['pullRequest'];
  taskPullRequests?: boolean;
  epic?: RunRecord['epic'];
  temporal?: FleetWish;
  isTraced?: boolean;
  /** The remote's branches, whose names the run's own keeps clear of. */
  takenBranches?: Set<string>;
  /** Replaces the agent of every prompt. */
  standIn?: Agent;
}

/** Stores a new run, and hands it over with its lock held. Nothing has started yet. */
export async function createRun(project: Project, request: Request): Promise<{ run: Run; charge: Lock }> {
  const { settings } = request;
  const inputs = vet(request.plan, settings, request.inputs ?? {}, request.standIn !== undefined);
  await requireRepos(request.plan, async () => settings);
  const inWorktrees = usesWorktrees(request.plan, settings);
  if (inWorktrees && !project.checkout) {
    throw new RefusalError(
      `This plan works in git worktrees, but ${project.cwd} is not in a git repository. Run \`git init\` and commit.`,
    );
  }
  if (request.pullRequest && !inWorktrees)
    throw new RefusalError('--pr needs a branch, and no task of this plan works in a worktree.');
  const { plan } = request;
  const sandbox = await sandboxFor(project, settings, request.standIn);
  const { casting, agents, notes: castNotes } = castAgents(plan, settings, project.cwd, request.standIn);
  const adjustments = adjustmentsOf(plan, settings).map(({ text }) => text);
  const notes = [...plan.notes, ...adjustments, ...castNotes, ...budgetBlindSpots(settings, agents)];
  const planFile = request.isFile ? resolve(plan.file) : undefined;
  const groundwork =
    inWorktrees && project.checkout
      ? await layGroundwork(project.checkout, plan, planFile, settings, notes)
      : undefined;
  if (groundwork && groundwork.repository.root !== project.cwd && (settings.setup || settings.check)) {
    notes.push(
      `Setup and check run at the repository's root, not in ${relative(groundwork.repository.root, project.cwd)}.`,
    );
  }
  if (settings.review && !groundwork)
    notes.push('Warning: no task works in a worktree, so there is no branch to review.');
  if (groundwork && !settings.check) notes.push(unchecked(groundwork.repository.root));
  if (request.isTraced) await loadTraces();

  const name = slug(settings.name ?? (request.isFile ? basename(plan.file, extname(plan.file)) : '')) || 'run';
  const { id, charge } = await reserve(project, name, request);
  try {
    const layout = layoutOf(project, id);
    const landing = groundwork && { ...groundwork, branch: branchOf(id) };
    const temporal = request.temporal && (await fleetTermsFor(request.temporal, groundwork, notes));
    if (temporal) notes.push(...stayingNotes(plan, settings));
    const { jobs, check } = settings;
    const now = Date.now();
    const record: RunRecord = {
      id,
      createdAt: now,
      plan: plan.file,
      format: plan.format,
      cwd: project.cwd,
      jobs,
      inputs,
      agents,
      check: check || undefined,
      notify: settings.notify || undefined,
      validator: request.validator,
      ignoresCache: request.ignoresCache,
      stopAtLimit: settings.stopAtLimit,
      sandbox,
      temporal,
      isTraced: request.isTraced,
      pullRequest: request.pullRequest,
      taskPullRequests: request.taskPullRequests,
      epic: request.epic,
      notes,
      landing,
    };
    forgetSources([plan, plan.settings, ...deepTasks(plan.tasks)]);
    const surroundings = surroundingsOf(layout, record);
    record.planFile = surroundings.keep({ text: textOf(planFile), plan }).file;
    const patch = lower(plan, { ...settings, ...casting }, landing?.first);
    const events = step({ state: emptyState(), ports: portsOf(surroundings), now }, { type: 'patch', patch });
    if ('refused' in events) throw new RefusalError(`${plan.file}: ${events.refused}.`);

    if (landing) await setRef(landing.repository, `${layout.refs}/first`, landing.first);
    const journal = new Journal<RunRecord>(layout.journal);
    journal.create(record, now, events);
    journal.close();
    if (landing) await advanceBranch(landing.repository, landing.branch, landing.base);
    return { run: Run.open(project, id), charge };
  } catch (error) {
    charge.release();
    throw error;
  }
}

/** A later save is compared with it. A pipe has none left. */
const textOf = (file: string | undefined): string =>
  file && statSync(file).isFile() ? readFileSync(file, 'utf8') : '';

function unchecked(root: string): string {
  const { check = 'COMMAND' } = obviousCommands(root);
  return `Warning: there is no check, so the branch is unchecked. To have one, pass --check "${check}".`;
}

const branchOf = (id: string) => `slipway/${id}`;

/** An id that no run and no branch has yet, with its lock. */
async function reserve(
  project: Project,
  name: string,
  { id: wanted, takenBranches }: Request,
): Promise<{ id: string; charge: Lock }> {
  if (wanted !== undefined && (wanted === '' || slug(wanted) !== wanted)) {
    throw new RefusalError(
      `A run's id is up to 48 letters, digits, "_", "-" and ".", such as ${slug(wanted) || name}.`,
    );
  }
  if (project.checkout && (await resolveCommit(project.checkout, 'refs/heads/slipway'))) {
    throw new RefusalError(
      'A branch is named slipway, so git cannot make branches under slipway/. Rename it with `git branch -m slipway NAME`.',
    );
  }
  for (let count = 1; ; count++) {
    const id = wanted ?? (count === 1 ? name : `${slug(name.slice(0, 42))}-${count}`);
    const layout = layoutOf(project, id);
    mkdirSync(layout.folder, { recursive: true, mode: 0o700 });
    const charge = tryLock(layout.lock);
    let earlier = false;
    const found = ifReadable(
      () => Run.find(project, id),
      () => (earlier = true),
    );
    // Starting again with a corrected setup or check takes the place of the run that could not start.
    if (charge && found && ifReadable(() => neverStarted(found))) await discard(found);
    else earlier ||= found !== undefined;
    found?.journal.close();
    const hasBranch =
      takenBranches?.has(branchOf(id)) ||
      (project.checkout && (await resolveCommit(project.checkout, `refs/heads/${branchOf(id)}`)));
    if (charge && !earlier && !hasBranch) return { id, charge };
    charge?.release();
    if (wanted === undefined) continue;
    throw new RefusalError(
      hasBranch && !earlier
        ? `The branch ${branchOf(id)} exists. Choose another --id.`
        : `Run ${id} exists. Go on with \`slipway resume ${id}\`, or choose another --id.`,
    );
  }
}
