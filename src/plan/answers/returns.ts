import { createRequire } from 'node:module';
import type { Ajv2020, ValidateFunction } from 'ajv/dist/2020.js';
import { inTime } from '../expressions/cost.ts';

export type JsonSchema = Record<string, unknown>;

const MOST_VIOLATIONS = 10;
const MOST_COMPILED = 100;
const LONGEST_SCHEMA = 200_000;
/** Shallow enough that whatever stores or reads a result may recurse. */
const MOST_DEPTH = 1000;

let ajv: Ajv2020 | undefined;
/** By their text, as many tasks share a schema. */
const compiled = new Map<string, ValidateFunction>();

// Loaded on first use, as most plans have no schema.
function loadAjv(): Ajv2020 {
  const load = createRequire(import.meta.url);
  const loaded: typeof import('ajv/dist/2020.js') = load('ajv/dist/2020.js');
  const made = new loaded.Ajv2020({ allErrors: true, ownProperties: true, strictTypes: false, strictTuples: false });
  load('ajv-formats')(made);
  return made;
}

function compile(schema: JsonSchema): ValidateFunction {
  const text = JSON.stringify(schema);
  const known = compiled.get(text);
  if (known) return known;
  if (text.length > LONGEST_SCHEMA) throw new Error(`it has over ${LONGEST_SCHEMA.toLocaleString('en')} characters`);
  ajv ??= loadAjv();
  // Each schema stands alone, whatever its `$id`, and is read as 2020-12, whichever draft it names.
  const validate = ajv.removeSchema().compile({ ...schema, $schema: undefined, $async: false });
  if (compiled.size === MOST_COMPILED) compiled.clear();
  compiled.set(text, validate);
  return validate;
}

/** Why `schema` is no JSON Schema, if it is none. A misspelt keyword counts, as it would check nothing. */
export function schemaFault(schema: JsonSchema): string | undefined {
  try {
    compile(schema);
    return undefined;
  } catch (error) {
    return (error as Error).message.replace(/^(strict mode|schema is invalid): /, '').replaceAll('data/', '');
  }
}

/** How an answer fails to be what `schema` asks for, if it does. */
export function violation(schema: JsonSchema, answer: string): string | undefined {
  const result = firstIn(answer, parseAnyJson);
  if (result === undefined) return 'it holds no JSON';
  if (isTooDeep(result)) return `it nests over ${MOST_DEPTH.toLocaleString('en')} levels deep`;
  const validate = compile(schema);
  try {
    if (inTime(() => validate(result))) return undefined;
  } catch (error) {
    return `the schema cannot be checked: ${(error as Error).message}`;
  }
  const described = (validate.errors ?? []).slice(0, MOST_VIOLATIONS).map(({ instancePath, message, params }) => {
    const detail = params.allowedValues ?? params.additionalProperty;
    return `${instancePath || 'it'} ${message}${detail === undefined ? '' : ` (${JSON.stringify(detail)})`}`;
  });
  return described.join('; ').slice(0, 2000);
}

/** The JSON in an answer: all of it, or else its last fenced block that parses, or else what its outermost brackets hold. */
export const resultIn = (answer: string): unknown => firstIn(answer, parseJson);

function firstIn(answer: string, parse: (text: string) => unknown): unknown {
  const fenced = Array.from(answer.matchAll(/^ *```.*\r?\n([\s\S]*?)^ *```/gm), ([, block = '']) => block).reverse();
  const between = ([open = '', close = '']: string) =>
    answer.slice(answer.indexOf(open), answer.lastIndexOf(close) + 1);
  const bracketed = ['{}', '[]']
    .filter(([open = '']) => answer.includes(open))
    .map(between)
    .sort((a, b) => b.length - a.length);
  for (const text of [answer, ...fenced, ...bracketed]) {
    const value = parse(text);
    if (value !== undefined) return value;
  }
  return undefined;
}

/** Undefined if it is no JSON, or nests too deep to be used. */
export function parseJson(text: string): unknown {
  const value = parseAnyJson(text);
  return isTooDeep(value) ? undefined : value;
}

function isTooDeep(value: unknown, depth = 0): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return depth === MOST_DEPTH || Object.values(value).some((item) => isTooDeep(item, depth + 1));
}

function parseAnyJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
