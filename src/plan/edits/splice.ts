import { fileUnder } from '../lists.ts';
import { allTasks, type Task } from '../task.ts';

/** A change to more tasks than this is no small one. */
export const MOST_TASKS = 100;
/** Past this many, a list gets an index of its own. */
const MOST_CHANGES = 5000;

/** A change to a plan's top-level tasks: `tasks` take the place of `count` others, from `at` on. */
export interface Splice {
  at: number;
  count: number;
  tasks: Task[];
}

/** The shortest one. Edits copy only the tasks that they change, so the others are told by identity. */
export function spliceBetween(before: Task[], after: Task[]): Splice {
  const most = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < most && before[head] === after[head]) head++;
  while (head + tail < most && before[before.length - 1 - tail] === after[after.length - 1 - tail]) tail++;
  return { at: head, count: before.length - head - tail, tasks: after.slice(head, after.length - tail) };
}

export const spliced = (before: Task[], splice: Splice): Task[] =>
  succeeding(before, before.toSpliced(splice.at, splice.count, ...splice.tasks), splice);

/** With `change` made to a stretch of the list that holds the tasks with these ids, and all that bear on them. */
export function changedAround(tasks: Task[], ids: string[], change: (stretch: Task[]) => Task[]): Task[] {
  const isFew = ids.length > 0 && ids.length <= MOST_TASKS && arePlain(tasks);
  const places = isFew ? ids.map((id) => tasks.indexOf(taskWithId(tasks, id) as Task)) : [-1];
  const [first, end] = [Math.min(...places), Math.max(...places) + 1];
  if (first < 0 || end - first > MOST_TASKS) return change(tasks);
  return tasks.toSpliced(first, end - first, ...change(tasks.slice(first, end)));
}

/** Gives `after`, which takes over what is known of `before`. */
export function succeeding(before: Task[], after: Task[], { at, count, tasks }: Splice): Task[] {
  const { byId, changes, isPlain } = indexOf(before);
  if (changes.size + count + tasks.length > MOST_CHANGES) return after;
  const gone = allTasks(before.slice(at, at + count)).map(({ id }) => [id, undefined] as const);
  const come = allTasks(tasks);
  indexes.set(after, {
    byId,
    changes: new Map([...changes, ...gone, ...come.map((task) => [task.id, task] as const)]),
    isPlain: isPlain && come.every(standsAlone),
  });
  return after;
}

/** Among these tasks, and those of their groups. */
export function taskWithId(tasks: Task[], id: string): Task | undefined {
  const { byId, changes } = indexOf(tasks);
  return (changes.has(id) ? changes : byId).get(id);
}

/** Those that need it directly. */
export function dependentsOf(tasks: Task[], id: string): Task[] {
  const { byId, changes } = indexOf(tasks);
  // One that has changed keeps its place.
  const found = new Map(needing(byId, id).map((task) => [task.id, changes.has(task.id) ? undefined : task]));
  for (const task of needing(changes, id)) found.set(task.id, task);
  return [...found.values()].filter((task) => task !== undefined);
}

const dependents = new WeakMap<Index['changes'], Map<string, Task[]>>();

function needing(tasks: Index['changes'], id: string): Task[] {
  let index = dependents.get(tasks);
  if (!index) {
    index = new Map();
    for (const task of tasks.values()) for (const need of task?.needs ?? []) fileUnder(index, need.id, task as Task);
    dependents.set(tasks, index);
  }
  return index.get(id) ?? [];
}

/** Whether none of the tasks has a say in how another is lowered, but through its paths. */
export const arePlain = (tasks: Task[]): boolean => indexOf(tasks).isPlain;

const standsAlone = (task: Task): boolean =>
  task.kind !== 'checkpoint' &&
  !('red' in task) &&
  (task.sectionNumber ?? task.test ?? task.aside ?? task.box ?? task.steps ?? task.sendBack ?? task.cancelUnneeded) ===
    undefined;

/** A list that comes of a splice shares `byId` with the one before, so that a small change costs little. */
interface Index {
  byId: ReadonlyMap<string, Task>;
  changes: ReadonlyMap<string, Task | undefined>;
  isPlain: boolean;
}

const indexes = new WeakMap<Task[], Index>();

function indexOf(tasks: Task[]): Index {
  let index = indexes.get(tasks);
  if (!index) {
    const all = allTasks(tasks);
    index = { byId: new Map(all.map((task) => [task.id, task])), changes: new Map(), isPlain: all.every(standsAlone) };
    indexes.set(tasks, index);
  }
  return index;
}
