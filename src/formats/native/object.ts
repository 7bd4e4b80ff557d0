import type { Source } from '../../plan/source.ts';
import { fileError } from '../text.ts';
import { MOST_DEPTH, TOO_DEEP } from './findings.ts';

/** A value built in code as a Source, all of it at `line`. A Map keeps its order, and a field that is `undefined` is absent. */
export function sourceOfObject(value: unknown, file: string, line?: number, depth = 0): Source {
  if (depth > MOST_DEPTH) throw fileError(file, TOO_DEEP, line);
  if (typeof value !== 'object' || value === null) return { kind: 'scalar', line, value, text: String(value) };
  const convert = (item: unknown) => sourceOfObject(item, file, line, depth + 1);
  if (Array.isArray(value)) return { kind: 'list', line, items: Array.from(value, convert) };
  const entries = (value instanceof Map ? [...value] : Object.entries(value)).filter(([, item]) => item !== undefined);
  return { kind: 'mapping', line, entries: new Map(entries.map(([key, item]) => [String(key), convert(item)])) };
}
