import type { Ending, Event, Objection } from './events.ts';
import type { Context } from './ports.ts';
import { sendBack } from './send-backs.ts';
import { block, fail, spend } from './setbacks.ts';
import { canSpend, drawn, known, type State, type Work } from './state.ts';
import { patchFault } from './validate.ts';

const LONGEST_BACKOFF = 5 * 60_000;
const FIRST_PAUSE = 15_000;
const LONGEST_PAUSE = 15 * 60_000;
/** With the pauses above, about six hours of outage. Then a person is needed. */
export const MOST_STRIKES = 30;

/** What follows from the way that an attempt ended. */
export function afterAttempt({ state, now }: Context, node: Work, ending: Ending): Event[] {
  const { id, landing } = node.spec;
  switch (ending.type) {
    case 'succeeded': {
      // A repair that changed nothing has not shown that the objection is gone.
      const lands = landing && (ending.lands || landing.upFront);
      return [lands ? { type: 'queued', id } : { type: 'settled', id, status: 'done' }];
    }
    case 'objected':
      return afterObjection(state, node, ending.objection);
    case 'failed':
      if (ending.final || !canSpend(state, node, 'retries')) return [fail(node, ending.reason, ending.output)];
      return [spend(node, 'retries'), { type: 'postponed', id, until: now + backoffOf(state, node) }];
    case 'sentBack': {
      const { to, reason, reasons, output } = ending;
      return sendBack(state, node, { to, reason, output, ...(reasons && { reasons }) });
    }
    case 'asked':
      return [{ type: 'asked', id, about: 'work', question: ending.question, choice: ending.choice }];
    case 'delegated': {
      const patch = { ...ending.patch, by: id };
      const fault = patchFault(state, patch);
      if (fault) return [fail(node, fault)];
      return [
        { type: 'delegated', id },
        { type: 'patched', patch },
      ];
    }
    case 'died':
      if (canSpend(state, node, 'restarts')) return [spend(node, 'restarts'), { type: 'ready', id }];
      return [fail(node, ending.reason)];
    case 'blocked':
      return [block(node, ending.reason, ending.output)];
    case 'interrupted':
      return [{ type: 'ready', id }];
    case 'unavailable':
    case 'unusable': {
      const stop: Event[] = ending.type === 'unusable' && ending.stops && !state.stopped ? [{ type: 'stopped' }] : [];
      return [...pause(state, ending, now), { type: 'ready', id }, ...stop];
    }
  }
}

export function afterObjection(state: State, node: Work, objection: Objection): Event[] {
  const { id, landing } = node.spec;
  const objected: Event = { type: 'objected', id, objection };
  const mendable = objection.type === 'invalid' || landing?.mends.includes(objection.type);
  if (mendable && canSpend(state, node, 'repairs')) return [objected, spend(node, 'repairs'), { type: 'ready', id }];
  const repairs = drawn(state, node, 'repairs');
  const tried = repairs === 0 ? '' : `after ${repairs} ${repairs === 1 ? 'repair' : 'repairs'}, `;
  return [objected, block(node, `${tried}${objection.reason}`)];
}

function backoffOf(state: State, node: Work): number {
  const { backoff, backoffFactor = 2 } = node.spec;
  const grown = backoff * backoffFactor ** Math.min(drawn(state, node, 'retries'), 30);
  return Math.round(Math.min(grown, Math.max(backoff, LONGEST_BACKOFF)));
}

function pause(state: State, ending: Extract<Ending, { pool: string }>, now: number): Event[] {
  const { pool, reason } = ending;
  const { pause, strikes } = known(state.pools, pool);
  // Attempts that meet the same limit together pause the pool once, unless one knows of a later end.
  if (pause && pause.until === undefined) return [];
  if (ending.type === 'unusable' || strikes >= MOST_STRIKES) return [{ type: 'paused', pool, reason }];
  const reset = ending.until !== undefined && ending.until > now ? ending.until : undefined;
  if (pause && (reset ?? 0) <= (pause.until ?? 0)) return [];
  return [{ type: 'paused', pool, reason, until: reset ?? now + Math.min(FIRST_PAUSE * 2 ** strikes, LONGEST_PAUSE) }];
}
