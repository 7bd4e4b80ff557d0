import type { Event, Output, Want } from './events.ts';
import { lineage, type Node } from './state.ts';

/** Leaves a node to a person. Nobody is kept waiting for an optional one, or a part of one, which fails instead. */
export function block(node: Node, reason: string, output?: Output, wants?: Want): Event {
  const { id } = node.spec;
  return lineage(node).some(({ spec }) => spec.optional)
    ? { type: 'settled', id, status: 'failed', reason, output }
    : { type: 'blocked', id, reason, output, wants };
}
