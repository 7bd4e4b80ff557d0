import type { Choice } from '../core/graph.ts';
import type { Join } from '../core/join.ts';
import type { AgentChoice, CheckAt, Limits, Plan, Spot, Workspace } from './plan.ts';

export type Task = PromptTask | RunTask | ValueTask | AskTask | GroupTask | CheckpointTask | Construct;

/** Its `body` is lowered while the run goes on, and has ids of its own. */
export type Construct = ForEach | Reduce | Parallel | Loop | Race | Tournament | SubPlan | Planned;

interface Common {
  /** Unique in its plan or body, groups included. Never contains `/`, which generated ids use. */
  id: string;
  title: string;
  line?: number;
  needs: Need[];
  /** Tasks of other runs that have to be done first, each as `RUN#TASK`. */
  waitsFor?: string[];
  join?: Join;
  /** Once it starts, these unfinished sources are cancelled unless another task needs them. `true`: all before it. */
  cancelUnneeded?: true | string[];
  /** A bare expression. */
  if?: string;
  /** Its failure holds nothing up. */
  optional?: boolean;
  /** A person's consent, before it starts. */
  approval?: Question;
  /** The earlier tasks that it may have done again, and how often each. */
  sendBack?: string[];
  sendBacks?: number;
  /** It is held back until it is requeued. */
  parked?: boolean;
  /** It is parked for as long as the plan's source says so, and no command lifts that. */
  hold?: Hold;
  /** A ruling that goes into its prompts, and context that goes into the next. `contextAt` is when that was given. */
  amendment?: string;
  context?: string;
  contextAt?: number;
  /** As another format wrote it, for that format's reader alone. */
  written?: unknown;
  /** Its `section`, as written: lower ones run earlier. A `test` runs after them all, unless it is `red`. */
  sectionNumber?: number;
  test?: boolean;
  /** Tasks that go first unless they are stuck. Only Slipway gives these. */
  after?: string[];
  /** The headings above the task, outermost first. */
  section?: string[];
  /** Finished before the run: it is listed, and not run. */
  done?: boolean;
  /** It is listed, and neither run nor ticked. */
  aside?: Aside;
  /** The user stories that it is tagged with, such as `US1`. */
  stories?: string[];
  /** An edit brought it in, so it runs whatever part of the plan the run was started for. */
  wanted?: boolean;
  /** The container that it is written in. It stands outside that group, as it does not hold the container's tick. */
  partOf?: string;
  /** The task's own checkbox, at `line` unless it has a `spot`. A group's is ticked with the last of its tasks. */
  box?: { ticked: boolean; spot?: Spot };
  /** Checkboxes that are parts of this task, ticked together with it. */
  steps?: Step[];
}

export interface Hold {
  /** It follows the task's id in a sentence. */
  reason: string;
  /** `blocked`: waiting will not end it. */
  status: 'waiting' | 'blocked';
}

export interface Aside {
  kind: 'yours' | 'not work' | 'left out';
  reason: string;
  /** The task's own agent said so, and `retry` overrules that. */
  byAgent?: boolean;
  /** It is left out only until it is asked for. */
  optional?: boolean;
  /** Only lowering says these: it is left out for one of its needs, or it is a person's and a task that runs needs it. */
  follows?: boolean;
  awaited?: boolean;
}

export interface Question extends Choice {
  /** A template. */
  ask: string;
}

/** What is made of a task's answer, in this order. Each expression can read `self`. */
export interface Conclusion {
  /** An answer that does not pass is no answer. */
  expect?: Test;
  /** A template. */
  output?: string;
  /** A bare expression. */
  result?: string;
  gate?: 'agent' | Test | Scoring;
}

export interface Test {
  /** A bare expression. */
  pass: string;
  /** A template. */
  reason?: string;
}

export interface Scoring {
  scorers: Scorer[];
  /** A template for the text to score. By default the task's own output. */
  of?: string;
  /** The share of the weights that has to pass. By default all. */
  threshold?: number;
}

/** Exactly one of the tests. */
export interface Scorer {
  equals?: string;
  contains?: string;
  matches?: string;
  fits?: Record<string, unknown>;
  length?: { min?: number; max?: number };
  /** A bare expression. */
  pass?: string;
  not?: boolean;
  weight?: number;
}

export interface Need {
  id: string;
  line?: number;
  /** A bare expression. When it is false, the source counts as skipped. */
  if?: string;
  /** `false`: the task is not done again when the source is. */
  redo?: boolean;
  /** Why Slipway added it. Absent when the author stated it. */
  inferred?: string;
}

export interface Step {
  id: string;
  title: string;
  line: number;
  ticked: boolean;
  aside?: Aside;
}

interface Work extends Common, Limits, Conclusion {
  /** Files, folders or globs, relative to the repository's root. Templates, in a body. */
  paths: string[];
  workspace?: Workspace;
  /** A template for the folder to start in, relative to the workspace. */
  folder?: string;
  /** It may edit its worktree, and nothing lands. */
  scratch?: boolean;
  /** Names from `pools`. */
  uses?: string[];
  /** A bare expression. A failure is retried only if it holds. */
  retryIf?: string;
  /** It leaves files as products: any, or at least those named. */
  produces?: true | string[];
  takes?: Take[];
  /** Nothing that it changes lands. */
  readonly?: boolean;
  /** It writes tests that cannot pass until later tasks have landed. */
  red?: boolean;
  /** Shell lines that have to pass on the merged tree, besides the check, before its work lands. */
  verify?: string[];
  /** A JSON Schema for its result. */
  returns?: Record<string, unknown>;
  /** Values are templates. */
  env?: Record<string, string>;
}

/** Products of an earlier task: all, or those with this name or path. */
export interface Take {
  from: string;
  name?: string;
  path?: string;
  /** From the loop's round before. */
  previous?: boolean;
  /** `from` is a task outside the construct, even if one in its body has that id. */
  outer?: boolean;
  /** The list of its products, in place of the files. */
  manifest?: boolean;
}

export interface PromptTask extends Work, AgentChoice {
  kind: 'prompt';
  /** A template. */
  prompt: string;
  /** Added to the agent's system prompt. */
  instructions?: string;
  /** When its sub-tasks have ended, the agent goes on, or its answer stands. */
  afterSpawn?: 'continue' | 'finish';
  /** A box so small that it can share its neighbours' turn. */
  tiny?: boolean;
  /** The worker contract, by name, that its agent is held to. */
  protocol?: string;
}

export interface RunTask extends Work {
  kind: 'run';
  /** A shell line, taken literally, or an argv of templates. */
  run: string | string[];
  /** A template. */
  stdin?: string;
}

/** Needs no process. */
export interface ValueTask extends Common, Conclusion {
  kind: 'value';
  /** A template. */
  value: string;
}

export interface AskTask extends Common, Question {
  kind: 'ask';
  /** With `continue`, a rejection is an answer like any other. */
  onReject?: 'fail' | 'continue';
}

interface Container extends Common, Conclusion {
  /** How many of the tasks in it work at once. */
  jobs?: number;
}

/** Its tasks start once its own needs are met, and it is done when they are. */
export interface GroupTask extends Container {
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
  /** Why it only keeps the order, and checks nothing. */
  skipped?: string;
  /** A commit that it first merges into the tip. */
  merges?: string;
}

export interface ForEach extends Container {
  kind: 'forEach';
  /** A bare expression, or the list itself. */
  items: string | unknown[];
  as?: string;
  body: [Task];
}

export interface Reduce extends Container {
  kind: 'reduce';
  items: string | unknown[];
  /** Makes it a tree, with this many items in a call. */
  batch?: number;
  body: [Task];
}

export interface Parallel extends Container {
  kind: 'parallel';
  body: Task[];
  repo?: Repo;
}

/** A branch in a repository from `repos`, on which tasks work. */
export interface Repo {
  name: string;
  base?: string;
  branch?: string;
  /** The branch has to exist, and to hold this commit if one is named. */
  resume?: boolean | string;
  /** The work is merged into the base at the end. */
  merge?: boolean;
  /** In a run with `--pr`, the branch becomes a pull request. */
  pullRequest?: PullRequestPolicy;
  description?: string;
  /** It is the run's own repository, so the run's settings hold there. */
  own?: boolean;
}

/** The task is done once its pull request is `open`, or once it is merged: by a person, after its checks, or at once. */
export type PullRequestPolicy = 'open' | 'wait' | 'auto' | 'direct';

export interface Loop extends Container {
  kind: 'loop';
  body: Task[];
  /** A bare expression. */
  until?: string;
  rounds?: number;
  /** It also ends when a round's output is that of the round before. */
  converge?: boolean;
  atLimit?: 'block' | 'done' | 'fail';
}

export interface Race extends Container {
  kind: 'race';
  body: Task[];
  cancelLosers?: boolean;
}

export interface Tournament extends Container {
  kind: 'tournament';
  body: Task[];
  /** Its id is `judge`. */
  judge?: Task;
  /** The judge's own work is the result. */
  combine?: boolean;
}

interface Nesting extends Container {
  /** The inner plan's inputs. Text is a template, and one that is a single `${{ }}` keeps its value's type. */
  with?: Record<string, unknown>;
  /** The inner plan's tasks are listed among the run's own, under their ids with this in front. */
  listAs?: string;
}

export interface SubPlan extends Nesting {
  kind: 'plan';
  plan: Plan;
}

export interface Planned extends Nesting {
  kind: 'planner';
  /** A prompt, a command or a value, whose answer is a plan. */
  body: [Task];
  /** What the answer is written in. By default the native form. */
  format?: string;
  /** For that format's reader alone. */
  formatOptions?: Record<string, unknown>;
  maxTasks?: number;
}

/** Of a title that Slipway makes from a task's text. */
export const LONGEST_TITLE = 100;

export const isPlaced = (task: Task): task is CheckpointTask & { inferred: true } =>
  task.kind === 'checkpoint' && task.inferred === true;

export const isConstruct = (task: Task): task is Construct => 'body' in task || task.kind === 'plan';

/** Every task of one plan or body, each group before its own tasks. It does not enter constructs. */
export const allTasks = (tasks: Task[]): Task[] => walk(tasks, (task) => task.kind === 'group' && task.tasks);

/** The tasks that a construct makes its children from. */
export function bodyOf(task: Construct): Task[] {
  if (task.kind === 'plan') return task.plan.tasks;
  return task.kind === 'tournament' && task.judge ? [...task.body, task.judge] : task.body;
}

/** Every task at any depth, those in constructs included. */
export const deepTasks = (tasks: Task[]): Task[] =>
  walk(tasks, (task) => (task.kind === 'group' ? task.tasks : isConstruct(task) && bodyOf(task)));

function walk(tasks: Task[], inside: (task: Task) => Task[] | false, found: Task[] = []): Task[] {
  for (const task of tasks) {
    found.push(task);
    const inner = inside(task);
    if (inner) walk(inner, inside, found);
  }
  return found;
}

/** Puts what `change` gives in the place of each task, groups' tasks included. */
export function mapTasks(tasks: Task[], change: (task: Task) => Task | Task[]): Task[] {
  return tasks.flatMap((task) => {
    if (task.kind !== 'group') return change(task);
    const inner = mapTasks(task.tasks, change);
    const isAsItWas = inner.length === task.tasks.length && inner.every((one, place) => one === task.tasks[place]);
    return change(isAsItWas ? task : { ...task, tasks: inner });
  });
}
