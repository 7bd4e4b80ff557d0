import { arrivals } from '../../core/arrivals.ts';
import { isOver, type Node, subtree } from '../../core/state.ts';
import type { Reference } from '../expressions/expression.ts';
import { conclusionOf } from '../lowering/common.ts';
import type { Plan } from '../plan.ts';
import { isPartial } from '../planning/selection.ts';
import { settingsOf, subjectOf } from '../subject.ts';
import { allTasks, mapTasks, type Task } from '../task.ts';
import { formulasOf } from '../validation/formulas.ts';
import { readingsOf } from '../validation/syntax.ts';
import { shown } from '../wording.ts';
import { asItStands, MORE_WORK, refuseIf } from './commands.ts';
import { type Author, byWhom, type Draft, type Effect } from './draft.ts';
import { changedAround, MOST_TASKS } from './splice.ts';
import { inserted, listed, reach, reading, repointed, without } from './tasks.ts';

// The commands that change which tasks there are, and what they need.

export function requireNew(draft: Draft, task: Task, except?: Set<string>): void {
  for (const { id } of allTasks([task]))
    refuseIf(draft.find(id) && !except?.has(id), `there is a task ${shown(id)} already; give the new one another id`);
}

/** What ties a task to its checkbox, which a new definition keeps. */
export const placeOf = ({ line, box, steps, section }: Task) => (box || steps ? { line, box, steps, section } : {});

/** A new box is selected like the others. Anything else that an edit brings into a partial run is meant to run. */
function asWanted({ state }: Draft, task: Task): Task {
  if (!isPartial(settingsOf(state)) || task.box || task.steps || task.section) return task;
  return mapTasks([task], (one) => ({ ...one, wanted: true }))[0] ?? task;
}

export const add: Effect<'add'> = (draft, { task: given, group, before }) => {
  const task = asWanted(draft, given);
  requireNew(draft, task);
  const holder = group === undefined ? undefined : draft.task(group);
  refuseIf(
    holder && holder.kind !== 'group',
    `${group} is no plain group, so it cannot take a task; add one that needs it, or change it with \`slipway edit\``,
  );
  if (holder?.kind === 'group') draft.replace({ ...holder, tasks: inserted(holder.tasks, task, before) });
  else draft.tasks = inserted(draft.plan.tasks, task, before);
  return `${task.id} is added${group ? ` to ${group}` : ''}${task.needs.length > 0 ? `, after ${listed(task.needs.map(({ id }) => id))}` : ''}.`;
};

export const drop: Effect<'drop'> = (draft, { id, dependents }, by) => {
  const item = draft.node(id);
  if (item?.parent && subjectOf(item.parent.spec).construct?.kind === 'forEach') return leaveOut(draft, item, by);
  const ids = reach(draft.plan.tasks, [draft.task(id)], dependents === 'drop');
  draft.tasks = without(draft.plan.tasks, ids);
  // Work on the tip of a group that goes too has not landed.
  const hasLanded = (node: Node) => arrivals(node).some(({ tip }) => !ids.has(tip.split('/')[0] ?? tip));
  const landed = [...ids].filter((one) => [draft.node(one) ?? []].flat().flatMap(subtree).some(hasLanded));
  draft.forget(ids);
  const stays = landed.length > 0 ? ` The work of ${listed(landed)} has landed, and stays.` : '';
  const orphans = conclusionsReading(draft.plan, ids);
  draft.conclusion = Object.fromEntries(orphans.map((field) => [field, undefined]));
  const cleared =
    orphans.length > 0 ? ` The plan's own ${listed(orphans)} read from there, and no longer applies.` : '';
  return `${listed(ids)} ${ids.size === 1 ? 'is' : 'are'} dropped.${stays}${cleared}`;
};

/** An item stays among those of its for-each, which goes on without it. */
function leaveOut(draft: Draft, item: Node, by: Author): string {
  const { id, parent } = item.spec;
  const { status } = draft.standing(id);
  refuseIf(isOver(item), `${id} is ${status}, and ${parent} no longer waits for it; nothing is left to drop`);
  draft.acts.push({ type: 'dismiss', id, reason: `it was dropped${byWhom(by)}` });
  draft.become(id, { status: 'cancelled', isStarted: true });
  const stays = subtree(item).some(({ landedAs }) => landedAs) ? ' What has landed of its work stays.' : '';
  return `${id} is dropped, and ${parent} goes on without it.${stays}`;
}

export const CONCLUSION = ['expect', 'output', 'result', 'gate'] as const;

/** Those of the plan's own fields that read one of these tasks. */
function conclusionsReading(plan: Plan, ids: Set<string>): string[] {
  const isOneOfThem = ({ variable, name = '' }: Reference) => variable === 'tasks' && ids.has(name);
  const readers = formulasOf(plan, false).filter((formula) =>
    readingsOf(formula, []).some(({ references }) => references.some(isOneOfThem)),
  );
  return CONCLUSION.filter((field) => readers.some(({ path }) => path[0] === field));
}

export const reparent: Effect<'reparent'> = (draft, { id, deps, task = draft.task(id) }) => {
  const { isStarted, status } = draft.standing(id);
  refuseIf(
    isStarted,
    `${id} has started (it is ${status}), so what it needs is settled; ${status === 'done' ? MORE_WORK : `\`slipway retry ${id} --as FILE\` replaces it`}`,
  );
  const needs = Array.from(new Set(deps), (source) => task.needs.find((need) => need.id === source) ?? { id: source });
  draft.replace({ ...task, needs });
  return `${id} now needs ${listed([...deps, ...(task.waitsFor ?? [])]) || 'nothing'}.`;
};

export const retry: Effect<'retry'> = (draft, { id, task }) => {
  const old = draft.task(id);
  const { status, isStarted } = draft.standing(id);
  const isReplaceable =
    ['running', 'failed', 'blocked', 'cancelled'].includes(status) || (status === 'parked' && isStarted);
  refuseIf(
    !isReplaceable,
    `only a running, failed, blocked or cancelled task can be replaced, and ${asItStands(id, status)}`,
  );
  const ids = reach(draft.plan.tasks, [old], false);
  refuseIf(task.id === id, `there is a task ${shown(id)} already; give the replacement an id of its own`);
  requireNew(draft, task, ids);
  const { needs, waitsFor } = task.needs.length > 0 || task.waitsFor ? task : old;
  const { sectionNumber, test } = task.sectionNumber === undefined ? old : task;
  const replacement = { sectionNumber, test, ...asWanted(draft, task), ...placeOf(old), needs, waitsFor };
  refuseIf(
    replacement.needs.some((need) => need.id === id),
    `${task.id} cannot need the task that it replaces; leave \`needs\` out, and it takes those of ${id}`,
  );
  const replaced = (tasks: Task[]) => mapTasks(tasks, (one) => (one.id === id ? replacement : one));
  const readers = reach(draft.plan.tasks, [old], true, MOST_TASKS);
  draft.tasks = changedAround(draft.plan.tasks, [...readers], (stretch) => repointed(replaced(stretch), id, task.id));
  draft.conclusion = reading(conclusionOf(draft.plan) ?? {}, id, task.id);
  draft.forget(ids);
  return `${task.id} replaces ${id}.`;
};
