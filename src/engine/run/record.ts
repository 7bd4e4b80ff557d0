import type { Checkout } from '../../git/repository.ts';
import type { InputValue, StatusField } from '../../plan/plan.ts';
import type { PullRequestPolicy } from '../../plan/task.ts';
import type { Agent, Setup } from '../../workers/job.ts';
import type { FleetTerms } from '../../workers/temporal/wire.ts';

/** What a run started with. It never changes, and it is part of the journal's stored format. */
export interface RunRecord {
  id: string;
  createdAt: number;
  /** The plan file as the user named it. */
  plan: string;
  format: string;
  /** The delivery that holds the plan as it was read. */
  planFile?: string;
  /** The program that has to accept each node of an edit. */
  validator?: { program: string; timeout: number };
  /** Where `workspace: here` is. */
  cwd: string;
  jobs: number;
  inputs: Record<string, InputValue>;
  agents: { name: string; agent: Agent; model?: string; effort?: string }[];
  check?: string;
  notify?: string;
  /** It takes nothing from the cache, and still adds to it. */
  ignoresCache?: boolean;
  stopAtLimit?: boolean;
  /** The paths are full. */
  sandbox?: { writable: string[] };
  /** Its jobs go to workers on other machines. */
  temporal?: FleetTerms;
  isTraced?: boolean;
  /** Present when the user asked for one. */
  pullRequest?: Destination;
  /** Its tasks open the pull requests that their `repo` asks for. */
  taskPullRequests?: boolean;
  epic?: EpicRecord;
  /** What the user was told at the start. */
  notes: string[];
  /** Absent when no task works in a worktree. */
  landing?: LandingRecord;
}

export interface Destination {
  /** OWNER/REPO, and the git remote that leads there. */
  repo: string;
  remote: string;
  /** The default branch takes its place if the remote has none of this name. */
  base?: string;
}

/** The GitHub epic that a run delivers, and on what terms. */
export interface EpicRecord {
  repo: string;
  number: number;
  /** Tells this run's comments from those of any other, on any machine. */
  nonce: string;
  /** These stay as they began, so that editing the epic interrupts no agent. */
  title: string;
  brief: string;
  /** The stories' Verify commands run. */
  verify?: boolean;
  /** Each story has a pull request of its own. */
  eachStory?: PullRequestPolicy;
  /** A story that has been silent for this long is stalled. */
  idleMinutes: number;
  /** Where work that was done elsewhere arrives. */
  upstream?: { remote: string; branch: string };
}

export interface LandingRecord {
  repository: Checkout;
  branch: string;
  /** The user's HEAD, and the run's first commit: that with the `carried` files as they were in the checkout. */
  base: string;
  first: string;
  carried: string[];
  /** Paths in the repository. A document outside it has a full path. */
  checklist?: { file: string; documents: string[]; status?: StatusField };
  setup?: Setup;
  /** The project's obvious setup, when the user has said nothing about one. */
  missingSetup?: string;
  copy: string[];
  timeout: number;
  rechecks?: number;
  /** Globs of the files that no task changes without approval. */
  protect?: string[];
  newProject: boolean;
}
