import { isDeepStrictEqual } from 'node:util';
import { waitsToLand } from '../../core/edit.ts';
import { isStuck, isWork, type Node, subtree } from '../../core/state.ts';
import { subjectOf } from '../subject.ts';
import type { Task } from '../task.ts';
import { refuseIf } from './commands.ts';
import type { Draft, Effect } from './draft.ts';
import { CONCLUSION, requireNew } from './shape.ts';
import { listed, reach } from './tasks.ts';

// The commands that change what a task is asked or told.

export const context: Effect<'context'> = (draft, { id, note }, { now }) => {
  refuseIf(note.trim() === '', 'the note is blank');
  refuseIf(draft.standing(id).status === 'done', `${id} is done`);
  requireAgent(draft, id);
  draft.tell(id, { context: note, contextAt: now });
  return `${id} has a note.`;
};

export const amend: Effect<'amend'> = (draft, { id, text }) => {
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

/** It will wait for its needs once more, so they may change. */
export const canStartAgain = (node: Node): boolean => isStuck(node) && isWork(node) && node.children.length === 0;

/** The fields that say what a task's result has to be, as against when and by whom it is made. */
export const DEMANDS = new Set<string>([
  ...['prompt', 'instructions', 'amendment', 'run', 'stdin', 'env', 'folder', 'takes'],
  ...['returns', 'produces', 'verify', ...CONCLUSION],
]);

const demandsOf = (task: Task): unknown =>
  JSON.parse(JSON.stringify(Object.fromEntries(Object.entries(task).filter(([field]) => DEMANDS.has(field)))));

export const change: Effect<'change'> = (draft, { task }, { now }) => {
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
