import type { Command } from '../../plan/edits/commands.ts';
import type { Plan } from '../../plan/plan.ts';
import { allTasks, type Task } from '../../plan/task.ts';
import { untangled } from './cycles.ts';
import { changedFields, withChanges } from './fields.ts';
import { needsAfter } from './needs.ts';
import { saysSame } from './words.ts';

/** How far the run has got with one of its tasks. One that has failed starts again, so it counts as unstarted. */
export type Stage = 'unstarted' | 'skipped' | 'started' | 'landing' | 'done';

/** A plan as it was last read, as it reads now, and as the run has it. They share their ids. */
export interface Versions {
  base: Plan;
  next: Plan;
  live: Plan;
  stageOf(id: string): Stage;
  /** Whether a task that is done may yet be sent back, so that its words still matter. */
  mayRunAgain?(id: string): boolean;
}

export interface Difference {
  commands: Command[];
  /** What was changed and cannot be applied, each as a sentence. */
  left: string[];
}

/** Fields of a plan that are not settings of the run, or are compared by themselves. */
const NOT_SETTINGS = new Set(['format', 'file', 'tasks', 'notes', 'checklist', 'settings']);

/** What was changed from `base` to `next`, as commands for `live`. Whatever else has changed in `live` stays. */
export function difference(versions: Versions): Difference {
  const { base, next, live, stageOf, mayRunAgain } = versions;
  const [was, now, has] = [base, next, live].map(({ tasks }) => indexOf(tasks)) as [Index, Index, Index];
  const isList = next.checklist !== undefined;
  const left = settingsLeft(base, next);
  const isNew = ({ id }: Task) => !was.tasks.has(id) && !has.tasks.has(id);

  const dropped = new Set<string>();
  const isRemoved = ({ id }: Task) => was.tasks.has(id) && !now.tasks.has(id);
  for (const task of has.tasks.values()) {
    if (!isRemoved(task)) continue;
    // A group stays for as long as a task in it does.
    const parts = allTasks([task]);
    if (parts.every((part) => isRemoved(part) && stageOf(part.id) !== 'done')) dropped.add(task.id);
    else if (isWritten(task) && task.kind !== 'group' && !task.done)
      left.push(`${task.id} is finished, so it stays in the run with its work.`);
  }

  /** A new task, without those in it that the run has already. */
  const fresh = (task: Task): Task[] => {
    if (!isNew(task)) return [];
    const needs = needsOf(task);
    if (task.kind !== 'group') return [{ ...task, needs }];
    const tasks = task.tasks.flatMap(fresh);
    return tasks.length > 0 ? [{ ...task, needs, tasks }] : [];
  };
  const willExist = (task: Task): boolean =>
    has.tasks.has(task.id)
      ? !dropped.has(task.id)
      : isNew(task) && (task.kind !== 'group' || task.tasks.some((part) => isNew(part) && willExist(part)));
  const needsOf = needsAfter({
    was: was.tasks,
    now: now.tasks,
    has: has.tasks,
    stageOf,
    exists: (id) => [has.tasks.get(id) ?? now.tasks.get(id)].some((task) => task && willExist(task)),
  });

  const changes: Command[] = [];
  const additions: Command[] = [];
  const attested: Command[] = [];
  const added = new Set<string>();
  for (const task of now.tasks.values()) {
    const { id } = task;
    const present = has.tasks.get(id);
    const before = was.tasks.get(id) ?? present;
    if (!before) {
      for (const one of added.has(id) ? [] : fresh(task)) {
        additions.push({ op: 'add', task: one, ...placeOf(task) });
        for (const part of allTasks([one])) added.add(part.id);
      }
      continue;
    }

    const fields = changedFields(before, task);
    const isTicked = task.done && !before.done;
    if (!present) {
      if (isWritten(task) && !task.done && fields.some((field) => field !== 'needs'))
        left.push(
          `${id} has been dropped or replaced, so the change to it is not applied. Give it another id to have it done.`,
        );
      continue;
    }
    const isFinished = stageOf(id) === 'done' && (isList || !mayRunAgain?.(id));
    if (!isList && now.groups.get(id)?.id !== (was.tasks.has(id) ? was : has).groups.get(id)?.id)
      left.push(`${id} stays in the group that it was in. To move it, give it another id.`);
    if (isFinished || (isList && stageOf(id) === 'landing' && !isTicked))
      left.push(...aboutFinished(before, task, present, fields));
    else if (isTicked) attested.push(...attestation(task));
    else if ((task.kind === 'group') !== (present.kind === 'group'))
      left.push(`${id} cannot turn from a task into a group, or back. Give it another id.`);
    else changes.push(...changeOf(before, task, present, fields));
  }

  /** A group is done with its tasks. What was skipped cannot be attested, and is simply not waited for. */
  function attestation({ id, kind }: Task): Command[] {
    if (kind === 'group') return [];
    return [
      stageOf(id) === 'skipped' ? { op: 'drop', id, dependents: 'detach' } : { op: 'attest', ref: id, early: true },
    ];
  }

  function changeOf(before: Task, task: Task, present: Task, fields: string[]): Command[] {
    const hasStarted = ['started', 'landing', 'done'].includes(stageOf(task.id));
    const stated = (one: Task) => ({ ...one, needs: one.needs.filter((need) => !need.inferred) });
    if (hasStarted && isWritten(task) && changedFields(stated(before), stated(task)).includes('needs'))
      left.push(`${task.id} has started, so its needs stay as they were. To have it start anew, give it another id.`);
    const needs = hasStarted ? present.needs : needsOf(task);
    const own = fields.filter((field) => field !== 'parked');
    const changed = { ...withChanges(present, task, own), needs };
    const isParking = stageOf(task.id) !== 'done' && fields.includes('parked') && !task.parked !== !present.parked;
    return [
      ...(changedFields(present, changed).length > 0 ? [{ op: 'change', task: changed } as const] : []),
      ...(isParking ? [{ op: task.parked ? 'cancel' : 'requeue', id: task.id } as const] : []),
    ];
  }

  /** In its own group, or the nearest around it that is still open, and before the next task that is there. */
  function placeOf(task: Task): { group?: string; before?: string } {
    const own = now.groups.get(task.id);
    let group = own;
    while (group && !(has.tasks.get(group.id)?.kind === 'group' && !(isList && stageOf(group.id) === 'done')))
      group = now.groups.get(group.id);
    const order = allTasks(group?.kind === 'group' ? group.tasks : next.tasks);
    const follower = order
      .slice(order.indexOf(task) + 1)
      .find(({ id }) => has.tasks.has(id) && has.groups.get(id)?.id === group?.id);
    return { group: group?.id, before: follower?.id };
  }

  const drops = [...dropped]
    .filter((id) => !dropped.has(has.groups.get(id)?.id ?? ''))
    .map((id): Command => ({ op: 'drop', id, dependents: 'detach' }));
  return { commands: untangled([...changes, ...additions, ...drops, ...attested], live.tasks, stageOf), left };
}

interface Index {
  tasks: Map<string, Task>;
  /** The group that each is directly in. */
  groups: Map<string, Task>;
}

function indexOf(tasks: Task[]): Index {
  const all = allTasks(tasks);
  return {
    tasks: new Map(all.map((task) => [task.id, task])),
    groups: new Map(all.flatMap((group) => (group.kind === 'group' ? group.tasks.map(({ id }) => [id, group]) : []))),
  };
}

export const isWritten = (task: Task): boolean => !(task.kind === 'checkpoint' && task.inferred);

function aboutFinished(before: Task, task: Task, present: Task, fields: string[]): string[] {
  const { id } = task;
  if (!isWritten(task) || task.done) return [];
  if (before.done) return [`${id} is finished, and opening its box does not run it again. Add a new box for that.`];
  // A box's prompt and needs also change with what stands around it.
  const isChanged = task.box || task.steps ? !saysSame(before, task) && !saysSame(task, present) : fields.length > 0;
  return isChanged ? [`${id} is finished, so the change to it is not applied. To have more done, add a new task.`] : [];
}

function settingsLeft(base: Plan, next: Plan): string[] {
  const rest = (plan: Plan) => ({
    ...Object.fromEntries(Object.entries(plan).filter(([field]) => !NOT_SETTINGS.has(field))),
    // A list's defaults follow from its tasks.
    defaults: plan.checklist ? undefined : plan.defaults,
    inputs: Object.entries(plan.inputs).map(([name, { line: _, ...declaration }]) => [name, declaration]),
    // A list is named after its folder.
    ...(!plan.checklist && plan.settings),
  });
  const fields = changedFields(rest(base), rest(next));
  return fields.map(
    (field) => `The change to \`${field}\` is not applied: only tasks can change during a run. A new run takes it.`,
  );
}
