/** What every reader yields. It is plain JSON, and stored with the run. Durations are milliseconds. */
export interface Plan {
  /** The reader's name for what it read. Only shown. */
  format: string;
  /** The file as the user named it. */
  file: string;
  settings: Settings;
  inputs: Record<string, InputDeclaration>;
  /** In the order written. */
  tasks: Task[];
  /** What the reader inferred or finds worth a warning. */
  notes: string[];
  /** Present when the plan file is a list of boxes for Slipway to tick. */
  checklist?: Checklist;
}

export interface Checklist {
  /** Files and folders that say what to build (a spec, a design), relative to the plan file's folder. */
  documents: string[];
}

export type Workspace = 'worktree' | 'here' | 'temp';
export type CheckAt = 'landing' | 'checkpoints';

/** What a plan, `slipway.yaml` and flags can all set. */
export interface Settings extends AgentChoice, Limits {
  name?: string;
  agents?: Record<string, AgentDefinition>;
  jobs?: number;
  /** What all the run's agents together may use before a person has to grant more. */
  budget?: { usd?: number; tokens?: number; calls?: number };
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
  /** The plan creates the project, so setup and check need not work at the start. */
  newProject?: boolean;
}

export interface AgentChoice {
  /** `claude`, `codex` or a name from `agents`. */
  agent?: string;
  model?: string;
  effort?: string;
  permissions?: 'edit' | 'full';
  /** Commands that an agent may run besides setup and check. */
  allow?: string[];
}

export interface Limits {
  retries?: number;
  /** The wait before the first retry. It doubles with each further one. */
  backoff?: number;
  timeout?: number;
  /** How often a conflict or a red check goes back to the agent. */
  repairs?: number;
}

/** Either a shell line, or a program that Slipway has an adapter for. */
export type AgentDefinition =
  { command: string } | { use: 'claude' | 'codex'; program?: string; model?: string; effort?: string };

export type InputValue = string | number | boolean;

export interface InputDeclaration {
  type: 'string' | 'number' | 'integer' | 'boolean';
  description?: string;
  /** An input without a default is required. */
  default?: InputValue;
  enum?: InputValue[];
  line?: number;
}

export type Task = PromptTask | RunTask | AskTask | GroupTask | CheckpointTask;

interface Common {
  /** Unique in the whole plan, groups included. Never contains `/`, which generated ids use. */
  id: string;
  title: string;
  line?: number;
  needs: Need[];
  /** A bare expression. */
  if?: string;
  /** The headings above the task, outermost first. */
  section?: string[];
  /** Finished before the run: it is listed, and not run. */
  done?: boolean;
  /** The task's own checkbox, at `line`. A group's is ticked with the last of its tasks. */
  box?: { ticked: boolean };
  /** Checkboxes that are parts of this task, ticked together with it. */
  steps?: Step[];
}

export interface Need {
  id: string;
  line?: number;
  /** Why Slipway added it. Absent when the author stated it. */
  inferred?: string;
}

export interface Step {
  id: string;
  title: string;
  line: number;
  ticked: boolean;
}

interface Work extends Common, Limits {
  /** Files, folders or globs, relative to the repository's root. */
  paths: string[];
  workspace?: Workspace;
  /** Nothing that it changes lands. */
  readonly?: boolean;
  /** It writes tests that cannot pass until later tasks have landed. */
  red?: boolean;
  /** A JSON Schema for its result. */
  returns?: Record<string, unknown>;
  /** Values are templates. */
  env?: Record<string, string>;
}

export interface PromptTask extends Work, AgentChoice {
  kind: 'prompt';
  /** A template. */
  prompt: string;
}

export interface RunTask extends Work {
  kind: 'run';
  /** A shell line, taken literally, or an argv of templates. */
  run: string | string[];
}

export interface AskTask extends Common {
  kind: 'ask';
  /** A template. */
  ask: string;
}

/** Its tasks start once its own needs are met, and it is done when they are. */
export interface GroupTask extends Common {
  kind: 'group';
  tasks: Task[];
  /** Its tasks land on a tip of their own, which reaches the parent's as one commit, or never. */
  atomic?: boolean;
  checkAt?: CheckAt;
}

/** Runs the check on the tip, if that is not known to pass, and has it repaired. */
export interface CheckpointTask extends Common {
  kind: 'checkpoint';
  /** Slipway placed it, so it is not listed with the author's tasks. */
  inferred?: boolean;
}

/** Every task at any depth, each group before its own tasks. */
export function allTasks(tasks: Task[]): Task[] {
  return tasks.flatMap((task) => (task.kind === 'group' ? [task, ...allTasks(task.tasks)] : [task]));
}
