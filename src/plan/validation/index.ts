import { TaskGraph } from '../graph.ts';
import { declarationFaults } from '../inputs.ts';
import type { Plan } from '../plan.ts';
import type { Problem } from '../problem.ts';
import { TASK_ID } from '../schema/values.ts';
import { lineOf, writtenFor } from '../source.ts';
import type { Task } from '../task.ts';
import { atomicProblems } from './atomic.ts';
import { type Body, bodiesOf, isPlanTop, problemIn, problemsIn } from './bodies.ts';
import { conclusionFaults } from './conclusion.ts';
import { constructFaults } from './constructs.ts';
import { edgeProblems } from './edges.ts';
import { fieldFaults } from './fields.ts';
import { optionFaults } from './options.ts';
import { outsideFaults } from './outside.ts';
import { referenceProblems } from './references.ts';

/** The faults that a plan can have in any format, at any depth. `isInner` says that it will run as a sub-plan. */
export function planProblems(plan: Plan, isInner = false): Problem[] {
  const graphs = new Map(bodiesOf(plan).map((body) => [body, new TaskGraph(body.tasks, body.byId)]));
  const isMadeLater = (body: Body) => isInner || body.holder !== undefined;
  return [
    ...[...graphs].flatMap(([body, graph]) => [
      ...(isPlanTop(body) ? headProblems(body) : []),
      ...emptyProblems(body),
      ...idProblems(body),
      ...edgeProblems(body, graph),
      ...atomicProblems(body),
      ...body.tasks.flatMap((task) =>
        problemsIn(body, task, [
          ...fieldFaults(task, isMadeLater(body)),
          ...optionFaults(task),
          ...conclusionFaults(task),
          ...constructFaults(task),
          ...outsideFaults(task, body),
        ]),
      ),
    ]),
    ...referenceProblems(graphs, isMadeLater),
  ];
}

/** Of what stands above a plan's tasks. */
function headProblems(body: Body): Problem[] {
  const { plan } = body;
  const faults = [...fieldFaults(plan.settings), ...declarationFaults(plan.inputs), ...conclusionFaults(plan)];
  return problemsIn(body, undefined, faults);
}

function* emptyProblems(body: Body): Generator<Problem> {
  const problem = (task: Task | undefined, field: string, whole: string) => {
    const owner = task ?? body.plan.settings;
    const fault = writtenFor(owner, field)?.kind === 'list' ? `\`${field}\` is a list` : `${whole} has no tasks`;
    const remedy = `write each task under \`${field}\` by its id, with no dash, as in \`test: { run: npm test }\``;
    return problemIn(body, task, `${fault}; ${remedy}`, lineOf(owner, [field]));
  };
  if (isPlanTop(body) && body.tasks.length === 0) yield problem(undefined, 'tasks', 'the plan');
  for (const task of body.tasks) {
    if (task.kind === 'group' && task.tasks.length === 0) yield problem(task, 'tasks', 'the group');
    else if ('body' in task && task.body.length === 0) yield problem(task, task.kind, 'it');
  }
}

function* idProblems(body: Body): Generator<Problem> {
  for (const task of body.tasks) {
    if (!TASK_ID.test(task.id)) {
      const rule = 'an id cannot be empty, start with (, or hold /, white space or control characters';
      yield problemIn(body, task, `${rule}; rename it, and use \`title\` for free text`);
    }
    const first = body.byId.get(task.id);
    if (first !== task) {
      const where = first?.line ? `at line ${first.line}` : 'earlier';
      yield problemIn(body, task, `duplicate id, first used ${where}; ids are unique across groups, so rename one`);
    }
  }
}
