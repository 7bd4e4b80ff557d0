import { reached } from './caps.ts';
import type { Event } from './events.ts';
import { ROOT } from './graph.ts';
import { nextBatch } from './landing.ts';
import type { Context, Ports } from './ports.ts';
import { known, type Node, outranks, type Pool, type State, type Work, wantedPools } from './state.ts';

/** The next thing to wake or start, if there is one. */
export function dispatch({ state, ports, now }: Context): Event[] {
  if (state.stopped) return [];
  const sleeper = state.sleepers.first;
  if (sleeper?.wakeAt !== undefined && sleeper.wakeAt <= now) return [{ type: 'woke', id: sleeper.spec.id }];
  for (const [pool, { pause }] of state.pools) {
    if (pause?.until !== undefined && pause.until <= now) return [{ type: 'unpaused', pool }];
  }
  for (const tip of state.busyTips) if (!tip.batch) return nextBatch(tip);
  const node = nextToStart(state, ports);
  return node ? [{ type: 'started', id: node.spec.id, seat: node.seat ?? freeSeat(state, node) }] : [];
}

/** Of the ready nodes whose whole claim is free, the one with the longest way to go. */
function nextToStart(state: State, ports: Ports): Work | undefined {
  if (haltedBy(state)) return undefined;
  let best: Work | undefined;
  for (const queue of state.ready.values()) {
    const { first } = queue;
    if (!first || (best && outranks(best, first)) || closedPool(state, first) !== undefined) continue;
    for (const node of queue) {
      if (best && outranks(best, node)) break;
      if (pathHolder(state, ports, node)) continue;
      best = node;
      break;
    }
  }
  return best;
}

/** In a run that fails fast, the node that keeps all others from starting. */
export function haltedBy({ nodes, troubles }: State): Node | undefined {
  const root = nodes.get(ROOT)?.spec;
  return root?.kind === 'group' && root.failFast ? troubles.values().next().value : undefined;
}

/** A pool that the node wants, and that is full, paused or at its cap. */
export function closedPool(state: State, node: Work): string | undefined {
  const wanted = (test: (pool: Pool) => unknown) => wantedPools(node).find((name) => test(known(state.pools, name)));
  return wanted((pool) => pool.pause || reached(pool).length > 0) ?? wanted((pool) => pool.holders.size >= pool.limit);
}

/** Another node that holds a path which this one wants. */
export function pathHolder(state: State, ports: Ports, node: Work): Work | undefined {
  const { paths } = node.spec.claim;
  if (paths.length === 0 || state.holding.has(node)) return undefined;
  for (const holder of state.holding) {
    if (holder.held?.paths.some((held) => paths.some((path) => ports.overlap(path, held)))) return holder;
  }
  return undefined;
}

/** The lowest one, so that few worktrees are made. */
function freeSeat(state: State, { spec: { claim } }: Work): number | undefined {
  if (claim.seat === undefined) return undefined;
  const taken = new Set(Array.from(known(state.pools, claim.seat).holders, (holder) => holder.seat));
  let seat = 1;
  while (taken.has(seat)) seat++;
  return seat;
}

/** When a dispatch could next do something with no other input. */
export function nextWake(state: State): number | undefined {
  if (state.stopped) return undefined;
  const times = [state.sleepers.first?.wakeAt, ...Array.from(state.pools.values(), ({ pause }) => pause?.until)];
  const soonest = Math.min(...times.filter((time) => time !== undefined));
  return Number.isFinite(soonest) ? soonest : undefined;
}

/** Whether a coordinator would have anything to do, now or later, without a person's help. */
export function canMove(state: State, ports: Ports): boolean {
  return (
    state.attempting.size > 0 ||
    state.busyTips.size > 0 ||
    state.sleepers.size > 0 ||
    [...state.pools.values()].some(({ pause }) => pause?.until !== undefined) ||
    nextToStart(state, ports) !== undefined
  );
}
