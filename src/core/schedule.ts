import { reached, shareFor, unpromised } from './caps.ts';
import type { Event } from './events.ts';
import { ROOT } from './graph.ts';
import { nextBatch } from './landing.ts';
import { laneFor } from './lanes.ts';
import { MOST_STRIKES } from './outcomes.ts';
import type { Context, Ports } from './ports.ts';
import { isWork, known, type Node, outranks, type Pool, type State, type Work, wantedPools } from './state.ts';

/** The next thing to wake or start, if there is one. */
export function dispatch({ state, ports, now }: Context, most = Infinity): Event[] {
  if (state.stopped) return [];
  const sleeper = state.sleepers.first;
  if (sleeper?.wakeAt !== undefined && sleeper.wakeAt <= now) return [{ type: 'woke', id: sleeper.spec.id }];
  for (const [pool, { pause }] of state.pools) {
    if (pause?.until !== undefined && pause.until <= now) return [{ type: 'unpaused', pool }];
  }
  for (const tip of state.busyTips) if (!tip.batch) return nextBatch(tip);
  const node = state.attempting.size < most && nextToStart(state, ports);
  if (!node) return [];
  // A lane is the first agent's conversation, which is of no use to another.
  const fallback = fallsBack(state, node) || undefined;
  const { seat: own, ...lane }: ReturnType<typeof laneFor> = fallback ? {} : laneFor(state, node);
  const seat = node.seat ?? freeSeat(state, node, own, lane.retires);
  return [{ type: 'started', id: node.spec.id, seat, ...lane, fallback, share: shareFor(state, node) }];
}

/** An outage is worked around, however long it lasts. A fault that only a person can mend, such as a refused key, is not. */
function fallsBack({ pools }: State, { spec: { fallback } }: Work): boolean {
  const pool = fallback && pools.get(fallback.from);
  return pool?.pause !== undefined && (pool.pause.until !== undefined || pool.strikes > MOST_STRIKES);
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

/** The failed or blocked nodes that keep all others from starting, if they are more than the run allows. */
export function haltedBy({ nodes, troubles }: State): Node[] | undefined {
  const root = nodes.get(ROOT)?.spec;
  if (root?.kind !== 'group' || !(root.failFast || root.maxFailures !== undefined)) return undefined;
  const counted = [...troubles].filter((node) => root.failFast || isWork(node));
  return counted.length > (root.failFast ? 0 : (root.maxFailures ?? 0)) ? counted : undefined;
}

/** A pool that the node wants, and that is full, paused or at its cap. */
export function closedPool(state: State, node: Work): string | undefined {
  const wanted = (test: (pool: Pool) => unknown) =>
    wantedPools(node, fallsBack(state, node)).find((name) => test(known(state.pools, name)));
  return (
    wanted((pool) => pool.pause || reached(pool).length > 0) ??
    wanted((pool) => pool.holders.size >= pool.limit || unpromised(pool) <= 0)
  );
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

/** Its lane's own, or else the lowest, so that few worktrees are made. A warm lane's is the last to be given away. */
function freeSeat(state: State, { spec: { claim } }: Work, own?: number, retires: number[] = []): number | undefined {
  if (claim.seat === undefined) return undefined;
  const { holders, limit } = known(state.pools, claim.seat);
  const taken = Array.from(holders, (holder) => holder.seat);
  if (own !== undefined && !taken.includes(own)) return own;
  const kept = [...state.warm].flatMap(({ id, seat }) => (retires.includes(id) ? [] : seat));
  const seat = lowestBut([...taken, ...kept]);
  return seat <= limit ? seat : lowestBut(taken);
}

function lowestBut(seats: (number | undefined)[]): number {
  const taken = new Set(seats);
  let seat = 1;
  while (taken.has(seat)) seat++;
  return seat;
}

/** The ends of the pauses that ready nodes wait for. A run whose other agent has done the work waits for none. */
function awaitedPauses({ ready, pools }: State): number[] {
  return [...ready.values()]
    .flatMap(({ first }) => (first ? [...wantedPools(first), ...(first.spec.fallback?.pools ?? [])] : []))
    .flatMap((name) => pools.get(name)?.pause?.until ?? []);
}

/** When a dispatch could next do something with no other input. */
export function nextWake(state: State): number | undefined {
  if (state.stopped) return undefined;
  const times = [state.sleepers.first?.wakeAt, ...awaitedPauses(state)];
  const soonest = Math.min(...times.filter((time) => time !== undefined));
  return Number.isFinite(soonest) ? soonest : undefined;
}

/** Whether a coordinator would have anything to do, now or later, without a person's help. */
export function canMove(state: State, ports: Ports): boolean {
  return (
    state.attempting.size > 0 ||
    state.busyTips.size > 0 ||
    state.sleepers.size > 0 ||
    awaitedPauses(state).length > 0 ||
    nextToStart(state, ports) !== undefined
  );
}
