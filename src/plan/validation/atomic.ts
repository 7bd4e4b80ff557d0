import type { Problem } from '../problem.ts';
import { lineOf } from '../source.ts';
import { deepTasks, type GroupTask, type Task } from '../task.ts';
import { shown } from '../wording.ts';
import { type Body, problemIn } from './bodies.ts';

/** Faults at the borders of atomic groups. */
export function* atomicProblems(body: Body): Generator<Problem> {
  const { tasks, byId } = body;
  // The atomic groups around each task, outermost first.
  const around = new Map<Task | undefined, GroupTask[]>();
  for (const group of tasks) {
    if (group.kind !== 'group') continue;
    const groups = [...(around.get(group) ?? []), ...(group.atomic ? [group] : [])];
    for (const task of group.tasks) around.set(task, groups);
  }
  for (const task of tasks) {
    const groups = around.get(task) ?? [];
    const closedAround = (id: string) =>
      around.get(byId.get(id))?.find((group) => group !== task && !groups.includes(group));
    const inside = (id: string, group: Task) =>
      `${shown(id)} is inside the atomic group ${shown(group.id)}, whose work lands only as a whole`;
    for (const { id, line } of task.needs) {
      const apart = groups.find(
        (group) => byId.has(id) && group.id !== id && !around.get(byId.get(id))?.includes(group),
      );
      if (apart && !apart.needs.some((need) => need.id === id)) {
        const reason = `${shown(id)} is outside the atomic group ${shown(apart.id)}, which sees only what had landed when it started`;
        yield problemIn(body, task, `its need ${reason}; move that need to ${shown(apart.id)}`, line);
      }
      const closed = closedAround(id);
      if (closed) yield problemIn(body, task, `its need ${inside(id, closed)}; need ${shown(closed.id)} instead`, line);
    }
    for (const [index, id] of task.sendBack?.entries() ?? []) {
      const closed = closedAround(id);
      if (!closed) continue;
      const message = `in \`sendBack\`, ${inside(id, closed)}; name ${shown(closed.id)} instead`;
      yield problemIn(body, task, message, lineOf(task, ['sendBack', index]));
    }
    if (task.kind === 'group' && task.checkAt && !task.atomic) {
      const message = '`checkAt` needs a tip of its own; add `atomic: true`, or set it for the whole plan';
      yield problemIn(body, task, message, lineOf(task, ['checkAt']));
    }
    const group = groups.at(-1);
    if (group && task.kind !== 'group') yield* workspaceProblems(task, group, body);
  }
}

/** Of a task in an atomic group, and of the tasks within it. */
function* workspaceProblems(member: Task, group: GroupTask, body: Body): Generator<Problem> {
  for (const task of deepTasks([member])) {
    if (task.kind !== 'prompt' && task.kind !== 'run' && task.kind !== 'plan') continue;
    const own = task.kind === 'plan' ? task.plan.settings.workspace : task.workspace;
    const workspace = own ?? body.plan.settings.workspace ?? 'worktree';
    if (workspace === 'worktree') continue;
    const whose = task === member ? 'its workspace' : `the workspace of ${shown(task.id)}`;
    const message = `${whose} is ${workspace}, but the atomic group ${shown(group.id)} can only hold back work in a worktree`;
    yield problemIn(
      body,
      member,
      `${message}; set \`workspace: worktree\`, or move it out`,
      lineOf(member, ['workspace']),
    );
  }
}
