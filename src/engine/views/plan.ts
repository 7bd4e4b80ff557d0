import { repoProblems } from '../../plan/checks/outside.ts';
import type { FullSettings } from '../../plan/defaults.ts';
import { lower } from '../../plan/lower.ts';
import type { LeftOut, Plan } from '../../plan/plan.ts';
import { allTasks, bodyOf, isConstruct, type Task } from '../../plan/task.ts';

export interface PlanView extends Pick<Plan, 'expect' | 'gate'> {
  format: string;
  /** The plan's own, without those inside constructs. For a checklist, one for each box. */
  tasks: PlanEntry[];
  /** Those that Slipway placed. */
  checkpoints: { id: string; after: string[] }[];
  notes: string[];
}

/** The fields that steer a task, which its entry has as the plan gives them. */
const STEERING = [
  'join',
  'waitsFor',
  'repo',
  'cancelUnneeded',
  'optional',
  'approval',
  'expect',
  'gate',
  'sendBack',
  'agent',
  'uses',
  'takes',
  'produces',
  'options',
  'atomic',
  'jobs',
  'items',
  'as',
  'batch',
  'until',
  'rounds',
  'converge',
  'atLimit',
  'combine',
  'maxTasks',
] as const;

type FieldOf<Owner, Field> = Owner extends unknown ? (Field extends keyof Owner ? Owner[Field] : never) : never;
type Steering = { [Field in (typeof STEERING)[number]]?: FieldOf<Task, Field> };

export interface PlanEntry extends Steering {
  id: string;
  title: string;
  needs: string[];
  paths: string[];
  done: boolean;
  /** A `step` is done by the task that it is `partOf`. A `group` gets no agent of its own. */
  kind: Task['kind'] | 'step';
  partOf?: string;
  line?: number;
  section: string[];
  /** Those of its needs that the author did not state. */
  inferred: { id: string; reason: string }[];
  /** Tasks that go first because their paths overlap. */
  after: string[];
  red: boolean;
  /** Why it does not run, though it is not done. */
  leftOut?: string;
  if?: string;
  /** Those of its needs that count only on a condition. */
  conditions?: { id: string; if: string }[];
  /** What a construct makes its tasks from, under ids of their own. */
  body?: PlanEntry[];
  /** The file that a sub-plan was read from. */
  file?: string;
}

/** What would run, in what order, and why. */
export function planView(plan: Plan, settings: FullSettings): PlanView {
  const after = new Map(lower(plan, settings).nodes.map((spec) => [spec.id, spec.after]));
  const { format, notes, expect, gate, file } = plan;
  const unmapped = repoProblems(plan, settings).map(({ message }) => `Before it can run: ${message}`);
  const { tasks, checkpoints } = listing(plan.tasks, file, after);
  const leftOut = plan.checklist?.leftOut?.map(leftOutEntry) ?? [];
  const all = leftOut.length > 0 ? [...tasks, ...leftOut].sort(byLine) : tasks;
  return { format, tasks: all, checkpoints, notes: [...notes, ...unmapped], expect, gate };
}

const byLine = (a: PlanEntry, b: PlanEntry) => (a.line ?? 0) - (b.line ?? 0);

function leftOutEntry({ reason, ...entry }: LeftOut): PlanEntry {
  const idle = { paths: [], done: false, section: [], inferred: [], after: [], red: false };
  return { ...entry, ...idle, kind: 'prompt', leftOut: reason };
}

/** Of one plan or body, which was read from `file`. */
function listing(
  written: Task[],
  file: string,
  after = new Map<string, string[] | undefined>(),
): Pick<PlanView, 'tasks' | 'checkpoints'> {
  const tasks = allTasks(written);
  const groupOf = new Map(
    tasks.flatMap((task) => (task.kind === 'group' ? task.tasks.map((member) => [member, task.id] as const) : [])),
  );
  const isPlaced = (task: Task) => task.kind === 'checkpoint' && task.inferred === true;
  const hasBoxes = tasks.some((task) => task.box || task.steps?.length);
  const isListed = (task: Task) => !isPlaced(task) && (!hasBoxes || task.box !== undefined);

  // Needs name entries: a heading that is a task is no box, so its last step stands for it.
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const entriesFor = (id: string): string[] => {
    const task = byId.get(id);
    if (!task || isPlaced(task)) return [];
    if (isListed(task)) return [id];
    return task.kind === 'group'
      ? task.tasks.flatMap((child) => entriesFor(child.id))
      : (task.steps ?? []).slice(-1).map((step) => step.id);
  };

  const entries = tasks.flatMap((task): PlanEntry[] => {
    const { id, title, kind, line, section = [] } = task;
    const members = task.kind === 'group' ? task.tasks : [];
    const conditions = task.needs.flatMap((need) => (need.if === undefined ? [] : { id: need.id, if: need.if }));
    const innerFile = task.kind === 'plan' ? task.plan.file : file;
    const entry: PlanEntry = {
      id,
      title,
      needs: [...new Set([...task.needs, ...members].flatMap((need) => entriesFor(need.id)))],
      paths: 'paths' in task ? task.paths : [],
      done: task.box?.ticked ?? task.done ?? false,
      kind,
      partOf: groupOf.get(task),
      line,
      section,
      inferred: task.needs.flatMap(({ id: need, inferred: reason }) =>
        reason ? entriesFor(need).map((one) => ({ id: one, reason })) : [],
      ),
      after: after.get(id)?.flatMap(entriesFor) ?? [],
      red: 'red' in task && task.red === true,
      if: task.if,
      ...Object.fromEntries(Object.entries(task).filter(([field]) => STEERING.some((steering) => steering === field))),
      ...(conditions.length > 0 && { conditions }),
      ...(isConstruct(task) && { body: listing(bodyOf(task), innerFile).tasks }),
      ...(innerFile !== file && { file: innerFile }),
    };
    const steps = (task.steps ?? []).map(
      ({ ticked, ...step }): PlanEntry => ({ ...entry, ...step, done: ticked, kind: 'step', partOf: id }),
    );
    return isListed(task) ? [entry, ...steps] : steps;
  });
  const checkpoints = tasks
    .filter(isPlaced)
    .map(({ id, needs }) => ({ id, after: needs.flatMap((need) => entriesFor(need.id)) }));
  return { tasks: hasBoxes ? entries.sort(byLine) : entries, checkpoints };
}
