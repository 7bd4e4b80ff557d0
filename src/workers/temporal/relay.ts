import { appendFileSync, existsSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { relative } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { adapters } from '../../agents/index.ts';
import { readJson, writeJson } from '../../system/files.ts';
import { withLock } from '../../system/lock.ts';
import { salvage } from '../attempt.ts';
import { mergeBatch, needsChecking } from '../batch.ts';
import { type JobFiles, jobFiles } from '../folder.ts';
import { type Job, type Mishap, type ReportOf, reportOf } from '../job.ts';
import { unreadNotes } from '../notes.ts';
import type { ToolCall, ToolReply } from '../tools.ts';
import type { Fleet } from './fleet.ts';
import { lastSaved, receive, send } from './freight.ts';
import { atDesk, endingOf, handleOf, type Leg, type LegEnding, sight, startLeg, whileWaiting } from './leg.ts';
import { HopelessError, inFull, persist } from './persist.ts';
import { MOST_INLINE, type Needs, type Order, type Parcel, type Pulse, queueFor, type Ticket } from './wire.ts';

/** What only the engine knows of a job. */
export interface Liaison {
  /** The files of other tasks that it reads. */
  brings: string[];
  tools: string[];
  call(name: string, input: unknown): Promise<ToolReply>;
}

/** Kept in the job's folder, so that the next coordinator goes on from there. */
interface Progress {
  leg: Leg;
  /** The notes that the worker has. */
  told: string[];
  /** The bytes of the log that are not the worker's. */
  noticed: number;
  replied?: { id: string; reply: ToolReply };
}

type Report = ReportOf<Job>;

/** In milliseconds: before it is said that a job waits, and before one is offered again that a worker could not fetch. */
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
  const { leg } = readJson<Progress>(jobFiles(folder).relay) ?? {};
  if (leg) await fleet.briefly(() => handleOf(fleet, ticketOf(fleet, folder), leg).cancel('It is no longer wanted'));
}

const ticketOf = ({ terms, root }: Fleet, folder: string): Ticket => ({
  run: terms.nonce,
  folder: relative(root, folder),
});

/** An agent with a program of the user's own is sent to any worker with its labels. */
function needsOf(job: Job): Needs {
  const agent = job.type === 'attempt' && 'agent' in job.action ? job.action.agent : undefined;
  const isPreset = agent?.type === 'adapter' && agent.program === adapters[agent.use].program;
  return { agent: isPreset ? agent.use : undefined, labels: job.labels };
}

class Relay {
  readonly #files: JobFiles;
  readonly #ticket: Ticket;
  readonly #job: Job;
  #progress: Progress;
  #latestNotice = '';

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
    this.#progress = readJson(this.#files.relay) ?? {
      leg: { number: 0, desk },
      told: unreadNotes(folder).map(({ id }) => id),
      noticed: this.#logSize,
    };
  }

  async run(): Promise<Report> {
    const job = this.#job;
    try {
      const unchecked = job.type === 'batch' && !job.candidate && (await this.#merge(job));
      if (unchecked) return unchecked;
      return await this.#see(await this.#order());
    } catch (error) {
      if (error instanceof HopelessError) return this.#mishap({ type: 'blocked', reason: error.message });
      if (!this.#isStopped) throw error;
      if (this.#progress.leg.number === 0) return this.#mishap({ type: 'interrupted' });
      throw new Error(
        `A job may still be at work on another machine, as it could not be recalled: ${inFull(error)}\nOnce that is mended, slipway stop ends it, and slipway resume takes it up.`,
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

  /** Sending it again changes nothing that a worker has. */
  async #order(): Promise<Order> {
    if (this.#isStopped && this.#progress.leg.number === 0) throw new Error('It was stopped before it was sent');
    const { root, terms } = this.fleet;
    const parcel = await this.#persist(() => send(this.fleet, this.folder, this.#job, this.liaison));
    const queue = queueFor(needsOf(this.#job));
    return { ...this.#ticket, root, parcel, remote: terms.remote?.url, queue, timeout: terms.timeout };
  }

  async #see(order: Order): Promise<Report> {
    if (this.#progress.leg.number === 0) this.#note({ leg: { ...this.#progress.leg, number: 1 } });
    for (;;) {
      const ending = await this.#follow(order);
      const { number, desk, isRejoin, worker } = this.#progress.leg;
      if (ending === 'cancelled') return this.#mishap({ type: 'interrupted' });
      if (ending === 'silent' && worker) {
        this.#notice(`The worker ${worker} has fallen silent, and is asked whether it still has this job.`);
        this.#note({ leg: { number: number + 1, desk: worker, isRejoin: true } });
        continue;
      }
      if (ending === 'silent' && isRejoin) return this.#giveUp(`its worker ${desk} was lost`);
      if (ending !== 'silent' && 'parcel' in ending) return this.#takeIn(ending.parcel);
      if (ending !== 'silent' && 'failed' in ending) throw new HopelessError(ending.failed);
      if (this.#isStopped) return this.#mishap({ type: 'interrupted' });
      if (ending !== 'silent' && ending.reason) {
        this.#notice(ending.reason);
        await sleep(A_WHILE);
      }
      this.#note({ leg: { number: number + 1 } });
    }
  }

  async #follow(order: Order): Promise<LegEnding> {
    const { leg } = this.#progress;
    const handle = handleOf(this.fleet, order, leg);
    if (!leg.worker) await this.#persist(() => startLeg(this.fleet, order, leg));
    const began = Date.now();
    let isCancelled = false;
    const attend = async () => {
      const { worker, pulse } = await sight(handle);
      if (worker && !this.#progress.leg.worker) this.#note({ leg: { ...leg, worker } });
      // A worker that has the job has to take it up again before it can save it.
      if (this.#isStopped && !isCancelled && (worker || !leg.isRejoin)) {
        await handle.cancel('It was asked to stop');
        isCancelled = true;
      }
      if (worker && pulse?.hasBegun) return this.#exchange(worker, pulse);
      for (const note of unreadNotes(this.folder)) note.take();
      if (!worker && !leg.desk && Date.now() - began > A_WHILE) this.#notice(waiting(needsOf(this.#job)));
    };
    const ending = await whileWaiting(
      this.#persist(() => endingOf(handle)),
      () => attend().catch(() => {}),
    );
    if (ending !== 'silent' || this.#progress.leg.worker) return ending;
    const { worker } = await this.#persist(() => sight(handle));
    this.#note({ leg: { ...leg, worker } });
    return ending;
  }

  /** Takes the log, and passes on notes and the replies of tools. */
  async #exchange(worker: string, { logged, tail, call }: Pulse): Promise<void> {
    const end = Buffer.from(tail, 'base64');
    if (this.#mirrored < logged - end.length) {
      const offset = this.#mirrored;
      this.#mirror(Buffer.from(await atDesk(this.fleet, worker, 'read', this.#ticket, offset), 'base64'), offset);
    }
    this.#mirror(end, logged - end.length);

    for (const { id, file, take } of unreadNotes(this.folder)) {
      if (this.#progress.told.includes(id) || existsSync(this.#files.deaf)) continue;
      const isHeard = await atDesk(this.fleet, worker, 'tell', this.#ticket, readFileSync(file, 'utf8'));
      if (!isHeard) writeFileSync(this.#files.deaf, '');
      else if (take()) this.#note({ told: [...this.#progress.told, id] });
    }
    if (call) await atDesk(this.fleet, worker, 'reply', this.#ticket, call.id, await this.#replyTo(call));
  }

  /** A call stays in the pulse until its worker has the reply, and is made only once. */
  async #replyTo({ id, name, input }: ToolCall): Promise<ToolReply> {
    if (this.#progress.replied?.id === id) return this.#progress.replied.reply;
    const whole = await this.liaison.call(name, input);
    const fits = Buffer.byteLength(JSON.stringify(whole)) <= MOST_INLINE;
    const reply = fits ? whole : { refused: 'The reply is over 1 MB, which cannot reach this machine. Ask for less.' };
    this.#note({ replied: { id, reply } });
    return reply;
  }

  async #takeIn(parcel: Parcel): Promise<Report> {
    const { report, log } = await this.#persist(() => receive(this.fleet, this.folder, this.#job, parcel));
    this.#mirror(log, 0);
    // Those that its agent did not read have come back under other names.
    for (const { id, file } of unreadNotes(this.folder)) if (this.#progress.told.includes(id)) rmSync(file);
    return report;
  }

  /** Its activities have timed out, so Temporal would refuse a result that came now. */
  async #giveUp(reason: string): Promise<Report> {
    const job = this.#job;
    this.#notice(`The job is given up, as ${reason}.`);
    if (job.type === 'batch') return { type: 'died', reason };
    const saved = await this.#persist(() => lastSaved(this.fleet, this.#ticket, job));
    const { usage, conversation } = salvage({ files: this.#files }, job);
    return {
      verdict: { type: 'died', reason },
      usage,
      conversation: conversation && { ...conversation, worker: undefined },
      saved,
    };
  }

  #mishap = (mishap: Mishap): Report => reportOf(this.#job, mishap);

  get #isStopped(): boolean {
    return existsSync(this.#files.stop);
  }

  #persist<T>(action: () => Promise<T>): Promise<T> {
    return persist(action, (error) => {
      if (this.fleet.isClosed || this.#isStopped) return false;
      this.#notice(`Trying again: ${inFull(error)}`);
      return true;
    });
  }

  #note(change: Partial<Progress>): void {
    this.#progress = { ...this.#progress, ...change };
    writeJson(this.#files.relay, this.#progress);
  }

  get #logSize(): number {
    return statSync(this.#files.activity, { throwIfNoEntry: false })?.size ?? 0;
  }

  get #mirrored(): number {
    return this.#logSize - this.#progress.noticed;
  }

  /** Adds the whole lines that are new in this stretch of the worker's log, which begins at `offset`. */
  #mirror(stretch: Buffer, offset: number): void {
    const fresh = stretch.subarray(this.#mirrored - offset, stretch.lastIndexOf('\n') + 1);
    if (offset <= this.#mirrored && fresh.length > 0) appendFileSync(this.#files.activity, fresh);
  }

  #notice(text: string): void {
    if (text === this.#latestNotice) return;
    this.#latestNotice = text;
    const line = `${JSON.stringify({ at: Date.now(), type: 'notice', text })}\n`;
    appendFileSync(this.#files.activity, line);
    this.#note({ noticed: this.#progress.noticed + Buffer.byteLength(line) });
  }
}

function waiting({ agent, labels = [] }: Needs): string {
  const wanted = [...(agent ? [`the agent ${agent}`] : []), ...labels.map((label) => `the label ${label}`)];
  return `It waits for a free worker${wanted.length > 0 ? ` with ${wanted.join(' and ')}` : ''}.`;
}
