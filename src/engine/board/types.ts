import type { Activity } from '../../agents/agent.ts';
import type { InboxItem } from '../views/inbox.ts';
import type { RunStatus, TaskStatus, UsageStatus } from '../views/types.ts';

// A run as the dashboard draws it. Times are epoch milliseconds.

export interface RunSummary extends Pick<RunStatus, 'run' | 'status' | 'plan' | 'branch' | 'usage'> {
  /** The name of its project's folder in the state folder, and the path of its checkout. */
  project: string;
  folder: string;
  startedAt: number;
  progress: { done: number; stuck: number; total: number };
  cards: Card[];
}

export interface Board extends RunSummary, Pick<RunStatus, 'check' | 'budget' | 'notes' | 'pullRequest' | 'epic'> {
  /** The number of the last transaction in it, and that one's time. */
  version: number;
  at: number;
  jobs: number;
  nodes: BoardNode[];
  spans: Span[];
  criticalPath: string[];
  /** For each tip that has one. */
  queues: { tip: string; checking: string[]; waiting: string[] }[];
  models: { name: string; usage: UsageStatus }[];
  warnings: string[];
}

/** An item of the inbox, or a task that has failed. */
export interface Card extends Omit<InboxItem, 'run' | 'kind' | 'generation'> {
  kind: InboxItem['kind'] | 'failed';
  title?: string;
  /** What a question is for: a yes or no, an agent's own words, or work that a person has to do. */
  about?: 'decision' | 'work' | 'yours';
  /** The tasks whose changes a yes lets through. */
  approves?: string[];
  /** Of the run's own trouble: resuming the run may get past it. */
  resumes?: boolean;
  /** Changes when the card no longer means the same. An answer has to repeat it. */
  stamp: string;
}

export interface BoardNode extends Pick<TaskStatus, 'id' | 'title' | 'status' | 'kind' | 'construct' | 'generation'> {
  parent?: string;
  /** What it starts after, and those of them that it does not need. */
  needs: string[];
  onlyAfter?: string[];
  /** It comes after all the others in its group. */
  isLast?: boolean;
  /** It is one of Slipway's own steps. */
  isOwn?: boolean;
  /** It was dropped, or belongs to an earlier generation. */
  isGone?: boolean;
  isDropped?: boolean;
  /** It is a command, a value or a question, so no agent reads anything for it. */
  hasNoAgent?: boolean;
  sendsBack?: { to: string; times: number }[];
  /** What a running task is doing. */
  phase?: 'working' | 'repairing' | 'queued' | 'checking';
  attempts: number;
  usd?: number;
}

export interface Span {
  id: string;
  /** An agent's row, from 1, or one of the others. */
  row: number | 'checks' | 'people' | 'limits';
  kind: 'work' | 'repair' | 'check' | 'wait';
  task?: string;
  label: string;
  start: number;
  /** Absent while it lasts. */
  end?: number;
  isBad?: boolean;
}

export interface Attempt {
  attempt: number;
  generation: number;
  start: number;
  end?: number;
  /** Its agent and model, if it has any. */
  by?: string;
  ending?: string;
  reason?: string;
  usage?: UsageStatus;
}

/** All that is known of one task. */
export interface Dossier {
  id: string;
  status?: TaskStatus;
  why: string[];
  output: string;
  attempts: (Attempt & { prompt?: string })[];
  products: { name: string; kind: string; bytes: number; text?: string }[];
}

export type LogLine = Extract<Activity, { text: string }> & { job: string; at: number };

/** What has changed since the message before. The first of a stream has all, and `isWhole`. */
export interface BoardChange extends Omit<Board, 'nodes' | 'spans'> {
  isWhole?: boolean;
  nodes: { set: BoardNode[]; removed: string[] };
  spans: { set: Span[]; removed: string[] };
}

/** What `slipway report` puts into its page. */
export interface Report {
  board: Board;
  diff: string;
  tasks: { dossier: Dossier; log: LogLine[]; diff: string }[];
}
