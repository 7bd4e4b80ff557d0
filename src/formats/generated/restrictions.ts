import { FUNCTIONS } from '../../plan/expressions/functions.ts';
import type { Plan, Settings, Tool } from '../../plan/plan.ts';
import type { Fault, Problem } from '../../plan/problem.ts';
import { lineOf, type Path } from '../../plan/source.ts';
import type { Conclusion, Task } from '../../plan/task.ts';
import { type Body, bodiesOf, isPlanTop, problemIn, problemsIn, UNREAD } from '../../plan/validation/bodies.ts';
import { formulasOf } from '../../plan/validation/formulas.ts';
import { poolProblems, unknownAgents } from '../../plan/validation/names.ts';
import { readingsOf } from '../../plan/validation/syntax.ts';
import { shown } from '../../plan/wording.ts';
import { RUN_WIDE } from '../include.ts';

export interface GeneratedLimits {
  /** What the answer is written in. By default the native form. */
  format?: string;
  formatOptions?: Record<string, unknown>;
  maxTasks: number;
  /** How many generated plans this one is inside of, counting itself. */
  depth: number;
  /** The names that the run has. */
  agents: string[];
  pools: string[];
  /** The tools that it may give, where the run has chosen some. */
  tools?: Tool[];
  /** The folder that the run was started in. */
  cwd?: string;
  /** The names that its planner's `with` gives. */
  inputs?: string[];
}

export const MOST_DEPTH = 5;
const MOST_LISTED = 200;
const MOST_NESTED = 2;
export const MOST = { jobs: 16, rounds: 100, retries: 20, repairs: 20, sendBacks: 20 };
export const FORBIDDEN = [
  'folder',
  'workspace',
  'env',
  'allow',
  'permissions',
  'protocol',
  'cache',
  'repo',
  'waitsFor',
  ...RUN_WIDE,
];

const CANNOT = 'a generated plan cannot';

/** Checking a default against a pattern would run a regular expression, so such a plan is checked no further. */
export const hasInputPatterns = (plan: Plan): boolean =>
  bodiesOf(plan).some((body) => Object.values(body.plan.inputs).some(({ pattern }) => pattern !== undefined));

/** What a plan does that one written by an agent may not: reach the machine, or cost without bound. */
export function restrictionProblems(plan: Plan, limits: GeneratedLimits): Problem[] {
  const explain = (name: string, known: string[]) =>
    `unknown agent ${shown(name)}; leave \`agent\` out${known.length > 0 ? `, or use one of ${known.join(', ')}` : ''}`;
  return [
    ...bodiesOf(plan).flatMap((body) => [
      ...(isPlanTop(body) ? headProblems(body, limits) : []),
      ...body.tasks.flatMap((task) =>
        problemsIn(body, task, [...kindFaults(task, limits), ...fieldFaults(task, limits), ...formulaFaults(task)]),
      ),
    ]),
    ...unknownAgents(plan, limits.agents, explain),
    ...poolProblems(plan, { pools: Object.fromEntries(limits.pools.map((name) => [name, 1])) }),
  ];
}

function* headProblems(body: Body, limits: GeneratedLimits): Generator<Problem> {
  const { plan } = body;
  const problem = (message: string, ...path: Path) => problemIn(body, undefined, message, lineOf(plan, path));
  yield* problemsIn(body, undefined, [...fieldFaults(plan.settings, limits), ...formulaFaults(plan)]);
  for (const [name, { command, use, program, jobs = 1 }] of Object.entries(plan.settings.agents ?? {})) {
    if ((command ?? use ?? program) !== undefined) {
      yield problem(
        `${CANNOT} give the agent ${shown(name)} a program; keep only its \`instructions\``,
        'agents',
        name,
      );
    }
    if (jobs > MOST.jobs) yield problem(`${CANNOT} have \`jobs\` above ${MOST.jobs}; lower it`, 'agents', name);
  }
  for (const [name, { pattern }] of Object.entries(plan.inputs)) {
    if (pattern !== undefined) yield problem(`${CANNOT} use regular expressions; remove \`pattern\``, 'inputs', name);
  }
}

function* kindFaults(task: Task, { depth, format = 'native' }: GeneratedLimits): Generator<Fault> {
  const fault = (message: string) => ({ message: `${CANNOT} ${message}`, line: lineOf(task, [task.kind]) });
  if (task.kind === 'run') yield fault('run commands; make it a `prompt` that asks an agent for the work');
  if (task.kind === 'checkpoint') yield fault('have checkpoints; remove it');
  if (task.kind === 'plan' && task.plan.format === UNREAD) yield fault('read plan files; write the tasks out');
  if (task.kind === 'planner' && depth >= MOST_DEPTH)
    yield fault('have a `planner` at this depth; write the tasks out');
  // Those in a translated plan come from its reader, not from the agent.
  if (task.kind === 'planner' && task.formatOptions && format === 'native')
    yield fault('set `formatOptions`; remove it');
  if ('items' in task && Array.isArray(task.items) && task.items.length > MOST_LISTED) {
    yield fault(`list over ${MOST_LISTED} items; put several into each`);
  }
}

function* fieldFaults(owner: Settings | Task, { depth, format = 'native', tools }: GeneratedLimits): Generator<Fault> {
  const fault = (field: string, message: string) => ({ message: `${CANNOT} ${message}`, line: lineOf(owner, [field]) });
  const fields = new Map(Object.entries(owner));
  // A translated plan's place comes from `formatOptions`. Its reader refuses one that the agent wrote.
  for (const field of format === 'native' ? [] : ['folder', 'workspace']) fields.delete(field);
  for (const field of FORBIDDEN) {
    if (fields.has(field) && !(field === 'cache' && !fields.get(field)))
      yield fault(field, `set \`${field}\`; remove it`);
  }
  for (const [field, most] of Object.entries(MOST)) {
    if (fields.get(field) > most) yield fault(field, `have \`${field}\` above ${most}; lower it`);
  }
  if (depth >= MOST_DEPTH && fields.get('tools')?.includes('spawn'))
    yield fault('tools', 'use the tool spawn at this depth; leave it out');
  const withheld = (fields.get('tools') ?? []).filter((tool: Tool) => tools && !tools.includes(tool));
  if (withheld.length > 0)
    yield fault('tools', `turn on tools that the run has turned off; leave out ${withheld.join(', ')}`);
  if (hasReference(fields.get('returns'))) yield fault('returns', 'use `$ref`; write the schema out');
  if (hasPattern(fields.get('returns')))
    yield fault('returns', 'use regular expressions; remove the patterns from `returns`');
}

function* formulaFaults(owner: Plan | Task): Generator<Fault> {
  const fault = (path: Path, message: string) => ({ message: `${CANNOT} ${message}`, line: lineOf(owner, path) });
  for (const formula of formulasOf(owner, true)) {
    const readings = readingsOf(formula, []);
    if (readings.some(({ nesting = 0 }) => nesting > MOST_NESTED)) {
      yield fault(
        formula.path,
        `nest or chain more than ${MOST_NESTED} of all, exists, exists_one, map, filter and cel.bind; simplify it`,
      );
    }
    for (const name of readings.flatMap(({ calls }) => calls)) {
      if (name === 'matches')
        yield fault(formula.path, 'use regular expressions; use contains() in place of matches()');
      else if (FUNCTIONS[name]?.isLocal) yield fault(formula.path, `call ${name}(); do without it`);
    }
  }
  const { gate } = owner as Conclusion;
  for (const [index, { matches, fits }] of typeof gate === 'object' && 'scorers' in gate
    ? gate.scorers.entries()
    : []) {
    if (hasReference(fits)) yield fault(['gate', 'scorers', index], 'use `$ref`; write the schema out');
    if (matches === undefined && !hasPattern(fits)) continue;
    yield fault(
      ['gate', 'scorers', index],
      'use regular expressions; score with `contains`, or a schema without patterns',
    );
  }
}

/** A property that is merely named "pattern" holds a schema, not text. */
const hasPattern = (schema: unknown) =>
  hasEntry(schema, (key, value) => key === 'patternProperties' || (key === 'pattern' && typeof value === 'string'));

/** References can double the work of a check at each step. */
const hasReference = (schema: unknown) =>
  hasEntry(schema, (key, value) => /^\$(ref|dynamicRef|recursiveRef)$/.test(key) && typeof value === 'string');

function hasEntry(schema: unknown, test: (key: string, value: unknown) => boolean): boolean {
  if (typeof schema !== 'object' || schema === null) return false;
  return Object.entries(schema).some(([key, value]) => test(key, value) || hasEntry(value, test));
}
