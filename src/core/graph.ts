import type { Join } from './join.ts';

/** The group that holds the whole run. */
export const ROOT = '(run)';

/** The only way that a graph changes: the first plan, and whatever a group adds later. */
export interface Patch {
  /** One may take the id of a node that was dropped. */
  nodes: NodeSpec[];
  /** Of an edit: new specs for nodes that stay, and the nodes that go. */
  changed?: NodeSpec[];
  dropped?: string[];
  /** The node that adds these as its children. They last for one generation of it. */
  by?: string;
  /** The limits of the counted pools that it introduces. An edit may give one that exists a new limit. */
  pools?: { name: string; limit: number; caps?: Amounts }[];
}

/** What the attempts in a pool use up. Every attempt is a call, however it ends. */
export type Measure = 'usd' | 'tokens' | 'calls';
export type Amounts = Partial<Record<Measure, number>>;

export type NodeSpec = WorkSpec | WaitSpec | GroupSpec;

interface CommonSpec {
  id: string;
  /** Absent for the root alone. */
  parent?: string;
  needs: Edge[];
  /** `all` when absent. */
  join?: Join;
  /** Nodes that go first unless they are stuck. This only orders: nothing is needed from them. */
  after?: string[];
  /** It holds the nodes that are ordered after it even when it is stuck: while anything in it moves, or to its end. */
  holds?: 'moving' | 'unfinished';
  /** An expression. When it is false, the node is skipped. */
  if?: string;
  /** Finished before the run began. In such a group, a child that is not is skipped. */
  done?: boolean;
  /** It never starts. It is skipped for this reason, or with a question, it is done once a person says so. */
  aside?: { reason: string; asks?: Question };
  /** It begins parked. */
  parked?: boolean;
  /** Its failure counts as done, and it fails where another would be blocked. */
  optional?: boolean;
  /** Its group may be able to do without it. */
  spare?: boolean;
  /** It is cancelled once its dependents have gone on without it. */
  expendable?: boolean;
  /** A person's consent, once in each generation. */
  approval?: Question;
  /** `limit` holds for each target. With `asksAgain`, a grant brings another attempt and not the send-back itself. */
  sendBack?: {
    to: string[];
    limit: number;
    asksAgain?: boolean;
    /** It is one of the run's closing steps. It may have any task done again, alone, and `limit` holds for all together. */
    closes?: boolean;
  };
  /** What the node stands for, with its origin. The core passes it on unread. */
  task: unknown;
}

export interface Edge {
  from: string;
  /** An expression, evaluated when `from` is done. When it is false, the source counts as skipped. */
  if?: string;
  /** `false`: once the dependent has started, a send-back does not spread to it along this edge. */
  redo?: boolean;
}

/** All the nodes that it waits for, apart from its group. */
export const sourcesOf = ({ needs, after = [] }: NodeSpec): string[] => [...needs.map((edge) => edge.from), ...after];

export interface WorkSpec extends CommonSpec {
  kind: 'work';
  /** In seconds. It ranks ready nodes. */
  estimate: number;
  claim: Claim;
  budgets: Record<BudgetName, number>;
  /** The wait before the first retry, in milliseconds. */
  backoff: number;
  /** 2 when absent. */
  backoffFactor?: number;
  /** The group whose tip the work starts from and lands on. */
  tip?: string;
  /** Absent when nothing that it changes lands. */
  landing?: LandingRules;
  /** Absent when it shares no conversation with another node. */
  lane?: LaneRules;
  /** While the pool `from` is paused for a time, its attempts take these pools in place of the claim's. */
  fallback?: { from: string; pools: string[] };
  /** Its attempts can be held to a share of the dollars that are left. */
  takesShare?: boolean;
}

export interface LaneRules {
  /** Only nodes of one kind share a lane, and none goes to a lane that a node of less strength began. */
  kind: string;
  strength: number;
  /** A lane takes as many nodes as the `cap` of its highest `tier` allows. */
  tier: number;
  cap?: number;
  /** It begins a lane, and joins none. */
  fresh?: boolean;
}

/** Taken all at once. Pools are held for an attempt; the paths and the seat until the work has landed. */
export interface Claim {
  pools: string[];
  paths: string[];
  /** The pool whose numbered places stand for worktrees. */
  seat?: string;
}

/** `restarts` pays for attempts that died, which is not the task's fault. */
export type BudgetName = 'retries' | 'repairs' | 'restarts';
/** Only a person's grant raises these. */
export type Allowance = 'rounds' | 'sendBacks';

export interface LandingRules {
  /** The landing's objections that another attempt can answer. Any other blocks the node. */
  mends: ('conflict' | 'red')[];
  /** Its tests cannot pass yet, so the tip is red from here to a checkpoint that covers it. */
  red?: boolean;
  /** It joins the queue at once, with this commit if any. An attempt starts only to repair it. */
  upFront?: { commit?: string };
  checkpoint?: {
    /** The red nodes whose tests should pass by now. All of them when absent. */
    covers?: string[];
    /** On a tip that has never been green, a red check is no objection. */
    lenient?: boolean;
    /** Nor is it on any other. */
    advisory?: boolean;
  };
}

/** What answers a question takes, and from whom. */
export interface Choice {
  /** Any text when absent. */
  options?: string[];
  /** The options that say yes. Any other rejects. */
  approving?: string[];
  /** Anyone when absent. */
  approvers?: string[];
  /** The question is whether an agent may run these shell lines. */
  commands?: string[];
}

export interface Question {
  /** A template, until it is asked. */
  question: string;
  choice?: Choice;
}

export interface WaitSpec extends CommonSpec, Question {
  kind: 'wait';
  /** A rejection is an answer like any other. */
  takesRejection?: boolean;
}

export interface GroupSpec extends CommonSpec {
  kind: 'group';
  /** On the root: nothing starts while a node is failed or blocked. With `needed`, one that nothing waits for is dropped. */
  failFast?: boolean | 'needed';
  /** On the root: nothing starts while more work than this is failed or blocked. */
  maxFailures?: number;
  /** On the root: the pool within whose limit warm and working agents stay. */
  agentPool?: string;
  /** On the root: the most in the whole run. */
  sendBacks?: number;
  /** A tip of its own. It starts at a commit, or wherever another group's tip is when this one opens. */
  tip?: { checkAt: 'landing' | 'checkpoints'; start: { commit: string } | { tip: string } };
}
