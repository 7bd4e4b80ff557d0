import { type NodeSpec, ROOT, type WorkSpec } from '../core/graph.ts';
import { known, type Node, type State } from '../core/state.ts';
import type { JsonSchema } from './answers/returns.ts';
import type { FullSettings } from './defaults.ts';
import type { Cache, Settings, Spot, Tier, Tool, Workspace } from './plan.ts';
import type { Aside, Conclusion, Construct, Hold, Planned, Repo, Step, Take } from './task.ts';

/** What a node stands for, with every default filled in. The core carries it unread, and the journal stores it. */
export interface Subject {
  title: string;
  /** The author wrote it. Otherwise it is one of Slipway's own checks, or a group that only holds others. */
  authored: boolean;
  /** Its id in its body. Absent from the plan's own tasks. */
  name?: string;
  /** It is listed with the plan's own tasks, under this id. */
  listedAs?: string;
  line?: number;
  /** The entries of the checklist that are ticked when it has landed. */
  ticks?: Spot[];
  /** Those that are set aside are not among them. */
  steps?: Step[];
  aside?: Aside;
  hold?: Hold;
  verify?: string[];
  /** The commit that it brings is merged with its history, and not squashed. */
  isMerge?: boolean;
  /** On a tiny box: which section it is in, and how many boxes one turn takes. */
  turn?: { section: string; most: number };
  /** On a finding: the task whose dependents it holds. */
  about?: string;
  amendment?: string;
  context?: string;
  contextAt?: number;
  action?: Action;
  /** Its author says that it changes nothing. */
  readonly?: boolean;
  conclusion?: Conclusion;
  frame?: Frame;
  /** On a planner: its answer has to be a plan. */
  plans?: Pick<Planned, 'format' | 'formatOptions' | 'maxTasks'> & { inputs: string[] };
  /** On a judge: the groups or tasks that compete, and whether it has to pick one of them. */
  judges?: { entries: string[]; picks: boolean };
  /** The node whose conversation it goes on with. */
  continues?: string;
  construct?: Construct;
  /** Where the children of a construct, or of a task that spawns, will stand. */
  position?: Position;
  /** A group's own limit on work at once. */
  jobs?: number;
  /** A group that only gives a competitor a tip of its own. */
  wraps?: boolean;
  /** A group's last child, added once the others are done. */
  closing?: WorkSpec;
  /** A wait that is answered once this task of another run is done. */
  awaits?: { run: string; task: string };
  /** A wait that is answered with what has become of a branch's pull request. */
  proposal?: Proposal;
  /** Work that the coordinator does itself, in another repository. */
  errand?: Errand;
  /** On a group whose tip is in another repository, and whether the branch there follows that tip. */
  opened?: Opened;
  isBranch?: boolean;
  /** On the root. */
  settings?: FullSettings;
}

/** `head` is the branch's tip, and `merged` that on top of the base, once it had to be brought there. */
export type Errand = { open: Repo } | { publish: { opened: Opened; head: string; merged?: string } };

/** What was found in another repository when its tasks were about to start. */
export interface Opened extends Pick<Repo, 'name' | 'merge' | 'pullRequest'> {
  /** For a pull request: where it is pushed to, and the commit that the base had. */
  remote?: string;
  baseCommit?: string;
  base: string;
  branch: string;
  commit: string;
  settings: Settings;
  /** For the engine alone. */
  ground: unknown;
}

export interface Proposal {
  opened: Opened;
  head: string;
  /** Failed checks can still go back to an agent. */
  mends: boolean;
}

/** The answer to a proposal, as JSON. Work goes on from the commit `head`. */
export type Reception =
  | { type: 'open' | 'merged' }
  | { type: 'red'; head: string; evidence: string }
  | { type: 'behind'; head: string; theirs: string };

export interface Published {
  repo: string;
  branch: string;
  base: string;
  merged: boolean;
  /** The commit `work` has yet to land on the commit `base`. */
  behind?: { base: string; work: string };
}

/** What a body's expressions see, besides what those around it do. */
export interface Frame {
  /** What the ids of its own tasks start with, and those of the round before. */
  names?: string;
  previous?: string;
  values?: Record<string, unknown>;
  /** `items` are the values of these nodes. */
  gathers?: string[];
  /** It is a plan of its own, which sees nothing around it. */
  inputs?: Record<string, unknown>;
}

/** What tasks take over from all that is around them. */
export interface Position {
  /** The group whose tip they work on. */
  tip?: string;
  /** Those of the groups around that limit their jobs. */
  pools: string[];
  /** The settings of the plans around, from the outermost sub-plan in. */
  layers: Settings[];
  /** How many of those plans an agent wrote. */
  depth: number;
  /** Goes before their paths, so that rivals do not wait for each other. */
  lane?: string;
  /** A task that may change nothing spawned them. */
  readonly?: boolean;
  /** The folder of the task that spawned them, as a template that needs no scope. */
  folder?: string;
}

export type Action = { workspace: Workspace; timeout: number; env: Record<string, string> } & Options &
  ({ run: string | string[]; stdin?: string } | Prompt | { value: string });

interface Options {
  returns?: JsonSchema;
  folder?: string;
  idleTimeout?: number;
  labels?: string[];
  slots?: number;
  retryIf?: string;
  cache?: Cache;
  produces?: true | string[];
  takes?: Take[];
}

export interface Prompt {
  prompt: string;
  /** The agent whose program runs, and the name that the task asked for when that is another. */
  agent: string;
  role?: string;
  instructions?: string;
  model?: string;
  effort?: string;
  tier?: Tier;
  /** If its tier chose its model: that table's models, from the weakest up. */
  ladder?: string[];
  /** What takes the place of those while that agent is paused. */
  fallback?: Pick<Prompt, 'agent' | 'model' | 'effort'>;
  access: 'read' | 'edit' | 'full';
  allow: string[];
  verbatim?: boolean;
  handoff?: boolean;
  tools?: Tool[];
  afterSpawn?: 'continue' | 'finish';
  protocol?: string;
}

export const subjectOf = (spec: NodeSpec): Subject => spec.task as Subject;

/** As the node's latest attempt does it. */
export function actionOf({ spec, isOnFallback }: Node): Action | undefined {
  const { action } = subjectOf(spec);
  if (!isOnFallback || !action || !('agent' in action)) return action;
  const { agent = action.agent, model, effort } = action.fallback ?? {};
  return { ...action, agent, model, effort };
}

/** What holds it now. */
export const holdOn = ({ status, spec }: Node): Hold | undefined =>
  status === 'parked' ? subjectOf(spec).hold : undefined;

/** As people are told it. To the core, a task on hold is parked. */
export const shownStatus = (node: Node): Node['status'] => holdOn(node)?.status ?? node.status;

/** The fact outside the run that a wait is for. Nobody has to answer such a wait. */
export function awaitedBy({ spec }: Node): string | undefined {
  const { awaits, proposal } = subjectOf(spec);
  return awaits ? `${awaits.run}#${awaits.task}` : proposal && `the pull request of ${proposal.opened.branch}`;
}

export const settingsOf = ({ nodes }: State): FullSettings =>
  subjectOf(known(nodes, ROOT).spec).settings as FullSettings;

export const PREFLIGHT = 'slipway/preflight';
/** What the ids of blocking findings start with. */
export const FINDING = 'slipway/finding-';
/** What the id of the preflight in another repository ends with. */
export const TRIAL = '(preflight)';
/** Takes an edited checklist to the branch. */
export const LIST = 'slipway/list-';
export const FINAL_CHECK = 'slipway/check';

export const JOBS = 'jobs';
/** Every agent's attempt is in this pool, which carries the run's budget. */
export const AGENTS = 'agents';
export const WORKTREES = 'worktrees';
export const agentPool = (agent: string): string => `agent ${agent}`;
export const namedPool = (name: string): string => `pool ${name}`;
export const groupPool = (id: string): string => `group ${id}`;

/** What the ids of the children that a node adds start with. No authored id starts with a bracket. */
export const prefixOf = ({ spec: { id }, generation }: Node): string =>
  generation === 1 ? `${id}/` : `${id}/(${generation})/`;

/** The id of a group's closing child in this generation. */
export function closingId(group: Node): string | undefined {
  const { closing } = subjectOf(group.spec);
  return closing && (group.generation === 1 ? closing.id : `${prefixOf(group)}(land)`);
}
