import type { TaskGraph } from '../graph.ts';
import type { Task } from '../task.ts';
import { nearestAmong, remedy, shown } from '../wording.ts';
import { type Body, isPlanTop } from './bodies.ts';
import { isVariableName } from './constructs.ts';
import { holdersIn } from './edges.ts';
import type { Formula } from './formulas.ts';

export type Report = (message: string) => void;

/** Where in a body an expression is evaluated. With no task, the whole body has run. */
export interface Vantage {
  sight: Sight;
  task?: Task;
  when: Formula['when'];
}

/** What can be seen of one body, and from where. */
export class Sight {
  readonly body: Body;
  readonly variables: string[];
  /** Where the construct that holds the body stands. A plan sees nothing outside. */
  readonly outer?: Vantage;
  readonly holderOf: ReturnType<typeof holdersIn>;
  readonly nearestTask: ReturnType<typeof nearestAmong>;
  readonly nearestInput: ReturnType<typeof nearestAmong>;
  readonly #graph: TaskGraph;
  readonly #needs = new Map<Task, Set<string>>();
  /** Reads that a direct need does not explain. The graph settles them all at once. */
  readonly #indirect: { task: Task; other: Task; at: 'start' | 'end'; report(): void }[] = [];

  /** `around` is the sight of the body that holds this one, or for a judge that of the competitors. */
  constructor(body: Body, graph: TaskGraph, around: Sight | undefined) {
    this.body = body;
    this.#graph = graph;
    this.variables = body.variables.filter(isVariableName);
    if (around && !isPlanTop(body)) {
      this.outer = { sight: around, task: body.judged ? undefined : body.holder?.task, when: 'start' };
    }
    this.holderOf = holdersIn(body);
    this.nearestTask = nearestAmong([...body.byId.keys()]);
    this.nearestInput = this.outer?.sight.nearestInput ?? nearestAmong(Object.keys(body.plan.inputs));
  }

  /** `isOwn` says that the expression belongs to the vantage's task, rather than to a task within it. */
  read(id: string, { task, when }: Vantage, isOwn: boolean, report: Report): Task | undefined {
    const other = this.body.byId.get(id);
    if (!task || !other) return other;
    const early = (hint: string) => () => report(`it reads task ${shown(id)}, which may not have run yet; ${hint}`);
    if (when === 'made') early('only variables and the tasks outside can be read here')();
    else if (other === task) {
      report(`a task cannot read its own outcome; ${when === 'end' ? 'read `self`' : 'name a task that it needs'}`);
    } else if (typeof when === 'object') {
      const source = this.body.byId.get(when.id);
      const hint = `this condition is evaluated when ${shown(when.id)} is done, so move it to \`if\``;
      if (source) this.#indirect.push({ task: source, other, at: 'end', report: early(hint) });
    } else if (!this.#needsOf(task).has(id)) {
      const hint = `add that task to ${isOwn ? '`needs`' : `the \`needs\` of ${shown(task.id)}`}`;
      this.#indirect.push({ task, other, at: when, report: early(hint) });
    }
    return other;
  }

  reportUnordered(): void {
    for (const { report } of this.#graph.unordered(this.#indirect)) report();
  }

  #needsOf(task: Task): Set<string> {
    const needs = this.#needs.get(task) ?? new Set(task.needs.map(({ id }) => id));
    this.#needs.set(task, needs);
    return needs;
  }
}

/** The task that `tasks.ID` means: the one in the nearest body that has it. */
export function findTask(id: string, from: Vantage, report: Report): Task | undefined {
  const vantages = outwards(from);
  const having = vantages.filter(({ sight }) => sight.body.byId.has(id));
  // The id of a `do`, a judge or a planner is not the author's choice, so it hides no task outside.
  const vantage = having.find(({ sight }) => id !== fixedId(sight.body)) ?? having[0];
  if (vantage) return vantage.sight.read(id, vantage, vantage === from, report);

  const holder = vantages.map(({ sight }) => sight.holderOf(id)).find(Boolean);
  if (holder) report(`task ${shown(id)} is inside ${shown(holder.id)}; read that task's output, result or parts`);
  else {
    const nearest = vantages.map(({ sight }) => sight.nearestTask(id)).find(Boolean);
    const isSealed = vantages.at(-1)?.sight.body.holder !== undefined;
    const hint = isSealed
      ? 'a sub-plan sees only its own tasks, so pass the value under `with`'
      : 'name a task that it needs';
    report(`unknown task ${shown(id)}; ${remedy(nearest, hint)}`);
  }
  return undefined;
}

/** The task that `previous.ID` means: the one in the nearest loop that has it. */
export function findPrevious(id: string, from: Vantage, report: Report): Task | undefined {
  const loops = outwards(from).flatMap(({ sight }) => (sight.body.holder?.task.kind === 'loop' ? sight : []));
  const task = loops.map(({ body }) => body.byId.get(id)).find(Boolean);
  if (task) return task;
  const hint = remedy(loops[0]?.nearestTask(id), 'name one that it has');
  report(
    loops.length > 0 ? `the loop has no task ${shown(id)}; ${hint}` : '`previous` exists only in a `loop`; remove it',
  );
  return undefined;
}

function outwards(from: Vantage): Vantage[] {
  return from.sight.outer ? [from, ...outwards(from.sight.outer)] : [from];
}

function fixedId({ holder, judged }: Body): string | undefined {
  const kind = holder?.task.kind;
  if (kind === 'forEach' || kind === 'reduce') return 'do';
  return judged ? 'judge' : kind === 'planner' ? kind : undefined;
}
