import type { Event, Output, Want } from './events.ts';
import type { Node } from './state.ts';

/** Leaves a node to a person. Nobody is kept waiting for an optional one, which fails instead. */
export function block({ spec: { id, optional } }: Node, reason: string, output?: Output, wants?: Want): Event {
  return optional
    ? { type: 'settled', id, status: 'failed', reason, output }
    : { type: 'blocked', id, reason, output, wants };
}
