import type { Landing } from './arrivals.ts';
import type { EditRecord, Ending, Feedback, Objection, Output, Settled, Want } from './events.ts';
import {
  type Allowance,
  type Amounts,
  type BudgetName,
  type Choice,
  type Claim,
  type GroupSpec,
  type Measure,
  type NodeSpec,
  ROOT,
  type WorkSpec,
} from './graph.ts';
import { Heap } from './heap.ts';
import type { Outcome, Tally } from './join.ts';
import type { Lane } from './lanes.ts';

export type Status = 'pending' | 'ready' | 'running' | 'waiting' | 'blocked' | 'parked' | Settled;

/** A node is `moving` while something in it can happen with no retry or grant. A question is always waited for. */
export type Motion = 'moving' | 'blocked' | 'still';

export interface Node<Spec extends NodeSpec = NodeSpec> {
  spec: Spec;
  /** Its place in the order written. */
  readonly index: number;
  /** How many groups are around it. */
  depth: number;
  /** The longest estimated path to the end of the run, from its start and from its end. */
  rank: number;
  tail: number;
  status: Status;
  reason?: string;
  output?: Output;
  wants?: Want;
  startedAt?: number;
  settledAt?: number;

  /** The last question, and those that were answered in this generation. */
  question?: string;
  choice?: Choice;
  about?: 'approval' | 'work';
  answers: Answer[];

  /** From 1. A send-back starts the next. */
  generation: number;
  /** What the generation before came to, and how many attempts there were by its end. */
  earlier?: { output?: Output; attempts: number; landedAs?: string };
  feedback?: Feedback;
  /** Its group made it, for one generation. Once that is superseded, it is retired and no longer among the children. */
  isAdded?: boolean;
  isRetired?: boolean;
  /** An edit took it out of the plan. It is retired too. */
  isDropped?: boolean;
  isExcused?: boolean;
  isAttested?: boolean;
  /** It last settled because a person said no. */
  wasRejected?: boolean;
  /** A group whose children may have started. */
  wasOpened?: boolean;

  parent?: Node;
  children: Node[];
  dependents: { node: Node; if?: string; redo?: boolean; isUnmet?: boolean }[];
  /** The nodes that are ordered after this one. */
  followers: Node[];
  /** How its needs, and its children, stand. */
  readonly needs: Tally;
  readonly members: Tally;
  /** Retired children count too, as their attempts may still be ending. */
  readonly motions: Record<Motion, number>;
  /** How many of the nodes that it is ordered after still hold it. */
  heldBy: number;
  /** What its neighbours have counted it as. */
  outcome: Outcome;
  motion: Motion;
  holds: boolean;

  attempts: number;
  /** When its latest attempt started. */
  attemptAt?: number;
  ending?: Ending;
  /** Its attempt is no longer wanted. It keeps its claim until that has ended. */
  isRecalled?: boolean;
  /** That attempt was a dropped node's of the same id, so nothing is taken over from it. */
  isDisowned?: boolean;
  isDelegating?: boolean;
  /** The landing's complaint, until an attempt has answered it. */
  objection?: Objection;
  /** Its next step is the landing queue, not an attempt. */
  offered?: boolean;
  wakeAt?: number;
  /** What its latest attempt took, which an edit of its spec does not change. */
  held?: Claim;
  isOnFallback?: boolean;
  share?: number;
  seat?: number;
  lane?: Lane;
  work?: string;
  memo?: unknown;
  /** The commit that it became on its tip, in this generation. */
  landedAs?: string;
  /** The node whose attempt did its work. */
  doneWith?: string;
  landings: Landing[];
  readonly spend: Spend;
}

/** Most of a node's lists stay empty, so all begin as this one, and are added to through `grown`. */
export const NONE = Object.freeze([]) as never[];

export function grown<Item>(list: Item[], item: Item): Item[] {
  if (list === NONE) return [item];
  list.push(item);
  return list;
}

export interface Answer {
  about?: 'approval' | 'work';
  question: string;
  text: string;
  by?: string;
  /** The attempt that asked. */
  attempt: number;
}

export type Work = Node<WorkSpec>;
export type Group = Node<GroupSpec>;

export const isWork = (node: Node): node is Work => node.spec.kind === 'work';
/** Unlike a failure that a retry can mend, this lasts for the generation. */
export const isOver = ({ outcome }: Node): boolean => outcome === 'done' || outcome === 'skipped';
export const isStuck = ({ status }: Node): boolean => status === 'failed' || status === 'blocked';
export const isSettled = (node: Node): boolean => isOver(node) || node.status === 'failed';

/** The node, and then the groups around it, from the inside out. */
export function lineage(node: Node): Node[] {
  const line: Node[] = [];
  for (let one: Node | undefined = node; one; one = one.parent) line.push(one);
  return line;
}

export const groupsAround = (node: Node): Node[] => lineage(node).slice(1);

/** The node and all that is in it, each group before its children. */
export function subtree(node: Node): Node[] {
  const nodes = [node];
  for (const { children } of nodes) for (const child of children) nodes.push(child);
  return nodes;
}

/** The one node in it that waits for a person, unless there are several. */
export function soleWaiter(node: Node): Node | undefined {
  const [only, another] = subtree(node).filter(({ status }) => status === 'waiting');
  return another ? undefined : only;
}

/** Whether the run has gone on without it, so that its state holds nothing up. */
export const isPassedOver = (node: Node): boolean => lineage(node).some((one) => isOver(one) || one.isRetired);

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
  limit: number;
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
  readonly landings: Landing[];
  readonly queue: Set<Work>;
  batch?: Batch;
  batches: number;
  /** How many at the head of the queue still hold the cause of a red check. */
  suspects: number;
}

export interface Batch {
  members: Work[];
  checked: boolean;
  at: number;
  /** It is recalled with any of its members, and nothing of it lands. */
  isRecalled?: boolean;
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
  /** The answers to questions about commands. They outlast the task that asked, and its generation. */
  readonly rulings: { id: string; commands: string[]; text: string }[];
  /** The landings whose check failed and then passed on one tree. */
  readonly flakes: { ids: string[]; log: string }[];
  readonly edits: (EditRecord & { at: number })[];
  /** How many lanes have begun, and those whose last task has landed. */
  lanes: number;
  readonly warm: Set<Lane>;

  // Indexes, so that no decision scans the graph.
  /** Nodes whose next status can be decided now. */
  readonly due: Set<Node>;
  /** Ready nodes, best first, in one queue for each set of pools that they wait for. */
  readonly ready: Map<string, Heap<Work>>;
  readonly sleepers: Heap<Work>;
  readonly attempting: Set<Work>;
  /** Nodes that hold their paths and seat. */
  readonly holding: Set<Work>;
  /** Nodes that are failed or blocked. */
  readonly stuck: Set<Node>;
  /** Those of them that the run cannot do without. */
  readonly troubles: Set<Node>;
  /** Tips with a queue or a batch. */
  readonly busyTips: Set<Tip>;
  /** All that the root has ever added. */
  readonly closing: Set<Node>;
}

export function emptyState(): State {
  return {
    nodes: new Map(),
    pools: new Map(),
    budgets: new Map(),
    tips: new Map(),
    spend: noSpend(),
    stopped: false,
    rulings: [],
    flakes: [],
    edits: [],
    lanes: 0,
    warm: new Set(),
    due: new Set(),
    ready: new Map(),
    sleepers: new Heap((a, b) => ((a.wakeAt ?? 0) - (b.wakeAt ?? 0) || a.index - b.index) < 0),
    attempting: new Set(),
    holding: new Set(),
    stuck: new Set(),
    troubles: new Set(),
    busyTips: new Set(),
    closing: new Set(),
  };
}

/** For names that the state itself has vouched for: a miss is a broken invariant. */
export function known<T>(map: ReadonlyMap<string, T>, key: string | undefined): T {
  const value = map.get(key ?? '');
  if (value === undefined) throw new Error(`Broken invariant: nothing is named ${key}`);
  return value;
}

export const rootOf = ({ nodes }: State): Group => known(nodes, ROOT) as Group;

/** What the root has added to the plan's tasks, such as the final check. */
export const closingSteps = ({ closing }: State): Node[] =>
  [...closing].filter(({ isAdded, isRetired }) => isAdded && !isRetired);

export const needsOf = ({ nodes }: State, { spec }: Node): Node[] => spec.needs.map(({ from }) => known(nodes, from));

/** The nodes whose ids are `prefix` and a number. They count from 1, so nothing has to be searched. */
export function numbered({ nodes }: State, prefix: string): Node[] {
  const found: Node[] = [];
  for (let node = nodes.get(`${prefix}1`); node; node = nodes.get(`${prefix}${found.length + 1}`)) found.push(node);
  return found;
}

export const budgetKey = (id: string, budget: BudgetName | Allowance, to?: string): string =>
  to === undefined ? `${budget}:${id}` : `${budget}:${id} ${to}`;

/** What was spent, less what was granted. */
export function drawn(state: State, node: Node, budget: BudgetName | Allowance, to?: string): number {
  const { spent = 0, granted = 0 } = state.budgets.get(budgetKey(node.spec.id, budget, to)) ?? {};
  return spent - granted;
}

export const canSpend = (state: State, node: Work, budget: BudgetName): boolean =>
  drawn(state, node, budget) < node.spec.budgets[budget];

export const outranks = (a: Node, b: Node): boolean => (b.rank - a.rank || a.index - b.index) < 0;

export const claimOf = ({ spec: { claim, fallback } }: Work, isOnFallback = false): Claim =>
  isOnFallback && fallback ? { ...claim, pools: fallback.pools } : claim;

/** The pools that a ready node has yet to take. */
export function wantedPools(node: Work, isOnFallback = false): string[] {
  const { pools, seat } = claimOf(node, isOnFallback);
  return seat === undefined || node.seat !== undefined ? pools : [...pools, seat];
}
