import { readFileSync, statSync } from 'node:fs';
import { basename, extname, relative, resolve } from 'node:path';
import { emptyState } from '../../core/state.ts';
import { step } from '../../core/step.ts';
import { advanceBranch, setRef } from '../../git/refs.ts';
import type { FullSettings } from '../../plan/defaults.ts';
import { lower, usesWorktrees } from '../../plan/lowering/index.ts';
import type { InputValue, Plan } from '../../plan/plan.ts';
import { adjustmentsOf } from '../../plan/planning/adjustments.ts';
import { portsOf } from '../../plan/running/ports.ts';
import { forgetSources } from '../../plan/source.ts';
import { deepTasks } from '../../plan/task.ts';
import { Journal } from '../../store/journal.ts';
import type { Lock } from '../../system/lock.ts';
import type { Agent } from '../../workers/job.ts';
import { RefusalError } from '../errors.ts';
import { stayingNotes } from '../machines/staying.ts';
import { type FleetWish, fleetTermsFor } from '../machines/terms.ts';
import { loadTraces } from '../optional.ts';
import { requireRepos } from '../outside/repos/index.ts';
import { type Layout, layoutOf, type Project, slug } from '../project/home.ts';
import { liftedCaps, vet } from '../project/settings.ts';
import { obviousCommands } from '../project/tooling.ts';
import { surroundingsOf } from '../run/deliveries.ts';
import { Run } from '../run/index.ts';
import type { RunRecord } from '../run/record.ts';
import { sandboxFor } from '../run/sandbox.ts';
import { budgetBlindSpots, castAgents } from './cast.ts';
import type { Groundwork } from './groundwork.ts';
import { layGroundwork } from './groundwork.ts';
import { branchOf, type IdWish, reserveId } from './id.ts';

/** What goes into the run's record as it is given. */
type Choices = Pick<RunRecord, 'validator' | 'ignoresCache' | 'isTraced' | 'pullRequest' | 'taskPullRequests' | 'epic'>;

export interface Request extends Choices, IdWish {
  plan: Plan;
  /** False for an epic, and for a plan that was given as an object. */
  isFile: boolean;
  settings: FullSettings;
  inputs?: Record<string, InputValue>;
  temporal?: FleetWish;
  /** Replaces the agent of every prompt. */
  standIn?: Agent;
}

/** Stores a new run, and hands it over with its lock held. Nothing has started yet. */
export async function createRun(project: Project, request: Request): Promise<{ run: Run; charge: Lock }> {
  const { plan, settings, standIn } = request;
  const inputs = vet(plan, settings, request.inputs ?? {}, standIn !== undefined);
  await requireRepos(plan, async () => settings);
  const checkout = checkoutFor(project, request);
  const sandbox = await sandboxFor(project, settings, standIn);
  const { casting, agents, notes: castNotes } = castAgents(plan, settings, project.cwd, standIn);
  const adjustments = adjustmentsOf(plan, settings).map(({ text }) => text);
  const notes = [...plan.notes, ...adjustments, ...castNotes, ...budgetBlindSpots(settings, agents)];
  notes.push(...(await liftedCaps(project, plan, settings)));
  const planFile = request.isFile ? resolve(plan.file) : undefined;
  const groundwork = checkout && (await layGroundwork(checkout, plan, planFile, settings, notes));
  notes.push(...branchNotes(project, settings, groundwork));
  if (request.isTraced) await loadTraces();

  const name = slug(settings.name ?? (request.isFile ? basename(plan.file, extname(plan.file)) : '')) || 'run';
  const { id, charge } = await reserveId(project, name, request);
  try {
    const temporal = request.temporal && (await fleetTermsFor(request.temporal, groundwork, notes));
    if (temporal) notes.push(...stayingNotes(plan, settings));
    const record: RunRecord = {
      id,
      createdAt: Date.now(),
      plan: plan.file,
      format: plan.format,
      cwd: project.cwd,
      jobs: settings.jobs,
      inputs,
      agents,
      check: settings.check || undefined,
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
      landing: groundwork && { ...groundwork, branch: branchOf(id) },
    };
    const reading = { text: textOf(planFile), plan };
    return { run: await store(layoutOf(project, id), record, reading, { ...settings, ...casting }), charge };
  } catch (error) {
    charge.release();
    throw error;
  }
}

/** The one that the run's branch is made in, if it needs a branch. */
function checkoutFor({ checkout, cwd }: Project, { plan, settings, pullRequest }: Request): Project['checkout'] {
  if (usesWorktrees(plan, settings)) {
    if (checkout) return checkout;
    throw new RefusalError(
      `This plan works in git worktrees, but ${cwd} is not in a git repository. Run \`git init\` and commit.`,
    );
  }
  if (!pullRequest) return undefined;
  throw new RefusalError(
    '--pr needs a branch, and no task of this plan works in a worktree. Leave it out, or give a task `workspace: worktree`.',
  );
}

function branchNotes({ cwd }: Project, { setup, check, review }: FullSettings, groundwork?: Groundwork): string[] {
  if (!groundwork) return review ? ['Warning: no task works in a worktree, so there is no branch to review.'] : [];
  const { root } = groundwork.repository;
  return [
    root !== cwd && (setup || check) && `Setup and check run at the repository's root, not in ${relative(root, cwd)}.`,
    !check &&
      `Warning: there is no check, so the branch is unchecked. To have one, pass --check "${obviousCommands(root).check ?? 'COMMAND'}".`,
  ].flatMap((note) => note || []);
}

/** Lowers the plan into the journal's first transaction, and makes the branch. */
async function store(
  layout: Layout,
  record: RunRecord,
  reading: { text: string; plan: Plan },
  settings: FullSettings,
): Promise<Run> {
  const { plan } = reading;
  const { landing, createdAt: now } = record;
  forgetSources([plan, plan.settings, ...deepTasks(plan.tasks)]);
  const surroundings = surroundingsOf(layout, record);
  const planFile = surroundings.keep(reading).file;
  const patch = lower(plan, settings, landing?.first);
  const state = emptyState();
  const events = step({ state, ports: portsOf(surroundings), now }, { type: 'patch', patch });
  if ('refused' in events) throw new RefusalError(`${plan.file}: ${events.refused}. Correct the plan.`);

  if (landing) await setRef(landing.repository, `${layout.refs}/first`, landing.first);
  const journal = new Journal<RunRecord>(layout.journal);
  try {
    journal.create({ ...record, planFile }, now, events);
    if (landing) await advanceBranch(landing.repository, landing.branch, landing.base);
  } catch (error) {
    journal.close();
    throw error;
  }
  return Run.begun(layout, journal, state);
}

/** A later save is compared with it. A pipe has none left. */
const textOf = (file: string | undefined): string =>
  file && statSync(file).isFile() ? readFileSync(file, 'utf8') : '';
