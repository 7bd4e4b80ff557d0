import type { Plan } from '../plan.ts';
import type { Fault, Problem } from '../problem.ts';
import { allTasks, type Construct, isConstruct, type Task } from '../task.ts';
import { shown } from '../wording.ts';

/** The format of a sub-plan that is only named so far, by its `file`, or that could not be read. */
export const UNREAD = 'unread';

/** Tasks that share one set of ids: those of a plan, or of a construct. */
export interface Body {
  /** The innermost plan that they are part of. */
  plan: Plan;
  /** With the tasks of groups. */
  tasks: Task[];
  byId: Map<string, Task>;
  /** What messages put in front of their ids, such as `polish/`. */
  prefix: string;
  /** Those that the constructs around define. */
  variables: string[];
  /** The construct that holds them. Absent at the top of the run. */
  holder?: { task: Construct; body: Body };
  /** The competitors, for a judge. */
  judged?: Body;
}

export const isPlanTop = ({ holder }: Body): boolean => !holder || holder.task.kind === 'plan';

/** Every body at any depth, each before those within it. */
export function bodiesOf(plan: Plan): Body[] {
  const bodies = [bodyWith(plan.tasks, { plan, prefix: '', variables: [] })];
  // The list grows as it is walked.
  for (const body of bodies) {
    for (const task of body.tasks) if (isConstruct(task)) bodies.push(...bodiesIn(task, body));
  }
  return bodies;
}

function bodiesIn(task: Construct, body: Body): Body[] {
  const holder = { task, body };
  const prefix = `${body.prefix}${task.id}/`;
  if (task.kind === 'plan') {
    const { plan } = task;
    if (plan.format === UNREAD) return [];
    return [bodyWith(plan.tasks, { plan, prefix: plan.file === body.plan.file ? prefix : '', variables: [], holder })];
  }
  const place = { plan: body.plan, prefix, variables: [...body.variables, ...variablesOf(task)], holder };
  const inner = bodyWith(task.body, place);
  if (task.kind !== 'tournament' || !task.judge) return [inner];
  return [inner, bodyWith([task.judge], { ...place, variables: [...place.variables, 'entries'], judged: inner })];
}

function bodyWith(written: Task[], place: Omit<Body, 'tasks' | 'byId'>): Body {
  const tasks = allTasks(written);
  // Reversed, so that the first of two tasks keeps their id.
  return { ...place, tasks, byId: new Map(tasks.toReversed().map((task) => [task.id, task])) };
}

function variablesOf(task: Construct): string[] {
  if (task.kind === 'forEach') return [task.as ?? 'item', 'index'];
  if (task.kind === 'reduce') return ['items', 'level', 'index'];
  return task.kind === 'loop' ? ['round', 'previous'] : [];
}

/** A fault of one of a body's tasks or, with no task, of its plan. */
export function problemIn(body: Body, task: Task | undefined, message: string, line = task?.line ?? 1): Problem {
  const name = task ? body.prefix + task.id : body.prefix.slice(0, -1);
  return { message: task || name ? `task ${shown(name)}: ${message}` : message, line, file: body.plan.file };
}

export function problemsIn(body: Body, task: Task | undefined, faults: Iterable<Fault>): Problem[] {
  return Array.from(faults, ({ message, line }) => problemIn(body, task, message, line));
}
