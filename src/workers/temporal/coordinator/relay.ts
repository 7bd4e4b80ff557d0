import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { relative } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { readJson, writeJson } from '../../../system/files.ts';
import { withLock } from '../../../system/lock.ts';
import { salvage } from '../../attempt/index.ts';
import { mergeBatch, needsChecking } from '../../batch.ts';
import { type JobFiles, jobFiles } from '../../folder.ts';
import { type Job, type Mishap, type ReportOf, reportOf } from '../../job.ts';
import { unreadNotes } from '../../notes.ts';
import { HopelessError, inFull, persist } from '../persist.ts';
import { type Order, type Parcel, queueFor, type Ticket } from '../wire.ts';
import { exchange, type Liaison } from './exchange.ts';
import type { Fleet } from './fleet.ts';
import { lastSaved, receive, send } from './freight.ts';
import { endingOf, handleOf, type Leg, type LegEnding, sight, startLeg, whileWaiting } from './leg.ts';
import { needsOf, waitingFor } from './needs.ts';
import { Trail } from './trail.ts';
import { Usher } from './usher.ts';

type Report = ReportOf<Job>;

/** In milliseconds: before it is said that a job waits, and before one is offered again that no worker could take. */
const A_WHILE = 3000;

/** Does for a job on another machine what a supervisor does for one here, so the rest of Slipway sees no difference. */
export async function relayJob(fleet: Fleet, folder: string, given: Job, liaison: Liaison): Promise<Report> {
  const files = jobFiles(folder);
  mkdirSync(folder, { recursive: true });
  if (!existsSync(files.job)) writeJson(files.job, given);
  await withLock(files.lock, async () => {
    if (existsSync(files.report)) return;
    writeFileSync(files.begun, '');
    writeJson(files.report, await new Relay(fleet, folder, liaison).run());
  });
  return readJson(files.report) as Report;
}

/** Asks its worker to stop the job, when no coordinator is there to do so. */
export async function recallJob(fleet: Fleet, folder: string): Promise<void> {
  const { leg } = new Trail(folder).progress;
  if (leg.number > 0)
    await fleet.briefly(() => handleOf(fleet, ticketOf(fleet, folder), leg).cancel('It is no longer wanted'));
}

const ticketOf = ({ terms, root }: Fleet, folder: string): Ticket => ({
  run: terms.nonce,
  folder: relative(root, folder),
});

class Relay {
  readonly #files: JobFiles;
  readonly #ticket: Ticket;
  readonly #job: Job;
  readonly #trail: Trail;
  /** Only for a job that takes several slots. */
  readonly #usher: Usher | undefined;
  #order: Order | undefined;

  constructor(
    readonly fleet: Fleet,
    readonly folder: string,
    readonly liaison: Liaison,
  ) {
    this.#files = jobFiles(folder);
    this.#ticket = ticketOf(fleet, folder);
    const job = readJson(this.#files.job) as Job;
    this.#job = job;
    // A conversation goes on only on the machine that has it.
    const desk = job.type === 'attempt' && 'agent' in job.action ? job.action.conversation?.worker : undefined;
    this.#trail = new Trail(folder, desk);
    const { slots = 1, ...needs } = needsOf(job);
    if (slots > 1) this.#usher = new Usher(fleet, { ...this.#ticket, queue: queueFor(needs), slots }, desk);
  }

  async run(): Promise<Report> {
    const job = this.#job;
    try {
      const unchecked = job.type === 'batch' && !job.candidate && (await this.#merge(job));
      if (unchecked) return unchecked;
      return await this.#see();
    } catch (error) {
      if (error instanceof HopelessError) return this.#abandon({ type: 'blocked', reason: error.message });
      if (!this.#isStopped) throw error;
      if (this.#leg.number === 0) return this.#abandon({ type: 'interrupted' });
      throw new Error(
        `Work on another machine could not be recalled, and may still be going on: ${inFull(error)}\nOnce that is mended, slipway stop ends it, and slipway resume takes it up.`,
      );
    }
  }

  /** Here, where the user's identity and key are. The report is that of a batch which needs no worker. */
  async #merge(job: Job & { type: 'batch' }): Promise<Report | undefined> {
    const candidate = await mergeBatch(job).catch((error: Error) => {
      throw new HopelessError(error.message);
    });
    const { tree: _, ...merged } = candidate;
    if (!needsChecking(job, candidate)) return { type: 'merged', ...merged };
    writeJson(this.#files.job, Object.assign(job, { candidate }));
    return undefined;
  }

  /** Sending it again changes nothing that a worker has. False if it was stopped while it waited for room. */
  async #start(): Promise<boolean> {
    const { fleet, folder, liaison } = this;
    const { root, terms } = fleet;
    if (this.#isStopped && this.#leg.number === 0) throw new Error('It was stopped before it was sent');
    // At once, as the remote may be away.
    if (this.#isStopped && !this.#leg.isRejoin) await recallJob(fleet, folder).catch(() => {});
    this.#order ??= {
      ...this.#ticket,
      root,
      parcel: await this.#persist(() => send(fleet, folder, this.#job, liaison)),
      remote: terms.remote?.url,
      queue: queueFor(needsOf(this.#job)),
      slots: this.#usher?.booking.slots,
      timeout: terms.timeout,
    };
    if (this.#usher && (this.#leg.number === 0 || !this.#leg.desk)) {
      const desk = await whileWaiting(this.#findRoom(this.#usher), async () => this.#takeNotes());
      if (!desk) return false;
      this.#trail.keep({ leg: { ...this.#leg, desk } });
    }
    if (this.#leg.number === 0) this.#trail.keep({ leg: { ...this.#leg, number: 1 } });
    const order = this.#order;
    await this.#persist(() => startLeg(fleet, order, this.#leg));
    return true;
  }

  /** The worker that has room for the job, or none once it is stopped. */
  async #findRoom(usher: Usher): Promise<string | undefined> {
    while (!this.#isStopped) {
      const { desk, isServed } = await this.#persist(() => usher.look());
      if (desk) return desk;
      this.#noticeWait(isServed);
      await sleep(A_WHILE);
    }
    return undefined;
  }

  #noticeWait(isServed: boolean): void {
    this.#trail.notice(waitingFor(needsOf(this.#job), this.fleet.terms.address, isServed), !isServed);
  }

  /** They wait here until a worker has begun. */
  #takeNotes(): void {
    for (const note of unreadNotes(this.folder)) note.take();
  }

  async #see(): Promise<Report> {
    for (;;) {
      if (!this.#leg.worker && !(await this.#start())) return this.#abandon({ type: 'interrupted' });
      const ending = await this.#follow();
      const { number, desk, isRejoin, worker } = this.#leg;
      if ('parcel' in ending) return this.#takeIn(ending.parcel);
      if ('failed' in ending) throw new HopelessError(ending.failed);
      if ('cancelled' in ending) return this.#abandon({ type: 'interrupted' });
      if ('silent' in ending && isRejoin && !worker)
        return this.#abandon({ type: 'died', reason: `its worker ${desk} was lost` });

      const holder = 'declined' in ending ? undefined : worker;
      if (!holder && this.#isStopped) return this.#abandon({ type: 'interrupted' });
      this.#trail.keep({ leg: { number: number + 1, desk: holder, isRejoin: holder !== undefined } });
      if ('silent' in ending && holder)
        this.#trail.notice(`The worker ${holder} has fallen silent, and is asked whether it still has this work.`);
      const reason = 'held' in ending ? ending.held : 'declined' in ending ? ending.reason : undefined;
      if (reason === undefined) continue;
      if (desk && !holder) this.#usher?.passOver(desk);
      this.#trail.notice(reason);
      if (this.#isStopped) throw new Error(reason);
      await sleep(A_WHILE);
    }
  }

  async #follow(): Promise<LegEnding> {
    const [{ fleet, liaison }, leg] = [this, this.#leg];
    const handle = handleOf(fleet, this.#ticket, leg);
    let isCancelled = false;
    let isOverdueAt = leg.desk ? Infinity : Date.now() + A_WHILE;
    const attend = async () => {
      const { worker, pulse } = await sight(handle);
      if (worker && !this.#leg.worker) this.#trail.keep({ leg: { ...leg, worker } });
      // A worker that has the job has to take it up again before it can save it.
      if (this.#isStopped && !isCancelled && (worker || !leg.isRejoin)) {
        await handle.cancel('It was asked to stop');
        isCancelled = true;
      }
      if (worker && pulse?.hasBegun)
        return exchange({ fleet, worker, ticket: this.#ticket, trail: this.#trail, liaison }, pulse);
      this.#takeNotes();
      if (worker || Date.now() < isOverdueAt) return;
      this.#noticeWait((await fleet.roster(queueFor(needsOf(this.#job)))).length > 0);
      isOverdueAt = Infinity;
    };
    const ending = await whileWaiting(
      this.#persist(() => endingOf(handle)),
      () => attend().catch(() => {}),
    );
    if (('silent' in ending || 'held' in ending) && !this.#leg.worker)
      this.#trail.keep({ leg: { ...leg, worker: (await this.#persist(() => sight(handle))).worker } });
    return ending;
  }

  async #takeIn(parcel: Parcel): Promise<Report> {
    const { report, log } = await this.#persist(() => receive(this.fleet, this.folder, this.#job, parcel));
    this.#trail.mirror(log, 0);
    // Those that its agent did not read have come back under other names.
    for (const { id, file } of unreadNotes(this.folder)) if (this.#trail.progress.told.includes(id)) rmSync(file);
    return report;
  }

  /** Ends the job with what its worker had saved. Its activities are closed, so Temporal would refuse a later result. */
  async #abandon(verdict: Mishap): Promise<Report> {
    const job = this.#job;
    const { worker, isRejoin } = this.#leg;
    await this.#usher?.leave();
    if (job.type === 'batch' || !(worker || isRejoin)) return reportOf(job, verdict);
    const saved = await this.#persist(() => lastSaved(this.fleet, this.#ticket, job));
    const { usage, conversation } = salvage({ files: this.#files }, job);
    return {
      verdict,
      usage,
      conversation: conversation && { ...conversation, worker: undefined },
      saved,
    };
  }

  get #leg(): Leg {
    return this.#trail.progress.leg;
  }

  get #isStopped(): boolean {
    return existsSync(this.#files.stop);
  }

  #persist<T>(action: () => Promise<T>): Promise<T> {
    return persist(action, (error) => {
      if (this.fleet.isClosed || this.#isStopped) return false;
      this.#trail.notice(`Trying again: ${inFull(error)}`);
      return true;
    });
  }
}
