import { mkdirSync, statSync } from 'node:fs';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import type { AgentFunction } from '../../agents/function.ts';
import { effects } from '../../core/effects.ts';
import type { Input } from '../../core/events.ts';
import { ROOT } from '../../core/graph.ts';
import { nextWake } from '../../core/schedule.ts';
import { known, type Work } from '../../core/state.ts';
import { PREFLIGHT } from '../../plan/subject.ts';
import { removeFolder } from '../../system/files.ts';
import { expectTasks } from '../../system/heap.ts';
import { type Lock, lock } from '../../system/lock.ts';
import { jobFiles, stopJob } from '../../workers/folder.ts';
import { removeWorkspaces } from '../actions/clean.ts';
import { RefusalError } from '../errors.ts';
import { followTips } from '../outside/repos/publish.ts';
import { factsFromOtherRuns } from '../outside/runs.ts';
import { noteBilling } from '../run/billing.ts';
import { POLL, type Run } from '../run/index.ts';
import { requireSandbox } from '../run/sandbox.ts';
import { neverStarted } from '../run/standing.ts';
import { keepOverview } from '../views/overview.ts';
import { requireDisks, windUpIfFull } from './disks.ts';
import { carryOut, folderOf, type Means } from './effects.ts';
import { Workforce } from './workforce.ts';

export interface Driving extends Pick<Means, 'acceptsRedStart'> {
  agent?: AgentFunction;
  /** The most attempts at once while this process drives, if that is to be fewer than the run's `jobs`. */
  jobs?: number;
  /** Aborting stops the agents, saves their work, and leaves a run that resumes. */
  signal?: AbortSignal;
  /** Someone is there to answer, so a question keeps the coordinator alive. */
  attended?: () => boolean;
  /** Nothing starts or lands until it has settled. Mail is taken meanwhile. */
  preparation?: Promise<unknown>;
  /** Called before a finished run's worktrees are removed, which takes a while in a large repository. */
  onTidying?: () => void;
}

/** Others hold the lock for a moment to read or to commit. Only a coordinator holds it for longer than this. */
const LOCK_PATIENCE = 2000;

/** How often other runs are looked at, in milliseconds. */
const LOOK_OUTSIDE = 1000;

export async function takeCharge(run: Run): Promise<Lock> {
  const taken = await lock(run.layout.lock, LOCK_PATIENCE);
  if (taken) return taken;
  const { id } = run.record;
  throw new RefusalError(
    `Run ${id} is already being driven. See \`slipway status ${id}\`, or end it with \`slipway stop ${id}\`.`,
  );
}

/** Drives the run until nothing more can move, and releases the lock. */
export function resume(run: Run, charge: Lock, driving: Driving = {}): Promise<void> {
  return withWorkforce(run, charge, driving.agent, async (workforce) => {
    requireDisks(run);
    if (run.record.sandbox) await requireSandbox();
    for (const folder of [run.layout.shared, run.layout.data]) mkdirSync(folder, { recursive: true });
    // Its cause lies outside the run, so going on means trying it again.
    const retry: Input[] = neverStarted(run) ? [{ type: 'retry', id: PREFLIGHT }] : [];
    run.commit([{ type: 'resume' }, ...retry]);
    await noteBilling(run);
    if (driving.preparation) await takingMail(run, driving.preparation);
    await collect(run, workforce);
    await coordinate(run, [], { ...driving, workforce });
  });
}

/** Resolves when every process of the run is gone and its work is saved, whether or not a coordinator was alive. */
export async function stop(run: Run): Promise<void> {
  await run.send({ type: 'stop' });
  const charge = await lock(run.layout.lock);
  await withWorkforce(run, charge, undefined, (workforce) => coordinate(run, [{ type: 'stop' }], { workforce }));
}

/** One spell in charge of the run, at whose end the lock is released. */
async function withWorkforce(
  run: Run,
  charge: Lock,
  agent: AgentFunction | undefined,
  drive: (workforce: Workforce) => Promise<void>,
): Promise<void> {
  let workforce: Workforce | undefined;
  try {
    run.refresh();
    workforce = await Workforce.hire(run, agent);
    await drive(workforce);
  } catch (error) {
    throw await windUpIfFull(run, error as Error);
  } finally {
    await workforce?.dismiss();
    charge.release();
  }
  await keepOverview(run);
  await run.notifier.idle;
}

/** Takes in the attempts that ended with no coordinator there, in the order that they did, which decides a race. */
async function collect(run: Run, workforce: Workforce): Promise<void> {
  const endOf = (node: Work) =>
    statSync(jobFiles(run.layout.attempt(node, node.attempts)).report, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  for (const node of [...run.state.attempting].filter(endOf).sort((a, b) => endOf(a) - endOf(b))) {
    const ended = await takingMail(run, carryOut(run, { type: 'attempt', key: '', node }, { workforce }));
    requireDisks(run);
    run.commit([ended]);
  }
}

/** For work that can make an edit, which waits in the mail. */
async function takingMail<Result>(run: Run, work: Promise<Result>): Promise<Result> {
  const isOver = work.then(() => true);
  while (!(await Promise.race([isOver, sleep(POLL)]))) run.commit([]);
  return work;
}

/** Commit, then carry out the effects that the new state calls for. Recovery is the same loop on a replayed state. */
async function coordinate(run: Run, first: Input[], driving: Driving & Means): Promise<void> {
  const { signal, attended, jobs } = driving;
  const underWay = new Set<string>();
  const toldToStop = new Set<string>();
  const finished: { key: string; input: Input }[] = [];
  let broken: { error: unknown } | undefined;
  let wake = () => {};
  const followed = new Map<string, string>();
  let lookedAt = 0;

  for (let inputs = first; ; inputs = []) {
    for (const { key, input } of finished.splice(0)) {
      underWay.delete(key);
      inputs.push(input);
    }
    requireDisks(run);
    expectTasks(run.state.nodes.size);
    run.commit([...inputs, signal?.aborted ? { type: 'stop' } : { type: 'dispatch', most: jobs }]);
    await followTips(run, followed);

    for (const effect of effects(run.state)) {
      const { key } = effect;
      const folder = effect.mustEnd && !toldToStop.has(key) && folderOf(run, effect);
      if (folder) stopJob(folder);
      if (folder) toldToStop.add(key);
      if (underWay.has(key)) continue;
      underWay.add(key);
      carryOut(run, effect, driving)
        .then(
          (input) => finished.push({ key, input }),
          (error) => (broken = { error }),
        )
        .then(() => wake());
    }

    const isAwaited = !run.state.stopped && attended?.();
    const isAtRest = underWay.size === 0 && nextWake(run.state) === undefined && !isAwaited;
    if (!run.state.stopped && (isAtRest || Date.now() - lookedAt > LOOK_OUTSIDE)) {
      lookedAt = Date.now();
      finished.push(...factsFromOtherRuns(run).map((input) => ({ key: '', input })));
    }
    if (isAtRest && finished.length === 0) break;
    // Attempts that end at once share a commit, and must not keep timers and signals from being heard.
    await setImmediate();
    if (finished.length === 0 && !broken)
      await new Promise<void>((resolve) => {
        const timer = setTimeout(resolve, POLL);
        wake = () => resolve(clearTimeout(timer));
      });
    if (broken) throw broken.error;
  }
  if (known(run.state.nodes, ROOT).status !== 'done') return;
  if (run.record.landing) driving.onTidying?.();
  for (const folder of [run.layout.shared, run.layout.caches]) removeFolder(folder);
  await removeWorkspaces(run);
}
