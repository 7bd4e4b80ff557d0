import type * as z from 'zod';
import { type Mapping, type Path, plain, type Source, sourceAt } from '../../plan/source.ts';
import { nearestAmong, remedy, shown } from '../../plan/wording.ts';
import type { Findings } from '../syntax/findings.ts';

const MOST_LISTED = 12;

/** What other tools call our fields, which no edit distance would find. */
const SYNONYMS: [RegExp, string][] = [
  [/^(depends.?on|dependencies|deps|after|requires)$/i, 'needs'],
  [/^(command|cmd|script|shell)$/i, 'run'],
  [/^(when|condition)$/i, 'if'],
  [/^(name|description)$/i, 'title'],
  [/^files$/i, 'paths'],
  [/^(concurrency|parallel)$/i, 'jobs'],
  [/^retry$/i, 'retries'],
  [/^(map|each|over|items)$/i, 'forEach'],
  [/^(body|step)$/i, 'do'],
  [/^(max.?)?(iterations|rounds)$/i, 'rounds'],
  [/^(cwd|dir|directory|working.?directory)$/i, 'folder'],
  [/^(system|system.?prompt)$/i, 'instructions'],
  [/^(args|inputs|params)$/i, 'with'],
  [/^id$/i, 'task'],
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
    for (const issue of innermost(error?.issues ?? [], [field])) reportIssue(issue, mapping, subject, findings);
  }
  return fields as Partial<z.output<Schema>>;
}

function reportIssue(issue: z.core.$ZodIssue, mapping: Mapping, subject: string, findings: Findings): void {
  const { path, message } = issue;
  const culprit = sourceAt(mapping, path);
  if (culprit.kind === 'scalar' && culprit.reported) return;
  if (issue.code === 'unrecognized_keys') {
    for (const key of issue.keys) {
      findings.report(subject, sourceAt(culprit, [key]), unknownField(key, message.split(' '), ` in ${placeOf(path)}`));
    }
  } else if (culprit === sourceAt(mapping, path.slice(0, -1))) {
    findings.report(
      subject,
      culprit,
      `${placeOf(path.slice(0, -1))} has no \`${String(path.at(-1))}\`; add it, as ${message}`,
    );
  } else {
    const actual = issue.code === 'invalid_key' ? '' : `, but it is ${described(culprit)}`;
    findings.report(subject, culprit, `${placeOf(path)} must be ${message}${actual}`);
  }
}

/** The source if it is a mapping. Otherwise it is reported, with `wanted` finishing the words "must be". */
export function asMapping(source: Source, subject: string, wanted: string, findings: Findings): Mapping | undefined {
  if (source.kind === 'mapping') return source;
  if (source.kind === 'scalar' && source.reported) return undefined;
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

function unknownField(field: string, known: string[], where = ''): string {
  const all =
    known.length > MOST_LISTED
      ? "remove it, or see the fields in Slipway's docs/plans.md"
      : `the fields here are ${known.join(', ')}`;
  return `unknown field ${shown(field)}${where}; ${remedy(likelyField(field, known), all)}`;
}

/** Where the schema made text of a number, the author's spelling is restored: `1.10` and `007` stay as written. */
function respelled(value: unknown, source: Source): unknown {
  if (source.kind === 'scalar') return typeof value === 'string' ? source.text : value;
  const entries = Object.entries(value as object).map(([key, item]) => [key, respelled(item, sourceAt(source, [key]))]);
  return source.kind === 'list' ? entries.map(([, item]) => item) : Object.fromEntries(entries);
}

/** A value with one bad part fails every branch of a union. The branch that it comes closest to has the thing to report. */
function innermost(issues: z.core.$ZodIssue[], base: Path): z.core.$ZodIssue[] {
  return issues.flatMap((issue) => {
    const path = [...base, ...issue.path];
    const isWithin = (inner: z.core.$ZodIssue) => inner.path.length > path.length || inner.code === 'unrecognized_keys';
    const [closest] = (issue.code === 'invalid_union' ? issue.errors : [])
      .map((branch) => innermost(branch, path))
      .filter((branch) => branch.some(isWithin))
      .sort((a, b) => strayFields(a, path) - strayFields(b, path));
    return closest ?? [{ ...issue, path }];
  });
}

function strayFields(issues: z.core.$ZodIssue[], { length }: Path): number {
  return issues.flatMap((issue) =>
    issue.code === 'unrecognized_keys' && issue.path.length === length ? issue.keys : [],
  ).length;
}

/** Such as: "min" in item 2 of "scorers" in `gate`. */
function placeOf([field, ...keys]: Path): string {
  return keys.reduce<string>(
    (place, key) => (typeof key === 'number' ? `item ${key + 1} of ${place}` : `${shown(key)} in ${place}`),
    `\`${String(field)}\``,
  );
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
