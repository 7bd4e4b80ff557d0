import type { Event } from './events.ts';
import type { LaneRules, WorkSpec } from './graph.ts';
import { known, rootOf, type State, type Work } from './state.ts';

/** One agent's conversation, which goes on from task to task. It forms at run time, so no task ever waits for one. */
export interface Lane {
  /** From 1, in the order that they began. */
  readonly id: number;
  /** Its first task, whose model it keeps. */
  readonly founder: WorkSpec;
  /** Those of its task of the highest tier, which give its cap. */
  highest: LaneRules;
  tasks: number;
  /** The task that it works on, or did last, with that one's seat and memo. */
  holder: Work;
  seat?: number;
  memo?: unknown;
}

type Start = Extract<Event, { type: 'started' }>;

/** The lane for a node that starts, and the warm ones that have to make room for it. */
export function laneFor(state: State, node: Work): Pick<Start, 'lane' | 'retires'> & { seat?: number } {
  const { lane: rules, claim } = node.spec;
  // One that began outside any lane has a conversation of its own to go on with.
  const takesLane = rules && (node.attempts === 0 || node.lane);
  const lane = takesLane ? (ownLane(node, rules) ?? warmest(state, node, rules)) : undefined;
  const pool = rootOf(state).spec.agentPool;
  const others = [...state.warm].filter((other) => other !== lane);
  const { limit, holders } = pool && claim.pools.includes(pool) ? known(state.pools, pool) : NO_LIMIT;
  const surplus = lane && state.warm.has(lane) ? 0 : others.length + holders.size + 1 - limit;
  const retires = others.sort((a, b) => worth(a) - worth(b)).slice(0, Math.max(0, surplus));
  return {
    lane: takesLane ? (lane?.id ?? state.lanes + 1) : undefined,
    retires: retires.length > 0 ? retires.map(({ id }) => id) : undefined,
    seat: lane?.seat,
  };
}

const NO_LIMIT = { limit: Infinity, holders: { size: 0 } };

const suits = ({ founder: { lane } }: Lane, rules: LaneRules): boolean =>
  lane?.kind === rules.kind && lane.strength >= rules.strength;

const higher = (a: LaneRules, b: LaneRules): LaneRules => (b.tier > a.tier ? b : a);
const room = (lane: Lane, rules = lane.highest): number => (higher(lane.highest, rules).cap ?? Infinity) - lane.tasks;
const strength = (lane: Lane): number => lane.founder.lane?.strength ?? 0;
/** How much it may yet take on. */
const worth = (lane: Lane): number => Math.min(room(lane), 100) * (strength(lane) + 1);

function ownLane(node: Work, rules: LaneRules): Lane | undefined {
  const { lane } = node;
  return lane?.holder === node && suits(lane, rules) ? lane : undefined;
}

/** The cheapest that will do, and of those the one that has just done what the node builds on. */
function warmest(state: State, node: Work, rules: LaneRules): Lane | undefined {
  if (rules.fresh) return undefined;
  const { needs, after = [] } = node.spec;
  const isBefore = ({ holder: { spec } }: Lane) =>
    after.includes(spec.id) || needs.some(({ from }) => from === spec.id);
  return [...state.warm]
    .filter((lane) => suits(lane, rules) && room(lane, rules) > 0)
    .sort((a, b) => strength(a) - strength(b) || Number(isBefore(b)) - Number(isBefore(a)) || room(b) - room(a))[0];
}

export function enterLane(state: State, node: Work, { lane: id, retires, seat }: Start): void {
  const { spec } = node;
  let begun = node.lane?.id === id ? node.lane : undefined;
  for (const lane of state.warm) {
    if (lane.id === id) begun ??= lane;
    if (lane.id === id || retires?.includes(lane.id)) state.warm.delete(lane);
  }
  node.lane = undefined;
  if (id === undefined || !spec.lane) return;

  const lane = begun ?? { id, founder: spec, highest: spec.lane, tasks: 1, holder: node };
  if (lane.holder !== node) lane.tasks++;
  node.lane = Object.assign(lane, { holder: node, seat, highest: higher(lane.highest, spec.lane) });
  state.lanes = Math.max(state.lanes, id);
}

/** For a node that is done. A conversation that ended any other way than with its work on the tip is not handed on. */
export function leaveLane(state: State, node: Work): void {
  const { lane, ending, isAttested } = node;
  const endedWell = ending?.type === 'succeeded' && !isAttested && !state.attempting.has(node);
  if (lane?.holder === node && endedWell && room(lane) > 0) state.warm.add(lane);
}
