import { inspect, quoted, type Reference } from './expression.ts';
import { type Fault, nearestAmong, remedy, shown, taskFault } from './fault.ts';
import type { TaskGraph } from './graph.ts';
import type { Plan, Task } from './plan.ts';
import { lineOf, type Path } from './source.ts';
import { literal, OPEN, placeholders } from './template.ts';

const TASK_FIELDS = ['output', 'result', 'status'];

/** An expression, and where in its task it stands. */
interface Use {
  task: Task;
  expression: string;
  path: Path;
  offset?: number;
}

/** Faults of expressions: those that do not parse, and those that read what is not there, or not there yet. */
export function referenceFaults(plan: Plan, tasks: Task[], byId: Map<string, Task>, graph: TaskGraph): Fault[] {
  const faults: Fault[] = [];
  const report = ({ task, path, offset }: Omit<Use, 'expression'>, message: string) =>
    faults.push(taskFault(task, `in \`${String(path[0])}\`, ${message}`, lineOf(task, path, offset)));
  const nearestInput = nearestAmong(Object.keys(plan.inputs));
  const nearestTask = nearestAmong(tasks.map(({ id }) => id));
  const indirect: (Use & { other: Task })[] = [];

  function checkReference(use: Use, needs: Set<string>, { variable, name, field }: Reference): void {
    if (variable === 'inputs') {
      if (name === undefined || Object.hasOwn(plan.inputs, name)) return;
      report(use, `unknown input ${shown(name)}; ${remedy(nearestInput(name), 'declare it under `inputs`')}`);
    } else if (name === undefined) {
      report(use, '`tasks` must be followed by an id that is written out, as in tasks.build or tasks["a-b"]');
    } else {
      const other = byId.get(name);
      if (!other) report(use, `unknown task ${shown(name)}; ${remedy(nearestTask(name), 'name a task that it needs')}`);
      else if (other === use.task) report(use, 'a task cannot read its own outcome; name a task that it needs');
      else if (!needs.has(name)) indirect.push({ ...use, other });
      if (field === undefined || TASK_FIELDS.includes(field)) return;
      const hint = remedy(nearestAmong(TASK_FIELDS)(field), 'use output, result or status');
      report(use, `a task has no ${shown(field)}; ${hint}`);
    }
  }

  function checkExpression(use: Use, needs: Set<string>): void {
    const { references, type, fault } = inspect(use.expression);
    if (fault) report(use, `${quoted(use.expression)} is not valid: ${fault}; ${syntaxRemedy(use, fault)}`);
    else if (use.path[0] === 'if' && type !== 'bool' && type !== 'dyn') {
      report(use, `${quoted(use.expression)} is of type ${type}; a condition must be true or false`);
    }
    // `tasks.a-b` reads as a subtraction, so its references are not the author's.
    if (fault && DASHED_NAME.test(use.expression)) return;
    for (const reference of references) checkReference(use, needs, reference);
  }

  for (const task of tasks) {
    const needs = new Set(task.needs.map(({ id }) => id));
    if (task.if !== undefined) checkExpression({ task, expression: task.if, path: ['if'] }, needs);
    for (const [path, template] of templatesOf(task)) {
      let read = 0;
      try {
        for (const { expression, start, end } of placeholders(template)) {
          checkExpression({ task, expression, path, offset: start }, needs);
          read = end;
        }
      } catch (unclosed) {
        report({ task, path, offset: template.indexOf(OPEN, read) }, (unclosed as Error).message);
      }
    }
  }
  for (const use of graph.unordered(indirect)) {
    report(use, `it reads task ${shown(use.other.id)}, which may not have run yet; add that task to \`needs\``);
  }
  return faults;
}

function templatesOf(task: Task): [Path, string][] {
  if (task.kind === 'ask') return [[['ask'], task.ask]];
  if (task.kind !== 'prompt' && task.kind !== 'run') return [];
  const env = Object.entries(task.env ?? {}).map(([name, value]): [Path, string] => [['env', name], value]);
  if (task.kind === 'prompt') return [[['prompt'], task.prompt], ...env];
  const argv = Array.isArray(task.run) ? task.run : [];
  return [...argv.map((argument, index): [Path, string] => [['run', index], argument]), ...env];
}

const DASHED_NAME = /\b(tasks|inputs)\.(\w+(?:-\w+)+|\d\w*(?:\.\d\w*)*)/;

function syntaxRemedy({ expression, path }: Use, fault: string): string {
  const condition = path[0] === 'if';
  if (condition && expression.includes(OPEN)) return 'write the condition bare, without ${{ }}';
  const [, variable, name] = DASHED_NAME.exec(expression) ?? [];
  if (name) return `write ${variable}["${name}"]`;
  if (!fault.startsWith('Unknown variable')) return 'write it in CEL, as in tasks.test.output == "ok" && !inputs.dry';
  const asText = condition ? 'text goes in quotes' : `${literal(OPEN)} gives the text ${OPEN}`;
  return `an expression can read inputs.NAME and tasks.ID, and ${asText}`;
}
