import type { Allowance, Amounts, BudgetName, Patch, Question } from './graph.ts';

/** What can happen to a run from outside. */
export type Input =
  | { type: 'patch'; patch: Patch }
  /** Start whatever can start. Only a coordinator that will carry the work out sends it, and may want at `most` so many attempts. */
  | { type: 'dispatch'; most?: number }
  | { type: 'attemptEnded'; id: string; attempt: number; ending: Ending }
  | { type: 'batchEnded'; tip: string; batch: number; result: BatchResult }
  | { type: 'published'; commit: string; problem?: string }
  | ({ type: 'answer'; id: string; text: string } & Signature)
  | ({ type: 'reject'; id: string; reason: string } & Signature)
  | { type: 'retry'; id: string }
  | { type: 'grant'; pool: string; amounts: Amounts }
  /** More of the allowance that the node is blocked on. */
  | { type: 'extend'; id: string; amount: number }
  | { type: 'edit'; edit: Edit }
  | { type: 'stop' }
  | { type: 'resume' };

/** A change to a run, worked out from its state after `base` edits, in which the nodes were as it `saw` them. */
export interface Edit {
  base: number;
  saw: { id: string; status: string; attempts: number }[];
  patch: Patch;
  /** In order, after the patch. */
  acts: Act[];
  record: EditRecord;
}

export type Act = { id: string } & (
  | { type: 'park'; reason: string }
  | { type: 'requeue' | 'interrupt' }
  /** A group that is done asks its policy again. */
  | { type: 'reopen' }
  /** Another try, if it is stuck. It reads otherwise now, so even a loop that has used its rounds may go on. */
  | { type: 'retry' }
  /** Its group goes on without it. */
  | { type: 'dismiss'; reason: string }
  /** Says yes to its approval, so that it starts. */
  | { type: 'approve'; text: string }
  /** `lands`: it goes through the landing queue, without its work. */
  | { type: 'attest'; lands: boolean; output?: Output }
);

/** What the history keeps of an edit. The core passes it on unread. */
export interface EditRecord {
  author: string;
  commands: { op: string }[];
  /** If the plan has changed: the name of the file that holds it, or else what has changed in it. */
  plan?: string;
  splice?: unknown;
  agents?: unknown[];
  attachment?: unknown;
}

/** Who answers, and the generation whose question they saw. */
export interface Signature {
  by?: string;
  generation?: number;
}

export interface Refusal {
  refused: string;
}

/** The journal stores these, so their shape is a stored format. */
export type Event =
  | { type: 'patched'; patch: Patch }
  | { type: 'opened'; id: string }
  /** Without `about`, the node is the question. */
  | ({ type: 'asked'; id: string; about?: 'approval' | 'work' } & Question)
  | { type: 'answered'; id: string; text: string; by?: string }
  | { type: 'ready'; id: string }
  /** `retires`: the warm lanes that make room for it. `share`: the dollars that are set aside for it. */
  | {
      type: 'started';
      id: string;
      seat?: number;
      lane?: number;
      retires?: number[];
      fallback?: boolean;
      share?: number;
    }
  | { type: 'ended'; id: string; ending: Ending }
  | { type: 'postponed'; id: string; until: number }
  | { type: 'woke'; id: string }
  | { type: 'queued'; id: string }
  | { type: 'objected'; id: string; objection: Objection }
  /** It waits for its children, and lends them its claim. */
  | { type: 'delegated'; id: string }
  | { type: 'blocked'; id: string; reason: string; output?: Output; wants?: Want }
  | { type: 'settled'; id: string; status: Settled; reason?: string; output?: Output; rejected?: boolean }
  /** The edges from this node to these dependents have a false condition. */
  | { type: 'unmet'; id: string; dependents: string[] }
  | { type: 'reopened'; id: string }
  | { type: 'parked'; id: string; reason: string }
  /** Someone vouches for it, so its own work does not land. */
  | { type: 'attested'; id: string }
  | ({ type: 'edited' } & EditRecord)
  /** It starts over. `feedback` is for the very node that work was sent back to. */
  | { type: 'superseded'; id: string; feedback?: Feedback }
  /** It failed, and nothing needs it any more. */
  | { type: 'excused'; id: string }
  /** `to`: the other of a send-back's pair. */
  | { type: 'spent' | 'granted'; id: string; budget: BudgetName | Allowance; to?: string; amount: number }
  /** Without `until`, the pool waits for a person. */
  | { type: 'paused'; pool: string; reason: string; until?: number }
  | { type: 'unpaused'; pool: string }
  | { type: 'capped'; pool: string; caps: Amounts }
  | { type: 'batched'; tip: string; ids: string[]; checked: boolean }
  | { type: 'unbatched'; tip: string; suspects: number }
  | { type: 'landed'; tip: string; head: string; passed: boolean; merged: Merged[]; flaky?: string }
  | { type: 'published'; commit: string; problem?: string }
  | { type: 'stopped' }
  | { type: 'resumed' };

export type Settled = 'done' | 'failed' | 'skipped' | 'cancelled';

/** What a node delivered, as far as it is small. */
export interface Output {
  text: string;
  result?: unknown;
  /** `text` is only the start. Without `file`, the whole is in the folder of the last attempt. */
  cut?: boolean;
  /** Names the file that holds all of it. */
  file?: string;
}

export interface SendBack {
  to: string[];
  reason: string;
  /** One for each of `to`, in place of `reason`. */
  reasons?: string[];
  /** The sender's. */
  output?: Output;
}

export interface Feedback extends Omit<SendBack, 'to' | 'reasons'> {
  from: string;
}

export type Want = { allowance: 'rounds' } | { allowance: 'sendBacks'; request: SendBack };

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
  /** Nothing was started for it, so it counts as no call. */
  free?: boolean;
};

export type Verdict =
  /** `lands`: there is something to bring to the tip. */
  | { type: 'succeeded'; output: Output; lands: boolean }
  | { type: 'objected'; objection: Objection }
  /** `final`: no retry would help. */
  | { type: 'failed' | 'blocked' | 'died'; reason: string; output?: Output; final?: boolean; timedOut?: boolean }
  | ({ type: 'sentBack' } & SendBack)
  | ({ type: 'asked' } & Question)
  | { type: 'delegated'; patch: Patch; output: Output }
  | { type: 'interrupted' }
  | { type: 'unavailable'; pool: string; reason: string; until?: number }
  /** `stops`: the whole run stops with it. */
  | { type: 'unusable'; pool: string; reason: string; stops?: boolean };

/** Why work is sent back: it cannot land, or its result is `invalid`. `log` is the file that holds the evidence. */
export interface Objection {
  type: 'conflict' | 'red' | 'invalid';
  reason: string;
  log?: string;
  /** The command that failed. */
  gate?: string;
}

/** `commit` is absent when the node left the tree as it was. */
export interface Merged {
  id: string;
  commit?: string;
  /** For a rider. */
  with?: string;
}

/** A node that had no attempt, because another's did its work too. */
export interface Rider {
  id: string;
  with: string;
  output: Output;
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
      /** The check has also failed on this very tree, and this file has what it printed. */
      flaky?: string;
      /** They are done if the node that they ride with lands. */
      riders?: Rider[];
    }
  | { type: 'interrupted' }
  | { type: 'blocked' | 'died'; reason: string };
