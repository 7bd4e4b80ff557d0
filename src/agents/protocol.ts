import type { Products, Taken } from './products.ts';

/** Another tool's contract with its workers: how one is told its task, and how it reports. */
export type Protocol = (assignment: Assignment) => Contract;

/** Loaded on use, as most runs have none. */
export const protocols: Record<string, () => Promise<Protocol>> = {
  botmux: async () => (await import('./botmux/index.ts')).botmux,
};

/** An attempt, in Slipway's terms. */
export interface Assignment {
  /** The task's own, which all its attempts share. */
  folder: string;
  /** The name of the plan that has the task, or else the run's id. */
  plan: string;
  /** As the plan has it. */
  task: string;
  generation: number;
  loop?: { id: string; round: number; rounds: number };
  /** As its author wrote it, with nothing added. */
  prompt: string;
  instructions?: string;
  returns?: Record<string, unknown>;
  /** The tasks that it may send back. */
  sendBack: string[];
  taken: Taken;
  /** A person's answer to what the attempt before asked. */
  answer?: { text: string; by: string };
}

/** One attempt under a protocol, with its files in place. */
export interface Contract {
  /** All that the worker is told, which the prompt points to. */
  brief: string;
  /** For a command agent, and for one that has no commands of the other tool's. */
  prompt: { command: string; plain: string };
  env: Record<string, string>;
  /** All that the worker has to write is in here. */
  folder: string;
  /** Gets a copy of what the worker prints. */
  log: string;
  ending: Ending;
  /** What the worker has reported, given that it ended well. */
  read(): Promise<Delivery>;
}

/** How a command comes to its end. */
export interface Ending {
  /** Once it has written this file it has finished, whether or not it exits. */
  lastFile: string;
  /** Tells it to end. */
  signal: NodeJS.Signals;
}

export type Delivery =
  | { type: 'answered'; answer: string; result: unknown; products: Products }
  | { type: 'sentBack'; to: string; reason: string; answer: string; products: Products }
  | { type: 'asked'; question: string; options?: string[] }
  | { type: 'failed'; reason: string }
  | { type: 'blocked'; reason: string };
