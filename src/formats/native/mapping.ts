import type * as z from 'zod';
import { nearestAmong, remedy, shown } from '../../plan/fault.ts';
import { type Mapping, type Path, type Source, sourceAt } from '../../plan/source.ts';
import type { Findings } from './findings.ts';

const NOT_YET_SUPPORTED = ['sendBack'];

/** What other tools call our fields, which no edit distance would find. */
const SYNONYMS: [RegExp, string][] = [
  [/^(depends.?on|dependencies|deps|after|requires)$/i, 'needs'],
  [/^(command|cmd|script|shell)$/i, 'run'],
  [/^(when|condition)$/i, 'if'],
  [/^(name|description)$/i, 'title'],
  [/^files$/i, 'paths'],
  [/^(concurrency|parallel)$/i, 'jobs'],
  [/^retry$/i, 'retries'],
];

interface Reading {
  /** What the mapping is, for messages; empty for the top level. */
  subject: string;
  findings: Findings;
  /** Fields that the caller reads itself, entry by entry. */
  nested?: string[];
  /** Says why a field that is valid elsewhere is not valid here. */
  misplaced?(field: string): string | undefined;
}

/** The fields that fit the schema. Each is parsed on its own, so that a fault in one leaves the others usable. */
export function readFields<Schema extends z.ZodObject>(
  mapping: Mapping,
  schema: Schema,
  { subject, findings, nested = [], misplaced }: Reading,
): Partial<z.output<Schema>> {
  const fields: Record<string, unknown> = {};
  for (const [field, source] of mapping.entries) {
    if (nested.includes(field)) continue;
    if (!Object.hasOwn(schema.shape, field)) {
      findings.report(subject, source, misplaced?.(field) ?? unknownField(field, Object.keys(schema.shape)));
      continue;
    }
    const { data, error } = schema.shape[field].safeParse(plain(source));
    if (!error) fields[field] = respelled(data, source);
    for (const { code, path, message } of innermost(error?.issues ?? [], [])) {
      const culprit = sourceAt(source, path);
      if (culprit.kind === 'scalar' && culprit.reported) continue;
      const actual = code === 'invalid_key' ? '' : `, but it is ${described(culprit)}`;
      findings.report(subject, culprit, `${fieldName(field, path)} must be ${message}${actual}`);
    }
  }
  return fields as Partial<z.output<Schema>>;
}

/** The source if it is a mapping. Otherwise it is reported, with `wanted` finishing the words "must be". */
export function asMapping(source: Source, subject: string, wanted: string, findings: Findings): Mapping | undefined {
  if (source.kind === 'mapping') return source;
  findings.report('', source, `${subject} must be ${wanted}, but it is ${described(source)}`);
  return undefined;
}

export function likelyField(field: string, known: string[]): string | undefined {
  const synonym = SYNONYMS.find(([pattern, name]) => pattern.test(field) && known.includes(name));
  return synonym?.[1] ?? nearestAmong(known)(field);
}

/** The given fields as lists, where the author may write a single item bare. */
export function asLists<Field extends string>(
  fields: Record<Field, string | string[] | undefined>,
): Partial<Record<Field, string[]>> {
  const present = Object.entries(fields).filter(([, value]) => value !== undefined);
  return Object.fromEntries(present.map(([field, value]) => [field, [value].flat()])) as Record<Field, string[]>;
}

function unknownField(field: string, known: string[]): string {
  if (NOT_YET_SUPPORTED.includes(field)) return `\`${field}\` is not supported yet; remove it`;
  const all = known.filter((name) => name !== '$schema').join(', ');
  return `unknown field ${shown(field)}; ${remedy(likelyField(field, known), `the fields here are ${all}`)}`;
}

function plain(source: Source): unknown {
  if (source.kind === 'scalar') return source.value;
  if (source.kind === 'list') return source.items.map(plain);
  return Object.fromEntries([...source.entries].map(([key, item]) => [key, plain(item)]));
}

/** Where the schema made text of a number, the author's spelling is restored: `1.10` and `007` stay as written. */
function respelled(value: unknown, source: Source): unknown {
  if (source.kind === 'scalar') return typeof value === 'string' ? source.text : value;
  const entries = Object.entries(value as object).map(([key, item]) => [key, respelled(item, sourceAt(source, [key]))]);
  return source.kind === 'list' ? entries.map(([, item]) => item) : Object.fromEntries(entries);
}

/** A list with one bad item fails every branch of "text or list"; the item is the thing to report. */
function innermost(issues: z.core.$ZodIssue[], base: Path): z.core.$ZodIssue[] {
  return issues.flatMap((issue) => {
    const path = [...base, ...issue.path];
    const inside = issue.code === 'invalid_union' ? issue.errors.flat().filter((inner) => inner.path.length > 0) : [];
    return inside.length > 0 ? innermost(inside, path) : [{ ...issue, path }];
  });
}

function fieldName(field: string, [key]: Path): string {
  if (key === undefined) return `\`${field}\``;
  return typeof key === 'number' ? `item ${key + 1} of \`${field}\`` : `${shown(key)} in \`${field}\``;
}

function described(source: Source): string {
  if (source.kind === 'list') return source.items.length > 0 ? 'a list' : 'an empty list';
  if (source.kind === 'mapping') return 'a mapping';
  if (typeof source.value === 'function') return 'a function';
  if (typeof source.value !== 'string') return source.text || 'empty';
  return /^(-?[\d.]+|true|false)$/.test(source.value)
    ? `the text ${shown(source.value)}, in quotes`
    : shown(source.value);
}
