import { type Body, isPlanTop, problemIn } from './bodies.ts';
import { isVariableName } from './checks/constructs.ts';
import { holdersIn } from './checks/edges.ts';
import { readingsOf } from './checks/syntax.ts';
import { FACTS, type Reference } from './expression.ts';
import { nearestAmong, remedy, shown } from './fault.ts';
import { type Formula, formulasOf } from './formulas.ts';
import type { TaskGraph } from './graph.ts';
import type { Task } from './plan.ts';
import type { Problem } from './problem.ts';
import { lineOf, type Path } from './source.ts';

const RUN_FIELDS = ['id', 'cwd', 'temp', 'data'];
/** Their conclusions see their own tasks: a loop's those of its latest round. */
const CONCLUDE_INSIDE = ['loop', 'parallel', 'race', 'tournament'];

/** Where an expression is evaluated, which decides what it sees of `body`. With no task, the whole body has run. */
interface Vantage {
  body: Body;
  task?: Task;
  when: Formula['when'];
}

type Report = (message: string) => void;

/** Faults of expressions and `takes`: what does not parse, and what reads something that is not there, or not yet. */
export function referenceProblems(graphs: Map<Body, TaskGraph>, isMadeLater: (body: Body) => boolean): Problem[] {
  const problems: Problem[] = [];
  const sights = new Map(Array.from(graphs, ([body, graph]) => [body, new Sight(body, graph)]));
  const inner = new Map(
    Array.from(graphs.keys(), (body) => [body.holder?.task as Task | undefined, body.judged ?? body]),
  );

  /** The task that `id` means from `from`: the one in the nearest body that has it. */
  function find(id: string, from: Vantage, report: Report): Task | undefined {
    const vantages = outwards(from);
    const having = vantages.filter(({ body }) => body.byId.has(id));
    // The id of a `do`, a judge or a planner is not the author's choice, so it hides no task outside.
    const vantage = having.find(({ body }) => !hasFixedId(body, id)) ?? having[0];
    if (vantage) return sights.get(vantage.body)?.read(id, vantage, vantage === from, report);
    const around = vantages.map(({ body }) => sights.get(body));
    const holder = around.map((sight) => sight?.holderOf(id)).find(Boolean);
    const nearest = around.map((sight) => sight?.nearestTask(id)).find(Boolean);
    const sealed = vantages.at(-1)?.body.holder
      ? 'a sub-plan sees only its own tasks, so pass the value under `with`'
      : '';
    report(
      holder
        ? `task ${shown(id)} is inside ${shown(holder.id)}; read that task's output, result or parts`
        : `unknown task ${shown(id)}; ${remedy(nearest, sealed || 'name a task that it needs')}`,
    );
    return undefined;
  }

  function findPrevious(id: string, from: Vantage, report: Report): Task | undefined {
    const rounds = outwards(from).flatMap(({ body }) => (body.holder?.task.kind === 'loop' ? body : []));
    const round = rounds.find(({ byId }) => byId.has(id)) ?? rounds[0];
    const task = round?.byId.get(id);
    if (!round) report('`previous` exists only in a `loop`; remove it');
    else if (!task)
      report(
        `the loop has no task ${shown(id)}; ${remedy(sights.get(round)?.nearestTask(id), 'name one that it has')}`,
      );
    return task;
  }

  function checkReference({ variable, name, field }: Reference, from: Vantage, report: Report): void {
    const checkName = (owner: string, wanted: string | undefined, names: string[]) => {
      if (wanted === undefined || names.includes(wanted)) return;
      report(
        `${owner} has no ${shown(wanted)}; ${remedy(nearestAmong(names)(wanted), `use one of ${names.join(', ')}`)}`,
      );
    };
    const { inputs, moreInputs } = from.body.plan;
    if (variable === 'inputs' && name !== undefined && !moreInputs && !Object.hasOwn(inputs, name)) {
      report(
        `unknown input ${shown(name)}; ${remedy(sights.get(from.body)?.nearestInput(name), 'declare it under `inputs`')}`,
      );
    } else if (variable === 'run') checkName('`run`', name, RUN_FIELDS);
    else if (variable === 'self' && from.when !== 'end') {
      report('`self` has no value yet; it can be read in `expect`, `output`, `result`, `gate`, `until` and `retryIf`');
    } else if (variable === 'self') checkName('a task', name, FACTS);
    else if (variable === 'tasks' || variable === 'previous') {
      if (name !== undefined) (variable === 'tasks' ? find : findPrevious)(name, from, report);
      else
        report(
          `\`${variable}\` must be followed by an id that is written out, as in ${variable}.build or ${variable}["a-b"]`,
        );
      checkName('a task', field, FACTS);
    }
  }

  function checkOwner(body: Body, task: Task | undefined): void {
    const owner = task ?? body.plan;
    const reporter = (path: Path, offset?: number) => (message: string) =>
      problems.push(problemIn(body, task, `in \`${String(path[0])}\`, ${message}`, lineOf(owner, path, offset)));
    for (const formula of formulasOf(owner, isMadeLater(body))) {
      const { when, path } = formula;
      const inside = when === 'end' && task && CONCLUDE_INSIDE.includes(task.kind) && inner.get(task);
      const from = inside ? { body: inside, when } : { body, task, when };
      for (const { references, fault, offset } of readingsOf(formula, sights.get(from.body)?.variables ?? [])) {
        const report = reporter(path, offset);
        if (fault) report(fault);
        for (const reference of references) checkReference(reference, from, report);
      }
    }
    for (const [index, { from, previous, outer }] of (task && 'takes' in task && task.takes?.entries()) || []) {
      const report = reporter(['takes', index]);
      const vantage = outwards({ body, task, when: 'start' })[outer ? 1 : 0];
      if (!vantage) report('`outer` goes with a task inside a construct; remove it');
      const source = vantage && (previous ? findPrevious : find)(from, vantage, report);
      if (source && !mayProduce(source))
        report(`task ${shown(from)} leaves no products; name one that has \`produces\``);
    }
  }

  for (const body of graphs.keys()) {
    if (isPlanTop(body)) checkOwner(body, undefined);
    for (const task of body.tasks) checkOwner(body, task);
  }
  for (const sight of sights.values()) sight.reportUnordered();
  return problems;
}

/** A vantage, and those of the constructs around it, as far as the top of its plan. */
function outwards(from: Vantage): Vantage[] {
  const { holder, judged } = from.body;
  if (judged) return [from, ...outwards({ body: judged, when: 'end' })];
  return holder && !isPlanTop(from.body) ? [from, ...outwards({ ...holder, when: 'start' })] : [from];
}

function hasFixedId({ holder, judged }: Body, id: string): boolean {
  if (judged) return id === 'judge';
  const kind = holder?.task.kind;
  return kind === 'planner' ? id === kind : (kind === 'forEach' || kind === 'reduce') && id === 'do';
}

function mayProduce(task: Task): boolean {
  if (task.kind === 'prompt' || task.kind === 'run') return task.produces !== undefined || 'protocol' in task;
  return !['ask', 'value', 'checkpoint'].includes(task.kind);
}

/** What can be seen of one body, and from where. */
class Sight {
  readonly variables: string[];
  readonly holderOf: ReturnType<typeof holdersIn>;
  readonly nearestTask: ReturnType<typeof nearestAmong>;
  readonly #body: Body;
  readonly #graph: TaskGraph;
  readonly #needs = new Map<Task, Set<string>>();
  /** Reads that a direct need does not explain. The graph settles them all at once. */
  readonly #indirect: { task: Task; other: Task; at: 'start' | 'end'; report(): void }[] = [];
  #nearestInput?: ReturnType<typeof nearestAmong>;

  constructor(body: Body, graph: TaskGraph) {
    this.#body = body;
    this.#graph = graph;
    this.variables = body.variables.filter(isVariableName);
    this.holderOf = holdersIn(body);
    this.nearestTask = nearestAmong([...body.byId.keys()]);
  }

  nearestInput(name: string): string | undefined {
    this.#nearestInput ??= nearestAmong(Object.keys(this.#body.plan.inputs));
    return this.#nearestInput(name);
  }

  /** `isOwn` says that the expression belongs to the vantage's task, rather than to a task within it. */
  read(id: string, { task, when }: Vantage, isOwn: boolean, report: Report): Task | undefined {
    const other = this.#body.byId.get(id);
    if (!task || !other) return other;
    const early = (remedy: string) => () => report(`it reads task ${shown(id)}, which may not have run yet; ${remedy}`);
    if (when === 'made') early('only variables and the tasks outside can be read here')();
    else if (other === task) {
      report(`a task cannot read its own outcome; ${when === 'end' ? 'read `self`' : 'name a task that it needs'}`);
    } else if (typeof when === 'object') {
      const source = this.#body.byId.get(when.id);
      const remedy = `this condition is evaluated when ${shown(when.id)} is done, so move it to \`if\``;
      if (source) this.#indirect.push({ task: source, other, at: 'end', report: early(remedy) });
    } else if (!this.#needsOf(task).has(id)) {
      const remedy = `add that task to ${isOwn ? '`needs`' : `the \`needs\` of ${shown(task.id)}`}`;
      this.#indirect.push({ task, other, at: when, report: early(remedy) });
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
