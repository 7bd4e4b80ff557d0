import { type ASTNode, Environment, type ParseResult } from '@marcbachmann/cel-js';
import { clipped, oneLine } from '../wording.ts';
import { CHARACTERS_AN_ITEM, inTime, meter, requireSize } from './cost.ts';
import { FACTS, type Facts } from './facts.ts';
import { FUNCTIONS } from './functions.ts';

/** What an expression can see. Only what it names is read. */
export interface Scope {
  inputs: Record<string, unknown>;
  task(id: string): Partial<Facts> | undefined;
  previous?(id: string): Partial<Facts> | undefined;
  self?(): Partial<Facts>;
  /** `run`, and the variables of the constructs around. */
  variables?: Record<string, () => unknown>;
}

/** Every expression has these. */
export const VARIABLES = ['inputs', 'tasks', 'self', 'run'];

/** A use of a variable: `tasks.api.output` has the variable `tasks`, the name `api` and the field `output`. */
export interface Reference {
  variable: string;
  /** Absent when it is not written out, as in `tasks[inputs.which]`. */
  name?: string;
  field?: string;
}

/** The value of a CEL expression, as plain JSON. */
export function evaluate(expression: string, scope: Scope): unknown {
  try {
    const program = parse(expression, [...Object.keys(scope.variables ?? {}), ...(scope.previous ? ['previous'] : [])]);
    const values = valuesFor(referencesIn(program.ast), scope);
    meter(nodesIn(program.ast));
    return toJson(bounded(program, () => program(values)));
  } catch (error) {
    throw new Error(`cannot evaluate ${quoted(expression)}: ${reason(error)}`);
  }
}

/** The clock costs more than most expressions do, so it watches only those that can repeat work. */
function bounded<Result>({ ast }: ParseResult, work: () => Result): Result {
  return callsIn(ast).some((name) => name === 'matches' || BINDERS.includes(name)) ? inTime(work) : work();
}

function valuesFor(references: Reference[], scope: Scope): Record<string, unknown> {
  const values = { inputs: toCel(scope.inputs), tasks: new Map(), previous: new Map(), self: new Map() };
  const variables = new Map<string, unknown>();
  const copy = (facts: Partial<Facts>, field: string | undefined, into: Map<string, unknown>) => {
    for (const fact of FACTS) {
      if ((field ?? fact) === fact && fact in facts && !into.has(fact)) into.set(fact, toCel(facts[fact]));
    }
    return into;
  };
  const found = new Map<string, Partial<Facts> | undefined>();
  for (const { variable, name, field } of references) {
    if (variable === 'self') copy(scope.self?.() ?? {}, name, values.self);
    else if (variable === 'tasks' || variable === 'previous') {
      if (name === undefined) continue;
      const key = `${variable}.${name}`;
      if (!found.has(key)) found.set(key, variable === 'tasks' ? scope.task(name) : scope.previous?.(name));
      const facts = found.get(key);
      if (facts) values[variable].set(name, copy(facts, field, values[variable].get(name) ?? new Map()));
    } else if (Object.hasOwn(scope.variables ?? {}, variable) && !variables.has(variable)) {
      variables.set(variable, toCel(scope.variables?.[variable]?.()));
    }
  }
  return Object.assign(Object.fromEntries(variables), values);
}

export function holds(expression: string, scope: Scope): boolean {
  const value = evaluate(expression, scope);
  if (typeof value === 'boolean') return value;
  throw new Error(`${quoted(expression)} must be true or false, but it is ${clipped(JSON.stringify(value))}`);
}

interface Inspection {
  references: Reference[];
  /** The functions and methods that it calls. */
  calls: string[];
  /** How many comprehensions and binds stand in or on one another. */
  nesting?: number;
  type?: string;
  fault?: string;
}

/** What can be known without evaluating. `variables` are those of the constructs around it. */
export function inspect(expression: string, variables: string[] = []): Inspection {
  try {
    const program = parse(expression, variables);
    const { type, error } = bounded(program, program.check);
    const known = [...VARIABLES, ...variables];
    const references = referencesIn(program.ast).filter(({ variable }) => known.includes(variable));
    return {
      references,
      calls: callsIn(program.ast),
      nesting: nestingIn(program.ast),
      type,
      fault: error && reason(error),
    };
  } catch (error) {
    return { references: [], calls: [], fault: reason(error) };
  }
}

export function quoted(expression: string): string {
  return `\`${clipped(oneLine(expression))}\``;
}

/** One for each set of variables. */
const environments = new Map<string, Environment>();

function parse(expression: string, variables: string[]): ParseResult {
  const names = [...new Set([...VARIABLES, ...variables])].sort();
  const environment = environments.get(names.join()) ?? createEnvironment(names);
  environments.set(names.join(), environment);
  return environment.parse(expression);
}

// Numbers from inputs and JSON are doubles and `1` is an int, which plain CEL refuses to mix.
function createEnvironment(variables: string[]): Environment {
  const arithmetic: Record<string, (a: number, b: number) => number> = {
    '+': (a, b) => a + b,
    '-': (a, b) => a - b,
    '*': (a, b) => a * b,
    '/': (a, b) => a / b,
    '%': (a, b) => a % b,
  };
  const created = new Environment({ homogeneousAggregateLiterals: false, enableOptionalTypes: true })
    .registerOperator('double % double', (a, b) => a % b)
    .registerOperator('double == int', (a, b) => Number(a) === Number(b));
  for (const [operator, apply] of Object.entries(arithmetic)) {
    for (const signature of [`double ${operator} int`, `int ${operator} double`]) {
      created.registerOperator(`${signature}: double`, (a, b) => apply(Number(a), Number(b)));
    }
  }
  for (const name of variables) created.registerVariable(name, VARIABLES.includes(name) ? 'map' : 'dyn');
  for (const [name, { call }] of Object.entries(FUNCTIONS)) {
    const signature = `${name}(${Array(call.length).fill('dyn').join(', ')}): dyn`;
    created.registerFunction(signature, (...values) =>
      toCel(call(...(values.map((value) => toJson(value)) as never[]))),
    );
  }
  return created;
}

function referencesIn(node: unknown): Reference[] {
  if (Array.isArray(node)) return node.flatMap(referencesIn);
  if (!isNode(node)) return [];
  const keys: string[] = [];
  let base = node;
  for (let step = access(base); step; step = access(base)) {
    keys.push(step.key);
    base = step.of;
  }
  if (base.op !== 'id') return referencesIn(base.args);
  const [name, field] = keys.reverse();
  return [{ variable: base.args, name, field }];
}

function nodesIn(node: unknown, found: ASTNode[] = []): ASTNode[] {
  if (Array.isArray(node)) for (const item of node) nodesIn(item, found);
  if (!isNode(node)) return found;
  found.push(node);
  return nodesIn(node.args, found);
}

function callsIn(ast: ASTNode): string[] {
  return nodesIn(ast).flatMap((node) => (node.op === 'call' || node.op === 'rcall' ? node.args[0] : []));
}

const BINDERS = ['all', 'exists', 'exists_one', 'map', 'filter', 'bind'];

/** A chain counts too, as each link can double what the one before gave. */
function nestingIn(node: unknown): number {
  if (Array.isArray(node)) return node.reduce((most: number, item) => Math.max(most, nestingIn(item)), 0);
  if (!isNode(node)) return 0;
  return Number(node.op === 'rcall' && BINDERS.includes(node.args[0])) + nestingIn(node.args);
}

/** Reads `x.key` and `x["key"]`. */
function access(node: ASTNode): { of: ASTNode; key: string } | undefined {
  if (node.op === '.' || node.op === '.?') return { of: node.args[0], key: node.args[1] };
  if (node.op !== '[]' && node.op !== '[?]') return undefined;
  const [of, key] = node.args;
  return key.op === 'value' && typeof key.args === 'string' ? { of, key: key.args } : undefined;
}

function isNode(value: unknown): value is ASTNode {
  return typeof value === 'object' && value !== null && 'op' in value;
}

// The library tells types by `constructor`, which is a fair key in JSON, so objects go in as Maps.
function toCel(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(toCel);
  if (typeof value !== 'object' || value === null) return value ?? null;
  return new Map(Object.entries(value).map(([key, item]) => [key, toCel(item)]));
}

/** A list that holds another twice is small in memory, but not once it is written out. */
function toJson(value: unknown, size = { characters: 0 }): unknown {
  size.characters += CHARACTERS_AN_ITEM + (typeof value === 'string' ? value.length : 0);
  requireSize(size.characters);
  if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => toJson(item, size));
  if (value instanceof Date) return value.toISOString();
  if (value instanceof Map || Object.getPrototypeOf(value) === Object.prototype) {
    const entries = value instanceof Map ? [...value] : Object.entries(value);
    return Object.fromEntries(entries.map(([key, item]) => [toJson(key, size), toJson(item, size)]));
  }
  throw new Error('its value has no JSON form; convert it with string() or orValue()');
}

function reason(error: unknown): string {
  if (error instanceof RangeError && /call stack/.test(error.message)) return 'it is too long or nests too deep';
  const { summary, message } = error as { summary?: string; message: string };
  return clipped(oneLine(summary ?? message), 200);
}
