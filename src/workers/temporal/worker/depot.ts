import { hash, randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, renameSync, statSync, utimesSync } from 'node:fs';
import { hostname } from 'node:os';
import { dirname, join } from 'node:path';
import pLimit, { type LimitFunction } from 'p-limit';
import { git } from '../../../git/git.ts';
import { resolveCommit } from '../../../git/objects.ts';
import { deleteRefs, refsBelow, setRef } from '../../../git/refs.ts';
import { fetchAll, pushRef } from '../../../git/remote.ts';
import { lacksIdentity } from '../../../git/repository.ts';
import { namesIn, readJson, removeFolder, writeJson } from '../../../system/files.ts';
import { tryLock } from '../../../system/lock.ts';
import { jobFiles } from '../../folder.ts';
import { fetch, keyOf, type Route } from '../parcel.ts';
import { type Order, refsOf, type Ticket } from '../wire.ts';

/** How long a run's files stay after its last job, in milliseconds. A coordinator may yet ask for a result. */
const KEPT_FOR = 24 * 3_600_000;

/** All that a worker keeps on its machine: a clone of each remote, and each run's worktrees and jobs. */
export class Depot {
  readonly folder: string;
  /** A worker that is started again has the name that it had, so that it is asked about the jobs that it had. */
  readonly name: string;
  /** By a clone's folder, for what changes its refs. */
  readonly #turns = new Map<string, LimitFunction>();
  /** The runs for which their clone has been brought up to date. */
  readonly #ready = new Set<string>();

  /** Takes the first folder that no other worker has. */
  constructor(home: string) {
    for (let number = 1; ; number++) {
      this.folder = join(home, 'workers', String(number));
      mkdirSync(this.folder, { recursive: true, mode: 0o700 });
      if (tryLock(join(this.folder, 'lock'))) break;
    }
    const file = join(this.folder, 'name.json');
    this.name = readJson(file) ?? `${hostname().replace(/\..*|[^\w-]/g, '')}-${randomBytes(3).toString('hex')}`;
    writeJson(file, this.name);
  }

  /** What stands in for the coordinator's root. No two jobs share one. */
  rootOf(ticket: Ticket): string {
    return join(this.#runFolder(ticket.run), keyOf(ticket));
  }

  folderOf(ticket: Ticket): string {
    return join(this.rootOf(ticket), ticket.folder);
  }

  /** Keeps the run's files from being swept. */
  touch({ run }: Ticket): void {
    utimesSync(this.#runFolder(run), new Date(), new Date());
  }

  /** The clone of this remote, with the parcel's commits in it. Throws if work could not be pushed from it. */
  cloneWith(url: string, { run, parcel: { commit, ref } }: Order): Promise<Route> {
    const root = join(this.folder, 'clones', hash('sha256', url).slice(0, 12));
    const route = { place: { root, anonymous: true }, remote: 'origin' };
    const { place, remote } = route;
    return this.#inTurn(root, async () => {
      if (!existsSync(root)) await makeClone(root, url);
      if (!this.#ready.has(run)) await fetchAll(place, remote);
      if (!ref || !commit) return route;
      if (!(await resolveCommit(place, ref))) await fetch(route, ref).then(() => setRef(place, ref, commit));
      if (!this.#ready.has(run)) await pushRef(place, remote, commit, `${refsOf(run)}/trial`, '--dry-run');
      this.#ready.add(run);
      return route;
    });
  }

  /** A worktree of the run's that no unfinished job has, as the only copy of that one's work may be in it. */
  claimWorktree(ticket: Ticket, kind: 'seat' | 'check'): string {
    for (let number = 1; ; number++) {
      const path = join(this.#runFolder(ticket.run), 'worktrees', `${kind}-${number}`);
      const holder = readJson<string>(`${path}.holder`);
      if (holder && holder !== this.folderOf(ticket) && !existsSync(jobFiles(holder).report)) continue;
      mkdirSync(dirname(path), { recursive: true });
      writeJson(`${path}.holder`, this.folderOf(ticket));
      return path;
    }
  }

  /** Removes what is left of runs that have been quiet for a day. */
  async sweep(): Promise<void> {
    const isOld = (run: string) => statSync(this.#runFolder(run)).mtimeMs < Date.now() - KEPT_FOR;
    for (const run of namesIn(join(this.folder, 'runs')).filter(isOld)) {
      removeFolder(this.#runFolder(run));
      for (const name of namesIn(join(this.folder, 'clones')).filter((one) => !one.endsWith('.new'))) {
        const clone = { root: join(this.folder, 'clones', name) };
        await this.#inTurn(clone.root, async () => {
          await deleteRefs(clone, await refsBelow(clone, refsOf(run)));
          await git(clone, ['worktree', 'prune']);
          await git(clone, ['-c', 'gc.auto=6700', 'gc', '--auto', '--quiet']);
        });
      }
    }
  }

  #inTurn<T>(clone: string, action: () => Promise<T>): Promise<T> {
    const turns = this.#turns.get(clone) ?? pLimit(1);
    this.#turns.set(clone, turns);
    return turns(action);
  }

  #runFolder(run: string): string {
    return join(this.folder, 'runs', run);
  }
}

/** It has no files of its own, and is there whole or not at all. */
async function makeClone(root: string, url: string): Promise<void> {
  const draft = { root: `${root}.new` };
  removeFolder(draft.root);
  mkdirSync(draft.root, { recursive: true });
  await git(draft, ['init', '--quiet']);
  mkdirSync(join(draft.root, '.git', 'info'), { recursive: true });
  await git(draft, ['remote', 'add', '--', 'origin', url]);
  // An agent may commit, though only its files are taken.
  if (await lacksIdentity(draft)) {
    await git(draft, ['config', 'user.name', 'Slipway']);
    await git(draft, ['config', 'user.email', 'slipway@localhost']);
  }
  renameSync(draft.root, root);
}
