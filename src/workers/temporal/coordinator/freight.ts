import { mkdirSync, readFileSync, renameSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { git } from '../../../git/git.ts';
import { resolveCommit } from '../../../git/objects.ts';
import { setRef } from '../../../git/refs.ts';
import { ownExcludes } from '../../../git/repository.ts';
import { readJson, removeFolder, writeJson, writeWhole } from '../../../system/files.ts';
import { jobFiles } from '../../folder.ts';
import { type Job, type ReportOf, type Saved, worktreeOf } from '../../job.ts';
import { unreadNotes } from '../../notes.ts';
import { archiveOf, commitAt, fetch, isThere, outRef, pack, renamed, sharedPaths, unpack, wrap } from '../parcel.ts';
import type { Parcel, Sent, Ticket, Waybill } from '../wire.ts';
import type { Liaison } from './exchange.ts';
import type { Fleet } from './fleet.ts';

// What the coordinator sends with a job, and how it takes in what comes back.

export async function send(
  fleet: Fleet,
  folder: string,
  job: Job,
  { brings, commits: others, tools, withheld }: Liaison,
): Promise<Parcel> {
  const { root, route } = fleet;
  const { sent, taken, notes } = jobFiles(folder);
  const worktree = worktreeOf(job);
  const kept = worktree && (await resolveCommit(worktree.repository, worktree.ref));
  const excludes = worktree && route && (await ownExcludes(route.place));
  writeJson(sent, { job, kept, tools, withheld, home: homedir(), excludes } satisfies Sent);
  const archive = await pack(root, [sent, taken, notes, ...brings, ...sharedPaths(job)], route);
  const commits =
    job.type === 'batch' ? [job.candidate?.head] : [worktree?.tip, worktree?.earlier?.work, kept, ...others];
  const parcel = await wrap(route, { archive, commits });
  return { ...parcel, ref: route && parcel.commit && (await fleet.publish(route, parcel.commit)) };
}

/** Leaves the job's folder and its task's ref as if it had run here, and gives its report and its whole log. */
export async function receive<Kind extends Job>(fleet: Fleet, folder: string, job: Kind, parcel: Parcel) {
  const { root, route } = fleet;
  if (route && parcel.ref) await fetch(route, parcel.ref);
  if (parcel.commit) await keepWork(job, parcel.commit);

  const dock = join(folder, 'dock');
  removeFolder(dock);
  await unpack(await archiveOf(parcel, route), dock);
  const docked = join(dock, relative(root, folder));
  const arrived = jobFiles(docked);
  const { prompt, products, manifest } = arrived;
  const notes = unreadNotes(docked).map(({ file }) => file);
  for (const path of [prompt, products, manifest, ...notes, ...sharedPaths(renamed(job, [root, dock]))].filter(
    isThere,
  )) {
    const place = join(root, relative(dock, path));
    removeFolder(place);
    mkdirSync(dirname(place), { recursive: true });
    renameSync(path, place);
  }
  for (const name of ['answer', 'evidence'] as const)
    if (isThere(arrived[name])) writeWhole(jobFiles(folder)[name], readFileSync(arrived[name], 'utf8'));
  const log = isThere(arrived.activity) ? readFileSync(arrived.activity) : Buffer.alloc(0);
  const report = readJson(arrived.returned) as ReportOf<Kind>;
  removeFolder(dock);
  return { report, log };
}

/** What a worker that is gone had saved of the job. */
export async function lastSaved({ route }: Fleet, ticket: Ticket, job: Job): Promise<Saved | undefined> {
  const ref = outRef(ticket);
  const commit = route && worktreeOf(job) && (await commitAt(route, ref));
  if (!commit) return undefined;
  await fetch(route, ref);
  return keepWork(job, commit);
}

async function keepWork(job: Job, carrier: string): Promise<Saved | undefined> {
  const worktree = worktreeOf(job);
  if (!worktree) return undefined;
  const { repository, ref } = worktree;
  const commit = await git(repository, ['cat-file', 'commit', carrier]);
  const { kept, saved }: Waybill = JSON.parse(commit.slice(commit.indexOf('\n\n')));
  if (kept) await setRef(repository, ref, kept);
  return saved;
}
