import type { Amounts } from '../core/graph.ts';
import { AGENTS } from '../plan/subject.ts';
import type { Run } from './run.ts';

// What a person can say to a run. Each resolves once it is on disk.

export const answer = async (run: Run, task: string, text: string): Promise<void> =>
  run.send({ type: 'answer', id: run.task(task).spec.id, text });

export const approve = (run: Run, task: string): Promise<void> => answer(run, task, 'approved');

export const reject = async (run: Run, task: string, reason?: string): Promise<void> =>
  run.send({ type: 'reject', id: run.task(task).spec.id, reason: reason ? `rejected: ${reason}` : 'rejected' });

export const retry = async (run: Run, task: string): Promise<void> =>
  run.send({ type: 'retry', id: run.task(task).spec.id });

/** Every task that failed or is blocked, apart from questions: a person's "no" stands until they retry it by name. */
export async function retryAll(run: Run): Promise<void> {
  const stuck = [...run.state.nodes.values()].filter(
    ({ status, spec }) => (status === 'failed' || status === 'blocked') && spec.kind !== 'wait',
  );
  for (const { spec } of stuck) await retry(run, spec.id);
}

/** Lets the run's agents use this much more. */
export const grant = (run: Run, amounts: Amounts): Promise<void> => run.send({ type: 'grant', pool: AGENTS, amounts });
