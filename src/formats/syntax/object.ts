import { fileError } from '../../plan/problem.ts';
import type { Source } from '../../plan/source.ts';
import { MOST_DEPTH, TOO_DEEP, tooMany } from './findings.ts';

/** One that is held in several places counts in each. */
const MOST_VALUES = 5_000_000;

/** A value built in code as a Source, all of it at `line`. A Map keeps its order, and a field that is `undefined` is absent. */
export function sourceOfObject(root: unknown, file: string, line?: number): Source {
  let values = 0;
  function sourceOf(value: unknown, depth: number): Source {
    if (depth > MOST_DEPTH) throw fileError(file, TOO_DEEP, line);
    if (++values > MOST_VALUES) throw fileError(file, tooMany(MOST_VALUES, 'values'), line);
    if (typeof value !== 'object' || value === null) return { kind: 'scalar', line, value, text: String(value) };
    const convert = (item: unknown) => sourceOf(item, depth + 1);
    if (Array.isArray(value)) return { kind: 'list', line, items: Array.from(value, convert) };
    const entries = (value instanceof Map ? [...value] : Object.entries(value)).filter(
      ([, item]) => item !== undefined,
    );
    return { kind: 'mapping', line, entries: new Map(entries.map(([key, item]) => [String(key), convert(item)])) };
  }
  return sourceOf(root, 0);
}
