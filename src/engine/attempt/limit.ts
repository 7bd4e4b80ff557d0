import type { Verdict } from '../../core/events.ts';
import type { AttemptReport } from '../../workers/job.ts';
import type { Run } from '../run/index.ts';

type Trouble = Extract<AttemptReport['verdict'], { type: 'unavailable' | 'unusable' }>;

/** An agent's trouble pauses its pool. A usage limit stops the run too, if that was asked for. */
export function poolTrouble({ record }: Run, trouble: Trouble, pool: string): Verdict {
  if (trouble.type === 'unusable') return { ...trouble, pool };
  const { isLimit, ...verdict } = trouble;
  const { reason, until } = verdict;
  // The attempt may have ended long ago, with no coordinator there.
  if (!isLimit || !record.stopAtLimit || (until ?? Infinity) <= Date.now()) return { ...verdict, pool };
  const reset = until
    ? `which resets on ${new Date(until).toLocaleString('en', { dateStyle: 'medium', timeStyle: 'long' })}`
    : 'for which no reset time was given';
  return { type: 'unusable', pool, stops: true, reason: `the run stops at the usage limit, ${reset}. ${reason}` };
}
