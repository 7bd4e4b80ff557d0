import type { Conclusion, Task } from './task.ts';

/** What every reader yields. It is plain JSON, and stored with the run. Durations are milliseconds. */
export interface Plan extends Conclusion {
  /** The reader's name for what it read. Only shown. */
  format: string;
  /** The file as the user named it. */
  file: string;
  settings: Settings;
  /** What its format takes for granted. Unlike `settings`, these give way to `slipway.yaml`. */
  defaults?: Settings;
  inputs: Record<string, InputDeclaration>;
  /** Inputs that are not declared are taken too. */
  moreInputs?: boolean;
  /** In the order written. */
  tasks: Task[];
  /** What the reader inferred or finds worth a warning. */
  notes: string[];
  /** Present when the plan file is a list in which Slipway marks what is done. */
  checklist?: Checklist;
}

export interface Checklist {
  /** Files and folders that say what to build (a spec, a design), relative to the plan file's folder. */
  documents: string[];
  /** For a list in JSON, which has this in place of boxes. */
  status?: StatusField;
  /** Entries that are not done and do not run, so they are no tasks. */
  leftOut?: LeftOut[];
}

/** The field that says whether an entry is done. */
export interface StatusField {
  name: string;
  open: string;
  done: string;
  /** The fields that take the time at which it was done. */
  stamps: string[];
}

/** Where a list has an entry: its line, or in JSON the way to it, starting with the index of the file's value. */
export type Spot = number | (string | number)[];

export interface LeftOut {
  id: string;
  title: string;
  line: number;
  needs: string[];
  partOf?: string;
  reason: string;
}

export type Workspace = 'worktree' | 'here' | 'temp';
export type CheckAt = 'landing' | 'checkpoints';

/** What a plan, `slipway.yaml` and flags can all set. */
export interface Settings extends AgentChoice, Limits, Planning, Selection {
  name?: string;
  agents?: Record<string, AgentDefinition>;
  /** The run's agents are on other machines. Only a flag sets it. */
  onWorkers?: boolean;
  jobs?: number;
  /** What all the run's agents together may use before a person has to grant more. */
  budget?: { usd?: number; tokens?: number; calls?: number; sendBacks?: number };
  /** The run stops at an agent's first usage limit, and does not wait for its end. */
  stopAtLimit?: boolean;
  /** The agent that takes over while another is at a rate or usage limit, or down. */
  fallback?: string;
  /** How many tasks may hold each named resource at once. */
  pools?: Record<string, number>;
  /** The path of each other repository that tasks name. */
  repos?: Record<string, string>;
  /** Nothing more starts while a task is failed or blocked. `needed`: unless all that need it have gone on without it. */
  failFast?: boolean | 'needed';
  /** Which ready task goes first: the one with the longest way to the end, or the first written. */
  priority?: 'path' | 'written';
  sendBacks?: number;
  workspace?: Workspace;
  /** A shell line that prepares a worktree; `false` says that none is needed. */
  setup?: string | false;
  /** Globs of the files whose change makes `setup` run again. */
  setupInputs?: string[];
  /** Ignored files to copy from the checkout into each worktree. */
  copy?: string[];
  /** A shell line that must pass before work lands; `false` says that there is none. */
  check?: string | false;
  checkAt?: CheckAt;
  /** The time limit of one setup or check. */
  checkTimeout?: number;
  /** How often a red check runs again before a task is blamed. */
  rechecks?: number;
  /** Whether the branch's commits are signed. By default as git's `commit.gpgSign` says. */
  sign?: boolean;
  /** Agents, commands, setup and checks can write only to their workspace, and to `writable`. */
  sandbox?: boolean;
  writable?: string[];
  /** Globs of further files that no task changes without approval. */
  protect?: string[];
  /** The plan creates the project, so setup and check need not work at the start. */
  newProject?: boolean;
  /** A shell line that is told when the run needs a person, or ends. */
  notify?: string | false;
  /** When the tasks are done, a fresh agent reviews the branch, and may send work back. */
  review?: boolean;
}

export type Tier = 1 | 2 | 3 | 4 | 5;

/** How tasks are ordered and shared out, beyond what their needs and paths say. */
export interface Planning {
  /** `needs` drops all order that the author did not state as a need. */
  order?: 'sections' | 'needs';
  /** The section whose tests are written first. */
  redSection?: number;
  /** One agent does all, on the strongest model. `auto`: if the plan is small. */
  solo?: boolean | 'auto';
  /** Lowers the lane caps. */
  tasksPerAgent?: number;
  /** The most tiny boxes that share one turn. */
  boxesPerTurn?: number;
  /** `jobs` is cut to this. */
  maxJobs?: number;
  /** The most checks between sections. */
  maxCheckpoints?: number;
  /** Nothing more starts while more tasks than this are failed or blocked. */
  maxFailures?: number;
  /** How often unstarted sections may be planned anew. */
  replans?: number;
}

/** The part of a plan that a run is for. Each text names tasks: by id or range, by section, or by story. */
export interface Selection {
  only?: string[];
  skip?: string[];
  until?: string[];
  /** A checklist's optional boxes run too. */
  optional?: boolean;
  /** A person is asked before the run goes past a checkpoint between sections. */
  pause?: boolean;
}

export interface AgentChoice {
  /** One of `PRESETS`, or a name from `agents`. */
  agent?: string;
  model?: string;
  effort?: string;
  /** How hard the task is, which chooses its model and effort. */
  tier?: Tier;
  /** It never goes on with another task's conversation. */
  fresh?: boolean;
  /** Its agent is asked for a packet for the tasks that need it. */
  handoff?: boolean;
  permissions?: 'edit' | 'full';
  /** Commands that an agent may run besides setup and check. */
  allow?: string[];
  /** The prompt is sent as written, to a new conversation at each attempt. */
  verbatim?: boolean;
  tools?: Tool[];
}

export type Tool = 'ask' | 'notes' | 'report' | 'spawn';

export const LABEL = /^[\w.-]{1,40}$/;
/** Of a task and of a worker, which serves a queue for each set of them. */
export const MOST_LABELS = 4;

export interface Limits {
  retries?: number;
  /** The wait before the first retry, and what each further one multiplies it by. */
  backoff?: number;
  backoffFactor?: number;
  timeout?: number;
  /** The longest that an attempt may print nothing. */
  idleTimeout?: number;
  /** Those that its worker has to have, in a run on many machines. */
  labels?: string[];
  /** How many of that worker's slots an attempt takes. */
  slots?: number;
  cache?: Cache | false;
  /** How often a conflict or a red check goes back to the agent. */
  repairs?: number;
}

export interface Cache {
  ttl?: number;
  /** `git:REF`, `glob:PATTERN`, `file:PATH` or `env:NAME`. */
  fingerprint?: string[];
}

/** The agents that need no definition, in the order of preference when none is named. */
export const PRESETS = ['claude', 'codex', 'gemini', 'opencode'] as const;
export const isPreset = (name: string): boolean => PRESETS.some((preset) => preset === name);

/** With neither `command` nor `use`, it is a role that the run's main agent plays. */
export interface AgentDefinition {
  /** A shell line. */
  command?: string;
  use?: (typeof PRESETS)[number] | 'acp';
  program?: string;
  args?: string[];
  model?: string;
  effort?: string;
  tiers?: Partial<Record<Tier, { model?: string; effort?: string }>>;
  /** Added to the agent's system prompt. */
  instructions?: string;
  /** How many of its tasks work at once. */
  jobs?: number;
}

/** Any JSON value. */
export type InputValue = unknown;

export interface InputDeclaration {
  type: 'string' | 'number' | 'integer' | 'boolean' | 'any';
  description?: string;
  default?: InputValue;
  /** By default, an input without a default is required. */
  required?: boolean;
  enum?: InputValue[];
  minimum?: number;
  maximum?: number;
  pattern?: string;
  line?: number;
}
