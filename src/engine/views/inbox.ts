import { isNotional } from '../run/billing.ts';
import type { Run } from '../run/index.ts';
import { budgetProblem } from './budget.ts';
import type { RunStatus } from './types.ts';

/** Something that waits for a person. */
export interface InboxItem {
  run: string;
  /** Absent from what holds up the run as a whole. */
  task?: string;
  kind: 'question' | 'blocked' | 'grant' | 'parked' | 'held';
  text: string;
  options?: string[];
  approvers?: string[];
  commands?: string[];
  generation?: number;
}

export function inboxOf(whole: Run, { run, tasks, parts, checks, problems }: RunStatus): InboxItem[] {
  const spent = budgetProblem(whole.state, isNotional(whole));
  const ofTasks = [...tasks, ...parts, ...checks].flatMap((task): InboxItem[] => {
    const { id, status, question = '', reason = '', options, approvers, generation, needsGrant, passedOver } = task;
    if (task.held) return [{ run, task: id, kind: 'held', text: `It ${reason}.` }];
    if (status === 'waiting' && !task.waitsFor)
      return [
        { run, task: id, kind: 'question', text: question, options, approvers, commands: task.commands, generation },
      ];
    if (status === 'parked') return [{ run, task: id, kind: 'parked', text: reason || 'The plan says so.' }];
    return status === 'blocked' && !passedOver
      ? [{ run, task: id, kind: needsGrant ? 'grant' : 'blocked', text: reason }]
      : [];
  });
  return [
    ...ofTasks,
    ...problems.map((text): InboxItem => ({ run, kind: text === spent ? 'grant' : 'blocked', text })),
  ];
}
