import { isDeepStrictEqual } from 'node:util';
import { arrivals } from '../../core/arrivals.ts';
import { waitsToLand } from '../../core/edit.ts';
import { ROOT } from '../../core/graph.ts';
import { isStuck, isWork, type Node, soleWaiter, subtree } from '../../core/state.ts';
import { conclusionOf } from '../lowering/common.ts';
import { REVIEW } from '../lowering/review.ts';
import { isPartial } from '../planning/selection.ts';
import { settingsOf, subjectOf } from '../subject.ts';
import { allTasks, type Task } from '../task.ts';
import { shown } from '../wording.ts';
import { type Command, refuseIf } from './commands.ts';
import type { Draft } from './draft.ts';
import { heldBy, openFindings } from './findings.ts';
import { waitingReplanner } from './replanners.ts';
import { openTasks, replansAllowed, replansUsed } from './replans.ts';
import { inserted, mapTasks, reach, reading, repointed, without } from './tasks.ts';
import { wait } from './waits.ts';

/** Checks a command against the draft, carries it out there, and says in a line what it does. */
type Effect<Op extends Command['op']> = (draft: Draft, command: Extract<Command, { op: Op }>, by: Author) => string;

export interface Author {
  name: string;
  now: number;
}

const listed = (ids: Iterable<string>): string => [...ids].join(', ');

function requireNew(draft: Draft, task: Task, except?: Set<string>): void {
  for (const { id } of allTasks([task]))
    refuseIf(draft.find(id) && !except?.has(id), `there is a task ${shown(id)} already`);
}

/** What ties a task to its checkbox, which a new definition keeps. */
const placeOf = ({ line, box, steps, section }: Task) => (box || steps ? { line, box, steps, section } : {});

/** A new box is selected like the others. Anything else that an edit brings into a partial run is meant to run. */
function asWanted({ state }: Draft, task: Task): Task {
  if (!isPartial(settingsOf(state)) || task.box || task.steps || task.section) return task;
  return mapTasks([task], (one) => ({ ...one, wanted: true }))[0] ?? task;
}

const add: Effect<'add'> = (draft, { task: given, group, before }) => {
  const task = asWanted(draft, given);
  requireNew(draft, task);
  const holder = group === undefined ? undefined : draft.task(group);
  refuseIf(holder && holder.kind !== 'group', `${group} is no plain group, so it cannot take a task`);
  if (holder?.kind === 'group') draft.replace({ ...holder, tasks: inserted(holder.tasks, task, before) });
  else draft.tasks = inserted(draft.plan.tasks, task, before);
  return `${task.id} is added${group ? ` to ${group}` : ''}${task.needs.length > 0 ? `, after ${listed(task.needs.map(({ id }) => id))}` : ''}.`;
};

const drop: Effect<'drop'> = (draft, { id, dependents }) => {
  const ids = reach(draft.plan.tasks, draft.task(id), dependents === 'drop');
  draft.tasks = without(draft.plan.tasks, ids);
  // Work on the tip of a group that goes too has not landed.
  const hasLanded = (node: Node) => arrivals(node).some(({ tip }) => !ids.has(tip.split('/')[0] ?? tip));
  const landed = [...ids].filter((one) => [draft.node(one) ?? []].flat().flatMap(subtree).some(hasLanded));
  draft.forget(ids);
  const stays = landed.length > 0 ? ` The work of ${listed(landed)} has landed, and stays.` : '';
  const orphans = CONCLUSION.filter((field) => {
    const written = draft.plan[field] ?? null;
    return [...ids].some((one) => !isDeepStrictEqual(reading(written, one, ''), reading(written, '\0', '')));
  });
  draft.conclusion = Object.fromEntries(orphans.map((field) => [field, undefined]));
  const cleared =
    orphans.length > 0 ? ` The plan's own ${listed(orphans)} read from there, and no longer applies.` : '';
  return `${listed(ids)} ${ids.size === 1 ? 'is' : 'are'} dropped.${stays}${cleared}`;
};

const CONCLUSION = ['expect', 'output', 'result', 'gate'] as const;

const reparent: Effect<'reparent'> = (draft, { id, deps, task = draft.task(id) }) => {
  const { isStarted, status } = draft.standing(id);
  refuseIf(isStarted, `${id} has started (it is ${status}), so what it needs is settled`);
  const needs = Array.from(new Set(deps), (source) => task.needs.find((need) => need.id === source) ?? { id: source });
  draft.replace({ ...task, needs });
  return `${id} now needs ${listed([...deps, ...(task.waitsFor ?? [])]) || 'nothing'}.`;
};

const retry: Effect<'retry'> = (draft, { id, task }) => {
  const old = draft.task(id);
  const { status, isStarted } = draft.standing(id);
  const isReplaceable =
    ['running', 'failed', 'blocked', 'cancelled'].includes(status) || (status === 'parked' && isStarted);
  refuseIf(!isReplaceable, `only a running, failed, blocked or cancelled task can be replaced, and ${id} is ${status}`);
  const ids = reach(draft.plan.tasks, old, false);
  refuseIf(task.id === id, `there is a task ${shown(id)} already; give the replacement an id of its own`);
  requireNew(draft, task, ids);
  const { needs, waitsFor } = task.needs.length > 0 || task.waitsFor ? task : old;
  const { sectionNumber, test } = task.sectionNumber === undefined ? old : task;
  const replacement = { sectionNumber, test, ...asWanted(draft, task), ...placeOf(old), needs, waitsFor };
  refuseIf(
    replacement.needs.some((need) => need.id === id),
    `${task.id} cannot need the task that it replaces`,
  );
  draft.tasks = repointed(
    mapTasks(draft.plan.tasks, (one) => (one.id === id ? replacement : one)),
    id,
    task.id,
  );
  draft.conclusion = reading(conclusionOf(draft.plan) ?? {}, id, task.id);
  draft.forget(ids);
  return `${task.id} replaces ${id}.`;
};

function refuseHeld(draft: Draft, id: string): void {
  const hold = draft.standing(id).status === 'parked' && draft.find(id)?.hold;
  if (hold) refuseIf(true, `${id} ${hold.reason}`);
}

const cancel: Effect<'cancel'> = (draft, { id }, by) => {
  const { status } = draft.standing(id);
  refuseHeld(draft, id);
  refuseIf(status === 'parked', `${id} is parked already`);
  refuseIf(
    !['pending', 'ready', 'running'].includes(status),
    `only an unstarted or running task can be cancelled, and ${id} is ${status}`,
  );
  const node = draft.node(id);
  const isStopping = node && subtree(node).some((one) => isWork(one) && draft.state.attempting.has(one));
  draft.tell(id, { parked: true });
  draft.acts.push({ type: 'park', id, reason: `the ${by.name} cancelled ${id}` });
  draft.become(id, { status: 'parked', isStarted: true, isStopping });
  return `${id} is parked, and holds what needs it until it is requeued.`;
};

const requeue: Effect<'requeue'> = (draft, { id, task }) => {
  const { status, isStopping } = draft.standing(id);
  refuseHeld(draft, id);
  refuseIf(status !== 'parked', `only a parked task can be requeued, and ${id} is ${status}`);
  refuseIf(
    isStopping,
    `the last attempt of ${id} is still stopping; try again in a moment, or run \`slipway resume\` if nothing drives the run`,
  );
  const group = draft.node(id)?.parent;
  refuseIf(group?.status === 'parked', `${id} is parked with its group; requeue that`);
  if (task) draft.replace({ ...task, ...placeOf(draft.task(id)) });
  draft.tell(id, { parked: undefined });
  draft.acts.push({ type: 'requeue', id });
  draft.become(id, { status: 'pending', isStarted: false });
  return `${id} is requeued${task ? ', as amended' : ''}.`;
};

const attest: Effect<'attest'> = (draft, { ref, early }) => {
  draft.standing(ref);
  // A group that waits for one person goes on with its other tasks.
  const named = draft.node(ref);
  const id = (named && !early && soleWaiter(named)?.spec.id) || ref;
  const { status, isAttested } = draft.standing(id);
  const node = draft.node(id);
  refuseIf(isAttested, `${id} has been attested already`);
  const aside = node?.spec.aside && subjectOf(node.spec).aside;
  const isOpen =
    ['waiting', 'failed', 'blocked'].includes(status) ||
    (status !== 'done' && (aside ? early || aside.kind === 'yours' : early && status !== 'skipped'));
  const stuck = node && subtree(node).find(isStuck);
  const hint = stuck ? `; ${stuck.spec.id} in it is ${stuck.status}` : '';
  refuseIf(!isOpen, `only a waiting, failed or blocked task can be attested, and ${id} is ${status}${hint}`);
  refuseIf(node?.outcome === 'done' || node?.isExcused, `the run has gone on without ${id}`);
  refuseIf(draft.find(id)?.kind === 'checkpoint', `${id} is a checkpoint, which only the check can pass`);
  const yes = node?.about === 'approval' && !node.choice?.approvers && !early ? node.choice?.approving?.[0] : undefined;
  if (status === 'waiting' && yes !== undefined) {
    draft.acts.push({ type: 'approve', id, text: yes });
    draft.become(id, { status: 'pending', isStarted: true, isAttested: true });
    return `${id} may start, on your word.`;
  }
  refuseIf(status === 'waiting' && node?.choice && !aside, `${id} has options or approvers; use \`slipway answer\``);
  const hasTicks =
    node?.spec.kind === 'work' && node.spec.landing !== undefined && subjectOf(node.spec).ticks !== undefined;
  // The groups around one that was set aside may have ended, so its tick comes with the list.
  const lands = hasTicks && (!aside || status === 'waiting');
  draft.hasTicks ||= hasTicks && !lands;
  draft.acts.push({ type: 'attest', id, lands, output: status === 'waiting' ? { text: 'approved' } : undefined });
  draft.become(id, { status: 'done', isStarted: true, isAttested: true });
  return `${id} is done, on your word.${node?.work && !node.landedAs ? ' Its own work does not land, and stays on its ref.' : ''}`;
};

const context: Effect<'context'> = (draft, { id, note }, { now }) => {
  refuseIf(note.trim() === '', 'the note is blank');
  refuseIf(draft.standing(id).status === 'done', `${id} is done`);
  requireAgent(draft, id);
  draft.tell(id, { context: note, contextAt: now });
  return `${id} has a note.`;
};

const amend: Effect<'amend'> = (draft, { id, text }) => {
  refuseIf(text.trim() === '', 'the text is blank');
  const { status } = draft.standing(id);
  refuseIf(status === 'done', `${id} is done`);
  refuseIf(draft.find(id)?.kind === 'run', `${id} is a command, so it has no prompt to amend`);
  const node = draft.node(id);
  const isNews = text !== (node && subjectOf(node.spec).amendment);
  draft.tell(id, { amendment: text });
  const withdrawn = node && isNews ? withdraw(draft, subtree(node).filter(hasPrompt)) : '';
  const isAtWork = node && subtree(node).some((one) => isWork(one) && draft.state.attempting.has(one));
  return `${id} is amended${isAtWork ? ', from its next attempt on. To tell the agent at work, use `slipway context`' : ''}.${withdrawn}`;
};

const hasPrompt = ({ spec }: Node): boolean => 'prompt' in (subjectOf(spec).action ?? {});

/** Takes back the results that wait to land, as they answer the old words. Says so, if there are any. */
function withdraw(draft: Draft, nodes: Node[]): string {
  const ids = nodes.filter(waitsToLand).map((node) => {
    draft.see(node);
    return node.spec.id;
  });
  for (const id of ids) draft.acts.push({ type: 'interrupt', id });
  return ids.length > 0 ? ` The work of ${listed(ids)} does not land as it is, and takes another attempt.` : '';
}

function requireAgent(draft: Draft, id: string): void {
  const node = draft.node(id);
  const action = node && subjectOf(node.spec).action;
  const kind = draft.find(id)?.kind ?? (node?.spec.kind === 'wait' ? 'ask' : action && !('prompt' in action) && 'run');
  refuseIf(kind === 'ask', `${id} is for a person, so no agent would read the note`);
  refuseIf(kind === 'run', `${id} is a command, so no agent would read the note`);
}

const finding: Effect<'finding'> = (draft, { message, blocking, id }) => {
  refuseIf(message.trim() === '', 'the message is blank');
  if (id !== undefined) draft.standing(id);
  if (!blocking) return 'The finding is raised.';
  const about = id?.split('/')[0];
  const { held, free } = heldBy(draft, about);
  draft.findings.push({ message, about });
  const unheld =
    free.length > 0 ? ` It cannot hold ${listed(free)}, which may start early; \`slipway cancel\` can.` : '';
  return `The finding waits for an answer${held.length > 0 ? `, and holds ${listed(held)}` : ''}.${unheld}`;
};

const verdict: Effect<'verdict'> = (draft, { text }) => {
  const open = openFindings(draft);
  for (const node of open) {
    draft.see(node);
    draft.acts.push({ type: 'attest', id: node.spec.id, lands: false, output: { text } });
  }
  return open.length > 0 ? 'The verdict releases what the findings held.' : 'The verdict is recorded.';
};

/** It will wait for its needs once more, so they may change. */
export const canStartAgain = (node: Node): boolean => isStuck(node) && isWork(node) && node.children.length === 0;

/** The fields that say what a task's result has to be, as against when and by whom it is made. */
export const DEMANDS = new Set<string>([
  ...['prompt', 'instructions', 'amendment', 'run', 'stdin', 'env', 'folder', 'takes'],
  ...['returns', 'produces', 'verify', ...CONCLUSION],
]);

const demandsOf = (task: Task): unknown =>
  JSON.parse(JSON.stringify(Object.fromEntries(Object.entries(task).filter(([field]) => DEMANDS.has(field)))));

const change: Effect<'change'> = (draft, { task }, { now }) => {
  const old = draft.task(task.id);
  const { status, isStarted } = draft.standing(task.id);
  const { line, title, steps, box, section } = task;
  const needsOf = ({ needs }: Task) => listed(needs.map(({ id }) => id).sort());
  if (status === 'done' && old.kind !== 'group') {
    draft.replace({ ...old, line, title, steps, box, section });
    return `${task.id} is done, and stays as it ran.`;
  }
  refuseIf(isStarted && task.kind !== old.kind, `${task.id} has started, so it cannot become another kind of task`);
  const node = draft.node(task.id);
  refuseIf(
    isStarted && !(node && canStartAgain(node)) && needsOf(task) !== needsOf(old),
    `${task.id} has started, so what it needs is settled`,
  );
  requireNew(draft, task, reach(draft.plan.tasks, old, false));
  const contextAt = task.context === old.context ? old.contextAt : now;
  draft.replace({ ...task, contextAt, parked: old.parked });
  if (!isDeepStrictEqual(task.hold, old.hold)) return changeHold(draft, task, old);
  // Work that was done to the old words must not land under the new ones.
  const isReworded = task.kind === 'prompt' && old.kind === 'prompt' && task.prompt !== old.prompt;
  if (isReworded && node && isWork(node) && draft.state.attempting.has(node) && !node.isRecalled) {
    draft.acts.push({ type: 'interrupt', id: task.id });
    return `${task.id} is interrupted, and goes on as it reads now.`;
  }
  if (node && !isDeepStrictEqual(demandsOf(task), demandsOf(old))) {
    const isAmended = task.amendment !== old.amendment;
    const withdrawn = withdraw(
      draft,
      subtree(node).filter((one) => one === node || (isAmended && hasPrompt(one))),
    );
    if (withdrawn) return `${task.id} is changed.${withdrawn}`;
  }
  if (task.aside && !isDeepStrictEqual(task.aside, old.aside))
    return `${task.id} is set aside (${task.aside.kind}: ${task.aside.reason}).`;
  const [was, is] = [old, task].map((one) => JSON.parse(JSON.stringify({ ...one, needs: [], line: 0 })));
  if (isDeepStrictEqual(was, is)) return `${task.id} now needs ${needsOf(task) || 'nothing'}.`;
  return `${task.id} is changed${isStarted ? ', from its next attempt on' : ''}.`;
};

function changeHold(draft: Draft, { id, hold }: Task, old: Task): string {
  if (!old.parked && !(hold && old.hold)) {
    // With no reason of its own, it counts as unstarted, so its needs may change.
    draft.acts.push(hold ? { type: 'park', id, reason: '' } : { type: 'requeue', id });
    draft.become(id, { status: hold ? 'parked' : 'pending', isStarted: false });
  }
  return `${id} ${hold?.reason ?? 'is no longer held'}.`;
}

const replan: Effect<'replan'> = (draft) => {
  const { state } = draft;
  const [used, allowed] = [replansUsed(state) + ++draft.replans, replansAllowed(state)];
  const moot = used >= allowed && waitingReplanner(state);
  if (moot) {
    draft.see(moot);
    draft.acts.push({ type: 'attest', id: moot.spec.id, lands: false });
  }
  return `This is replan ${used} of ${allowed}.`;
};

const suggest: Effect<'suggest'> = (draft, suggestion) => {
  refuseIf(openTasks(draft).length === 0, 'every section has started');
  const waiting = waitingReplanner(draft.state);
  if (waiting) draft.see(waiting);
  draft.suggestion = suggestion;
  return `${suggestion.to} weighs the suggestion.`;
};

const review: Effect<'review'> = (draft) => {
  const earlier = draft.state.nodes.get(REVIEW);
  const isOver = earlier && !earlier.isDropped && ['done', 'failed', 'blocked'].includes(draft.see(earlier).status);
  if (isOver) draft.retaken.push(REVIEW);
  draft.acts.push({ type: 'reopen', id: ROOT });
  return 'The run ends with a review.';
};

const complete: Effect<'complete'> = () => 'The request to complete is recorded. The run goes on.';

const EFFECTS: { [Op in Command['op']]: Effect<Op> } = {
  add,
  drop,
  reparent,
  retry,
  cancel,
  requeue,
  attest,
  complete,
  context,
  amend,
  finding,
  change,
  replan,
  suggest,
  wait,
  review,
  verdict,
};

export const applyCommand = (draft: Draft, command: Command, by: Author): string =>
  (EFFECTS[command.op] as Effect<Command['op']>)(draft, command, by);
