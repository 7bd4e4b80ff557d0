import { createHash } from 'node:crypto';
import { realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import type { Node } from '../../core/state.ts';
import { type Checkout, findCheckout } from '../../git/repository.ts';
import { namesIn } from '../../system/files.ts';

/** A git repository, or a plain folder outside one, with the place where its runs are kept. */
export interface Project {
  cwd: string;
  checkout?: Checkout;
  folder: string;
}

export function homeFolder(): string {
  const { SLIPWAY_HOME, XDG_STATE_HOME } = process.env;
  return resolve(SLIPWAY_HOME || join(XDG_STATE_HOME || join(homedir(), '.local', 'state'), 'slipway'));
}

export async function findProject(start: string): Promise<Project> {
  const cwd = realpathSync(start);
  const checkout = await findCheckout(cwd);
  const key = createHash('sha256')
    .update(checkout?.commonDir ?? cwd)
    .digest('hex')
    .slice(0, 12);
  return { cwd, checkout, folder: join(homeFolder(), key) };
}

export function runIds({ folder }: Project): string[] {
  const runs = join(folder, 'runs');
  return namesIn(runs);
}

/** Any text as a name that is safe for a file and for a ref. */
export const slug = (text: string): string =>
  text
    .replace(/[^\w.-]+/g, '-')
    .replace(/\.+/g, '.')
    .slice(0, 48)
    .replace(/^[.-]+|(\.lock|[.-])+$/g, '');

/** Everything that a run keeps, on disk and in git. */
export function layoutOf(project: Project, id: string) {
  const folder = join(project.folder, 'runs', id);
  // The index keeps apart ids that differ only in letter case, or in characters that a name cannot hold.
  const nameOf = (node: Node) => slug(`${node.index}-${node.spec.id}`);
  return {
    folder,
    journal: join(folder, 'journal.db'),
    lock: join(folder, 'coordinator.lock'),
    cache: join(project.folder, 'cache.db'),
    worktreeLock: join(project.folder, 'worktrees.lock'),
    worktrees: join(folder, 'worktrees'),
    /** Holds the worktrees of other repositories. */
    repos: join(folder, 'repos'),
    temp: join(folder, 'temp'),
    /** `run.temp` and `run.data` of expressions. */
    shared: join(folder, 'temp', 'shared'),
    data: join(folder, 'data'),
    notes: join(folder, 'notes'),
    /** Stands in for the user's caches, in a sandbox. */
    caches: join(folder, 'temp', 'caches'),
    tasks: join(folder, 'tasks'),
    deliveries: join(folder, 'deliveries'),
    /** The one log of all attempts that were plain calls of a function. */
    calls: join(folder, 'calls.jsonl'),
    passed: join(folder, 'passed'),
    refs: `refs/slipway/${id}`,
    attempt: (node: Node, attempt: number) => `${folder}/tasks/${nameOf(node)}/${attempt}`,
    batch: (owner: Node, batch: number) => join(folder, 'landings', nameOf(owner), String(batch)),
    tempOf: (node: Node) => join(folder, 'temp', nameOf(node)),
    workRef: (node: Node) => `refs/slipway/${id}/work/${nameOf(node)}`,
    candidateRef: (owner: Node) => `refs/slipway/${id}/candidates/${nameOf(owner)}`,
  };
}

export type Layout = ReturnType<typeof layoutOf>;
