import type { Output, SendBack, Want } from './events.ts';
import type { NodeSpec, Patch } from './graph.ts';
import type { Group, Node, State } from './state.ts';

/** All that a decision may look at. */
export interface Context {
  state: State;
  ports: Ports;
  now: number;
}

/** The pure functions that the core is given. What they decide is journaled, so replay calls none of them. */
export interface Ports {
  /** Evaluates it as `node` sees things. Throws when it cannot. */
  holds(expression: string, state: State, node: Node): boolean;
  render(template: string, state: State, node: Node): string;
  /** A group's policy. It is asked when the group opens, and whenever something in it comes to rest. A throw fails the group. */
  next(group: Group, state: State): GroupStep | undefined;
  overlap(path: string, other: string): boolean;
}

export type GroupStep = { add: NodeSpec[]; pools?: Patch['pools'] } | { cancel: Node[]; reason: string } | GroupEnd;

/** A group may end only when none of its children can still move. */
export type GroupEnd =
  | { finish: 'done'; output?: Output }
  | { finish: 'failed' | 'blocked'; reason: string; output?: Output; wants?: Want }
  | ({ finish: 'sentBack' } & SendBack);
