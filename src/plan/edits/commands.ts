import type { Status } from '../../core/state.ts';
import type { Task } from '../task.ts';

/** One change to a running plan. */
export type Command =
  /** `before` is the task of that group, or of the plan, that it is written in front of. */
  | { op: 'add'; task: Task; group?: string; before?: string }
  | { op: 'drop'; id: string; dependents: 'drop' | 'detach' }
  /** `task`: its definition, where that changes with its deps. */
  | { op: 'reparent'; id: string; deps: string[]; task?: Task }
  | { op: 'retry'; id: string; task: Task }
  | { op: 'cancel'; id: string }
  | { op: 'requeue'; id: string; task?: Task }
  /** `early`: also a task that has neither asked nor failed. */
  | { op: 'attest'; ref: string; early?: boolean }
  | { op: 'complete'; reason: string }
  | { op: 'context'; id: string; note: string; deliver: 'auto' | 'live' | 'next' }
  | { op: 'amend'; id: string; text: string }
  | { op: 'finding'; message: string; blocking: boolean; id?: string }
  /** A new definition under the same id. */
  | { op: 'change'; task: Task }
  /** Counts the commands before it as a replan. */
  | { op: 'replan' }
  /** The agent of task `id` asks the replanner `to` for a replan. */
  | { op: 'suggest'; id: string; generation: number; agent: string; message: string; to: string }
  /** The agent of task `id` has found that task `on` has to come first. */
  | { op: 'wait'; id: string; on: string; reason: string }
  /** The run is to end on a review, even if it has had one. */
  | { op: 'review' }
  /** Answers the blocking findings. */
  | { op: 'verdict'; text: string };

/** A command that cannot be carried out. Its message finishes "it is refused, because", and says what to do instead. */
export class CommandError extends Error {}

export function refuseIf(condition: unknown, reason: string): asserts condition is false | undefined {
  if (condition) throw new CommandError(reason);
}

export const MORE_WORK = '`slipway add` takes further work';

export const goneOnWithout = (id: string): string => `the run has gone on without ${id}; ${MORE_WORK}`;

/** The end of a refusal that is for the task's status: that status, and what can be done in it. */
export function asItStands(id: string, status: Status): string {
  const unstarted = '`slipway edit` changes it, and `slipway drop` takes it out';
  const stuck = `\`slipway retry ${id}\` tries it again, and \`slipway attest ${id}\` calls it done`;
  const instead: Record<Status, string> = {
    pending: unstarted,
    ready: unstarted,
    skipped: unstarted,
    running: `\`slipway cancel ${id}\` stops it, and \`slipway drop ${id}\` takes it out`,
    waiting: '`slipway inbox` shows what it asks',
    parked: `\`slipway requeue ${id}\` lets it go on, and \`slipway drop ${id}\` takes it out`,
    failed: stuck,
    blocked: stuck,
    done: MORE_WORK,
    cancelled: MORE_WORK,
  };
  return `${id} is ${status}; ${instead[status]}`;
}
