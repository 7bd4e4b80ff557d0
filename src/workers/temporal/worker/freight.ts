import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, sep } from 'node:path';
import { resolveCommit } from '../../../git/objects.ts';
import { setRef } from '../../../git/refs.ts';
import { readJson, writeJson, writeWhole } from '../../../system/files.ts';
import { sandboxObstacle } from '../../../system/sandbox.ts';
import { activityWriter } from '../../activity.ts';
import { jobFiles } from '../../folder.ts';
import { benchIn, type Job, type ReportOf, reportOf, worktreeOf } from '../../job.ts';
import { TOOL_COMMAND, writeLauncher } from '../../tools.ts';
import { archiveOf, keyOf, outRef, pack, push, type Route, renamed, sharedPaths, unpack, wrap } from '../parcel.ts';
import { HopelessError } from '../persist.ts';
import { type Order, type Parcel, refsOf, type Sent, type Waybill } from '../wire.ts';
import type { Depot } from './depot.ts';

// How a worker takes in a job, and what it sends back.

/** Where one job arrives and leaves. A run with no branch has no route. */
export interface Dock {
  depot: Depot;
  order: Order;
  route?: Route;
}

/** Unpacks the job, and gives it this machine's paths. */
export async function takeIn({ depot, order, route }: Dock, checkout: string): Promise<Job> {
  const { taken, sent, activity } = jobFiles(depot.folderOf(order));
  const notice = (text: string) => activityWriter(activity, (same) => same)({ type: 'notice', text });
  await unpack(await archiveOf(order.parcel, route), depot.rootOf(order));
  const here: [string, string] = [order.root, depot.rootOf(order)];
  const { job, kept, home, excludes } = renamed(readJson(sent) as Sent, here);
  const obstacle = job.sandbox && (await sandboxObstacle());
  if (obstacle) throw new Error(`it asks for a sandbox. ${obstacle}`);
  const atHome = (path: string) => (path.startsWith(home + sep) ? homedir() + path.slice(home.length) : path);
  if (job.sandbox) job.sandbox.writable = job.sandbox.writable.map(atHome);
  if (existsSync(taken)) writeJson(taken, renamed(readJson(taken), here));

  const bench = benchIn(job);
  if (bench && route) {
    const path = depot.claimWorktree(order, job.type === 'batch' ? 'check' : 'seat');
    Object.assign(bench, { repository: route.place, path, lock: join(depot.folder, 'worktrees.lock'), checkout });
    const missing = bench.copy.filter((file) => !existsSync(join(checkout, file)));
    if (missing.length > 0) notice(`The worker has no ${missing.join(', ')} to copy. Put that in ${checkout} there.`);
  }
  const worktree = worktreeOf(job);
  if (worktree) worktree.ref = `${refsOf(order.run)}/work/${keyOf(order)}`;
  if (route && excludes !== undefined) writeWhole(join(route.place.root, '.git', 'info', 'exclude'), excludes);
  if (worktree && kept) await setRef(worktree.repository, worktree.ref, kept);
  if (job.type === 'attempt') {
    if (job.env.SLIPWAY_TOOL) writeLauncher(job.env.SLIPWAY_TOOL);
    if ('agent' in job.action && job.action.toolServer) job.action.toolServer.argv = [...TOOL_COMMAND, 'mcp'];
  }
  notice(`On the worker ${depot.name}.`);
  return job;
}

/** Packs all that the job has left, with the coordinator's paths again. */
export async function handBack(dock: Dock, job: Job, report: ReportOf<Job>): Promise<Parcel> {
  const { depot, order, route } = dock;
  const { returned, activity, prompt, answer, evidence, products, manifest, notes } = jobFiles(depot.folderOf(order));
  const root = depot.rootOf(order);
  const there: [string, string] = [root, order.root];
  if (existsSync(answer)) writeWhole(answer, renamed(readFileSync(answer, 'utf8'), there));
  if (existsSync(manifest)) writeJson(manifest, renamed(readJson(manifest), there));
  const sendable = signed(report, depot.name, there);
  writeJson(returned, sendable);

  const left = [returned, activity, prompt, answer, evidence, products, manifest, notes, ...sharedPaths(job)];
  const archive = await pack(root, left, route).catch((error) => {
    if (!(error instanceof HopelessError)) throw error;
    const reason = `${error.message}. They are on the worker ${depot.name} for a day, in ${root}`;
    // Its cost and its work still count.
    writeJson(returned, { ...sendable, products: undefined, ...reportOf(job, { type: 'blocked', reason }) });
    return pack(root, [returned], route);
  });
  const worktree = worktreeOf(job);
  const kept = worktree && (await resolveCommit(worktree.repository, worktree.ref));
  return ship(dock, { kept, saved: 'saved' in report ? report.saved : undefined }, archive);
}

/** A mishap's reason keeps this machine's paths, as what it points to stays here. So does a conversation. */
function signed(report: ReportOf<Job>, worker: string, there: [string, string]): ReportOf<Job> {
  if (!('verdict' in report)) return renamed(report, there);
  const { verdict, conversation } = report;
  return {
    ...renamed(report, there),
    ...((verdict.type === 'blocked' || verdict.type === 'unusable' || verdict.type === 'unavailable') && {
      verdict: { ...verdict, reason: `on the worker ${worker}, ${verdict.reason}` },
    }),
    conversation: conversation && { ...conversation, worker },
  };
}

/** Puts the work on the remote, with the archive if that fits into no payload. */
export async function ship({ order, route }: Dock, waybill: Waybill, archive?: Buffer): Promise<Parcel> {
  const parcel = await wrap(route, { archive, commits: [waybill.kept], message: JSON.stringify(waybill) });
  if (!route || !parcel.commit) return parcel;
  const ref = outRef(order);
  await push(route, parcel.commit, ref);
  return { ...parcel, ref };
}
