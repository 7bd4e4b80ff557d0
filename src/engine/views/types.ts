import type { Handoff } from '../../agents/handoff.ts';
import type { RepairFlag } from '../cheats/repairs.ts';
import type { ReviewStatus } from '../review/status.ts';

/** A run as `--json` prints it, and as the library gives it. */
export interface RunStatus {
  run: string;
  /** `stopped` also covers a coordinator that was killed. Its agents may still be working. */
  status: 'running' | 'waiting' | 'blocked' | 'done' | 'failed' | 'stopped';
  plan: string;
  /** Null when no task works in a worktree. */
  branch: string | null;
  /** The commit where new tasks start. It is ahead of the branch while work waits for a check to pass. */
  tip: string | null;
  /** Null when the work is unchecked. */
  check: string | null;
  /** The plan's own `output`, or else that of the last finished task, in the order written. */
  output: string | null;
  tasks: TaskStatus[];
  /** For a list: what has become of its boxes. */
  boxes?: BoxCounts;
  /** The tasks and steps that are set aside, and that nobody has done. */
  aside?: AsideStatus[];
  /** What constructs and agents have added: items, rounds' tasks, competitors, sub-tasks. */
  parts: TaskStatus[];
  /** The tasks that edits have taken out of the plan. */
  dropped: TaskStatus[];
  /** What edits have raised for a person, oldest first. */
  findings: { author: string; message: string; task?: string }[];
  /** What repairs did to tests or to the check, if anything. It decides nothing. */
  repairFlags?: RepairFlag[];
  /** Present when the run ends with a review. */
  review?: ReviewStatus;
  /** The landings whose check failed and then passed on the same tree. `log` is the file with the failure's output. */
  flakyChecks?: { tasks: string[]; log: string }[];
  /** Present when the run was started with `--pr`. */
  pullRequest?: PullRequestStatus;
  /** Present when it delivers a GitHub epic. */
  epic?: EpicStatus;
  /** How many it has used, if any. */
  replans?: number;
  /** Slipway's own steps: the preflight, the checkpoints, and the landings of atomic groups. */
  checks: TaskStatus[];
  usage: UsageStatus;
  /** One for each measure that has a cap. */
  budget: BudgetStatus[];
  /** What holds up the run as a whole until a person acts. */
  problems: string[];
  /** A forecast, which `slipway status` adds while the run is going. */
  secondsLeft?: number;
  notes: string[];
  startedAt: string;
}

export interface PullRequestStatus {
  /** Null until it is opened. */
  number: number | null;
  url: string | null;
  /** It had been merged or declined when Slipway last looked. */
  closed?: boolean;
  /** Slipway has nothing to add to it. */
  upToDate: boolean;
  /** Why it could not be opened or brought up to date. */
  problem?: string;
}

export interface EpicStatus {
  /** OWNER/REPO#N. */
  name: string;
  /** The address of its status comment. */
  comment: string | null;
  /** The stories that were silent for too long at the last look. */
  stalled: number[];
}

export interface TaskPullRequest {
  number: number;
  url: string;
  /** How it stood at the last look, as words that follow "it". */
  standing: string;
}

/** Each box counts once, be it a task, a step or a container, so the others add up to `total`. */
export interface BoxCounts {
  total: number;
  landed: number;
  verified: number;
  /** A person ticked or attested it, or its agent found it done. */
  alreadyDone: number;
  yours: number;
  notWork: number;
  leftOut: number;
  notDone: number;
}

export interface AsideStatus {
  id: string;
  title: string;
  line?: number;
  kind: 'yours' | 'not work' | 'left out';
  reason: string;
}

export interface TaskStatus {
  id: string;
  title: string;
  status:
    | 'pending'
    | 'ready'
    | 'running'
    | 'waiting'
    | 'blocked'
    | 'parked'
    | 'done'
    | 'failed'
    | 'skipped'
    | 'cancelled';
  attempts: number;
  kind: 'task' | 'group';
  /** What kind of group it is, if it is no plain one. */
  construct?: 'forEach' | 'reduce' | 'parallel' | 'loop' | 'race' | 'tournament' | 'plan' | 'planner';
  /** Above 1 when it has been done again after a send-back. */
  generation?: number;
  /** The run has gone on without it: it was optional, lost a contest, or belongs to an earlier generation. */
  passedOver?: boolean;
  /** It is blocked until `grant` gives it more of these. */
  needsGrant?: 'rounds' | 'sendBacks';
  /** Why it does not run. It is `skipped`, or `waiting` if it is yours and another task needs it. */
  aside?: Pick<AsideStatus, 'kind' | 'reason'>;
  /** It is done because someone said so. */
  attested?: boolean;
  /** It was not run, as the cache had its outcome. */
  cached?: boolean;
  /** The group that it is in. */
  group?: string;
  /** The ids of the boxes that are parts of it. */
  steps?: string[];
  /** It was ticked before the run. */
  doneBefore?: boolean;
  /** How often its work was sent back to be repaired. */
  repairs?: number;
  /** What its agent reported. */
  outcome?: 'changed' | 'verified' | 'already done' | 'cannot do' | 'supersedes';
  /** The task whose turn, check and commit it shared. */
  doneWith?: string;
  /** Its packet with the audit of its evidence, or why that was refused. */
  handoff?: Handoff;
  /** Why it failed, is blocked or was skipped. */
  reason?: string;
  question?: string;
  /** Its agent has asked in words of its own, so a yes or no will not do. */
  wantsText?: boolean;
  /** The only answers that it takes, those of them that say yes, and the only people that it takes one from. */
  options?: string[];
  approving?: string[];
  approvers?: string[];
  /** The shell lines that its agent was denied, if the question is about those. */
  commands?: string[];
  /** The commit that it landed as, and whether the branch has got that far. */
  commit?: string;
  onBranch?: boolean;
  /** Holds its work while that has not landed. */
  ref?: string;
  /** The latest tool calls that its agent was not allowed. */
  denied?: string[];
  /** It is `waiting` or `blocked` for a `reason` on GitHub, and only a change there lets it go on. */
  held?: boolean;
  /** On a wait for a task of another run, `RUN#TASK`, or for a pull request. Nobody has to answer it. */
  waitsFor?: string;
  /** Where its work is, once it has started in another repository. */
  repo?: { name: string; branch: string; base: string; merged: boolean; pullRequest?: TaskPullRequest };
  /** That of one of the plan's own tasks covers its parts. */
  usage: UsageStatus;
}

export interface UsageStatus {
  /** Tokens count only as far as an agent reports them. */
  inputTokens: number;
  outputTokens: number;
  /** Null when the cost of any attempt is not known. */
  usd: number | null;
  /** The sum of the costs that are known. */
  knownUsd: number;
  /** The agent is on a subscription, so the dollars are what its use would cost at API prices, and are not billed. */
  notional?: boolean;
}

export interface BudgetStatus {
  measure: 'usd' | 'tokens' | 'calls';
  limit: number;
  used: number;
  /** It is spent, and a task waits for more. */
  needsGrant: boolean;
  /** As in `usage`. */
  notional?: boolean;
}
