import { existsSync, mkdirSync, readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, sep } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { resolveCommit } from '../../../git/objects.ts';
import { setRef } from '../../../git/refs.ts';
import { DiskFullError } from '../../../system/disk.ts';
import { readFrom, readJson, writeJson, writeWhole } from '../../../system/files.ts';
import { sandboxObstacle } from '../../../system/sandbox.ts';
import { activityWriter } from '../../activity.ts';
import { workSoFar } from '../../attempt/workspace.ts';
import type { Crew } from '../../crew.ts';
import { type JobFiles, jobFiles } from '../../folder.ts';
import { benchIn, type Job, type ReportOf, reportOf, type Saved, worktreeOf } from '../../job.ts';
import { runJob } from '../../local.ts';
import { TOOL_COMMAND, waitingCall, writeLauncher } from '../../tools.ts';
import { archiveOf, keyOf, outRef, pack, push, type Route, renamed, sharedPaths, unpack, wrap } from '../parcel.ts';
import { HopelessError, inFull } from '../persist.ts';
import {
  isCredential,
  type Order,
  type Outcome,
  type Parcel,
  type Pulse,
  refsOf,
  type Sent,
  type Waybill,
} from '../wire.ts';
import type { Depot } from './depot.ts';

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
  readonly #root: string;
  readonly #files: JobFiles;

  constructor(
    readonly host: Host,
    readonly order: Order,
  ) {
    this.#root = host.depot.rootOf(order);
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
      const reason = `The worker ${this.host.depot.name} cannot ${hasBegun ? 'hand the job back' : 'take the job'}: ${cause}`;
      this.host.say(reason);
      return hasBegun ? { held: reason } : { declined: true, reason };
    }
  }

  async #perform(): Promise<Parcel> {
    const { depot, crew, say } = this.host;
    const { remote } = this.order;
    const route = remote === undefined ? undefined : await depot.cloneWith(remote, this.order);
    const job = readJson<Job>(this.#files.job) ?? (await this.#arrive(route));
    const { withheld } = readJson(this.#files.sent) as Sent;
    const env = Object.fromEntries(
      Object.entries(process.env).filter(([name]) => !isCredential(name) && !withheld.includes(name)),
    );
    const title = job.type === 'attempt' ? job.task : `the check of ${job.offers.map(({ id }) => id).join(', ')}`;
    say(`Working on ${title}`);
    const over = new AbortController();
    const saving = this.#saveAsItGoes(job, route, over.signal);
    const report = await runJob(this.folder, job, { crew, env }).finally(() => over.abort());
    await saving;
    const parcel = await this.#depart(job, report, route);
    say(`Through with ${title}`);
    return parcel;
  }

  /** Unpacks the job, and gives it this machine's paths. */
  async #arrive(route?: Route): Promise<Job> {
    const { depot, checkout } = this.host;
    const { taken, sent } = this.#files;
    await unpack(await archiveOf(this.order.parcel, route), this.#root);
    const here: [string, string] = [this.order.root, this.#root];
    const { job, kept, home, excludes } = renamed(readJson(sent) as Sent, here);
    const obstacle = job.sandbox && (await sandboxObstacle());
    if (obstacle) throw new Error(`it asks for a sandbox. ${obstacle}`);
    const atHome = (path: string) => (path.startsWith(home + sep) ? homedir() + path.slice(home.length) : path);
    if (job.sandbox) job.sandbox.writable = job.sandbox.writable.map(atHome);
    if (existsSync(taken)) writeJson(taken, renamed(readJson(taken), here));

    const bench = benchIn(job);
    if (bench && route) {
      const path = depot.claimWorktree(this.order, job.type === 'batch' ? 'check' : 'seat');
      Object.assign(bench, { repository: route.place, path, lock: join(depot.folder, 'worktrees.lock'), checkout });
      const missing = bench.copy.filter((file) => !existsSync(join(checkout, file)));
      if (missing.length > 0) this.#notice(`The worker has no ${missing.join(', ')} in ${checkout}, to copy.`);
    }
    const worktree = worktreeOf(job);
    if (worktree) worktree.ref = `${refsOf(this.order.run)}/work/${keyOf(this.order)}`;
    if (route && excludes !== undefined) writeWhole(join(route.place.root, '.git', 'info', 'exclude'), excludes);
    if (worktree && kept) await setRef(worktree.repository, worktree.ref, kept);
    if (job.type === 'attempt') {
      if (job.env.SLIPWAY_TOOL) writeLauncher(job.env.SLIPWAY_TOOL);
      if ('agent' in job.action && job.action.toolServer) job.action.toolServer.argv = [...TOOL_COMMAND, 'mcp'];
    }
    this.#notice(`On the worker ${depot.name}.`);
    return job;
  }

  /** So that another worker can go on from there, if this machine is lost. */
  async #saveAsItGoes(job: Job, route: Route | undefined, signal: AbortSignal): Promise<void> {
    const worktree = worktreeOf(job);
    if (!route || !worktree || job.type !== 'attempt') return;
    let pushed: string | undefined;
    const save = async () => {
      const soFar = await workSoFar(this.#files, job.task, worktree);
      if (!soFar || soFar.tree === pushed) return;
      const { tree, kept, ...saved } = soFar;
      await this.#push(route, await this.#wrap(route, { kept, saved: { ...saved, marked: [], overwritten: [] } }));
      pushed = tree;
    };
    // A save can fail on a file that the agent is changing, and the next one makes up for it.
    while (await sleep(this.order.timeout, true, { signal }).catch(() => false)) await save().catch(() => {});
  }

  async #depart(job: Job, report: ReportOf<Job>, route?: Route): Promise<Parcel> {
    const { returned, activity, prompt, answer, evidence, products, manifest, notes } = this.#files;
    const there: [string, string] = [this.#root, this.order.root];
    if (existsSync(answer)) writeWhole(answer, renamed(readFileSync(answer, 'utf8'), there));
    if (existsSync(manifest)) writeJson(manifest, renamed(readJson(manifest), there));
    const sendable = this.#sendable(report, there);
    writeJson(returned, sendable);

    const left = [returned, activity, prompt, answer, evidence, products, manifest, notes, ...sharedPaths(job)];
    const archive = await pack(this.#root, left, route).catch((error) => {
      if (!(error instanceof HopelessError)) throw error;
      const reason = `${error.message}. They are on the worker ${this.host.depot.name} for a day, in ${this.#root}`;
      // Its cost and its work still count.
      writeJson(returned, { ...sendable, products: undefined, ...reportOf(job, { type: 'blocked', reason }) });
      return pack(this.#root, [returned], route);
    });
    const worktree = worktreeOf(job);
    const kept = worktree && (await resolveCommit(worktree.repository, worktree.ref));
    const saved: Saved | undefined = 'saved' in report ? report.saved : undefined;
    const parcel = await this.#wrap(route, { kept, saved }, archive);
    return route ? this.#push(route, parcel) : parcel;
  }

  /** A mishap's reason keeps this machine's paths, as what it points to stays here. So does a conversation. */
  #sendable(report: ReportOf<Job>, there: [string, string]): ReportOf<Job> {
    const { name } = this.host.depot;
    if (!('verdict' in report)) return renamed(report, there);
    const { verdict, conversation } = report;
    return {
      ...renamed(report, there),
      ...((verdict.type === 'blocked' || verdict.type === 'unusable' || verdict.type === 'unavailable') && {
        verdict: { ...verdict, reason: `on the worker ${name}, ${verdict.reason}` },
      }),
      conversation: conversation && { ...conversation, worker: name },
    };
  }

  #wrap(route: Route | undefined, waybill: Waybill, archive?: Buffer): Promise<Parcel> {
    return wrap(route, { archive, commits: [waybill.kept], message: JSON.stringify(waybill) });
  }

  async #push(route: Route, parcel: Parcel): Promise<Parcel> {
    if (!parcel.commit) return parcel;
    const ref = outRef(this.order);
    await push(route, parcel.commit, ref);
    return { ...parcel, ref };
  }

  #notice(text: string): void {
    activityWriter(this.#files.activity, (same) => same)({ type: 'notice', text });
  }
}
