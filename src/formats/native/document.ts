import { duration } from '../../plan/duration.ts';
import { unlessEmpty } from '../../plan/lists.ts';
import type { Limits, Plan } from '../../plan/plan.ts';
import type { Conclusion, Question, Task } from '../../plan/task.ts';
import { present } from './mapping.ts';
import { defaultTitle } from './title.ts';

// The way back from a Plan to what would be written, with each field in its shortest form.

/** A task or a plan, as it would be written. */
export type Written = Record<string, unknown>;

export function documentOf(plan: Plan, isInner = false): Written {
  const { name, checkTimeout, ...settings } = { ...plan.defaults, ...plan.settings };
  const inputs = Object.entries(plan.inputs).map(
    ([input, { line: _, ...declaration }]) => [input, declaration] as const,
  );
  return present({
    name,
    ...settings,
    ...limitsOf(settings),
    checkTimeout: timeOf(checkTimeout),
    ...(plan.checklist && { workspace: 'worktree' }),
    inputs: inputs.length > 0 ? new Map(inputs) : undefined,
    moreInputs: plan.moreInputs,
    tasks: tasksOf(plan.tasks, isInner),
    ...conclusionOf(plan),
  });
}

function tasksOf(tasks: Task[], isBody: boolean): Map<string, Written> {
  return new Map(tasks.map((task) => [task.id, taskOf(task, isBody)]));
}

/** Fields of the Plan that are written under another name, or not at all. */
const UNWRITTEN = new Set([
  'kind',
  'id',
  'line',
  'section',
  'sectionNumber',
  'done',
  'box',
  'steps',
  'tiny',
  'inferred',
  'items',
  'body',
  'contextAt',
  'written',
  'hold',
  'verify',
  'merges',
]);

export const writtenTask = (task: Task): Written => taskOf(task, false);

function taskOf(task: Task, isBody: boolean): Written {
  if (task.done && task.kind !== 'group') return present({ title: task.title || undefined, value: '' });
  const needs = task.needs.map(({ id, if: condition, redo }) =>
    (condition ?? redo) === undefined ? id : present({ task: id, if: condition, redo }),
  );
  const first = {
    title: (task.title !== defaultTitle(task, isBody) && task.title) || undefined,
    section: task.sectionNumber,
    needs: unlessEmpty(needs),
    join: task.join,
    if: task.if,
    approval: task.approval && shortQuestion(task.approval),
    ...(task.hold && { parked: true }),
    ...('repo' in task && task.repo?.own && { repo: present({ ...task.repo, own: undefined }) }),
  };
  const last = { ...contentOf(task, isBody), ...conclusionOf(task as Conclusion), sendBack: task.sendBack };
  const others = Object.entries(task).filter(([field]) => !(UNWRITTEN.has(field) || field in first || field in last));
  const work = (task.kind === 'prompt' || task.kind === 'run') && {
    ...limitsOf(task),
    paths: unlessEmpty(task.paths),
    takes: task.takes?.map((take) => (Object.keys(take).length === 1 ? take.from : take)),
  };
  return present({ ...first, ...Object.fromEntries(others), ...work, ...last });
}

/** The field that gives a task its kind, and the tasks that it holds. */
function contentOf(task: Task, isBody: boolean): Written {
  switch (task.kind) {
    case 'prompt':
      return { prompt: task.prompt };
    case 'run':
      return { run: task.run };
    case 'ask':
      return { ask: task.ask };
    case 'value':
      return { value: task.gate && task.value === '' ? undefined : task.value };
    case 'checkpoint':
      return { checkpoint: true };
    case 'group':
      return { tasks: tasksOf(task.tasks, isBody) };
    case 'forEach':
    case 'reduce':
      return { [task.kind]: task.items, do: taskOf(task.body[0], true) };
    case 'parallel':
    case 'race':
      return { [task.kind]: tasksOf(task.body, true) };
    case 'loop':
      return { loop: tasksOf(task.body, true), until: task.until };
    case 'tournament':
      return { tournament: tasksOf(task.body, true), judge: task.judge && taskOf(task.judge, true) };
    case 'plan':
      return { plan: documentOf(task.plan, true) };
    case 'planner':
      return { planner: taskOf(task.body[0], true) };
  }
}

function shortQuestion(question: Question): string | Question {
  return Object.keys(question).length === 1 ? question.ask : question;
}

function conclusionOf({ expect, output, result, gate }: Conclusion): Written {
  // A bare `agent` would be the other kind of gate.
  const short = (test: Conclusion['gate']) =>
    typeof test === 'object' && 'pass' in test && test.reason === undefined && test.pass !== 'agent' ? test.pass : test;
  return { expect: short(expect), output, result, gate: short(gate) };
}

function limitsOf({ backoff, timeout, idleTimeout, cache }: Limits): Written {
  return {
    backoff: timeOf(backoff),
    timeout: timeOf(timeout),
    idleTimeout: timeOf(idleTimeout),
    cache: cache && (Object.keys(cache).length === 0 || present({ ...cache, ttl: timeOf(cache.ttl) })),
  };
}

const timeOf = (milliseconds?: number) => (milliseconds === undefined ? undefined : duration(milliseconds));
