import { hash } from 'node:crypto';
import { lstatSync, mkdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import pLimit from 'p-limit';
import * as tar from 'tar';
import { git, type Place, runGit } from '../../git/git.ts';
import { commitTree } from '../../git/objects.ts';
import { fetchRef, pushRef, refsAt } from '../../git/remote.ts';
import { namesIn } from '../../system/files.ts';
import { masked } from '../../system/secrets.ts';
import type { Job } from '../job.ts';
import { HopelessError } from './persist.ts';
import { MOST_INLINE, type Parcel, refsOf, type Ticket } from './wire.ts';

/** GitHub refuses a file of 100 MB. */
const MOST_MEGABYTES = 95;
const FILE = 'parcel.tgz';

/** A repository, and its remote. */
export interface Route {
  place: Place;
  remote: string;
}

/** So that a wide plan does not open a connection for each task at once. */
const inTurn = pLimit(4);

export const keyOf = ({ folder }: Ticket): string => hash('sha256', folder).slice(0, 16);

/** Where a worker puts what it has done so far, and at last its result. No other job writes there. */
export const outRef = (ticket: Ticket): string => `${refsOf(ticket.run)}/out/${keyOf(ticket)}`;

/** With other names for folders and refs, in every text of it. */
export const renamed = <Value>(value: Value, ...pairs: [from: string, to: string][]): Value =>
  masked(value, (text) => pairs.reduce((changed, [from, to]) => changed.split(from).join(to), text));

/** What a job may both find and leave, outside its own folder. */
export function sharedPaths(job: Job): string[] {
  if (job.type === 'batch') {
    const { check, candidate } = job;
    return check && candidate ? ['', '.failed'].map((end) => join(check.passed, candidate.tree + end)) : [];
  }
  const site = job.protocol?.assignment.folder;
  // The numbered ones are the folders of the task's jobs.
  const instances = site ? namesIn(site).filter((name) => !/^\d+$/.test(name)) : [];
  return [...('folder' in job.workspace ? [job.workspace.folder] : []), ...instances.map((name) => `${site}/${name}`)];
}

export const isThere = (path: string): boolean => lstatSync(path, { throwIfNoEntry: false }) !== undefined;

/** Each hard link is packed as a file of its own, as tar can wait for ever on one. */
function asCopy(_: string, stats: object): boolean {
  Object.assign(stats, { nlink: 1 });
  return true;
}

/** Those of the paths that exist, by their names below `root`. */
export async function pack(root: string, paths: string[], route?: Route): Promise<Buffer> {
  const names = [...new Set(paths)].filter(isThere).map((path) => `./${relative(root, path)}`);
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of tar.create({ cwd: root, gzip: true, filter: asCopy }, names)) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > (route ? MOST_MEGABYTES << 20 : MOST_INLINE)) {
      const most = route ? `${MOST_MEGABYTES} MB` : '1 MB in a run with no branch';
      throw new HopelessError(
        `its files are too large to travel between machines: packed, the most is ${most}. Have it leave less, or give it \`workspace: here\``,
      );
    }
  }
  return Buffer.concat(chunks);
}

export async function unpack(archive: Buffer, root: string): Promise<void> {
  mkdirSync(root, { recursive: true });
  // Links stay as they are, wherever they point. Names have to stay inside.
  const filter = (name: string) => name.startsWith('./') && !name.split('/').includes('..');
  await pipeline(
    Readable.from([archive]),
    tar.extract({ cwd: root, preserveOwner: false, preservePaths: true, filter }),
  );
}

/** Makes the commit that carries the others, and the archive if that does not fit into a payload. */
export async function wrap(
  route: Route | undefined,
  { archive, commits, message }: { archive?: Buffer; commits: (string | undefined)[]; message?: string },
): Promise<Parcel> {
  const large = archive && archive.length > MOST_INLINE ? archive : undefined;
  const files = large ? undefined : archive?.toString('base64');
  const parents = [...new Set(commits)].filter((commit) => commit !== undefined);
  if (!route || (!large && parents.length <= (message ? 0 : 1))) return { files, commit: parents[0] };
  const place = { ...route.place, anonymous: true };
  const blob = large && (await git(place, ['hash-object', '-w', '--stdin'], { input: large }));
  const tree = await git(place, ['mktree'], { input: blob ? `100644 blob ${blob}\t${FILE}\n` : '' });
  return { files, commit: await commitTree(place, tree, parents, message ?? 'In transit') };
}

export const push = ({ place, remote }: Route, commit: string, ref: string): Promise<void> =>
  inTurn(() => pushRef(place, remote, commit, ref));

export const commitAt = async ({ place, remote }: Route, ref: string): Promise<string | undefined> =>
  (await inTurn(() => refsAt(place, remote, ref))).get(ref);

export async function fetch(route: Route, ref: string): Promise<void> {
  await inTurn(() => fetchRef(route.place, route.remote, ref)).catch(async (error) => {
    throw (await commitAt(route, ref))
      ? error
      : new HopelessError(`${ref} has been deleted from the git remote; leave such refs alone while a run lasts`);
  });
}

/** Once its commit has been fetched. */
export async function archiveOf({ files, commit }: Parcel, route?: Route): Promise<Buffer> {
  if (files !== undefined || !route) return Buffer.from(files ?? '', 'base64');
  return (await runGit(route.place, ['cat-file', 'blob', `${commit}:${FILE}`])).stdout;
}
