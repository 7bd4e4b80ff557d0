import { type GroupSpec, type NodeSpec, type Patch, ROOT } from '../../core/graph.ts';
import type { State } from '../../core/state.ts';
import { definitionOf, type FullSettings, MOST_SEND_BACKS } from '../defaults.ts';
import type { Plan, Workspace } from '../plan.ts';
import { isSolo } from '../planning/lanes.ts';
import { selected } from '../planning/selection.ts';
import {
  AGENTS,
  agentPool,
  FINAL_CHECK,
  groupPool,
  JOBS,
  namedPool,
  PREFLIGHT,
  subjectOf,
  WORKTREES,
} from '../subject.ts';
import { allTasks, bodyOf, isConstruct, type Task } from '../task.ts';
import { alsoNeeding, conclusionOf, own, type Site } from './common.ts';
import { checkpoint, lowerTasks } from './nodes.ts';
import { pathOrder } from './order.ts';
import { queuedWork } from './work.ts';

export const usesWorktrees = (plan: Plan, settings: FullSettings): boolean =>
  someInWorktree(plan.tasks, settings.workspace, () => true);

/** Whether any of the tasks works in a worktree, and passes the test. */
export function someInWorktree(tasks: Task[], workspace: Workspace, test: (task: Task) => boolean): boolean {
  return allTasks(tasks).some((task) => {
    if (task.kind === 'prompt' || task.kind === 'run')
      return (task.workspace ?? workspace) === 'worktree' && test(task);
    if (task.kind === 'parallel' && task.repo) return task.repo.own === true;
    if (task.kind === 'planner' && workspace === 'worktree') return true;
    const inner = (task.kind === 'plan' && task.plan.settings.workspace) || workspace;
    return isConstruct(task) ? someInWorktree(bodyOf(task), inner, test) : task.kind === 'group' && task.atomic;
  });
}

/** A plan as the first patch of a run. `start` is the commit that its tip starts at, if it has one. */
export function lower(plan: Plan, given: FullSettings, start?: string): Patch {
  const settings = given.solo === 'auto' ? { ...given, solo: isSolo(plan, given) } : given;
  const top: Site = { parent: ROOT, prefix: '', tip: start && ROOT, pools: [], layers: [], depth: 0, settings };
  const closing = start || settings.check ? checkpoint(own(FINAL_CHECK, ROOT, 'The final check'), top, {}) : undefined;
  const { sendBacks = MOST_SEND_BACKS, ...caps } = settings.budget ?? {};
  const root: GroupSpec = {
    id: ROOT,
    kind: 'group',
    needs: [],
    task: { title: settings.name ?? 'The run', authored: false, closing, conclusion: conclusionOf(plan), settings },
    tip: start ? { checkAt: settings.check ? settings.checkAt : 'landing', start: { commit: start } } : undefined,
    failFast: settings.failFast,
    maxFailures: settings.maxFailures,
    agentPool: AGENTS,
    sendBacks,
  };

  const nodes = [root, ...lowerTasks(selected(plan.tasks, settings).tasks, top)];
  if (start) {
    const preflight = own(PREFLIGHT, ROOT, 'The trial in a fresh worktree');
    for (const spec of nodes) if (spec.parent === ROOT && needsPreflight(spec)) alsoNeeding(spec, PREFLIGHT);
    nodes.push(queuedWork(top, preflight, undefined, { lenient: true }));
  }
  const pools = [
    { name: JOBS, limit: settings.jobs },
    { name: AGENTS, limit: settings.jobs, caps },
    // Work that waits to land keeps its worktree, so this bounds the landing queue too.
    { name: WORKTREES, limit: Math.max(16, 3 * settings.jobs) },
  ];
  const patch = patchOf(nodes, settings);
  return { ...patch, pools: [...pools, ...(patch.pools ?? [])] };
}

/** Under any other join the preflight would count as a need. Such a task has needs, which come after it anyway. */
export const needsPreflight = ({ join = 'all', needs }: NodeSpec): boolean => join === 'all' || needs.length === 0;

/** Puts nodes in the order of their paths, and adds the pools of their groups, agents and resources that `state` lacks. */
export function patchOf(nodes: NodeSpec[], settings: FullSettings, state?: State): Patch {
  const order = pathOrder(nodes);
  const limits = new Map<string, number>();
  for (const [name, limit] of Object.entries(settings.pools ?? {})) limits.set(namedPool(name), limit);
  for (const spec of nodes) {
    const earlier = order.get(spec.id);
    if (earlier) spec.after = [...new Set([...(spec.after ?? []), ...earlier])];
    const { jobs, closing } = subjectOf(spec);
    if (jobs !== undefined) limits.set(groupPool(spec.id), jobs);
    for (const { claim, fallback } of [spec, closing].filter((one) => one?.kind === 'work')) {
      for (const pool of [...claim.pools, ...(fallback?.pools ?? [])].filter((name) =>
        name.startsWith(agentPool('')),
      )) {
        limits.set(pool, definitionOf(settings, pool.slice(agentPool('').length)).jobs ?? settings.jobs);
      }
    }
  }
  const pools = Array.from(limits, ([name, limit]) => ({ name, limit }));
  return { nodes, pools: pools.filter(({ name }) => !state?.pools.has(name)) };
}
