import { type GroupSpec, type LandingRules, type NodeSpec, type Patch, ROOT, type WorkSpec } from '../core/graph.ts';
import type { FullSettings } from './defaults.ts';
import { pathOrder } from './order.ts';
import { allTasks, type GroupTask, type Plan, type Task } from './plan.ts';
import { redTasksBefore } from './red.ts';
import { AGENTS, FINAL_CHECK, JOBS, PREFLIGHT, WORKTREES } from './subject.ts';
import { literal } from './template.ts';
import { type Common, queuedWork, work } from './work.ts';

const MEND_THE_CHECK =
  "The project's check fails on the work that has landed so far. Find the cause and mend it. Do not delete, skip or weaken tests.";

/** Where a task stands. */
interface Position {
  parent: string;
  /** The group whose tip it works on. */
  tip?: string;
  /** `agent` makes Slipway's own repairs, and is absent from a plan that pays no agent. */
  settings: FullSettings;
  redBefore(checkpoint: Task): string[];
}

export const usesWorktrees = (plan: Plan, settings: FullSettings): boolean =>
  allTasks(plan.tasks).some((task) =>
    task.kind === 'prompt' || task.kind === 'run'
      ? (task.workspace ?? settings.workspace) === 'worktree'
      : task.kind === 'group' && task.atomic,
  );

/** A plan as the first patch of a run. `start` is the commit that its tip starts at, if it has one. */
export function lower(plan: Plan, settings: FullSettings, start?: string): Patch {
  const top: Position = { parent: ROOT, tip: start && ROOT, settings, redBefore: redTasksBefore(allTasks(plan.tasks)) };
  const closing = start || settings.check ? checkpoint(own(FINAL_CHECK, ROOT, 'The final check'), top, {}) : undefined;
  const root: GroupSpec = {
    id: ROOT,
    kind: 'group',
    needs: [],
    task: { title: settings.name ?? 'The run', authored: false, closing },
    tip: start ? { checkAt: settings.check ? settings.checkAt : 'landing', start: { commit: start } } : undefined,
  };

  const nodes = [root, ...plan.tasks.flatMap((task) => lowerTask(task, top))];
  if (start) {
    for (const spec of nodes) if (spec.parent === ROOT) spec.needs.push({ from: PREFLIGHT });
    nodes.push(
      queuedWork(settings, own(PREFLIGHT, ROOT, 'The trial in a fresh worktree'), ROOT, undefined, { lenient: true }),
    );
  }
  const order = pathOrder(nodes);
  for (const spec of nodes) spec.after = order.get(spec.id);

  const pools = new Set([
    JOBS,
    ...[closing, ...nodes].flatMap((spec) => (spec?.kind === 'work' ? spec.claim.pools : [])),
  ]);
  // Work that waits to land keeps its worktree, so this bounds the landing queue too.
  const worktrees = { name: WORKTREES, limit: Math.max(16, 3 * settings.jobs) };
  const limited = Array.from(pools, (name) => ({
    name,
    limit: settings.jobs,
    caps: name === AGENTS ? settings.budget : undefined,
  }));
  return { nodes, pools: [...limited, worktrees] };
}

/** For a node that Slipway adds by itself. */
const own = (id: string, parent: string, title: string): Common => ({
  id,
  parent,
  needs: [],
  task: { title, authored: false },
});

function lowerTask(task: Task, position: Position): NodeSpec[] {
  const { id, title, line, steps, box } = task;
  const boxes = [...(box && line ? [{ line, ...box }] : []), ...(steps ?? [])];
  const ticks = boxes.filter(({ ticked }) => !ticked).map((open) => open.line);
  const inferred = task.kind === 'checkpoint' && task.inferred;
  const common: Common = {
    id,
    parent: position.parent,
    needs: Array.from(new Set(task.needs.map((need) => need.id)), (from) => ({ from })),
    if: task.if,
    done: task.done,
    task: { title, authored: !inferred, line, steps, ticks: ticks.length > 0 ? ticks : undefined },
  };
  switch (task.kind) {
    case 'ask':
      return [{ ...common, kind: 'wait', question: task.ask }];
    case 'checkpoint':
      return [checkpoint(common, position, { covers: position.redBefore(task), lenient: inferred })];
    case 'group':
      return task.atomic && position.tip
        ? atomicGroup(common, task, position, position.tip)
        : group(common, task, position);
    case 'prompt':
    case 'run':
      return [work(position.settings, common, task, position.tip)];
    default:
      throw new Error(`No reader yields a ${task.kind}`);
  }
}

function group(common: Common, { id, title, tasks }: GroupTask, position: Position): NodeSpec[] {
  const children = tasks.flatMap((child) => lowerTask(child, { ...position, parent: id }));
  // A container's box is ticked with the last of its tasks. When none is left to run, the tick lands by itself.
  if (position.tip && common.task.ticks && tasks.every((child) => child.done)) {
    children.push(queuedWork(position.settings, own(`${id}/tick`, id, title), position.tip));
  }
  return [{ ...common, kind: 'group' }, ...children];
}

function atomicGroup(
  common: Common,
  { id, title, tasks, checkAt }: GroupTask,
  outside: Position,
  outerTip: string,
): NodeSpec[] {
  const { settings } = outside;
  const inside: Position = { ...outside, parent: id, tip: id, settings: { ...settings, workspace: 'worktree' } };
  const prompt = literal(`Your worktree holds the finished work of "${title}", which has to land as one change.`);
  const closing = queuedWork(settings, own(`${id}/land`, id, title), outerTip, prompt);
  const tip = { checkAt: checkAt ?? settings.checkAt, start: { tip: outerTip } };
  return [
    { ...common, kind: 'group', task: { ...common.task, closing }, tip },
    ...tasks.flatMap((child) => lowerTask(child, inside)),
  ];
}

function checkpoint(common: Common, { settings, tip }: Position, rules: LandingRules['checkpoint']): WorkSpec {
  if (tip) return queuedWork(settings, common, tip, MEND_THE_CHECK, rules);
  // With no tip, the work was done in place, and so is the check.
  return work(
    settings,
    common,
    { run: settings.check || 'true', workspace: 'here', timeout: settings.checkTimeout },
    undefined,
  );
}
