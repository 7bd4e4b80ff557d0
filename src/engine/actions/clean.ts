import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { arrivals } from '../../core/arrivals.ts';
import { effects } from '../../core/effects.ts';
import { ROOT } from '../../core/graph.ts';
import { canMove } from '../../core/schedule.ts';
import { known, type Node } from '../../core/state.ts';
import { git } from '../../git/git.ts';
import { isAncestor, resolveCommit } from '../../git/objects.ts';
import { deleteRefs, moveRefs, refsBelow } from '../../git/refs.ts';
import { removeWorktree } from '../../git/worktree.ts';
import { removeFolder } from '../../system/files.ts';
import { tryLock } from '../../system/lock.ts';
import { hasProductsOf } from '../cache/index.ts';
import { RefusalError } from '../errors.ts';
import { sweepTransit } from '../machines/fleet.ts';
import { benchOf, groundOf, otherGroundOf } from '../run/bench.ts';
import { ifReadable, type Run } from '../run/index.ts';
import { neverStarted } from '../run/standing.ts';

export interface Cleaned {
  run: string;
  /** Why nothing was removed. */
  skipped?: string;
  worktrees: number;
  refs: string[];
  /** Refs that hold work which is not on the branch. */
  kept: string[];
  /** Its journal and logs are gone too. */
  forgotten?: boolean;
}

/** Whatever a worktree held is on a ref by the time that its attempt ends, and a later attempt makes it anew. */
export async function removeWorkspaces(run: Run): Promise<number> {
  const others = [...run.state.tips.keys()].flatMap((id) => {
    const owner = run.state.nodes.get(id);
    return (owner && otherGroundOf(owner)) ?? [];
  });
  let removed = 0;
  for (const ground of [...(run.record.landing ? [groundOf(run)] : []), ...others]) {
    const { worktrees, repository } = ground;
    const isThere = existsSync(worktrees) && existsSync(repository.root);
    const names = new Set(isThere ? readdirSync(worktrees).map((name) => name.replace(/\..*/, '')) : []);
    for (const name of names) await removeWorktree(benchOf(ground, name));
    rmSync(worktrees, { recursive: true, force: true });
    removed += names.size;
  }
  return removed;
}

/** Removes a run that never started, whole. The caller holds its lock. */
export async function discard(run: Run): Promise<undefined> {
  await removeWorkspaces(run);
  await removeFromGit(run);
  return void removeFiles(run);
}

/** The file of its lock stays, as the caller holds that. */
function removeFiles({ journal, layout }: Run): void {
  journal.close();
  const files = readdirSync(layout.folder).map((name) => join(layout.folder, name));
  for (const file of files) if (file !== layout.lock) removeFolder(file);
}

/** For a run that has landed no work. A branch that someone else has committed to stays. */
async function removeFromGit(run: Run): Promise<void> {
  const { repository, branch, base, first } = run.landing;
  await deleteRefs(repository, await refsOf(run));
  const head = await resolveCommit(repository, `refs/heads/${branch}`);
  // Git refuses when someone has the branch checked out, and then it stays.
  if (head === base || (run.isDraft && head === first))
    await git(repository, ['branch', '--delete', '--force', branch], { allow: [1] });
}

const refsOf = ({ landing, layout }: Run) => refsBelow(landing.repository, layout.refs);

/** Removes what a run that has come to rest left behind. Its journal and logs stay, so a failed one can still go on, unless it is to be forgotten. */
export async function clean(run: Run, { evenIfStopped = false, forget = false } = {}): Promise<Cleaned> {
  const cleaned: Cleaned = { run: run.record.id, worktrees: 0, refs: [], kept: [] };
  const lock = tryLock(run.layout.lock);
  try {
    run.refresh();
    const { id, landing } = run.record;
    const isAtWork = !lock || effects(run.state).length > 0;
    if (isAtWork) return { ...cleaned, skipped: `it has work under way. To end that: slipway stop ${id}` };
    if (!evenIfStopped && !run.isDraft && canMove(run.state, run.ports))
      return { ...cleaned, skipped: `it has not finished. To clean it anyway: slipway clean ${id}` };
    cleaned.worktrees = await removeWorkspaces(run);
    await sweepTransit(run);
    const isEmpty = !run.isDraft && neverStarted(run);
    if (landing && (run.isDraft || isEmpty)) {
      cleaned.refs = await refsOf(run);
      await removeFromGit(run);
    } else {
      const isDone = known(run.state.nodes, ROOT).status === 'done' && !run.state.published?.problem;
      if (isDone) removeFolder(run.layout.temp);
      if (landing) Object.assign(cleaned, await removeLandedRefs(run, isDone));
    }
    if (forget && landing) cleaned.kept = await setRefsAside(run, cleaned.kept);
    if (forget || isEmpty) removeFiles(run);
    return { ...cleaned, forgotten: forget || undefined };
  } finally {
    lock?.release();
  }
}

/** A hit in the cache reads the products where they were made. */
export function requireForgettable(run: Run, all: Run[]): void {
  const taker = all.find((other) => ifReadable(() => hasProductsOf(other, run)))?.record.id;
  if (taker === undefined) return;
  const { id } = run.record;
  throw new RefusalError(
    `Run ${taker} has products of run ${id} from the cache, and would lose them. Forget ${taker} first, or leave out --forget.`,
  );
}

/** A later run may get the same id, and would write over them. Returns the new names of those that are `kept`. */
async function setRefsAside(run: Run, kept: string[]): Promise<string[]> {
  const { refs } = run.layout;
  const renamed = (ref: string) => `${refs}@${run.record.createdAt}${ref.slice(refs.length)}`;
  await moveRefs(run.landing.repository, await refsOf(run), renamed);
  return kept.map(renamed);
}

/** Only once the whole run is done, and the user has its work on a branch. */
async function removeLandedRefs(run: Run, isDone: boolean): Promise<Pick<Cleaned, 'refs' | 'kept'>> {
  const { repository, branch } = run.landing;
  const all = await refsOf(run);
  const green = run.state.tips.get(ROOT)?.green;
  const holders = await Promise.all([`refs/heads/${branch}`, 'HEAD'].map((name) => resolveCommit(repository, name)));
  const isSafe =
    isDone &&
    green &&
    (await Promise.all(holders.map((holder) => holder && isAncestor(repository, green, holder)))).some(Boolean);
  const mayHoldWork = (node: Node) =>
    (node.work && !node.landedAs) ||
    node.isAttested ||
    node.isDropped ||
    arrivals(node).some(({ tip }) => tip !== ROOT);
  const unlanded = new Set([...run.state.nodes.values()].filter(mayHoldWork).map(run.layout.workRef));
  const refs = isSafe ? all.filter((ref) => !unlanded.has(ref)) : [];
  await deleteRefs(repository, refs);
  return { refs, kept: all.filter((ref) => unlanded.has(ref)) };
}
