import type { Event } from './events.ts';
import { isOver, isSettled, known, type Node, type State, subtree } from './state.ts';

/** Ends all in a node that has not ended. An attempt or a batch under way is recalled, and its work never lands. */
export function cancel(node: Node, reason: string): Event[] {
  return subtree(node)
    .filter((one) => !isSettled(one))
    .map(({ spec: { id } }) => ({ type: 'settled', id, status: 'cancelled', reason }));
}

/** The expendable sources of a node that has left `pending`, if no dependent is left that could need them. */
export function unneededSources(state: State, { spec }: Node): Node[] {
  return spec.needs
    .map((edge) => known(state.nodes, edge.from))
    .filter(
      (source) =>
        source.spec.expendable &&
        !isOver(source) &&
        source.dependents.every(({ node }) => node.status !== 'pending') &&
        source.dependents.some(({ node }) => node.status !== 'skipped'),
    );
}

export function dismiss(node: Node): Event[] {
  const events = cancel(node, 'nothing needs it any more');
  return node.status === 'failed' ? [...events, { type: 'excused', id: node.spec.id }] : events;
}
