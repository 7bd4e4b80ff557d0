import type { Amounts, BudgetName, Patch } from './graph.ts';

/** What can happen to a run from outside. */
export type Input =
  | { type: 'patch'; patch: Patch }
  /** Start whatever can start. Only a coordinator that will carry the work out sends it. */
  | { type: 'dispatch' }
  | { type: 'attemptEnded'; id: string; attempt: number; ending: Ending }
  | { type: 'batchEnded'; tip: string; batch: number; result: BatchResult }
  | { type: 'published'; commit: string; problem?: string }
  | { type: 'answer'; id: string; text: string }
  | { type: 'reject'; id: string; reason: string }
  | { type: 'retry'; id: string }
  | { type: 'grant'; pool: string; amounts: Amounts }
  | { type: 'stop' }
  | { type: 'resume' };

export interface Refusal {
  refused: string;
}

/** The journal stores these, so their shape is a stored format. */
export type Event =
  | { type: 'patched'; patch: Patch }
  | { type: 'opened'; id: string }
  | { type: 'asked'; id: string; question: string }
  | { type: 'ready'; id: string }
  | { type: 'started'; id: string; seat?: number }
  | { type: 'ended'; id: string; ending: Ending }
  | { type: 'postponed'; id: string; until: number }
  | { type: 'woke'; id: string }
  | { type: 'queued'; id: string }
  | { type: 'objected'; id: string; objection: Objection }
  | { type: 'blocked'; id: string; reason: string }
  | { type: 'settled'; id: string; status: Settled; reason?: string; output?: Output }
  /** The edges from this node to these dependents have a false condition. */
  | { type: 'unmet'; id: string; dependents: string[] }
  | { type: 'reopened'; id: string }
  | { type: 'spent' | 'granted'; id: string; budget: BudgetName; amount: number }
  /** Without `until`, the pool waits for a person. */
  | { type: 'paused'; pool: string; reason: string; until?: number }
  | { type: 'unpaused'; pool: string }
  | { type: 'capped'; pool: string; caps: Amounts }
  | { type: 'batched'; tip: string; ids: string[]; checked: boolean }
  /** `suspects`: how many at the head of the queue still hold the cause of a red check. */
  | { type: 'unbatched'; tip: string; suspects: number }
  | { type: 'landed'; tip: string; head: string; passed: boolean; merged: Merged[] }
  | { type: 'published'; commit: string; problem?: string }
  | { type: 'stopped' }
  | { type: 'resumed' };

export type Settled = 'done' | 'failed' | 'skipped';

/** The start of a task's text. When it is `cut`, the whole is in the folder of its last attempt. */
export interface Output {
  text: string;
  cut?: boolean;
}

export interface Usage {
  inputTokens: number;
  outputTokens: number;
  /** Null when it is not known. */
  usd: number | null;
  /** How many of the node's earlier attempts, whose cost was not known, `usd` covers too. */
  settles?: number;
}

export type Ending = Verdict & {
  usage?: Usage;
  /** The commit that holds all that the node has changed so far. */
  work?: string;
  /** Kept for the node's next attempt, unread. */
  memo?: unknown;
};

export type Verdict =
  /** `lands`: there is something to bring to the tip. */
  | { type: 'succeeded'; output: Output; lands: boolean }
  | { type: 'objected'; objection: Objection }
  | { type: 'failed' | 'blocked' | 'died'; reason: string }
  | { type: 'interrupted' }
  | { type: 'unavailable'; pool: string; reason: string; until?: number }
  | { type: 'unusable'; pool: string; reason: string };

/** Why work is sent back: it cannot land, or its result is `invalid`. `log` is the file that holds the evidence. */
export interface Objection {
  type: 'conflict' | 'red' | 'invalid';
  reason: string;
  log?: string;
}

/** `commit` is absent when the node left the tree as it was. */
export interface Merged {
  id: string;
  commit?: string;
}

export type BatchResult =
  | {
      type: 'merged';
      /** The candidate for the tip. */
      head: string;
      merged: Merged[];
      conflicts: { id: string; objection: Objection }[];
      /** Present when the check ran and failed. */
      red?: Objection;
    }
  | { type: 'interrupted' }
  | { type: 'blocked' | 'died'; reason: string };
