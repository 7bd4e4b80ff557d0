import { emptyState, known, lineage, type Node, type State } from '../../core/state.ts';
import { step } from '../../core/step.ts';
import type { FullSettings } from '../../plan/defaults.ts';
import { inputsSoFar } from '../../plan/inputs.ts';
import { lower, usesWorktrees } from '../../plan/lowering/index.ts';
import type { InputValue, Plan } from '../../plan/plan.ts';
import { selectionNotes } from '../../plan/planning/adjustments.ts';
import type { Surroundings } from '../../plan/running/delivery.ts';
import { subjectOf } from '../../plan/subject.ts';
import type { Aside } from '../../plan/task.ts';
import { type Estimates, estimatesFrom, secondsOf } from '../../planner/forecast/estimates.ts';
import { guessingPorts } from '../../planner/forecast/guesses.ts';
import { endOf, play, type Span } from '../../planner/forecast/play.ts';
import { RefusalError } from '../errors.ts';
import type { Project } from '../project/home.ts';
import { withLikelyAgent } from '../start/cast.ts';
import { samplesOf } from './samples.ts';

/** Times are seconds from the start. */
export interface Forecast {
  makespan: number;
  /** How many are started. */
  agents: number;
  /** One for each of the plan's own tasks. `agent` is null for one that has none, and `start` is after its start-up. */
  schedule: Row[];
  /** Likewise for what constructs add. */
  parts: Row[];
  checks: { tasks: string[]; start: number; end: number }[];
  /** The tasks that each let the next begin, up to the last. */
  criticalPath: string[];
  jobs: number;
  moreJobs: { jobs: number; makespan: number; agents: number }[];
  startup: number;
  /** 0 when there is no check. */
  check: number;
  samples: Estimates['samples'];
  /** What was taken for granted, where the run hangs on an answer. */
  guesses: string[];
  /** What is set aside, brought in or paused for, where anything is. */
  notes?: string[];
}

interface Row {
  id: string;
  agent: number | null;
  start: number;
  end: number;
  /** What its agent spent just before `start`, if it was new. */
  startup?: number;
  /** The task whose turn it shares. */
  with?: string;
  /** It only spans the tasks in it. */
  group?: boolean;
  /** It does not run, and takes no time. */
  aside?: Aside['kind'];
}

export interface Knowledge {
  inputs: Record<string, InputValue>;
  /** Earlier runs of other agents say nothing of this one. */
  agent?: string;
  startup?: number;
  check?: number;
  /** The true seconds of tasks. */
  durations?: Map<string, number>;
}

/** Runs the real scheduler on a virtual clock. Nothing is stored, and no process starts. */
export function forecast(project: Project, plan: Plan, settings: FullSettings, knowledge: Knowledge): Forecast {
  const estimates = estimatesFrom(samplesOf(project, settings.check || undefined, knowledge.agent));
  const { startup = estimates.startup, check = settings.check ? estimates.check : 0, durations } = knowledge;
  const timing = {
    startup,
    check,
    secondsOf: ({ spec }: Node) => durations?.get(spec.id) ?? secondsOf(spec, estimates),
  };
  const guesses = new Set<string>();
  const surroundings: Omit<Surroundings, 'state'> = {
    inputs: inputsSoFar(plan, knowledge.inputs),
    run: { id: 'forecast', cwd: project.cwd, temp: '', data: '' },
    load: (output) => output ?? { text: '' },
    keep: ({ text, result }) => ({ text, result }),
  };
  const ports = guessingPorts(surroundings, (id, what) => guesses.add(`${id}: ${what}`));
  const playWith = (jobs: number) => {
    const state = emptyState();
    const cast = withLikelyAgent({ ...settings, jobs });
    const patch = lower(plan, cast, usesWorktrees(plan, settings) ? 'start' : undefined);
    const result = step({ state, ports, now: 0 }, { type: 'patch', patch });
    if ('refused' in result) throw new RefusalError(`${plan.file}: ${result.refused}. Correct the plan.`);
    const spans = play(state, ports, timing);
    return {
      state,
      spans,
      jobs,
      makespan: endOf(spans),
      agents: new Set(spans.flatMap(({ agent }) => agent ?? [])).size,
    };
  };

  const { state, spans, ...totals } = playWith(settings.jobs);
  const { maxJobs = Infinity } = settings;
  const more = new Set([1.5, 2, 4].map((times) => Math.min(maxJobs, Math.ceil(times * settings.jobs))));
  more.delete(settings.jobs);
  const moreJobs = Array.from(more, playWith).map(({ jobs, makespan, agents }) => ({ jobs, makespan, agents }));
  const rows = rowsOf(state, spans);
  const notes = selectionNotes(plan, settings).map(({ text }) => text);
  const isOwn = ({ id }: Row) => subjectOf(known(state.nodes, id).spec).name === undefined && !id.includes('/');
  return {
    ...totals,
    schedule: rows.filter(isOwn),
    parts: rows.filter((row) => !isOwn(row)),
    checks: spans.flatMap(({ isCheck, nodes, start, end }) => (isCheck ? { tasks: nodes.map(idOf), start, end } : [])),
    criticalPath: criticalPath(spans),
    moreJobs,
    startup,
    check,
    samples: estimates.samples,
    guesses: [...guesses],
    notes: notes.length > 0 ? notes : undefined,
  };
}

const idOf = ({ spec }: Node): string => spec.id;

function rowsOf(state: State, spans: Span[]): Row[] {
  const rows = new Map<Node, Row>();
  for (const { nodes, agent = null, from, start, end } of spans.filter(({ isCheck }) => !isCheck)) {
    for (const node of nodes.flatMap(lineage)) {
      const earlier = rows.get(node);
      const id = idOf(node);
      if (node === nodes[0]) rows.set(node, { id, agent, start, end, ...(start > from && { startup: start - from }) });
      else if (nodes.includes(node)) rows.set(node, { id, agent, start, end, with: nodes[0]?.spec.id });
      else {
        const span = { start: Math.min(start, earlier?.start ?? start), end: Math.max(end, earlier?.end ?? end) };
        rows.set(node, { id, agent: null, ...span, group: true });
      }
    }
  }
  return [...state.nodes.values()].flatMap((node) => {
    const row = rows.get(node);
    const at = (node.settledAt ?? 0) / 1000;
    const { authored, aside } = subjectOf(node.spec);
    if (authored)
      return row ?? { id: idOf(node), agent: null, start: at, end: at, ...(aside && { aside: aside.kind }) };
    return row && !row.group ? row : [];
  });
}

function criticalPath(spans: Span[]): string[] {
  const path: string[] = [];
  const finish = endOf(spans);
  for (let span = spans.findLast(({ end }) => end === finish); span; span = span.cause)
    if (!span.isCheck) path.push(...span.nodes.slice(0, 1).map(idOf));
  return path.reverse();
}
