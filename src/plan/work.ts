import type { LandingRules, NodeSpec, WorkSpec } from '../core/graph.ts';
import type { FullSettings } from './defaults.ts';
import type { PromptTask, RunTask } from './plan.ts';
import { type Action, AGENTS, agentPool, JOBS, type Subject, WORKTREES } from './subject.ts';

/** How often an attempt that was killed is continued. */
const RESTARTS = 3;
/** In seconds. Only their ratio matters. */
const ESTIMATES = { agent: 300, other: 30 };

/** What every kind of node has. */
export type Common = Pick<NodeSpec, 'id' | 'parent' | 'needs' | 'if' | 'done'> & { task: Subject };

type Details<Task> = Partial<Omit<Task, 'kind'>>;
type Doing = (Details<PromptTask> & { prompt: string }) | (Details<RunTask> & Pick<RunTask, 'run'>);

/** A prompt or a command, with the settings filling in what it leaves open. */
export function work(settings: FullSettings, common: Common, doing: Doing, tip: string | undefined): WorkSpec {
  const action = actionOf(settings, doing);
  const inWorktree = action.workspace === 'worktree';
  // Running a command again can settle a conflict, but it cannot answer a red check.
  const mends: LandingRules['mends'] = 'agent' in action ? ['conflict', 'red'] : ['conflict'];
  return {
    ...common,
    kind: 'work',
    task: { ...common.task, action },
    estimate: 'agent' in action ? ESTIMATES.agent : ESTIMATES.other,
    claim: {
      pools: 'agent' in action ? [JOBS, AGENTS, agentPool(action.agent)] : [JOBS],
      paths: doing.paths ?? [],
      seat: inWorktree ? WORKTREES : undefined,
    },
    budgets: {
      retries: doing.retries ?? settings.retries,
      repairs: doing.repairs ?? settings.repairs,
      restarts: RESTARTS,
    },
    backoff: doing.backoff ?? settings.backoff,
    tip: inWorktree ? tip : undefined,
    landing: inWorktree && !doing.readonly ? { mends, red: settings.check ? doing.red : undefined } : undefined,
  };
}

/** Work that starts in the landing queue. If it is turned back, the run's agent gets `prompt`; without either, it is blocked. */
export function queuedWork(
  settings: FullSettings,
  common: Common,
  tip: string,
  prompt?: string,
  checkpoint?: LandingRules['checkpoint'],
): WorkSpec {
  const rules = { checkpoint, upFront: {} };
  if (prompt !== undefined && settings.agent !== undefined) {
    const repair = work(settings, common, { prompt, workspace: 'worktree' }, tip);
    return { ...repair, estimate: ESTIMATES.other, landing: { ...rules, mends: ['conflict', 'red'] } };
  }
  return {
    ...common,
    kind: 'work',
    estimate: ESTIMATES.other,
    claim: { pools: [], paths: [] },
    budgets: { retries: 0, repairs: 0, restarts: RESTARTS },
    backoff: 0,
    tip,
    landing: { ...rules, mends: [] },
  };
}

function actionOf(settings: FullSettings, doing: Doing): Action {
  const where = {
    workspace: doing.workspace ?? settings.workspace,
    timeout: doing.timeout ?? settings.timeout,
    env: doing.env ?? {},
    returns: doing.returns,
  };
  if ('run' in doing) return { ...where, run: doing.run };
  const agent = doing.agent ?? settings.agent ?? '';
  // A model that was chosen for one agent means nothing to another.
  const inherited = agent === settings.agent ? settings : undefined;
  return {
    ...where,
    prompt: doing.prompt,
    agent,
    model: doing.model ?? inherited?.model,
    effort: doing.effort ?? inherited?.effort,
    access: doing.readonly ? 'read' : (doing.permissions ?? settings.permissions),
    allow: [settings.setup, settings.check, ...(settings.allow ?? []), ...(doing.allow ?? [])].flatMap(
      (line) => line || [],
    ),
  };
}
