import type { Event } from './events.ts';
import { isOver, isStuck, type Node, needsOf, rootOf, type State, subtree } from './state.ts';

/** Ends all in a node that is not over. An attempt or a batch under way is recalled, and its work never lands. */
export function cancel(node: Node, reason: string): Event[] {
  return subtree(node)
    .filter((one) => !isOver(one))
    .map((one) => dismissal(one, reason));
}

/** One that failed stays failed, but holds nobody any more, and cannot be retried. */
export function dismissal({ spec: { id }, status }: Node, reason: string): Event {
  return status === 'failed' ? { type: 'excused', id } : { type: 'settled', id, status: 'cancelled', reason };
}

/**
 * What the run can do without, now that a node has left `pending`: its expendable sources, if no dependent is left that could
 * need them. With `failFast: needed`, also those of it and its sources that are stuck, and that their dependents have left behind.
 */
export function unneeded(state: State, node: Node): Node[] {
  const sources = needsOf(state, node);
  const spent = sources.filter((source) => source.spec.expendable && !isOver(source) && isUnneeded(source));
  if (rootOf(state).spec.failFast !== 'needed') return spent;
  return [...spent, ...[node, ...sources].filter((one) => isStuck(one) && one.dependents.length > 0 && !isWanted(one))];
}

function isUnneeded(source: Node): boolean {
  const dependents = source.dependents.map(({ node }) => node);
  if (dependents.some(hasYetToBegin) || dependents.every(({ status }) => status === 'skipped')) return false;
  return !isWanted(source);
}

/** Whether something outside it has yet to begin, and needs it or something in it. */
function isWanted(source: Node): boolean {
  const inside = new Set(subtree(source));
  const isAwaited = (one: Node) => one.dependents.some(({ node }) => !inside.has(node) && hasYetToBegin(node));
  return [...inside].some((one) => !isOver(one) && isAwaited(one));
}

/** One that failed on a faulty condition comes back to its needs when it is retried. */
const hasYetToBegin = ({ status, outcome, startedAt }: Node): boolean =>
  status === 'pending' || (outcome === 'failed' && startedAt === undefined);
