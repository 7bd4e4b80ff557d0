import {
  type Edge,
  type GroupSpec,
  type LandingRules,
  type NodeSpec,
  type Patch,
  ROOT,
  type WorkSpec,
} from '../core/graph.ts';
import type { FullSettings } from './defaults.ts';
import { pathOrder } from './order.ts';
import { allTasks, type GroupTask, type Plan, type PromptTask, type RunTask, type Task } from './plan.ts';
import { type Action, agentPool, FINAL_CHECK, JOBS, PREFLIGHT, type Subject, subjectOf, WORKTREES } from './subject.ts';
import { literal } from './template.ts';

/** How often an attempt that was killed is continued. */
const RESTARTS = 3;
/** In seconds. Only their ratio matters. */
const ESTIMATES = { prompt: 300, run: 30 };

interface Lowering {
  /** `agent` makes Slipway's own repairs, and is absent from a plan that pays no agent. */
  settings: FullSettings;
  tasks: Map<string, Task>;
}

/** Where a task stands: its group, and the group whose tip it works on. */
interface Position {
  parent: string;
  tip?: string;
}

export const usesWorktrees = (plan: Plan, settings: FullSettings): boolean =>
  allTasks(plan.tasks).some((task) =>
    task.kind === 'prompt' || task.kind === 'run'
      ? (task.workspace ?? settings.workspace) === 'worktree'
      : task.kind === 'group' && task.atomic,
  );

/** A plan as the first patch of a run. `start` is the commit that its tip starts at, if it has one. */
export function lower(plan: Plan, settings: FullSettings, start?: string): Patch {
  const lowering = { settings, tasks: new Map(allTasks(plan.tasks).map((task) => [task.id, task])) };
  const top: Position = { parent: ROOT, tip: start && ROOT };
  const closing = checkpoint(lowering, own(FINAL_CHECK, ROOT, 'The final check'), top, {});
  const root: GroupSpec = {
    ...own(ROOT, undefined, settings.name ?? 'The run', { closing: closing.done ? undefined : closing }),
    kind: 'group',
    tip: start ? { checkAt: settings.check ? settings.checkAt : 'landing', start: { commit: start } } : undefined,
  };

  const nodes = [root, ...plan.tasks.flatMap((task) => lowerTask(lowering, task, top))];
  if (start) {
    for (const spec of nodes) if (spec.parent === ROOT) spec.needs.push({ from: PREFLIGHT });
    nodes.push(
      checkpoint(unpaid(lowering), own(PREFLIGHT, ROOT, 'The trial in a fresh worktree'), top, { lenient: true }),
    );
  }
  const order = pathOrder(nodes);
  for (const spec of nodes) spec.after = order.get(spec.id);

  const pools = new Set([
    JOBS,
    ...[closing, ...nodes].flatMap((spec) => (spec.kind === 'work' ? spec.claim.pools : [])),
  ]);
  // Work that waits to land keeps its worktree, so this bounds the landing queue too.
  const worktrees = { name: WORKTREES, limit: Math.max(16, 3 * settings.jobs) };
  return { nodes, pools: [...Array.from(pools, (name) => ({ name, limit: settings.jobs })), worktrees] };
}

const unpaid = (lowering: Lowering): Lowering => ({
  ...lowering,
  settings: { ...lowering.settings, agent: undefined },
});

type Common = Pick<NodeSpec, 'id' | 'parent' | 'needs' | 'if' | 'done'> & { task: Subject };

function own(id: string, parent: string | undefined, title: string, more?: Partial<Subject>): Common {
  return { id, parent, needs: [], task: { title, authored: false, ...more } };
}

function lowerTask(lowering: Lowering, task: Task, position: Position): NodeSpec[] {
  const { id, title, line, steps, box } = task;
  const boxes = [...(box && line ? [{ line, ...box }] : []), ...(steps ?? [])];
  const ticks = boxes.filter(({ ticked }) => !ticked).map((open) => open.line);
  const inferred = task.kind === 'checkpoint' && task.inferred;
  const common: Common = {
    id,
    parent: position.parent,
    needs: [...new Set(task.needs.map((need) => need.id))].map((from): Edge => ({ from })),
    if: task.if,
    done: task.done,
    task: { title, authored: !inferred, line, steps, ticks: ticks.length > 0 ? ticks : undefined },
  };
  switch (task.kind) {
    case 'ask':
      return [{ ...common, kind: 'wait', question: task.ask }];
    case 'checkpoint':
      return [checkpoint(lowering, common, position, { covers: redBefore(lowering, task), lenient: inferred })];
    case 'group':
      return group(lowering, common, task, position);
    default:
      return [work(lowering, common, task, position)];
  }
}

function work({ settings }: Lowering, common: Common, task: PromptTask | RunTask, { tip }: Position): WorkSpec {
  const action = actionOf(settings, task);
  const inWorktree = action.workspace === 'worktree';
  // Running a command again can settle a conflict, but it cannot answer a red check.
  const mends: LandingRules['mends'] = task.kind === 'prompt' ? ['conflict', 'red'] : ['conflict'];
  return {
    ...common,
    kind: 'work',
    task: { ...common.task, action },
    estimate: ESTIMATES[task.kind],
    claim: {
      pools: 'agent' in action ? [JOBS, agentPool(action.agent)] : [JOBS],
      paths: task.paths,
      seat: inWorktree ? WORKTREES : undefined,
    },
    budgets: {
      retries: task.retries ?? settings.retries,
      repairs: task.repairs ?? settings.repairs,
      restarts: RESTARTS,
    },
    backoff: task.backoff ?? settings.backoff,
    tip: inWorktree ? tip : undefined,
    landing: inWorktree && !task.readonly ? { mends, red: settings.check ? task.red : undefined } : undefined,
  };
}

function actionOf(settings: FullSettings, task: PromptTask | RunTask): Action {
  const where = {
    workspace: task.workspace ?? settings.workspace,
    timeout: task.timeout ?? settings.timeout,
    env: task.env ?? {},
  };
  if (task.kind === 'run') return { ...where, run: task.run };
  const agent = task.agent ?? settings.agent ?? '';
  const inherited = agent === settings.agent ? settings : {};
  const { model, effort } = { model: undefined, effort: undefined, ...inherited };
  return {
    ...where,
    prompt: task.prompt,
    agent,
    model: task.model ?? model,
    effort: task.effort ?? effort,
    access: task.readonly ? 'read' : (task.permissions ?? settings.permissions),
    allow: [settings.setup, settings.check, ...(settings.allow ?? []), ...(task.allow ?? [])].flatMap(
      (line) => line || [],
    ),
  };
}

function group(lowering: Lowering, common: Common, task: GroupTask, { tip }: Position): NodeSpec[] {
  const { id, atomic } = task;
  const inside: Lowering = atomic
    ? { ...lowering, settings: { ...lowering.settings, workspace: 'worktree' } }
    : lowering;
  const children = task.tasks.flatMap((child) => lowerTask(inside, child, { parent: id, tip: atomic ? id : tip }));
  // A container's box is ticked with the last of its tasks. When none is left to run, the tick lands by itself.
  if (tip && common.task.ticks && task.tasks.every((child) => child.done)) {
    children.push(repair(unpaid(lowering), own(`${id}/tick`, id, task.title), tip, '', {}));
  }
  if (!atomic || !tip) return [{ ...common, kind: 'group' }, ...children];

  const prompt = `Your worktree holds the finished work of "${task.title}", which has to land as one change.`;
  const closing = repair(lowering, own(`${id}/land`, id, task.title), tip, prompt, {});
  const checkAt = task.checkAt ?? lowering.settings.checkAt;
  return [
    { ...common, kind: 'group', task: { ...common.task, closing }, tip: { checkAt, start: { tip } } },
    ...children,
  ];
}

function checkpoint(
  lowering: Lowering,
  common: Common,
  position: Position,
  rules: LandingRules['checkpoint'],
): WorkSpec {
  const { check } = lowering.settings;
  const prompt =
    "The project's check fails on the work that has landed so far. Find the cause and mend it. Do not delete, skip or weaken tests.";
  if (position.tip) return repair(lowering, common, position.tip, prompt, { checkpoint: rules });

  // With no tip, the work was done in place, and so is the check.
  const inPlace: RunTask = {
    kind: 'run',
    id: common.id,
    title: '',
    needs: [],
    paths: [],
    run: check || 'true',
    workspace: 'here',
  };
  const spec = work(lowering, common, { ...inPlace, timeout: lowering.settings.checkTimeout }, position);
  return { ...spec, done: !check && !common.task.authored };
}

/** Work that starts in the landing queue, and gets an agent only if it is turned back. */
function repair(
  lowering: Lowering,
  common: Common,
  tip: string,
  prompt: string,
  rules: Partial<LandingRules>,
): WorkSpec {
  const task: PromptTask = {
    kind: 'prompt',
    id: common.id,
    title: '',
    needs: [],
    paths: [],
    prompt: literal(prompt),
    workspace: 'worktree',
  };
  const spec = work(lowering, common, task, { parent: common.parent ?? ROOT, tip });
  const paid = { ...spec, estimate: ESTIMATES.run, landing: { mends: [], ...spec.landing, ...rules, upFront: {} } };
  if (lowering.settings.agent !== undefined) return paid;
  return {
    ...paid,
    task: { ...subjectOf(spec), action: undefined },
    claim: { pools: [], paths: [] },
    landing: { ...paid.landing, mends: [] },
  };
}

/** The red tasks that have landed by the time that `checkpoint` starts. */
function redBefore({ tasks }: Lowering, checkpoint: Task): string[] {
  const all = [...tasks.values()];
  if (!all.some((task) => 'red' in task && task.red)) return [];
  const parents = new Map(
    all.flatMap((task) => (task.kind === 'group' ? task.tasks.map((child) => [child, task] as const) : [])),
  );
  const before = new Set<Task | undefined>();
  const addNeeds = (task: Task) => {
    for (let holder: Task | undefined = task; holder; holder = parents.get(holder)) {
      for (const need of holder.needs) before.add(tasks.get(need.id));
    }
  };
  addNeeds(checkpoint);
  for (const task of before) {
    if (task) addNeeds(task);
    if (task?.kind === 'group') for (const child of task.tasks) before.add(child);
  }
  return [...before].flatMap((task) => (task && 'red' in task && task.red ? task.id : []));
}
