import type { NodeSpec } from '../../core/graph.ts';
import type { FullSettings } from '../../plan/defaults.ts';
import { lower } from '../../plan/lowering/index.ts';
import type { LeftOut, Plan, Tier } from '../../plan/plan.ts';
import { type Adjustment, adjustmentsOf } from '../../plan/planning/adjustments.ts';
import { arrangedPlan } from '../../plan/planning/arrange.ts';
import { isSolo } from '../../plan/planning/lanes.ts';
import { isRed, LAST, placeOf } from '../../plan/planning/sections.ts';
import { subjectOf } from '../../plan/subject.ts';
import { type Aside, allTasks, bodyOf, isConstruct, isPlaced, type Task } from '../../plan/task.ts';
import { repoProblems } from '../../plan/validation/names.ts';
import { withLikelyAgent } from '../start/cast.ts';
import { shapeAdjustments } from './waves.ts';

export interface PlanView extends Pick<Plan, 'expect' | 'gate'> {
  format: string;
  /** The plan's own, without those inside constructs. For a checklist, one for each box. */
  tasks: PlanEntry[];
  /** Those that Slipway placed. */
  checkpoints: { id: string; after: string[]; before: string[]; skipped?: string; pauses?: boolean }[];
  /** Each is among the notes too. */
  adjustments: Adjustment[];
  notes: string[];
}

/** The fields that steer a task, which its entry has as the plan gives them. */
const STEERING = [
  'join',
  'waitsFor',
  'hold',
  'verify',
  'repo',
  'cancelUnneeded',
  'optional',
  'approval',
  'expect',
  'gate',
  'sendBack',
  'agent',
  'fresh',
  'sectionNumber',
  'test',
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
  /** It may share a turn with its neighbours. */
  tiny?: boolean;
  /** Tasks that go first because their paths overlap, or to share a turn. */
  after: string[];
  red: boolean;
  /** Its tier, and the model and effort that it gets. */
  tier?: Tier;
  model?: string;
  effort?: string;
  /** Why it does not run, though it is not done. `leftOut` repeats the reason of one that is left out. */
  aside?: Aside;
  leftOut?: string;
  stories?: string[];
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
  const solo = isSolo(plan, settings);
  const { nodes } = lower(plan, withLikelyAgent({ ...settings, solo }));
  const { format, expect, gate, file } = plan;
  const unmapped = repoProblems(plan, settings).map(({ message }) => `Before it can run: ${message}`);
  const specs = new Map(nodes.map((spec) => [spec.id, solo ? { ...spec, after: [] } : spec]));
  const { tasks, checkpoints } = listing(arrangedPlan(plan, { ...settings, solo }), file, specs);
  const leftOut = plan.checklist?.leftOut?.map(leftOutEntry) ?? [];
  const all = leftOut.length > 0 ? [...tasks, ...leftOut].sort(byLine) : tasks;
  const adjustments = [...adjustmentsOf(plan, settings), ...shapeAdjustments(plan, settings, nodes)];
  const notes = [...plan.notes, ...adjustments.map(({ text }) => text), ...unmapped];
  return {
    format,
    tasks: all,
    checkpoints: checkpoints.map((one) => ({ ...one, pauses: settings.pause })),
    adjustments,
    notes,
    expect,
    gate,
  };
}

/** Each task of a section lists all of the section before, unless those are more than this. */
const MOST_BEFORE = 200;

const headingOf = (place: number) => (place === LAST ? 'Tests' : `Section ${place}`);

const byLine = (a: PlanEntry, b: PlanEntry) => (a.line ?? 0) - (b.line ?? 0);

function leftOutEntry({ reason, ...entry }: LeftOut): PlanEntry {
  const idle = { paths: [], done: false, section: [], inferred: [], after: [], red: false };
  return { ...entry, ...idle, kind: 'prompt', ...asideFields({ kind: 'left out', reason }) };
}

const asideFields = (aside: Aside | undefined) => ({
  aside,
  leftOut: aside?.kind === 'left out' ? aside.reason : undefined,
});

/** Of one plan or body, which was read from `file`. */
function listing(
  written: Task[],
  file: string,
  specs = new Map<string, NodeSpec>(),
): Pick<PlanView, 'tasks' | 'checkpoints'> {
  const tasks = allTasks(written);
  const groupOf = new Map(
    tasks.flatMap((task) => (task.kind === 'group' ? task.tasks.map((member) => [member, task.id] as const) : [])),
  );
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

  // A checkpoint between numbered sections stands for the one before it.
  const sourcesFor = (id: string): string[] => {
    const { after = [] } = byId.get(id) ?? {};
    return byId.get(id)?.kind === 'checkpoint' && after.length > 0 && after.length <= MOST_BEFORE
      ? after.flatMap(entriesFor)
      : entriesFor(id);
  };

  const entries = tasks.flatMap((task): PlanEntry[] => {
    const place = placeOf(task);
    const { id, title, kind, line, section = place === undefined ? [] : [headingOf(place)] } = task;
    const spec = specs.get(id);
    const { action } = spec ? subjectOf(spec) : {};
    const stated = new Set(task.needs.flatMap((need) => (need.inferred ? [] : need.id)));
    const members = task.kind === 'group' ? task.tasks : [];
    const conditions = task.needs.flatMap((need) => (need.if === undefined ? [] : { id: need.id, if: need.if }));
    const innerFile = task.kind === 'plan' ? task.plan.file : file;
    const entry: PlanEntry = {
      id,
      title,
      needs: [...new Set([...task.needs, ...members].flatMap((need) => sourcesFor(need.id)))],
      paths: 'paths' in task ? task.paths : [],
      done: task.box?.ticked ?? task.done ?? false,
      kind,
      partOf: groupOf.get(task) ?? task.partOf,
      stories: task.stories,
      ...asideFields(task.box?.ticked ? undefined : task.aside),
      line,
      section,
      inferred: task.needs.flatMap(({ id: need, inferred: reason }) =>
        reason ? sourcesFor(need).flatMap((one) => (stated.has(one) ? [] : { id: one, reason })) : [],
      ),
      after: spec?.after?.flatMap(entriesFor) ?? [],
      red: isRed(task),
      ...(action && 'agent' in action && { tier: action.tier, model: action.model, effort: action.effort }),
      ...(spec && subjectOf(spec).turn && { tiny: true }),
      if: task.if,
      ...Object.fromEntries(Object.entries(task).filter(([field]) => STEERING.some((steering) => steering === field))),
      ...(conditions.length > 0 && { conditions }),
      ...(isConstruct(task) && { body: listing(bodyOf(task), innerFile).tasks }),
      ...(innerFile !== file && { file: innerFile }),
    };
    const steps = (task.steps ?? []).map(
      ({ ticked, aside = task.aside, ...step }): PlanEntry => ({
        ...entry,
        ...step,
        ...asideFields(ticked ? undefined : aside),
        done: ticked,
        kind: 'step',
        partOf: id,
      }),
    );
    return isListed(task) ? [entry, ...steps] : steps;
  });
  const checkpoints = tasks
    .filter(isPlaced)
    .filter(({ done, aside }) => !done && !aside)
    .map(({ id, needs, after = [], skipped }) => ({
      id,
      after: [...needs.map((need) => need.id), ...after].flatMap(entriesFor),
      before: tasks.flatMap((task) => (task.needs.some((need) => need.id === id) ? entriesFor(task.id) : [])),
      skipped,
    }));
  return { tasks: hasBoxes ? entries.sort(byLine) : entries, checkpoints };
}
