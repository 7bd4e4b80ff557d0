import { isDeepStrictEqual } from 'node:util';
import { isObject, jsonIn } from './json.ts';

export interface Contract {
  type?: 'object' | 'array' | 'string' | 'number' | 'integer' | 'boolean' | 'null';
  properties?: Record<string, Contract>;
  required?: string[];
  items?: Contract;
  enum?: unknown[];
}

const MOST_VIOLATIONS = 8;
export const MISFIT = 'The answer does not fit its contract:';

export function violations(answer: string, contract: Contract): string[] {
  const value = jsonIn(answer);
  return value === undefined ? ['$: it holds no JSON'] : [...check(value, contract, '$')].slice(0, MOST_VIOLATIONS);
}

/** Empty when the answer fits. */
export function misfit(answer: string, contract: Contract): string {
  const found = violations(answer, contract);
  return found.length > 0 ? [MISFIT, ...found].join('\n- ') : '';
}

function* check(value: unknown, contract: Contract, path: string): Generator<string> {
  const { properties, required, items, enum: allowed } = contract;
  const wanted = contract.type ?? (properties || required ? 'object' : items && 'array');
  const actual = value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value;
  if (wanted && !(wanted === 'integer' ? Number.isInteger(value) : wanted === actual)) {
    yield `${path}: it must be of type ${wanted}, not ${actual}`;
    return;
  }
  if (allowed && !allowed.some((one) => isDeepStrictEqual(one, value))) {
    yield `${path}: it must be one of ${JSON.stringify(allowed)}`;
  }
  if (isObject(value)) {
    for (const key of required ?? []) if (!Object.hasOwn(value, key)) yield `${path}.${key}: it is absent`;
    for (const [key, inner] of Object.entries(properties ?? {})) {
      if (Object.hasOwn(value, key)) yield* check(value[key], inner, `${path}.${key}`);
    }
  } else if (items && Array.isArray(value)) {
    for (const [index, item] of value.entries()) yield* check(item, items, `${path}[${index}]`);
  }
}
