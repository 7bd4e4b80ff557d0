import { once } from 'node:events';
import { Context } from '@temporalio/activity';
import { DefaultLogger, NativeConnection, Runtime, Worker, type WorkerOptions } from '@temporalio/worker';
import { readFrom } from '../../system/files.ts';
import { Crew } from '../crew.ts';
import { jobFiles, stopJob } from '../folder.ts';
import { tellAttempt } from '../notes.ts';
import { replyTo } from '../tools.ts';
import { Depot } from './depot.ts';
import { inFull } from './persist.ts';
import { settingsFor } from './settings.ts';
import { Slots } from './slots.ts';
import { type Host, Stay } from './stay.ts';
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
} from './wire.ts';

export interface Service extends Omit<Offer, 'name'>, Pick<Host, 'checkout' | 'say'> {
  address: string;
  home: string;
  /** Aborting it saves the work of the jobs under way, and hands them back. */
  signal: AbortSignal;
}

const SWEEP_EVERY = 3_600_000;
/** These let anyone run commands on every worker. */
const CREDENTIALS = /^TEMPORAL_(API_KEY|TLS_CLIENT_|GRPC_META_)/;

/** Does jobs for any coordinator of the namespace, until the signal is aborted. */
export async function serve({ address, home, signal, checkout, say, ...offered }: Service): Promise<void> {
  const logger = new DefaultLogger('ERROR', ({ message }) => say(`Temporal: ${message}`));
  Runtime.install({ logger, shutdownSignals: [], telemetryOptions: { logging: { filter: 'ERROR', forward: {} } } });
  const { namespace, options } = settingsFor(address);
  const connection = await NativeConnection.connect(options);

  const depot = new Depot(home);
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !CREDENTIALS.test(name)));
  const host = { depot, crew: new Crew(), env, checkout, say };
  const offer = { ...offered, name: depot.name };
  const [slots, queues, identity] = [new Slots(offer.slots), queuesFor(offer), identityOf(offer)];
  const activities = activitiesOf(host, slots, queues);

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
    ...queues.map((queue) =>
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
    await host.crew.dismiss();
  }
  await connection.close();
}

function activitiesOf(host: Host, slots: Slots, queues: string[]): Activities {
  const { depot } = host;
  /** A job outlasts an activity that times out, and the next one joins it. */
  const underWay = new Map<string, Promise<Outcome>>();

  async function attend(order: Order): Promise<Outcome> {
    const context = Context.current();
    const stay = new Stay(host, order);
    const beat = () => {
      stay.renewLease();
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
      if (!order.isRejoin && (slots.isFull || !queues.includes(order.queue))) return { declined: true };
      return slots
        .during(() => attend(order))
        .catch((error) => {
          throw new Error(`on the worker ${depot.name}, ${inFull(error)}`);
        });
    },
    read: async (ticket, offset) =>
      readFrom(jobFiles(depot.folderOf(ticket)).activity, offset)
        .subarray(0, MOST_INLINE)
        .toString('base64'),
    tell: (ticket, note) => tellAttempt(depot.folderOf(ticket), note),
    reply: async (ticket, call, reply) => replyTo(depot.folderOf(ticket), call, reply),
  };
}
