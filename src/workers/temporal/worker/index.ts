import { once } from 'node:events';
import { Context } from '@temporalio/activity';
import { DefaultLogger, NativeConnection, Runtime, Worker, type WorkerOptions } from '@temporalio/worker';
import { readFrom } from '../../../system/files.ts';
import { Crew } from '../../crew.ts';
import { jobFiles, stopJob } from '../../folder.ts';
import { tellAttempt } from '../../notes.ts';
import { replyTo } from '../../tools.ts';
import { inFull } from '../persist.ts';
import { settingsFor } from '../settings.ts';
import {
  type Activities,
  BEAT,
  deskOf,
  identityOf,
  MOST_INLINE,
  type Offer,
  type Order,
  type Outcome,
  queuesFor,
  ROLL,
} from '../wire.ts';
import { Depot } from './depot.ts';
import { Slots } from './slots.ts';
import { type Host, Stay } from './stay.ts';

export interface Service extends Omit<Offer, 'name'>, Pick<Host, 'checkout' | 'say'> {
  address: string;
  home: string;
  /** Aborting it saves the work of the jobs under way, and hands them back. */
  signal: AbortSignal;
}

const SWEEP_EVERY = 3_600_000;

/** Does jobs for any coordinator of the namespace, until the signal is aborted. Then it says what it offered. */
export async function serve({ address, home, signal, checkout, say, ...offered }: Service): Promise<Offer> {
  const logger = new DefaultLogger('ERROR', ({ message }) => say(`Temporal: ${message}`));
  Runtime.install({ logger, shutdownSignals: [], telemetryOptions: { logging: { filter: 'ERROR', forward: {} } } });
  const { namespace, options } = settingsFor(address);
  const connection = await NativeConnection.connect(options);

  const depot = new Depot(home);
  const host = { depot, crew: new Crew(), checkout, say };
  const offer = { ...offered, name: depot.name };
  const [{ attempts, checks }, identity] = [queuesFor(offer), identityOf(offer)];
  // A check has a slot of its own, or landed work would wait for agents that have only just begun.
  const [forAttempts, forChecks] = [new Slots(offer.slots), new Slots(1)];
  const queues = new Map([
    ...attempts.map((queue) => [queue, forAttempts] as const),
    ...checks.map((queue) => [queue, forChecks] as const),
  ]);
  const contact = keepInTouch(connection);
  const activities = activitiesOf(host, queues, contact);

  const create = (taskQueue: string, supply: Partial<WorkerOptions>) =>
    Worker.create({
      connection,
      namespace,
      identity,
      taskQueue,
      activities,
      maxHeartbeatThrottleInterval: BEAT / 5,
      ...supply,
    });
  const none = { type: 'fixed-size', numSlots: 2 } as const;
  const unused = { workflowTaskSlotSupplier: none, localActivityTaskSlotSupplier: none, nexusTaskSlotSupplier: none };
  const workers = await Promise.all([
    create(deskOf(depot.name), {
      maxConcurrentActivityTaskExecutions: 100 + offer.slots,
      maxConcurrentActivityTaskPolls: 2,
    }),
    create(ROLL, { maxConcurrentActivityTaskPolls: 1 }),
    ...Array.from(queues, ([queue, slots]) =>
      create(queue, {
        tuner: { ...unused, activityTaskSlotSupplier: slots.supplier() },
        maxConcurrentActivityTaskPolls: 1,
      }),
    ),
  ]);

  const sweep = () => depot.sweep().catch((error) => say(`Old files cannot be removed: ${inFull(error)}`));
  const sweeping = setInterval(sweep, SWEEP_EVERY);
  sweep();
  say(`Worker ${identity} waits for work at ${address}`);
  try {
    await Promise.all(workers.map((worker) => worker.runUntil(async () => signal.aborted || once(signal, 'abort'))));
  } finally {
    clearInterval(sweeping);
    contact.end();
    await host.crew.dismiss();
  }
  await connection.close();
  return offer;
}

/** When the server last answered. A heartbeat does not tell whether it has arrived. */
function keepInTouch(connection: NativeConnection) {
  let isAsking = false;
  const timer = setInterval(async () => {
    if (isAsking) return;
    isAsking = true;
    const answered = connection.withDeadline(Date.now() + 10 * BEAT, () =>
      connection.workflowService.getSystemInfo({}),
    );
    contact.last = await answered.then(Date.now, () => contact.last);
    isAsking = false;
  }, 2 * BEAT);
  const contact = { last: Date.now(), end: () => clearInterval(timer) };
  return contact;
}

function activitiesOf(host: Host, queues: Map<string, Slots>, contact: { last: number }): Activities {
  const { depot } = host;
  /** A job outlasts an activity that times out, and the next one joins it. */
  const underWay = new Map<string, Promise<Outcome>>();

  async function attend(order: Order): Promise<Outcome> {
    const context = Context.current();
    const stay = new Stay(host, order);
    contact.last = Date.now();
    const beat = () => {
      stay.renewLease(contact.last);
      context.heartbeat(stay.pulse());
    };
    beat();
    // On a full disk, the job itself says what is wrong.
    const beating = setInterval(
      () =>
        Promise.resolve()
          .then(beat)
          .catch(() => {}),
      BEAT,
    );
    const outcome = underWay.get(stay.folder) ?? stay.run().finally(() => underWay.delete(stay.folder));
    underWay.set(stay.folder, outcome);
    const cancelled = context.cancelled.catch((cancellation) => {
      const { cancelRequested, workerShutdown } = context.cancellationDetails ?? {};
      // Otherwise Temporal has given the activity up, and would take no result from it.
      if (!cancelRequested && !workerShutdown) throw cancellation;
      stopJob(stay.folder);
      return outcome;
    });
    return Promise.race([outcome, cancelled]).finally(() => clearInterval(beating));
  }

  return {
    async work(order) {
      // One that is started again with other labels still owes the jobs that it had.
      const slots = queues.get(order.queue) ?? new Slots(0);
      const [job, size] = [depot.folderOf(order), order.slots ?? 1];
      if (slots.roomFor(job) < size && !order.isRejoin) return { declined: true };
      return slots
        .during(job, size, () => attend(order))
        .catch((error) => {
          throw new Error(`on the worker ${depot.name}, ${inFull(error)}`);
        });
    },
    async room(booking, isInLine) {
      const [slots, job, size] = [queues.get(booking.queue), depot.folderOf(booking), booking.slots ?? 1];
      if (!slots || slots.count < size) return null;
      if (isInLine) slots.joinLine(job, size);
      else slots.leaveLine(job);
      return Math.max(0, slots.roomFor(job));
    },
    read: async (ticket, offset) =>
      readFrom(jobFiles(depot.folderOf(ticket)).activity, offset)
        .subarray(0, MOST_INLINE)
        .toString('base64'),
    tell: (ticket, note) => tellAttempt(depot.folderOf(ticket), note),
    reply: async (ticket, call, reply) => replyTo(depot.folderOf(ticket), call, reply),
  };
}
