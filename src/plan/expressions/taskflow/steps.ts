import type { Facts } from '../facts.ts';
import { jsonIn } from './json.ts';

export const SEPARATOR = '\n\n---\n\n';

/** The facts of the task that a phase, or one of its calls, became. */
export type Step = Facts;

export const isDone = ({ status }: Step) => status === 'done';

/** A failed call's error as the agent gave it. */
export const bareError = ({ error }: Step) => error.replace(/^the agent exited \d+: /, '');

/** What later phases read of a phase. One that has not run has nothing. */
export function outputOf(step: Step): string | undefined {
  if (step.status !== 'failed') return isDone(step) ? step.output : undefined;
  return (step.agent ? bareError(step) : step.output) || '[previous phase failed]';
}

/** What a placeholder names. `source` is what its first part stands for; of a list of tasks, the last done counts. */
export function resolve(source: unknown, placeholder: string): unknown {
  const [head, ...path] = placeholder.split('.');
  if (head === 'previous') return (source as Step[]).findLast(isDone)?.output;
  if (head !== 'steps') return walk(source, path);
  const [, field, ...rest] = path;
  const step = Array.isArray(source) ? (source as Step[]).at(-1) : (source as Step);
  const output = step && outputOf(step);
  if (output === undefined || field === 'output') return output;
  return walk(step?.result ?? jsonIn(output), rest);
}

function walk(value: unknown, path: string[]): unknown {
  return path.reduce(
    (parent, key) =>
      typeof parent === 'object' && parent !== null && Object.hasOwn(parent, key)
        ? Reflect.get(parent, key)
        : undefined,
    value,
  );
}

export function textOf(source: unknown, placeholder: string): string {
  const value = resolve(source, placeholder);
  if (value === undefined) return `{${placeholder}}`;
  return typeof value === 'string' ? value : value === null ? '' : JSON.stringify(value, null, 2);
}

const TRANSIENT =
  /rate.?limit|too many requests|overloaded|\b(429|502|503|504)\b|(service|temporarily) unavailable|timeout|timed out|ECONNRESET|ETIMEDOUT|socket hang up/i;
const ATTEMPTS_WHILE_TRANSIENT = 4;

export function mayRetry(call: Step, retries: number): boolean {
  if (call.timedOut) return false;
  if (call.attempt <= retries) return true;
  return call.attempt < ATTEMPTS_WHILE_TRANSIENT && TRANSIENT.test(`${call.error}\n${call.log}\n${call.output}`);
}
