import { isDeepStrictEqual } from 'node:util';
import { waitsToLand } from '../../core/edit.ts';
import { isPassedOver, isStuck, isWork, type Node, subtree } from '../../core/state.ts';
import { subjectOf } from '../subject.ts';
import type { Task } from '../task.ts';
import { asItStands, refuseIf } from './commands.ts';
import type { Draft, Effect } from './draft.ts';
import { CONCLUSION, requireNew } from './shape.ts';
import { isAlike, listed, reach } from './tasks.ts';

// The commands that change what a task is asked or told.

export const context: Effect<'context'> = (draft, { id, note }, { now }) => {
  refuseIf(note.trim() === '', 'the context is blank; give the text that the agent should read');
  requireAgent(draft, id, 'context');
  draft.tell(id, { context: note, contextAt: now });
  return `${id} has the context.`;
};

export const amend: Effect<'amend'> = (draft, { id, text }) => {
  refuseIf(text.trim() === '', 'the amendment is blank; give the text that is to hold');
  requireAgent(draft, id, 'amendment');
  const node = draft.node(id);
  const isNews = text !== (node && subjectOf(node.spec).amendment);
  draft.tell(id, { amendment: text });
  const withdrawn = node && isNews ? withdraw(draft, subtree(node).filter(hasPrompt)) : '';
  const isAtWork = node && subtree(node).some((one) => isWork(one) && draft.state.attempting.has(one));
  if (node?.status === 'done') return `${id} is done, and is amended if it is sent back.`;
  return `${id} is amended${isAtWork ? ', from its next attempt on. To tell the agent at work, use `slipway context`' : ''}.${withdrawn}`;
};

const hasPrompt = ({ spec }: Node): boolean => 'prompt' in (subjectOf(spec).action ?? {});

/** Takes back the results that wait to land, as they answer the old words. Says so, if there are any. */
export function withdraw(draft: Draft, nodes: Node[]): string {
  const ids = nodes.filter(waitsToLand).map((node) => {
    draft.see(node);
    return node.spec.id;
  });
  for (const id of ids) draft.acts.push({ type: 'interrupt', id });
  return ids.length > 0 ? ` The work of ${listed(ids)} does not land as it is, and takes another attempt.` : '';
}

function requireAgent(draft: Draft, id: string, words: string): void {
  const { status } = draft.standing(id);
  const node = draft.node(id);
  refuseIf(status === 'done' && !(node && draft.mayBeSentBack(node)), asItStands(id, status));
  const action = node && subjectOf(node.spec).action;
  const kind = draft.find(id)?.kind ?? (node?.spec.kind === 'wait' ? 'ask' : action && !('prompt' in action) && 'run');
  const what = kind === 'ask' ? 'for a person' : kind === 'run' && 'a command';
  refuseIf(what, `${id} is ${what}, so no agent would read the ${words}; \`slipway edit\` changes the task itself`);
}

/** It will wait for its needs once more, so they may change. */
export const canStartAgain = (node: Node): boolean => isStuck(node) && isWork(node) && node.children.length === 0;

/** The fields that say what a task's result has to be, as against when and by whom it is made. */
export const DEMANDS = new Set<string>([
  ...['prompt', 'instructions', 'amendment', 'run', 'stdin', 'env', 'folder', 'takes'],
  ...['returns', 'produces', 'verify', ...CONCLUSION],
]);

export function isAskedAlike(...both: [object, object]): boolean {
  const [was, is] = both.map((one) => Object.fromEntries(Object.entries(one).filter(([field]) => DEMANDS.has(field))));
  return isAlike(was, is);
}

/** Whoever changes a task that has failed wants it tried again. A loop that has used its rounds needs another ending for that. */
export function mend(draft: Draft, node: Node, task: Task | undefined): void {
  const { id } = node.spec;
  if (!isStuck(node) || isPassedOver(node)) return;
  const [was, is] = [subjectOf(node.spec).construct, task].map(
    (one) => one?.kind === 'loop' && [one.rounds, one.until, one.converge, one.atLimit],
  );
  if (node.wants?.allowance !== 'rounds' || !isAlike(was, is)) draft.acts.push({ type: 'retry', id });
  else draft.remarks.push(`${id} has used its rounds; \`slipway grant ${id}\` buys another.`);
}

export const change: Effect<'change'> = (draft, { task }, { now }) => {
  const old = draft.task(task.id);
  const { status, isStarted } = draft.standing(task.id);
  const { line, title, steps, box, section } = task;
  const needsOf = ({ needs }: Task) => listed(needs.map(({ id }) => id).sort());
  const node = draft.node(task.id);
  if (status === 'done' && old.kind !== 'group' && !(node && draft.mayBeSentBack(node))) {
    draft.replace({ ...old, line, title, steps, box, section });
    return `${task.id} is done, and stays as it ran.`;
  }
  refuseIf(
    isStarted && task.kind !== old.kind,
    `${task.id} has started, so it cannot become another kind of task; give it another id, which makes it a new one`,
  );
  refuseIf(
    isStarted && !(node && canStartAgain(node)) && needsOf(task) !== needsOf(old),
    `${task.id} has started, so what it needs is settled; give it another id, which makes it a new task`,
  );
  requireNew(draft, task, reach(draft.plan.tasks, [old], false));
  const contextAt = task.context === old.context ? old.contextAt : now;
  draft.replace({ ...task, contextAt, parked: old.parked });
  if (!isDeepStrictEqual(task.hold, old.hold)) return changeHold(draft, task, old);
  if (node && task.kind !== 'group' && isAlike(task.aside, old.aside)) mend(draft, node, task);
  // Work that was done to the old words must not land under the new ones.
  const isReworded = task.kind === 'prompt' && old.kind === 'prompt' && task.prompt !== old.prompt;
  if (isReworded && node && isWork(node) && draft.state.attempting.has(node) && !node.isRecalled) {
    draft.acts.push({ type: 'interrupt', id: task.id });
    return `${task.id} is interrupted, and goes on as it reads now.`;
  }
  if (node && !isAskedAlike(task, old)) {
    const isAmended = task.amendment !== old.amendment;
    const withdrawn = withdraw(
      draft,
      subtree(node).filter((one) => one === node || (isAmended && hasPrompt(one))),
    );
    if (withdrawn) return `${task.id} is changed.${withdrawn}`;
  }
  if (task.aside && !isDeepStrictEqual(task.aside, old.aside))
    return `${task.id} is set aside (${task.aside.kind}: ${task.aside.reason}).`;
  if (isAlike({ ...old, needs: [] }, { ...task, needs: [] }))
    return `${task.id} now needs ${needsOf(task) || 'nothing'}.`;
  if (status === 'done' && old.kind !== 'group')
    return `${task.id} is done, and runs as it reads now if it is sent back.`;
  // An answer that is on its way must not pass for one to other words.
  if (status === 'waiting' && node?.about !== 'work' && !isAlike(questionOf(task), questionOf(old)))
    return `${task.id} has asked already, and that question stands. To ask the new one now, give the task another id.`;
  const scope = node?.spec.kind === 'group' ? ', for all in it that is unfinished' : ', from its next attempt on';
  return `${task.id} is changed${isStarted ? scope : ''}.`;
};

const questionOf = (task: Task) => (task.kind === 'ask' ? task : task.approval);

function changeHold(draft: Draft, { id, hold }: Task, old: Task): string {
  if (!old.parked && !(hold && old.hold)) {
    // With no reason of its own, it counts as unstarted, so its needs may change.
    draft.acts.push(hold ? { type: 'park', id, reason: '' } : { type: 'requeue', id });
    draft.become(id, { status: hold ? 'parked' : 'pending', isStarted: false });
  }
  return `${id} ${hold?.reason ?? 'is no longer held'}.`;
}
