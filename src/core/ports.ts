import type { NodeSpec } from './graph.ts';
import type { Group, State } from './state.ts';

/** All that a decision may look at. */
export interface Context {
  state: State;
  ports: Ports;
  now: number;
}

/** The pure functions that the core is given. What they decide is journaled, so replay calls none of them. */
export interface Ports {
  /** Throws when the expression cannot be evaluated. */
  holds(expression: string, state: State): boolean;
  /** Throws when an expression in it cannot be evaluated. */
  render(template: string, state: State): string;
  /** A group's policy. It is asked when the group opens, and whenever one of its children settles. */
  next(group: Group, state: State): GroupStep | undefined;
  overlap(path: string, other: string): boolean;
}

/** A group may finish only when none of its children can still move. */
export type GroupStep = { add: NodeSpec[] } | { finish: 'done' };
