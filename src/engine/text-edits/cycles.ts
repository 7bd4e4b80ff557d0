import type { Command } from '../../plan/edits/commands.ts';
import { TaskGraph } from '../../plan/graph.ts';
import { allTasks, mapTasks, type Task } from '../../plan/task.ts';
import type { Stage } from './difference.ts';
import { changedFields } from './fields.ts';

/**
 * The commands, without the needs that would close a cycle which the author never wrote. A task that has started or was
 * attested keeps its needs, and these may lead back to one that now stands below it.
 */
export function untangled(commands: Command[], live: Task[], stageOf: (id: string) => Stage): Command[] {
  const has = new Map(allTasks(live).map((task) => [task.id, task]));
  const dropped = new Set(commands.flatMap((command) => (command.op === 'drop' ? command.id : [])));
  const stage = (id: string) => (has.has(id) ? stageOf(id) : 'unstarted');
  const isFree = (id: string) => !dropped.has(id) && ['unstarted', 'skipped'].includes(stage(id));
  const all = allTasks(outcome(commands, live)).map((task) => ({ ...task }));
  const byId = new Map(all.map((task) => [task.id, task]));
  for (const task of all) if (task.kind === 'group') task.tasks = task.tasks.map((part) => byId.get(part.id) ?? part);

  /** A need on what is done holds nothing up, so that goes first. */
  const weakest = (cycle: Task[]) => {
    const edges = cycle.flatMap((task, index) =>
      task.needs.filter(({ id }) => id === cycle[(index + 1) % cycle.length]?.id).map((need) => ({ task, need })),
    );
    const loose = edges.some(({ need }) => need.inferred) ? edges.filter(({ task }) => isFree(task.id)) : [];
    const inferred = loose.filter(({ need }) => need.inferred);
    const idle = [...inferred, ...loose].find(({ need }) => stage(need.id) === 'done');
    return idle ?? inferred.find(({ need }) => !isFree(need.id)) ?? inferred[0] ?? [];
  };
  const cut = new Set<string>();
  for (;;) {
    const edges = new TaskGraph(all, byId).cycles().flatMap(weakest);
    if (edges.length === 0) break;
    for (const { task, need } of edges) {
      task.needs = task.needs.filter((other) => other !== need);
      cut.add(task.id);
    }
  }
  if (cut.size === 0) return commands;

  const loosened = (task: Task) => ({ ...task, needs: byId.get(task.id)?.needs ?? task.needs });
  const named = new Set(commands.flatMap((command) => (command.op === 'change' ? command.task.id : [])));
  const further = [...cut].flatMap((id) => (named.has(id) ? [] : (has.get(id) ?? [])));
  return [...further.map((task): Command => ({ op: 'change', task })), ...commands].flatMap((command): Command[] => {
    if (command.op === 'add') return mapTasks([command.task], loosened).map((task) => ({ ...command, task }));
    if (command.op !== 'change') return [command];
    const task = loosened(command.task);
    return changedFields(has.get(task.id) ?? {}, task).length > 0 ? [{ ...command, task }] : [];
  });
}

/** The tasks with the changes and additions. Dropping a task leaves the order around it as it is. */
function outcome(commands: Command[], live: Task[]): Task[] {
  const needs = new Map(commands.flatMap((one) => (one.op === 'change' ? [[one.task.id, one.task.needs]] : [])));
  const additions = commands.filter((command) => command.op === 'add');
  const addedTo = (id?: string) => additions.flatMap(({ group, task }) => (group === id ? task : []));
  const changed = mapTasks(live, (task) => ({
    ...task,
    needs: needs.get(task.id) ?? task.needs,
    ...(task.kind === 'group' && { tasks: [...task.tasks, ...addedTo(task.id)] }),
  }));
  return [...changed, ...addedTo()];
}
