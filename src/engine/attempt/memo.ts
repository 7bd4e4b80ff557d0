import type { Conversation } from '../../agents/agent.ts';
import type { Output } from '../../core/events.ts';
import type { Node } from '../../core/state.ts';
import type { Conflict } from '../../git/conflicts.ts';
import type { Repair } from '../cheats/repairs.ts';

/** A file's mode and blob. That of a deleted one is empty. */
export type Version = [path: string, content: string];

/** What one attempt of a task leaves for the next. */
export interface Memo {
  conversation?: Conversation;
  conflicts?: Conflict[];
  denied?: string[];
  repair?: Repair;
  /** It has had the context that was given up to this time. */
  heardUntil?: number;
  /** Whether the attempt that spawned sub-tasks left something to land. */
  changed?: boolean;
  /** The tiny boxes that its agent has done too, as it was told them and reported them. */
  riders?: { id: string; title: string; report: string }[];
  /** When the run began that really did the work, for an outcome from the cache. */
  cached?: number;
  /**
   * Its finished work, which waits for a person's word on these protected files, and those that they have approved.
   * `words` is a digest of what the task asked for then.
   */
  guarded?: { files: Version[]; output: Output; words?: string };
  approved?: Version[];
}

export const memoOf = (node: Node): Memo => node.memo ?? {};

/** The conversation that the node's next attempt goes on with. In a lane, that may be an earlier task's. */
export const conversationOf = (node: Node): Conversation | undefined =>
  ((node.lane ?? node).memo as Memo | undefined)?.conversation;

/** The agent may not have read its prompt, so the next attempt has to say all of it again. */
export const isCutShort = ({ type }: { type: string }): boolean =>
  ['interrupted', 'died', 'unavailable', 'unusable'].includes(type);
