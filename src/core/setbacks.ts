import type { Event, Output, Want } from './events.ts';
import type { BudgetName } from './graph.ts';
import { drawn, isWork, lineage, type Node, type State, type Work } from './state.ts';

// A setback is paid for from one of the node's budgets. With that spent, the node fails or is blocked.

export const spend = (node: Work, budget: BudgetName): Event => ({
  type: 'spent',
  id: node.spec.id,
  budget,
  amount: 1,
});

/** Gives a node its retries, repairs and restarts anew. */
export function refill(state: State, node: Node): Event[] {
  if (!isWork(node)) return [];
  return (Object.keys(node.spec.budgets) as BudgetName[]).flatMap((budget): Event[] => {
    const amount = drawn(state, node, budget);
    return amount > 0 ? [{ type: 'granted', id: node.spec.id, budget, amount }] : [];
  });
}

export const fail = ({ spec: { id } }: Node, reason: string, output?: Output): Event => ({
  type: 'settled',
  id,
  status: 'failed',
  reason,
  output,
});

/** Leaves a node to a person. Nobody is kept waiting for an optional one, or a part of one, which fails instead. */
export function block(node: Node, reason: string, output?: Output, wants?: Want): Event {
  return lineage(node).some(({ spec }) => spec.optional)
    ? fail(node, reason, output)
    : { type: 'blocked', id: node.spec.id, reason, output, wants };
}
