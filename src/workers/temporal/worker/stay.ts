import { existsSync, mkdirSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { DiskFullError } from '../../../system/disk.ts';
import { readFrom, readJson } from '../../../system/files.ts';
import { workSoFar } from '../../attempt/workspace.ts';
import type { Crew } from '../../crew.ts';
import { type JobFiles, jobFiles } from '../../folder.ts';
import { type Job, worktreeOf } from '../../job.ts';
import { runJob } from '../../local.ts';
import { waitingCall } from '../../tools.ts';
import { HopelessError, inFull } from '../persist.ts';
import { isCredential, type Order, type Outcome, type Parcel, type Pulse, type Sent } from '../wire.ts';
import type { Depot } from './depot.ts';
import { type Dock, handBack, ship, takeIn } from './freight.ts';

/** What all jobs of one worker share. */
export interface Host {
  depot: Depot;
  crew: Crew;
  /** Where the worker was started. The files of `copy` come from there. */
  checkout: string;
  say(line: string): void;
}

const TAIL = 16 << 10;
/** In timeouts: long enough for a coordinator to ask again for a job whose activity has timed out. */
const LEASE = 3;

/** One job's time on a worker. Its folder holds all that matters, so a worker that is started again goes on with it. */
export class Stay {
  readonly folder: string;
  readonly #files: JobFiles;

  constructor(
    readonly host: Host,
    readonly order: Order,
  ) {
    this.folder = host.depot.folderOf(order);
    this.#files = jobFiles(this.folder);
    mkdirSync(this.folder, { recursive: true });
  }

  /** A job that is out of touch soon stops by itself, as it may have been moved, and would be paid for twice. */
  renewLease(lastContact: number): void {
    const until = new Date(lastContact + LEASE * this.order.timeout);
    if (!existsSync(this.#files.lease)) writeFileSync(this.#files.lease, '');
    utimesSync(this.#files.lease, until, until);
    this.host.depot.touch(this.order);
  }

  pulse(): Pulse {
    const { activity, begun } = this.#files;
    const from = Math.max(0, (statSync(activity, { throwIfNoEntry: false })?.size ?? 0) - TAIL);
    const tail = readFrom(activity, from).subarray(0, TAIL);
    const call = waitingCall(this.folder);
    return { hasBegun: existsSync(begun), logged: from + tail.length, tail: tail.toString('base64'), call };
  }

  /** What is wrong with this machine is no fault of the task's. */
  async run(): Promise<Outcome> {
    try {
      return { parcel: await this.#perform() };
    } catch (error) {
      if (error instanceof HopelessError) throw error;
      const hasBegun = existsSync(this.#files.begun);
      const cause = error instanceof DiskFullError ? 'its disk is full' : inFull(error);
      const reason = `The worker ${this.host.depot.name} cannot ${hasBegun ? 'hand the work back' : 'take the work'}: ${cause}`;
      this.host.say(reason);
      return hasBegun ? { held: reason } : { declined: true, reason };
    }
  }

  async #perform(): Promise<Parcel> {
    const { host, order } = this;
    const { depot, crew, checkout, say } = host;
    const route = order.remote === undefined ? undefined : await depot.cloneWith(order.remote, order);
    const dock = { depot, order, route };
    const job = readJson<Job>(this.#files.job) ?? (await takeIn(dock, checkout));
    const { withheld } = readJson(this.#files.sent) as Sent;
    const env = Object.fromEntries(
      Object.entries(process.env).filter(([name]) => !isCredential(name) && !withheld.includes(name)),
    );
    const title = job.type === 'attempt' ? job.task : `the check of ${job.offers.map(({ id }) => id).join(', ')}`;
    say(`Working on ${title}`);
    const over = new AbortController();
    const saving = this.#saveAsItGoes(dock, job, over.signal);
    const report = await runJob(this.folder, job, { crew, env }).finally(() => over.abort());
    await saving;
    const parcel = await handBack(dock, job, report);
    say(`Through with ${title}`);
    return parcel;
  }

  /** So that another worker can go on from there, if this machine is lost. */
  async #saveAsItGoes(dock: Dock, job: Job, signal: AbortSignal): Promise<void> {
    const worktree = worktreeOf(job);
    if (!dock.route || !worktree || job.type !== 'attempt') return;
    let pushed: string | undefined;
    const save = async () => {
      const soFar = await workSoFar(this.#files, job.task, worktree);
      if (!soFar || soFar.tree === pushed) return;
      const { tree, kept, ...saved } = soFar;
      await ship(dock, { kept, saved: { ...saved, marked: [], overwritten: [] } });
      pushed = tree;
    };
    // A save can fail on a file that the agent is changing, and the next one makes up for it.
    while (await sleep(this.order.timeout, true, { signal }).catch(() => false)) await save().catch(() => {});
  }
}
