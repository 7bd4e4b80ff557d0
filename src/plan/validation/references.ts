import type { Reference } from '../expressions/expression.ts';
import { FACTS } from '../expressions/facts.ts';
import type { TaskGraph } from '../graph.ts';
import type { Problem } from '../problem.ts';
import { lineOf, type Path } from '../source.ts';
import type { Take, Task } from '../task.ts';
import { nearestAmong, remedy, shown } from '../wording.ts';
import { type Body, isPlanTop, problemIn } from './bodies.ts';
import { formulasOf } from './formulas.ts';
import { findPrevious, findTask, type Report, Sight, type Vantage } from './sight.ts';
import { readingsOf } from './syntax.ts';

const RUN_FIELDS = ['id', 'cwd', 'temp', 'data'];
/** Their conclusions see their own tasks: a loop's those of its latest round. */
const CONCLUDE_INSIDE = ['loop', 'parallel', 'race', 'tournament'];

/** Faults of expressions and `takes`: what does not parse, and what reads something that is not there, or not yet. */
export function referenceProblems(graphs: Map<Body, TaskGraph>, isMadeLater: (body: Body) => boolean): Problem[] {
  const problems: Problem[] = [];
  const sights = new Map<Body | undefined, Sight>();
  const insides = new Map<Task | undefined, Sight>();
  for (const [body, graph] of graphs) {
    const { holder, judged } = body;
    const sight = new Sight(body, graph, sights.get(judged ?? holder?.body));
    sights.set(body, sight);
    if (holder && !judged && CONCLUDE_INSIDE.includes(holder.task.kind)) insides.set(holder.task, sight);
  }

  function check(sight: Sight, task: Task | undefined): void {
    const { body } = sight;
    const owner = task ?? body.plan;
    const reporter = (path: Path, offset?: number) => (message: string) =>
      problems.push(problemIn(body, task, `in \`${String(path[0])}\`, ${message}`, lineOf(owner, path, offset)));
    for (const formula of formulasOf(owner, isMadeLater(body))) {
      const { when, path } = formula;
      const inside = when === 'end' && insides.get(task);
      const from = inside ? { sight: inside, when } : { sight, task, when };
      for (const { references, fault, offset } of readingsOf(formula, from.sight.variables)) {
        const report = reporter(path, offset);
        if (fault) report(fault);
        for (const reference of references) checkReference(reference, from, report);
      }
    }
    for (const [index, take] of (task && 'takes' in task && task.takes?.entries()) || []) {
      checkTake(take, { sight, task, when: 'start' }, reporter(['takes', index]));
    }
  }

  for (const sight of sights.values()) {
    if (isPlanTop(sight.body)) check(sight, undefined);
    for (const task of sight.body.tasks) check(sight, task);
  }
  for (const sight of sights.values()) sight.reportUnordered();
  return problems;
}

function checkReference({ variable, name, field }: Reference, from: Vantage, report: Report): void {
  const { body, nearestInput } = from.sight;
  if (variable === 'inputs') {
    if (name === undefined || body.plan.moreInputs || Object.hasOwn(body.plan.inputs, name)) return;
    report(`unknown input ${shown(name)}; ${remedy(nearestInput(name), 'declare it under `inputs`')}`);
  } else if (variable === 'run') checkField('`run`', name, RUN_FIELDS, report);
  else if (variable === 'self') {
    if (from.when === 'end') checkField('a task', name, FACTS, report);
    else
      report('`self` has no value yet; it can be read in `expect`, `output`, `result`, `gate`, `until` and `retryIf`');
  } else if (variable === 'tasks' || variable === 'previous') {
    const example = `${variable}.build or ${variable}["a-b"]`;
    if (name === undefined) report(`\`${variable}\` must be followed by an id that is written out, as in ${example}`);
    else if (variable === 'tasks' && field === 'sendBacksMade' && isInside(body, name)) return;
    else (variable === 'tasks' ? findTask : findPrevious)(name, from, report);
    checkField('a task', field, FACTS, report);
  }
}

/** A construct sends back only as it ends, so that count stands still while its tasks run. */
function isInside(body: Body, id: string): boolean {
  const holder = isPlanTop(body) ? undefined : body.holder;
  return holder !== undefined && (holder.body.byId.get(id) === holder.task || isInside(holder.body, id));
}

function checkField(owner: string, field: string | undefined, fields: string[], report: Report): void {
  if (field === undefined || fields.includes(field)) return;
  report(`${owner} has no ${shown(field)}; ${remedy(nearestAmong(fields)(field), `use one of ${fields.join(', ')}`)}`);
}

function checkTake({ from, previous, outer }: Take, own: Vantage, report: Report): void {
  const vantage = outer ? own.sight.outer : own;
  if (!vantage) report('`outer` goes with a task inside a construct; remove it');
  const source = vantage && (previous ? findPrevious : findTask)(from, vantage, report);
  if (source && !mayProduce(source)) report(`task ${shown(from)} leaves no products; name one that has \`produces\``);
}

function mayProduce(task: Task): boolean {
  if (task.kind === 'prompt' || task.kind === 'run') return task.produces !== undefined || 'protocol' in task;
  return !['ask', 'value', 'checkpoint'].includes(task.kind);
}
