import { type ASTNode, Environment, type ParseResult } from '@marcbachmann/cel-js';
import type { InputValue } from './plan.ts';

/** What an expression can see. */
export interface Scope {
  inputs: Record<string, InputValue>;
  task(id: string): { status: string; output: string; result: unknown } | undefined;
}

/** A use of a variable: `tasks.api.output` has the variable `tasks`, the name `api` and the field `output`. */
export interface Reference {
  variable: 'inputs' | 'tasks';
  /** Absent when it is not written out, as in `tasks[inputs.which]`. */
  name?: string;
  field?: string;
}

/** The value of a CEL expression, as plain JSON. */
export function evaluate(expression: string, scope: Scope): unknown {
  try {
    const program = parse(expression);
    const tasks = new Map<string, unknown>();
    for (const { variable, name } of referencesIn(program.ast)) {
      if (variable !== 'tasks' || name === undefined || tasks.has(name)) continue;
      const task = scope.task(name);
      if (task) tasks.set(name, toCel({ status: task.status, output: task.output, result: task.result }));
    }
    return toJson(program({ inputs: toCel(scope.inputs), tasks }));
  } catch (error) {
    throw new Error(`cannot evaluate ${quoted(expression)}: ${reason(error)}`);
  }
}

export function holds(expression: string, scope: Scope): boolean {
  const value = evaluate(expression, scope);
  if (typeof value === 'boolean') return value;
  throw new Error(`${quoted(expression)} must be true or false, but it is ${clipped(JSON.stringify(value))}`);
}

/** What can be known without evaluating: the variables used, and either the CEL type or a fault. */
export function inspect(expression: string): { references: Reference[]; type?: string; fault?: string } {
  try {
    const program = parse(expression);
    const { type, error } = program.check();
    return { references: referencesIn(program.ast), type, fault: error && reason(error) };
  } catch (error) {
    return { references: [], fault: reason(error) };
  }
}

export function quoted(expression: string): string {
  return `\`${clipped(expression)}\``;
}

let environment: Environment | undefined;

function parse(expression: string): ParseResult {
  environment ??= createEnvironment();
  return environment.parse(expression);
}

// Numbers from inputs and JSON are doubles and `1` is an int, which plain CEL refuses to mix.
function createEnvironment(): Environment {
  const arithmetic: Record<string, (a: number, b: number) => number> = {
    '+': (a, b) => a + b,
    '-': (a, b) => a - b,
    '*': (a, b) => a * b,
    '/': (a, b) => a / b,
    '%': (a, b) => a % b,
  };
  const created = new Environment({ homogeneousAggregateLiterals: false, enableOptionalTypes: true })
    .registerVariable('inputs', 'map')
    .registerVariable('tasks', 'map')
    .registerOperator('double % double', (a, b) => a % b)
    .registerOperator('double == int', (a, b) => Number(a) === Number(b));
  for (const [operator, apply] of Object.entries(arithmetic)) {
    for (const signature of [`double ${operator} int`, `int ${operator} double`]) {
      created.registerOperator(`${signature}: double`, (a, b) => apply(Number(a), Number(b)));
    }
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
  return base.args === 'inputs' || base.args === 'tasks' ? [{ variable: base.args, name, field }] : [];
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

function toJson(value: unknown): unknown {
  if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(toJson);
  if (value instanceof Date) return value.toISOString();
  if (value instanceof Map || Object.getPrototypeOf(value) === Object.prototype) {
    const entries = value instanceof Map ? [...value] : Object.entries(value);
    return Object.fromEntries(entries.map(([key, item]) => [key, toJson(item)]));
  }
  throw new Error('its value has no JSON form; convert it with string() or orValue()');
}

function reason(error: unknown): string {
  const { summary, message } = error as { summary?: string; message: string };
  return clipped(summary ?? message, 200);
}

function clipped(text: string, length = 80): string {
  const line = text.trim().replace(/\s+/g, ' ');
  return line.length > length ? `${line.slice(0, length - 1)}…` : line;
}
