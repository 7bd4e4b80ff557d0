import type { Work } from '../core/state.ts';
import type { Task } from '../plan/plan.ts';
import type { Action, Prompt } from '../plan/subject.ts';
import type { Equipment } from './equipment.ts';
import type { Run } from './run.ts';

/** What an attempt asked for with its tools. */
export interface Request {
  question?: { ask: string; options?: string[] };
  /** `to` is the target's id as the task's author wrote it. */
  sendBack?: { to: string; reason: string };
  report?: { text: string; result?: unknown };
  spawn?: Task[];
}

export async function equip(_run: Run, _node: Work, _action: Action & Prompt): Promise<Equipment> {
  return {};
}

export async function requestOf(_run: Run, _node: Work): Promise<Request> {
  return {};
}
