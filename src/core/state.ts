import type { Ending, Objection, Output, Settled } from './events.ts';
import type { Amounts, BudgetName, GroupSpec, Measure, NodeSpec, WorkSpec } from './graph.ts';
import { Heap } from './heap.ts';
import type { Outcome, Tally } from './join.ts';

export type Status = 'pending' | 'ready' | 'running' | 'waiting' | 'blocked' | Settled;

export interface Node<Spec extends NodeSpec = NodeSpec> {
  readonly spec: Spec;
  /** Its place in the order written. */
  readonly index: number;
  /** The longest estimated path to the end of the run, from its start and from its end. */
  rank: number;
  tail: number;
  status: Status;
  reason?: string;
  output?: Output;
  question?: string;
  startedAt?: number;
  settledAt?: number;

  parent?: Group;
  readonly children: Node[];
  readonly dependents: { node: Node; if?: string }[];
  /** The nodes that are ordered after this one. */
  readonly followers: Node[];
  /** How its needs, and its children, stand. */
  readonly needs: Tally;
  readonly members: Tally;
  /** How many of the nodes that it is ordered after still hold it. */
  heldBy: number;
  /** What its neighbours have counted it as. */
  outcome: Outcome;
  holds: boolean;

  attempts: number;
  /** When its latest attempt started. */
  attemptAt?: number;
  ending?: Ending;
  /** The landing's complaint, until an attempt has answered it. */
  objection?: Objection;
  /** Its next step is the landing queue, not an attempt. */
  offered?: boolean;
  wakeAt?: number;
  seat?: number;
  work?: string;
  memo?: unknown;
  /** The commit that it became on the tip. */
  landedAs?: string;
  readonly spend: Spend;
}

export type Work = Node<WorkSpec>;
export type Group = Node<GroupSpec>;

export const isWork = (node: Node): node is Work => node.spec.kind === 'work';
/** Unlike a failure, this is final. */
export const isOver = ({ status }: Node): boolean => status === 'done' || status === 'skipped';

export interface Spend {
  inputTokens: number;
  outputTokens: number;
  /** The part of the cost that is known. */
  usd: number;
  /** How many attempts had a cost that is not. */
  unpriced: number;
}

export const noSpend = (): Spend => ({ inputTokens: 0, outputTokens: 0, usd: 0, unpriced: 0 });

export interface Pool {
  readonly limit: number;
  readonly holders: Set<Work>;
  /** Nothing more starts in the pool once it has used this much. */
  readonly caps: Amounts;
  readonly used: Record<Measure, number>;
  pause?: { reason: string; until?: number };
  /** Pauses since an attempt last got through. */
  strikes: number;
}

export interface Tip {
  /** The group that owns it. */
  readonly id: string;
  readonly checkAt: 'landing' | 'checkpoints';
  readonly start: string;
  head: string;
  /** The last head on which the check passed. */
  green?: string;
  /** Landed nodes whose tests no checkpoint has covered yet. */
  readonly red: Set<string>;
  /** Nodes that have landed since the check last passed. */
  readonly unproven: Set<string>;
  readonly queue: Set<Work>;
  batch?: { members: Work[]; checked: boolean; at: number };
  batches: number;
  suspects: number;
}

export interface State {
  readonly nodes: Map<string, Node>;
  readonly pools: Map<string, Pool>;
  /** Keyed by `budgetKey`. A budget that was never touched is absent. */
  readonly budgets: Map<string, { spent: number; granted: number }>;
  readonly tips: Map<string, Tip>;
  readonly spend: Spend;
  /** The commit that the branch was last brought to, or could not be. */
  published?: { commit: string; problem?: string };
  stopped: boolean;

  // Indexes, so that no decision scans the graph.
  /** Pending nodes whose next status can be decided now. */
  readonly due: Set<Node>;
  /** Ready nodes, best first, in one queue for each set of pools that they wait for. */
  readonly ready: Map<string, Heap<Work>>;
  readonly sleepers: Heap<Work>;
  readonly attempting: Set<Work>;
  /** Nodes that hold their paths and seat. */
  readonly holding: Set<Work>;
  /** Tips with a queue. */
  readonly busyTips: Set<Tip>;
}

export function emptyState(): State {
  return {
    nodes: new Map(),
    pools: new Map(),
    budgets: new Map(),
    tips: new Map(),
    spend: noSpend(),
    stopped: false,
    due: new Set(),
    ready: new Map(),
    sleepers: new Heap((a, b) => ((a.wakeAt ?? 0) - (b.wakeAt ?? 0) || a.index - b.index) < 0),
    attempting: new Set(),
    holding: new Set(),
    busyTips: new Set(),
  };
}

/** For names that the state itself has vouched for: a miss is a broken invariant. */
export function known<T>(map: ReadonlyMap<string, T>, key: string | undefined): T {
  const value = map.get(key ?? '');
  if (value === undefined) throw new Error(`Broken invariant: nothing is named ${key}`);
  return value;
}

export const budgetKey = (id: string, budget: BudgetName): string => `${budget}:${id}`;

/** What was spent since the last grant made up for it. */
export function drawn(state: State, node: Work, budget: BudgetName): number {
  const { spent = 0, granted = 0 } = state.budgets.get(budgetKey(node.spec.id, budget)) ?? {};
  return spent - granted;
}

export const canSpend = (state: State, node: Work, budget: BudgetName): boolean =>
  drawn(state, node, budget) < node.spec.budgets[budget];

export const outranks = (a: Node, b: Node): boolean => (b.rank - a.rank || a.index - b.index) < 0;

/** The pools that a ready node has yet to take. */
export function wantedPools(node: Work): string[] {
  const { pools, seat } = node.spec.claim;
  return seat === undefined || node.seat !== undefined ? pools : [...pools, seat];
}
