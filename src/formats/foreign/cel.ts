import { literal, OPEN } from '../../plan/expressions/template.ts';

// Writing native expressions and templates.

/** A stretch of text: as it stands, or the value of an expression. */
export type Part = string | { expression: string; isText: boolean };

export const computed = (expression: string): Part => ({ expression, isText: true });

const LONGEST_LIST = 1000;

export function listOf(items: string[]): string {
  const [head, rest] = [items.slice(0, LONGEST_LIST), items.slice(LONGEST_LIST)];
  return `[${head.join(', ')}]${rest.length > 0 ? ` + ${listOf(rest)}` : ''}`;
}

/** The values are expressions. */
export function mapOf(fields: Record<string, string | undefined>): string {
  const entries = Object.entries(fields).filter(([, value]) => value !== undefined);
  return `{${entries.map(([key, value]) => `${JSON.stringify(key)}: ${value}`).join(', ')}}`;
}

/** An expression for a JSON value. */
export function constant(value: unknown): string {
  if (typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER) return value.toExponential();
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  if (Array.isArray(value)) return listOf(value.map(constant));
  // CEL's own maps cannot hold these keys.
  if (['constructor', 'prototype', '__proto__'].some((key) => Object.hasOwn(value, key))) {
    return `json(${constant(JSON.stringify(value))})`;
  }
  return mapOf(constants(value));
}

export const constants = (fields: object) =>
  Object.fromEntries(Object.entries(fields).map(([key, value]) => [key, constant(value)]));

const RESERVED =
  /^(as|break|const|continue|else|false|for|function|if|import|in|let|loop|namespace|null|package|return|true|var|void|while|__proto__|prototype)$/;

export function member(of: string, key: string): string {
  return /^[A-Za-z_]\w*$/.test(key) && !RESERVED.test(key) ? `${of}.${key}` : `${of}[${constant(key)}]`;
}

export const inserted = (expression: string) => `${OPEN} ${expression} }}`;

function joined(parts: Part[]): Part[] {
  const result: Part[] = [];
  for (const part of parts) {
    if (typeof part === 'string' && typeof result.at(-1) === 'string') result.push(result.pop() + part);
    else if (part !== '') result.push(part);
  }
  return result;
}

/** The text, if it does not depend on the run. */
export function fixedText(parts: Part[]): string | undefined {
  return parts.every((part) => typeof part === 'string') ? parts.join('') : undefined;
}

export function template(parts: Part[]): string {
  const text = joined(parts)
    .map((part) => (typeof part === 'string' ? literal(part) : inserted(part.expression)))
    .join('');
  // A native field may not be blank.
  return text.trim() ? text : inserted(constant(text));
}

export function concatenation(parts: Part[]): string {
  const texts = joined(parts).map((part) => {
    if (typeof part === 'string') return constant(part);
    return part.isText ? part.expression : `string(${part.expression})`;
  });
  return texts.join(' + ') || '""';
}

/** A condition that can stand beside `&&`. */
const tight = (condition: string) => (/\|\||\?/.test(condition) ? `(${condition})` : condition);

export function allOf(conditions: string[]): string {
  const open = conditions.filter((condition) => condition !== 'true');
  if (open.includes('false')) return 'false';
  return open.length > 1 ? open.map(tight).join(' && ') : (open[0] ?? 'true');
}

export function anyOf(conditions: string[]): string {
  const open = conditions.filter((condition) => condition !== 'false');
  return open.includes('true') ? 'true' : open.join(' || ') || 'false';
}

export function not(condition: string): string {
  return condition === 'true' ? 'false' : condition === 'false' ? 'true' : `!(${condition})`;
}
