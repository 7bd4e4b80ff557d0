import { createRequire } from 'node:module';
import type { Ajv2020, ValidateFunction } from 'ajv/dist/2020.js';

export type JsonSchema = Record<string, unknown>;

const MOST_VIOLATIONS = 10;

let ajv: Ajv2020 | undefined;

function compile(schema: JsonSchema): ValidateFunction {
  if (!ajv) {
    // Loaded on first use, as most plans have no schema.
    const load = createRequire(import.meta.url);
    const loaded: typeof import('ajv/dist/2020.js') = load('ajv/dist/2020.js');
    ajv = new loaded.Ajv2020({ allErrors: true, ownProperties: true, strictTypes: false, strictTuples: false });
    load('ajv-formats')(ajv);
  }
  // Each schema stands alone, whatever its `$id`, and is read as 2020-12, whichever draft it names.
  return ajv.removeSchema().compile({ ...schema, $schema: undefined, $async: false });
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
  const result = resultIn(answer);
  if (result === undefined) return 'it holds no JSON';
  const validate = compile(schema);
  if (validate(result)) return undefined;
  const described = (validate.errors ?? []).slice(0, MOST_VIOLATIONS).map(({ instancePath, message, params }) => {
    const detail = params.allowedValues ?? params.additionalProperty;
    return `${instancePath || 'it'} ${message}${detail === undefined ? '' : ` (${JSON.stringify(detail)})`}`;
  });
  return described.join('; ').slice(0, 2000);
}

/** The JSON in an answer: all of it, or else its last fenced block that parses, or else what its outermost brackets hold. */
export function resultIn(answer: string): unknown {
  const fenced = Array.from(answer.matchAll(/^ *```.*\r?\n([\s\S]*?)^ *```/gm), ([, block = '']) => block).reverse();
  const between = ([open = '', close = '']: string) =>
    answer.slice(answer.indexOf(open), answer.lastIndexOf(close) + 1);
  const bracketed = ['{}', '[]']
    .filter(([open = '']) => answer.includes(open))
    .map(between)
    .sort((a, b) => b.length - a.length);
  for (const text of [answer, ...fenced, ...bracketed]) {
    const value = parseJson(text);
    if (value !== undefined) return value;
  }
  return undefined;
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
