import { setTimeout as sleep } from 'node:timers/promises';
import {
  ActivityExecutionAlreadyStartedError,
  ActivityExecutionFailedError,
  type ActivityHandle,
  ActivityNotFoundError,
  ApplicationFailure,
  CancelledFailure,
} from '@temporalio/client';
import { type Activities, BEAT, deskOf, nameIn, type Order, type Outcome, type Pulse, type Ticket } from '../wire.ts';
import type { Fleet } from './fleet.ts';

/**
 * One activity of a job. Temporal never retries it, as only the journal may say that an attempt is made again. A job
 * has a further one when a worker declines it, or falls silent and is asked whether it still has it.
 */
export interface Leg {
  number: number;
  /** It goes to this worker alone. */
  desk?: string;
  isRejoin?: boolean;
  /** The worker that was seen to take it. */
  worker?: string;
}

export type LegEnding = Outcome | { failed: string } | { cancelled: true } | { silent: true };

/** A job has time limits of its own. */
const FOR_EVER = '3650 days';

const idOf = ({ run, folder }: Ticket, { number }: Leg) => `${run}/${folder}/${number}`;

export const handleOf = ({ client }: Fleet, ticket: Ticket, leg: Leg): ActivityHandle<Outcome> =>
  client.activity.getHandle(idOf(ticket, leg));

/** A second start is harmless, even when the first has ended. */
export async function startLeg({ client }: Fleet, order: Order, leg: Leg): Promise<void> {
  try {
    await client.activity.start('work', {
      id: idOf(order, leg),
      taskQueue: leg.desk ? deskOf(leg.desk) : order.queue,
      args: [{ ...order, isRejoin: leg.isRejoin } satisfies Order],
      scheduleToStartTimeout: leg.desk ? order.timeout : undefined,
      heartbeatTimeout: order.timeout,
      startToCloseTimeout: FOR_EVER,
      retry: { maximumAttempts: 1 },
      idReusePolicy: 'REJECT_DUPLICATE',
      idConflictPolicy: 'USE_EXISTING',
    });
  } catch (error) {
    if (!(error instanceof ActivityExecutionAlreadyStartedError)) throw error;
  }
}

/** Throws only when Temporal cannot be asked. */
export async function endingOf(handle: ActivityHandle<Outcome>): Promise<LegEnding> {
  try {
    return await handle.result();
  } catch (error) {
    // A server that keeps nothing on disk has been restarted.
    if (error instanceof ActivityNotFoundError) return { silent: true };
    if (!(error instanceof ActivityExecutionFailedError)) throw error;
    if (error.cause instanceof ApplicationFailure) return { failed: error.cause.message };
    return error.cause instanceof CancelledFailure ? { cancelled: true } : { silent: true };
  }
}

export async function sight(handle: ActivityHandle<Outcome>): Promise<{ worker?: string; pulse?: Pulse }> {
  const described = await handle.describe({ includeHeartbeatDetails: true }).catch((error) => {
    if (!(error instanceof ActivityNotFoundError)) throw error;
  });
  const identity = described?.lastWorkerIdentity;
  return identity ? { worker: nameIn(identity), pulse: await described.getHeartbeatDetails<Pulse>() } : {};
}

/** Calls `look` at each beat, until `ending` has settled. */
export async function whileWaiting<T>(ending: Promise<T>, look: () => Promise<unknown>): Promise<T> {
  const over = new AbortController();
  const abort = () => over.abort();
  ending.then(abort, abort);
  const { signal } = over;
  while (await sleep(BEAT, true, { signal }).catch(() => false)) await look();
  return ending;
}

type Errands = Omit<Activities, 'work'>;

/** A short request to one worker. */
export function atDesk<Name extends keyof Errands>(
  { client, terms }: Pick<Fleet, 'client' | 'terms'>,
  worker: string,
  name: Name,
  ...args: Parameters<Errands[Name]>
): ReturnType<Errands[Name]> {
  return client.activity.execute(name, {
    id: `${terms.nonce}/${name}/${crypto.randomUUID()}`,
    taskQueue: deskOf(worker),
    args,
    scheduleToCloseTimeout: terms.timeout,
    retry: { maximumAttempts: 1 },
  }) as ReturnType<Errands[Name]>;
}
