import type { Work } from '../core/state.ts';
import type { Product } from '../plan/delivery.ts';
import type { Action } from '../plan/subject.ts';
import type { AttemptReport } from '../workers/job.ts';
import type { Equipment } from './equipment.ts';
import type { Run } from './run.ts';

/** Where an attempt leaves its products, and those that it takes. */
export async function handOver(_run: Run, _node: Work, _action: Action): Promise<Equipment> {
  return {};
}

/** What an attempt that answered, or sent work back, has left. With a `fault`, its answer is invalid. */
export async function productsOf(
  _run: Run,
  _node: Work,
  _action: Action,
  _report: AttemptReport,
): Promise<{ files?: Product[]; fault?: string }> {
  return {};
}
