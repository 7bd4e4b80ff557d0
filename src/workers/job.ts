import type { Conversation, Turn, Usage, Verdict } from '../agents/agent.ts';
import type { HandoffTerms, Word } from '../agents/handoff.ts';
import type { AdapterName } from '../agents/index.ts';
import type { Products } from '../agents/products.ts';
import type { Assignment } from '../agents/protocol.ts';
import type { Candidate, Offer, Revision } from '../git/candidate.ts';
import type { Conflict, Unresolved } from '../git/conflicts.ts';
import type { WorktreeSite } from '../git/worktree.ts';
import type { StatusField } from '../plan/plan.ts';

/** All that a worker needs, as plain data. Jobs and reports are stored in the job's folder. */
export type Job = AttemptJob | BatchJob;

export type ReportOf<Kind extends Job> = Kind extends AttemptJob ? AttemptReport : BatchReport;

export interface AttemptJob {
  type: 'attempt';
  task: string;
  action: Action;
  env: Record<string, string>;
  timeout: number;
  idleTimeout?: number;
  /** With no `idleTimeout`: how long its agent may show no sign of life. */
  patience?: number;
  sandbox?: Sandbox;
  /** Those that a worker on another machine has to have. */
  labels?: string[];
  /** How many of that worker's slots it takes. */
  slots?: number;
  workspace: { folder: string } | TaskWorktree;
  /** Where it starts, relative to the workspace. */
  subfolder?: string;
  production?: Production;
  /** The further tasks that its prompt asks for. A worker does not read them. */
  riders?: { id: string; title: string }[];
  /** Its agent is asked for a packet. */
  handoff?: HandoffTerms;
  /** The rest of the assignment is in the action. */
  protocol?: { name: string; assignment: Omit<Assignment, 'prompt' | 'instructions'>; required: string[] };
}

/** What a job's processes may write, besides their workspace and their temporary folder. */
export interface Sandbox {
  /** Slipway's own, which are made if they are missing, and the user's. */
  folders: string[];
  writable: string[];
  /** Points tools at caches that they can write. */
  env: Record<string, string>;
}

export interface Production {
  /** The products that it has to leave. */
  required: string[];
  /** The folders of the earlier attempts that it goes on from. */
  earlier: string[];
}

export type Action = { argv: string[]; stdin?: string } | AgentAction;

export interface AgentAction extends Omit<Turn, 'cwd' | 'scratch'> {
  agent: Agent;
}

export type Agent =
  | { type: 'adapter'; use: AdapterName; program: string; args?: string[] }
  | { type: 'command'; command: string }
  /** It lives in the process that drives the run. */
  | { type: 'function' };

export interface Setup {
  command: string;
  /** Globs. */
  inputs: string[];
  /** The user named none, so these are the usual manifests. */
  inputsAreGuessed: boolean;
}

/** A pooled worktree, and how it is made ready. */
export interface Bench extends WorktreeSite {
  setup?: Setup;
  /** Ignored files of the checkout. */
  copy: string[];
  /** The folder that stands in for the checkout, on a machine that has none. */
  checkout?: string;
  /** The task that works in it. One that comes back finds its ignored files, such as a build, as it left them. */
  tenant?: string;
  /** For one setup or check. */
  timeout: number;
}

export interface TaskWorktree extends Bench {
  tip: string;
  /** False while the tip is not known to be green. A failing setup may then be the very thing to mend. */
  isGreen: boolean;
  /** What earlier attempts left, and whether this one starts from it. */
  earlier?: { work: string; goOn: boolean; conflicts: Conflict[] };
  /** Where the work is saved. */
  ref: string;
  /** Only Slipway changes this file. */
  checklist?: string;
}

export interface AttemptReport {
  /** An answer itself is in the job's folder, as is what a failed command printed. */
  verdict:
    | Exclude<Verdict, { type: 'answered' | 'forgotten' | 'spent' }>
    | { type: 'answered'; result?: unknown }
    | { type: 'asked'; question: string; options?: string[] }
    /** `to` is the target's id as the task's author wrote it. */
    | { type: 'sentBack'; to: string; reason: string }
    | Mishap;
  /** That of a call, which has no folder. */
  answer?: string;
  usage?: Usage;
  conversation?: Conversation;
  /** Tool calls that the agent was not allowed. */
  denied?: string[];
  /** The shell lines among them that a person could grant, in full. */
  deniedCommands?: string[];
  saved?: Saved;
  products?: Products;
  handoff?: Word;
}

export interface Saved extends Unresolved {
  /** Absent when no attempt has changed anything. */
  work?: string;
  /** Whether the work differs from the tip. */
  changed: boolean;
  conflicts: Conflict[];
}

export interface BatchJob {
  type: 'batch';
  bench: Bench;
  sandbox?: Sandbox;
  /** Those that a worker on another machine has to have. */
  labels?: string[];
  tip: string;
  offers: Offer[];
  /** The offers merged, when that was done before the job was sent to another machine. */
  candidate?: Candidate;
  /** Keeps the candidate from being pruned. */
  ref: string;
  checklist?: string;
  /** Absent when the checklist has boxes. */
  status?: StatusField;
  revision?: Revision;
  /** Absent when the batch merges unchecked. `passed` is a folder with a file for each tree that has passed. */
  check?: { command?: string; passed: string };
  /** How often a red check runs again before one task is blamed for it. */
  rechecks?: number;
  /** The first check of a run, which also finds out whether setup and check can run at all. */
  trial?: { mustRun: boolean; missingSetup?: string };
}

/** `flaky` is the file with what the check printed when it failed on this very tree, on which it has now passed. */
export type BatchReport =
  (Omit<Candidate, 'tree'> & { type: 'merged'; red?: string; gate?: string; flaky?: string }) | Mishap;

export type Mishap = { type: 'interrupted' } | { type: 'blocked' | 'died'; reason: string };

export const reportOf = (job: Job, mishap: Mishap): ReportOf<Job> =>
  job.type === 'attempt' ? { verdict: mishap } : mishap;

export const benchIn = (job: Job): Bench | undefined => (job.type === 'batch' ? job.bench : worktreeOf(job));

export const workspaceOf = ({ workspace }: AttemptJob): string =>
  'folder' in workspace ? workspace.folder : workspace.path;

export const worktreeOf = (job: Job): TaskWorktree | undefined =>
  job.type === 'attempt' && !('folder' in job.workspace) ? job.workspace : undefined;

export const isFunction = (job: Job): boolean =>
  job.type === 'attempt' && 'agent' in job.action && job.action.agent.type === 'function';
