import { type Fault, nearestAmong, remedy, shown, taskFault } from './fault.ts';
import { fieldFaults } from './fields.ts';
import { TaskGraph } from './graph.ts';
import { declarationFaults } from './inputs.ts';
import { allTasks, type GroupTask, type Plan, type Task } from './plan.ts';
import type { Problem } from './problem.ts';
import { referenceFaults } from './references.ts';
import { lineOf } from './source.ts';
import { TASK_ID } from './values.ts';

const LONGEST_CYCLE_SHOWN = 40;

/** The faults that a plan can have in any format. */
export function planProblems(plan: Plan): Problem[] {
  const tasks = allTasks(plan.tasks);
  // Reversed, so that the first of two tasks keeps their id.
  const byId = new Map(tasks.toReversed().map((task) => [task.id, task]));
  const graph = new TaskGraph(tasks, byId);
  return [
    ...fieldFaults(plan.settings),
    ...declarationFaults(plan.inputs),
    ...emptyFaults(plan, tasks),
    ...idFaults(tasks, byId),
    ...needFaults(tasks, byId),
    ...graph.cycles().map(cycleFault),
    ...atomicFaults(plan, tasks, byId),
    ...tasks.flatMap((task) => fieldFaults(task).map((fault) => taskFault(task, fault.message, fault.line))),
    ...referenceFaults(plan, tasks, byId, graph),
  ].map((fault) => ({ ...fault, file: plan.file }));
}

function* emptyFaults(plan: Plan, tasks: Task[]): Generator<Fault> {
  const hint = 'make `tasks` a mapping (not a list) from each id to its task, as in `test: { run: npm test }`';
  if (tasks.length === 0) yield { message: `the plan has no tasks; ${hint}`, line: lineOf(plan.settings, ['tasks']) };
  for (const task of tasks) {
    if (task.kind !== 'group' || task.tasks.length > 0) continue;
    yield taskFault(task, `the group has no tasks; ${hint}`, lineOf(task, ['tasks']));
  }
}

function* idFaults(tasks: Task[], byId: Map<string, Task>): Generator<Fault> {
  for (const task of tasks) {
    if (!TASK_ID.test(task.id)) {
      const rule = 'an id cannot be empty, start with - or (, or hold /, white space or control characters';
      yield taskFault(task, `${rule}; rename it, and use \`title\` for free text`);
    }
    const first = byId.get(task.id);
    if (first !== task) {
      const where = first?.line ? `at line ${first.line}` : 'earlier';
      yield taskFault(task, `duplicate id, first used ${where}; ids are unique across groups, so rename one`);
    }
  }
}

function* needFaults(tasks: Task[], byId: Map<string, Task>): Generator<Fault> {
  const nearest = nearestAmong(tasks.map(({ id }) => id));
  for (const task of tasks) {
    for (const { id, line } of task.needs) {
      if (byId.has(id)) continue;
      const hint = /[\s,]/.test(id)
        ? 'write several needs as a list: [a, b]'
        : remedy(nearest(id), 'add that task, or remove the need');
      yield taskFault(task, `needs unknown task ${shown(id)}; ${hint}`, line);
    }
  }
}

function cycleFault(cycle: Task[]): Fault {
  const ids = [...cycle, ...cycle.slice(0, 1)].map(({ id }) => id);
  const hidden = ids.length - LONGEST_CYCLE_SHOWN;
  if (hidden > 1) ids.splice(LONGEST_CYCLE_SHOWN / 2, hidden, `(${hidden} more)`);
  const needs = cycle.map((task, index) => task.needs.find(({ id }) => id === cycle[(index + 1) % cycle.length]?.id));
  const groups = needs.includes(undefined) ? ', and a group starts before its tasks and ends after them' : '';
  return {
    message: `dependency cycle: ${ids.join(' -> ')} (each waits for the next${groups}); remove one of these needs`,
    line: needs.find((need) => need?.line)?.line ?? cycle[0]?.line ?? 1,
  };
}

function* atomicFaults(plan: Plan, tasks: Task[], byId: Map<string, Task>): Generator<Fault> {
  // The atomic groups around each task, outermost first.
  const around = new Map<Task | undefined, GroupTask[]>();
  for (const group of tasks) {
    if (group.kind !== 'group') continue;
    const groups = [...(around.get(group) ?? []), ...(group.atomic ? [group] : [])];
    for (const task of group.tasks) around.set(task, groups);
  }
  for (const task of tasks) {
    const groups = around.get(task) ?? [];
    for (const { id, line } of task.needs) {
      const apart = groups.find(
        (group) => byId.has(id) && group.id !== id && !around.get(byId.get(id))?.includes(group),
      );
      if (apart && !apart.needs.some((need) => need.id === id)) {
        const reason = `${shown(id)} is outside the atomic group ${shown(apart.id)}, which sees only what had landed when it started`;
        yield taskFault(task, `its need ${reason}; move that need to ${shown(apart.id)}`, line);
      }
      const closed = around.get(byId.get(id))?.find((group) => group !== task && !groups.includes(group));
      if (!closed) continue;
      const reason = `${shown(id)} is inside the atomic group ${shown(closed.id)}, whose work lands only as a whole`;
      yield taskFault(task, `its need ${reason}; need ${shown(closed.id)} instead`, line);
    }
    if (task.kind === 'group' && task.checkAt && !task.atomic) {
      const message = '`checkAt` needs a tip of its own; add `atomic: true`, or set it for the whole plan';
      yield taskFault(task, message, lineOf(task, ['checkAt']));
    }
    const group = groups.at(-1);
    if (!group || (task.kind !== 'prompt' && task.kind !== 'run')) continue;
    const workspace = task.workspace ?? plan.settings.workspace ?? 'worktree';
    if (workspace === 'worktree') continue;
    const message = `its workspace is ${workspace}, but the atomic group ${shown(group.id)} can only hold back work in a worktree`;
    yield taskFault(task, `${message}; set \`workspace: worktree\`, or move it out`, lineOf(task, ['workspace']));
  }
}
