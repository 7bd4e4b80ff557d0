import type * as z from 'zod';
import { type Mapping, plain, type Source, sourceAt } from '../../plan/source.ts';
import type { Findings } from '../syntax/findings.ts';
import { described, reportIssues, unknownField } from '../syntax/issues.ts';

const SEE_REFERENCE = "remove it, or see the fields in Slipway's docs/reference.md";

interface Reading {
  /** What the mapping is, for messages; empty for the top level. */
  subject: string;
  findings: Findings;
  /** Fields that the caller reads itself, entry by entry. */
  nested?: string[];
  /** Says why a field that is valid elsewhere is not valid here. */
  misplaced?(field: string, value: Source): string | undefined;
}

/** The fields that fit the schema. Each is parsed on its own, so that a fault in one leaves the others usable. */
export function readFields<Schema extends z.ZodObject>(
  mapping: Mapping,
  schema: Schema,
  { subject, findings, nested = [], misplaced }: Reading,
): Partial<z.output<Schema>> {
  const fields: Record<string, unknown> = {};
  const report = findings.about(subject, mapping);
  for (const [field, source] of mapping.entries) {
    if (nested.includes(field)) continue;
    if (!Object.hasOwn(schema.shape, field)) {
      report(
        [field],
        misplaced?.(field, source) ?? unknownField(field, Object.keys(schema.shape), { otherwise: SEE_REFERENCE }),
      );
      continue;
    }
    const { data, error } = schema.shape[field].safeParse(plain(source));
    if (error) reportIssues(error.issues, { root: mapping, base: [field] }, report);
    else fields[field] = respelled(data, source);
  }
  return fields as Partial<z.output<Schema>>;
}

/** The source if it is a mapping. Otherwise it is reported, with `wanted` finishing the words "must be". */
export function asMapping(
  source: Source,
  subject: string,
  wanted: string,
  findings: Findings,
  hint?: string,
): Mapping | undefined {
  if (source.kind === 'mapping') return source;
  if (source.kind === 'scalar' && source.reported) return undefined;
  findings.report('', source, `${subject} must be ${wanted}, but it is ${described(source)}${hint ? `; ${hint}` : ''}`);
  return undefined;
}

/** The given fields as lists, where the author may write a single item bare. */
export function asLists<Field extends string>(
  fields: Record<Field, string | string[] | undefined>,
): Partial<Record<Field, string[]>> {
  const lists: Partial<Record<Field, string[]>> = {};
  for (const field in fields) {
    const value: string | string[] | undefined = fields[field];
    if (value !== undefined) lists[field] = typeof value === 'string' ? [value] : value;
  }
  return lists;
}

/** Without the fields that are undefined, since a Plan is plain JSON. */
export function present<Fields extends object>(fields: Fields): Fields {
  const kept = {} as Fields;
  for (const field in fields) if (fields[field] !== undefined) kept[field] = fields[field];
  return kept;
}

/**
 * Where the schema made text of a number, the author's spelling is restored: `1.10` and `007` stay as written. What JSON
 * cannot hold becomes what it would be stored as.
 */
function respelled(value: unknown, source: Source): unknown {
  if (source.kind === 'scalar') return typeof value === 'string' ? source.text : stored(value);
  const entries = Object.entries(value as object).map(([key, item]) => [key, respelled(item, sourceAt(source, [key]))]);
  return source.kind === 'list'
    ? entries.map(([, item]) => item ?? null)
    : Object.fromEntries(entries.filter(([, item]) => item !== undefined));
}

const stored = (value: unknown): unknown => JSON.parse(JSON.stringify({ value })).value;
