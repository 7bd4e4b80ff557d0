import type { FullSettings } from '../../plan/defaults.ts';
import { lower } from '../../plan/lower.ts';
import { allTasks, type Plan, type Task } from '../../plan/plan.ts';

export interface PlanView {
  format: string;
  /** For a checklist, one for each box. */
  tasks: PlanEntry[];
  /** Those that Slipway placed. */
  checkpoints: { id: string; after: string[] }[];
  notes: string[];
}

export interface PlanEntry {
  id: string;
  title: string;
  needs: string[];
  paths: string[];
  done: boolean;
  /** A `step` is done by the task that it is `partOf`. A `group` gets no agent of its own. */
  kind: Task['kind'] | 'step';
  partOf?: string;
  line?: number;
  section: string[];
  /** Those of its needs that the author did not state. */
  inferred: { id: string; reason: string }[];
  /** Tasks that go first because their paths overlap. */
  after: string[];
  red: boolean;
  if?: string;
}

/** What would run, in what order, and why. */
export function planView(plan: Plan, settings: FullSettings): PlanView {
  const tasks = allTasks(plan.tasks);
  const specs = new Map(lower(plan, settings).nodes.map((spec) => [spec.id, spec]));
  const isPlaced = (task: Task) => task.kind === 'checkpoint' && task.inferred === true;
  const hasBoxes = tasks.some((task) => task.box || task.steps?.length);
  const isListed = (task: Task) => !isPlaced(task) && (!hasBoxes || task.box !== undefined);

  // Needs name entries: a heading that is a task is no box, so its last step stands for it.
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const entriesFor = (id: string): string[] => {
    const task = byId.get(id);
    if (!task || isPlaced(task)) return [];
    if (isListed(task)) return [id];
    return task.kind === 'group'
      ? task.tasks.flatMap((child) => entriesFor(child.id))
      : (task.steps ?? []).slice(-1).map((step) => step.id);
  };

  const entries = tasks.flatMap((task): PlanEntry[] => {
    const { id, title, kind, line, section = [] } = task;
    const members = task.kind === 'group' ? task.tasks : [];
    const parent = specs.get(id)?.parent ?? '';
    const entry: PlanEntry = {
      id,
      title,
      needs: [...new Set([...task.needs, ...members].flatMap((need) => entriesFor(need.id)))],
      paths: 'paths' in task ? task.paths : [],
      done: task.box?.ticked ?? task.done ?? false,
      kind,
      partOf: byId.has(parent) ? parent : undefined,
      line,
      section,
      inferred: task.needs.flatMap(({ id: need, inferred: reason }) =>
        reason ? entriesFor(need).map((one) => ({ id: one, reason })) : [],
      ),
      after: specs.get(id)?.after?.flatMap(entriesFor) ?? [],
      red: 'red' in task && task.red === true,
      if: task.if,
    };
    const steps = (task.steps ?? []).map(
      ({ ticked, ...step }): PlanEntry => ({ ...entry, ...step, done: ticked, kind: 'step', partOf: id }),
    );
    return isListed(task) ? [entry, ...steps] : steps;
  });
  const checkpoints = tasks
    .filter(isPlaced)
    .map(({ id, needs }) => ({ id, after: needs.flatMap((need) => entriesFor(need.id)) }));
  return {
    format: plan.format,
    tasks: entries.sort((a, b) => (a.line ?? 0) - (b.line ?? 0)),
    checkpoints,
    notes: plan.notes,
  };
}
