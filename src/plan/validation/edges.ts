import { TaskGraph } from '../graph.ts';
import type { Problem } from '../problem.ts';
import { lineOf } from '../source.ts';
import { allTasks, bodyOf, isConstruct, type Task } from '../task.ts';
import { aboutCycle, nearestAmong, remedy, shown } from '../wording.ts';
import { type Body, isPlanTop, problemIn } from './bodies.ts';

/** Faults of the fields that name other tasks of the same body. */
export function* edgeProblems(body: Body, graph: TaskGraph): Generator<Problem> {
  yield* unwaitedTargets(body, graph);
  const explain = explainer(body);
  const backwards: { task: Task; other: Task; field: string; line: number }[] = [];
  for (const task of body.tasks) {
    for (const { id, line } of task.needs) {
      if (!body.byId.has(id)) yield problemIn(body, task, `needs ${explain(id, 'need')}`, line);
    }
    for (const field of ['sendBack', 'cancelUnneeded'] as const) {
      const ids = task[field];
      for (const [index, id] of Array.isArray(ids) ? ids.entries() : []) {
        const [other, line] = [body.byId.get(id), lineOf(task, [field, index])];
        if (other) backwards.push({ task, other, field, line });
        else yield problemIn(body, task, `\`${field}\` names ${explain(id, 'id')}`, line);
      }
    }
    if (typeof task.join === 'object' && task.join.quorum > task.needs.length) {
      const message = `its quorum is ${task.join.quorum}, but it has ${task.needs.length} in \`needs\`; lower it, or add needs`;
      yield problemIn(body, task, message, lineOf(task, ['join']));
    }
  }
  for (const { task, other, field, line } of graph.unordered(backwards)) {
    const message = `\`${field}\` names ${shown(other.id)}, which does not come before it; name a task that it needs, directly or not`;
    yield problemIn(body, task, message, line);
  }
  for (const cycle of graph.cycles()) yield cycleProblem(cycle, body);
}

/** Says what an id is that the body lacks, and what to do about it. */
function explainer(body: Body): (id: string, what: string) => string {
  const nearest = nearestAmong(body.tasks.map(({ id }) => id));
  const holders = holdersIn(body);
  return (id, what) => {
    for (let inner = body; inner.holder && !isPlanTop(inner); inner = inner.holder.body) {
      const holder = shown(inner.holder.task.id);
      if (inner.holder.body.byId.has(id))
        return `${shown(id)}, which is outside ${holder}; move that ${what} to ${holder}`;
    }
    const holder = holders(id);
    if (holder) return `${shown(id)}, which is inside ${shown(holder.id)}; name ${shown(holder.id)} instead`;
    const hint = /[\s,]/.test(id)
      ? `write several ${what}s as a list: [a, b]`
      : remedy(nearest(id), `add that task, or remove the ${what}`);
    return `unknown task ${shown(id)}; ${hint}`;
  };
}

/** Finds the construct in `body` that has a task with some id. */
export function holdersIn(body: Body): (id: string) => Task | undefined {
  let holders: Map<string, Task> | undefined;
  return (id) => {
    holders ??= new Map(
      body.tasks
        .filter(isConstruct)
        .flatMap((task) => allTasks(bodyOf(task)).map((inner) => [inner.id, task] as const)),
    );
    return holders.get(id);
  };
}

function cycleProblem(cycle: Task[], { prefix, plan }: Body): Problem {
  const ids = cycle.map(({ id }) => prefix + id);
  const needs = cycle.map((task, index) => task.needs.find(({ id }) => id === cycle[(index + 1) % cycle.length]?.id));
  const groups = needs.includes(undefined) ? ', and a group starts before its tasks and ends after them' : '';
  return {
    message: aboutCycle(ids, groups),
    line: needs.find((need) => need?.line)?.line ?? cycle[0]?.line ?? 1,
    file: plan.file,
  };
}

/** A sender has to wait for its targets again, which it cannot do through a task that is not done again. */
function* unwaitedTargets(body: Body, graph: TaskGraph): Generator<Problem> {
  if (!body.tasks.some(({ needs }) => needs.some(({ redo }) => redo === false))) return;
  const pairs = body.tasks.flatMap((task) =>
    (task.sendBack ?? []).flatMap((id, index) => {
      const other = body.byId.get(id);
      return other && !task.needs.some((need) => need.id === id) ? { task, other, index } : [];
    }),
  );
  const neverWaited = new Set(graph.unordered(pairs));
  const redone = new TaskGraph(body.tasks, body.byId, ({ redo = true }) => redo);
  for (const { task, other, index } of redone.unordered(pairs.filter((pair) => !neverWaited.has(pair)))) {
    const message = `it would not wait for ${shown(other.id)} to be done again, as a need between them has \`redo: false\`; add ${shown(other.id)} to its own \`needs\``;
    yield problemIn(body, task, message, lineOf(task, ['sendBack', index]));
  }
}
