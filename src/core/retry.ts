import type { Event, Refusal } from './events.ts';
import { revive } from './generations.ts';
import { redo, spentAllowances } from './send-backs.ts';
import { refill } from './setbacks.ts';
import { groupsAround, isOver, isPassedOver, isStuck, type Node, type State, type Status, subtree } from './state.ts';

const INSTEAD_OF_RETRY: Partial<Record<Status, string>> = {
  running: 'To replace it now, give `slipway retry` the new task with --as.',
  waiting: '`slipway why` says what it waits for.',
  parked: '`slipway requeue` lets it go on.',
  done: 'To change its work, add a task with `slipway add`.',
};

/** Another try for a node, or for what is stuck in a group. */
export function retry(state: State, node: Node): Event[] | Refusal {
  const { id } = node.spec;
  if (!isStuck(node)) {
    const instead = INSTEAD_OF_RETRY[node.status] ?? '`slipway why` says what keeps it from running.';
    return { refused: `Only a failed or blocked task can be retried, and ${id} is ${node.status}. ${instead}` };
  }
  if (isPassedOver(node)) return passedOver(node);
  if (needsRounds(node))
    return { refused: `${id} has used its rounds, so a retry cannot help. Give it more with \`slipway grant\`.` };
  return tryAgain(state, node);
}

export function tryAgain(state: State, node: Node): Event[] {
  const stuck = subtree(node).filter(
    (one) => one === node || (isStuck(one) && !isPassedOver(one) && !needsRounds(one)),
  );
  return [...stuck.flatMap((one) => refill(state, one)), ...reopen(state, node, stuck)];
}

/** More rounds for a loop, or more send-backs. It goes on from where it stopped. */
export function extend(state: State, node: Node, amount: number): Event[] | Refusal {
  const { wants, spec } = node;
  if (!wants)
    return { refused: `${spec.id} is not waiting for more rounds or send-backs. \`slipway inbox\` shows what is.` };
  if (isPassedOver(node)) return passedOver(node);
  if (!(Number.isSafeInteger(amount) && amount > 0)) return { refused: 'A grant must be a whole number above zero.' };
  if (wants.allowance === 'rounds') {
    return [{ type: 'granted', id: spec.id, budget: 'rounds', amount }, ...reopen(state, node, [node])];
  }
  const grants = spentAllowances(state, node, wants.request).map(
    (owner): Event => ({ type: 'granted', ...owner, budget: 'sendBacks', amount }),
  );
  return [...grants, ...(spec.sendBack?.asksAgain ? reopen(state, node, [node]) : redo(state, node, wants.request))];
}

const needsRounds = ({ wants }: Node): boolean => wants?.allowance === 'rounds';

function passedOver(node: Node): Refusal {
  const { id, parent } = node.spec;
  const why = isOver(node) ? `The run has gone on without ${id}.` : `${id} is in ${parent}, which has ended.`;
  return { refused: `${why} If its work is still wanted, add a task with \`slipway add\`.` };
}

/** With the groups around `node` that had given up. */
export function reopen(state: State, node: Node, nodes: Node[]): Event[] {
  const around = groupsAround(node).filter((group) => group.wasOpened && isStuck(group));
  const reopened = [...around.reverse(), ...nodes];
  const ids = new Set(reopened.map(({ spec }) => spec.id));
  const revived = revive(state, reopened).filter((event) => !(event.type === 'reopened' && ids.has(event.id)));
  return [...Array.from(ids, (id): Event => ({ type: 'reopened', id })), ...revived];
}
