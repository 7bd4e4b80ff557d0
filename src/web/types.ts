export type * from '../engine/board/types.ts';
export type { Edited } from '../engine/edits/index.ts';
export type { TaskStatus, UsageStatus } from '../engine/views/types.ts';

/** A run, and the transaction at which it is looked at, if not now. */
export interface Subject {
  project: string;
  run: string;
  at?: number;
}
