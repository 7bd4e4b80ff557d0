import type { Event } from './events.ts';
import { isOver, known, type Node, type State, subtree } from './state.ts';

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

/** The expendable sources of a node that has left `pending`, if no dependent is left that could need them. */
export function unneededSources(state: State, { spec }: Node): Node[] {
  return spec.needs
    .map((edge) => known(state.nodes, edge.from))
    .filter((source) => source.spec.expendable && !isOver(source) && isUnneeded(source));
}

function isUnneeded(source: Node): boolean {
  const dependents = source.dependents.map(({ node }) => node);
  if (dependents.some(hasYetToBegin) || dependents.every(({ status }) => status === 'skipped')) return false;
  const inside = new Set(subtree(source));
  const isWanted = (one: Node) => one.dependents.some(({ node }) => !inside.has(node) && hasYetToBegin(node));
  return ![...inside].some((one) => !isOver(one) && isWanted(one));
}

/** One that failed on a faulty condition comes back to its needs when it is retried. */
const hasYetToBegin = ({ status, outcome, startedAt }: Node): boolean =>
  status === 'pending' || (outcome === 'failed' && startedAt === undefined);
