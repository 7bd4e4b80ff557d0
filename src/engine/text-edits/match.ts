import { isDeepStrictEqual } from 'node:util';
import { distance } from 'fastest-levenshtein';
import type { Task } from '../../plan/task.ts';
import { bodyOf, isSameBody, saysSame } from './words.ts';

/** The share of a title that has to remain for a box without an id to count as reworded. */
const ALIKE = 0.6;
/** Comparing every pair is for a few changed boxes, not for a list that was written anew. */
const MOST_PAIRS = 40_000;

export interface Known {
  /** The boxes as they were last read, under the run's ids, and the ids that the list itself gave them. */
  listed: Task[];
  labels: Map<string, string>;
  /** The run's other tasks. A finished box that was cut and is pasted again is among them. */
  others: Task[];
  /** The ids that a new box cannot have. */
  taken: Set<string>;
  /** Whether it is too late to tell the task anything else. */
  isFinished(id: string): boolean;
}

/**
 * The run's id for each task of a list that has been edited. Ids in a list may be positions, and authors renumber, so a
 * title counts for more than an id. A task that is new gets an id that is not taken.
 */
export function matchBoxes(tasks: Task[], { listed, labels, others, taken, isFinished }: Known): Map<string, string> {
  const ids = new Map<string, string>();
  const free = new Set([...listed, ...others]);
  const link = (task: Task, old: Task | undefined) => old && free.delete(old) && ids.set(task.id, old.id);
  const canBe = (task: Task, old: Task) => {
    const label = labels.get(old.id) ?? old.id;
    const isRenumbered = isAuthored(task.id) && isAuthored(label) && task.id !== label;
    const isElsewhere = !isDeepStrictEqual(task.section, old.section);
    if (isRenumbered && (isElsewhere || !isSameBody(bodyOf(task), bodyOf(old)))) return false;
    // An open box needs a task, and a finished one stands only for what it was asked.
    return task.kind !== 'prompt' || task.done || !isFinished(old.id) || (!old.done && saysSame(task, old));
  };
  const open = () => tasks.filter((task) => !ids.has(task.id));
  const pairBy = (among: Task[], keyOf: (task: Task, label: string) => unknown[] | false) => {
    const queues = new Map<string, Task[]>();
    for (const old of among.filter((one) => free.has(one))) {
      const key = JSON.stringify([old.kind, keyOf(old, labels.get(old.id) ?? old.id)]);
      queues.set(key, (queues.get(key) ?? []).concat(old));
    }
    for (const task of open()) {
      const key = keyOf(task, task.id);
      const queue = key ? queues.get(JSON.stringify([task.kind, key])) : undefined;
      link(
        task,
        queue?.find((old) => free.has(old) && canBe(task, old)),
      );
    }
  };

  pairBy(listed, ({ title }, label) => isAuthored(label) && [title, label]);
  pairBy(listed, ({ title, section }) => [title, section]);
  pairBy(listed, ({ title }) => [title]);
  pairBy(others, ({ title }) => [title]);
  pairBy(listed, (_, label) => isAuthored(label) && [label]);
  for (const [task, old] of alike(
    open(),
    listed.filter((one) => free.has(one)),
    labels,
  ))
    if (!ids.has(task.id) && canBe(task, old)) link(task, old);

  const used = new Set([...taken, ...ids.values()]);
  // A new box keeps its own id where it can, before another is moved aside to it.
  for (const { id } of open()) if (!used.has(id) && used.add(id)) ids.set(id, id);
  for (const { id } of open()) ids.set(id, freshId(id, used));
  return ids;
}

const POSITION = /^(unnamed|checkpoint)-\d+$/;

export const isAuthored = (id: string): boolean => !POSITION.test(id);

/** The pairs that may be one box reworded, the most alike first. Two ids of the author's own tell two tasks. */
function alike(tasks: Task[], olds: Task[], labels: Map<string, string>): [Task, Task, number][] {
  if (tasks.length * olds.length > MOST_PAIRS) return [];
  return tasks
    .flatMap((task) =>
      olds
        .filter((old) => old.kind === task.kind && !(isAuthored(task.id) && isAuthored(labels.get(old.id) ?? old.id)))
        .map((old): [Task, Task, number] => [task, old, likeness(task.title, old.title)]),
    )
    .filter(([, , share]) => share >= ALIKE)
    .sort((a, b) => b[2] - a[2]);
}

function likeness(a: string, b: string): number {
  const share = 1 - distance(a, b) / Math.max(a.length, b.length, 1);
  const isExtended = a.startsWith(`${b} `) || b.startsWith(`${a} `) || a.startsWith(`${b},`) || b.startsWith(`${a},`);
  return isExtended ? Math.max(share, ALIKE) : share;
}

function freshId(wanted: string, used: Set<string>): string {
  const [, kind] = POSITION.exec(wanted) ?? [];
  let id = wanted;
  for (let count = 2; used.has(id); count++) id = kind ? `${kind}-${count}` : `${wanted}_${count}`;
  used.add(id);
  return id;
}
