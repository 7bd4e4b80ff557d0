import { isDeepStrictEqual } from 'node:util';
import { FACTS } from '../expressions/facts.ts';
import { placeholders } from '../expressions/template.ts';
import { allTasks, bodyOf, deepTasks, isConstruct, mapTasks, type Need, type Task } from '../task.ts';
import { changedAround, dependentsOf, taskWithId } from './splice.ts';

// Changes to a plan's tasks. None touches what it is given.

export function inserted(tasks: Task[], task: Task, before?: string): Task[] {
  const place = before === undefined ? -1 : tasks.findIndex(({ id }) => id === before);
  return tasks.toSpliced(place < 0 ? tasks.length : place, 0, task);
}

const idsIn = (task: Task): string[] => allTasks([task]).map(({ id }) => id);

/** The ids of some tasks and of those in them, and with `descendants` of all that need them. It stops once past `most`. */
export function reach(tasks: Task[], first: Task[], descendants: boolean, most = Infinity): Set<string> {
  const ids = new Set(first.flatMap(idsIn));
  for (const id of descendants ? ids : []) {
    if (ids.size > most) break;
    for (const next of dependentsOf(tasks, id).flatMap(idsIn)) ids.add(next);
  }
  return ids;
}

/** The tasks without these, and without the edges to them. An order that Slipway inferred closes over the gap. */
export function without(tasks: Task[], ids: Set<string>): Task[] {
  const stays = (id: string) => !ids.has(id);
  const bridged = (needs: Need[]): Need[] => {
    const all = new Map(needs.map((need) => [need.id, need]));
    for (const { id, inferred } of all.values()) {
      const earlier = !stays(id) && inferred ? taskWithId(tasks, id)?.needs : undefined;
      for (const need of earlier ?? []) if (!all.has(need.id)) all.set(need.id, { id: need.id, inferred });
    }
    return [...all.values()].filter(({ id }) => stays(id));
  };
  const removed = (task: Task) => {
    if (stays(task.id) && (task.kind !== 'group' || task.tasks.length > 0)) return task;
    ids.add(task.id);
    return [];
  };
  const detached = (task: Task): Task => {
    const { needs, sendBack, cancelUnneeded } = task;
    if (needs.every(({ id }) => stays(id)) && !sendBack && !cancelUnneeded) return task;
    return {
      ...task,
      needs: bridged(needs),
      ...(sendBack && { sendBack: sendBack.filter(stays) }),
      ...(Array.isArray(cancelUnneeded) && { cancelUnneeded: cancelUnneeded.filter(stays) }),
    };
  };
  const touched = [...ids].flatMap((id) => [id, ...dependentsOf(tasks, id).map((task) => task.id)]);
  return changedAround(tasks, touched, (stretch) => mapTasks(mapTasks(stretch, removed), detached));
}

const readingOf = (id: string): RegExp => {
  const name = id.replace(/[^\w]/g, '\\$&');
  // A fact or the end of an argument follows, which tells an expression from prose.
  return new RegExp(String.raw`\btasks(?:\.${name}|\[["']${name}["']\])(?=\.(?:${FACTS.join('|')})\b|[,)\]])`, 'g');
};

/** A task's fields in which prose may look like an expression: those that have none, and those that are templates. */
const PLAIN_TEXT = ['amendment', 'context', 'instructions', 'run'];
const WORDED = ['prompt', 'ask', 'value', 'stdin'];

/** A copy whose expressions read `to` in place of `from`. */
export function reading<T>(value: T, from: string, to: string): T {
  const pattern = readingOf(from);
  function read(this: Partial<Task>, field: string, part: unknown) {
    const isOwn = Array.isArray(this.needs);
    if (typeof part !== 'string' || (isOwn && PLAIN_TEXT.includes(field))) return part;
    const spans = isOwn && WORDED.includes(field) ? [...placeholders(part)] : [{ start: 0, end: part.length }];
    return part.replace(pattern, (found, at: number) =>
      spans.some(({ start, end }) => start <= at && at < end) ? `tasks[${JSON.stringify(to)}]` : found,
    );
  }
  return JSON.parse(JSON.stringify(value), read);
}

/** Has the other tasks need, read and take from `to` in place of `from`. */
export function repointed(tasks: Task[], from: string, to: string): Task[] {
  const renamed = (id: string) => (id === from ? to : id);
  return mapTasks(tasks, (task) => {
    const isShadowed = isConstruct(task) && deepTasks(bodyOf(task)).some(({ id }) => id === from);
    const copy: Task = isShadowed ? task : reading(task, from, to);
    return {
      ...copy,
      needs: copy.needs.map((need) => ({ ...need, id: renamed(need.id) })),
      ...(copy.sendBack && { sendBack: copy.sendBack.map(renamed) }),
      ...(Array.isArray(copy.cancelUnneeded) && { cancelUnneeded: copy.cancelUnneeded.map(renamed) }),
      ...('takes' in copy && { takes: copy.takes?.map((take) => ({ ...take, from: renamed(take.from) })) }),
    };
  });
}

export const listed = (ids: Iterable<string>): string => [...ids].join(', ');

/** Whether they would be stored alike, but for the lines that they are written on and the time of their context. */
export function isAlike(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  function unplaced(this: object, field: string, value: unknown) {
    return (field === 'line' || field === 'contextAt') && 'title' in this ? undefined : value;
  }
  const [left, right] = [a, b].map((value) => JSON.parse(JSON.stringify([value], unplaced)));
  return isDeepStrictEqual(left, right);
}
