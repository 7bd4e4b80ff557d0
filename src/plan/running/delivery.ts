import type { Handoff } from '../../agents/handoff.ts';
import type { Product } from '../../agents/products.ts';
import type { Output } from '../../core/events.ts';
import type { Node, State } from '../../core/state.ts';
import type { Plan } from '../plan.ts';

/** All that a task hands on. */
export interface Delivery {
  text: string;
  /** Absent when it is whatever the text holds. */
  result?: unknown;
  files?: Product[];
  /** The file that lists them. */
  manifest?: string;
  /** What a planner wrote, checked. */
  plan?: Plan;
  handoff?: Handoff;
}

/** A run, as expressions and policies see it. */
export interface Surroundings {
  state: State;
  inputs: Record<string, unknown>;
  run: { id: string; cwd: string; temp: string; data: string };
  /** The journal holds only the start of a large delivery. These two lead from the one to the other. */
  load(output: Output | undefined, node: Node): Delivery;
  keep(delivery: Delivery): Output;
}
