import type * as z from 'zod';
import { type Path, type Source, sourceAt } from '../../plan/source.ts';
import { nearestAmong, remedy, shown } from '../../plan/wording.ts';
import type { Report } from './findings.ts';

// A schema's issues as messages, alike in every format.

const MOST_LISTED = 12;

/** The names that tools have for one idea, which no edit distance would find. Case, `-` and `_` do not count. */
const SYNONYMS = [
  'needs dependsOn depends dependencies deps after requires blockedBy',
  'run command cmd script shell',
  'title name description',
  'prompt task goal description instruction',
  'if when condition',
  'paths files',
  'jobs concurrency parallel',
  'retries retry',
  'timeout timeoutSec timeoutMinutes',
  'optional continueOnError allowFailure',
  'env environment',
  'tasks steps stages',
  'forEach map each over items',
  'do body step',
  'rounds iterations maxRounds maxIterations',
  'folder cwd dir directory workingDirectory',
  'instructions system systemPrompt',
  'with args inputs params',
  'task id',
].map((names) => names.split(' '));

/** The field among `known` that the author likely meant. */
export function likelyField(field: string, known: string[]): string | undefined {
  const bare = field.replace(/[-_ ]/g, '').toLowerCase();
  const synonyms = SYNONYMS.filter((names) => names.some((name) => name.toLowerCase() === bare)).flat();
  return synonyms.find((name) => known.includes(name)) ?? nearestAmong(known)(field);
}

/** The fields of `known` that `source` has yet to give. */
export const absentFrom = (source: Source, known: string[]): string[] =>
  known.filter((name) => !(source.kind === 'mapping' && source.entries.has(name)));

/** `otherwise` is the remedy where the fields are too many to list. */
export function unknownField(field: string, known: string[], { where = '', otherwise = 'remove it' } = {}): string {
  const all = known.length > MOST_LISTED ? otherwise : `the fields here are ${known.join(', ')}`;
  return `unknown field ${shown(field)}${where}; ${remedy(likelyField(field, known), all)}`;
}

/**
 * Reports the issues of the value at `base` in `root`. Each `error` of the schema finishes the sentence "`field` must be …".
 * `unnamed` says how many steps of a path the report's subject stands for.
 */
export function reportIssues(
  issues: z.core.$ZodIssue[],
  { root, base = [], unnamed }: { root: Source; base?: Path; unnamed?(path: Path): number },
  report: Report,
): void {
  for (const issue of innermost(issues, base)) {
    const { path, message } = issue;
    const [place, culprit] = [spelled(path.slice(unnamed?.(path))), sourceAt(root, path)];
    if (culprit.kind === 'scalar' && culprit.reported) continue;
    if (issue.code === 'unrecognized_keys') {
      const where = place && ` in ${place}`;
      for (const key of issue.keys) report([...path, key], unknownField(key, message.split(' '), { where }));
      continue;
    }
    const isMissing = path.length > 0 && culprit === sourceAt(root, path.slice(0, -1));
    // To call it a list says nothing where a list is wanted, and its content is at fault.
    const isOfWantedKind = issue.code === 'custom' ? culprit.kind !== 'scalar' : hasItems(issue, culprit);
    const actual = isMissing ? 'missing' : issue.code !== 'invalid_key' && !isOfWantedKind && described(culprit);
    report(path, `${place || 'it'} must be ${message}${actual ? `, but it is ${actual}` : ''}`);
  }
}

const hasItems = ({ code }: z.core.$ZodIssue, source: Source) =>
  code.startsWith('too_') && source.kind === 'list' && source.items.length > 0;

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

/** Such as `gate.scorers[1].min`. */
function spelled(path: Path): string {
  const step = (key: PropertyKey) => (typeof key === 'string' && /^[\w$]+$/.test(key) ? `.${key}` : `[${shown(key)}]`);
  return path.length > 0 ? `\`${path.map(step).join('').replace(/^\./, '')}\`` : '';
}

/** It finishes the words "but it is". */
export function described(source: Source): string {
  if (source.kind === 'list') return source.items.length > 0 ? 'a list' : 'an empty list';
  if (source.kind === 'mapping') return 'a mapping';
  if (typeof source.value === 'function') return 'a function';
  if (typeof source.value !== 'string') return source.text || 'empty';
  if (source.value.trim() === '') return 'blank';
  return /^(-?[\d.]+|true|false)$/.test(source.value)
    ? `the text ${shown(source.value)}, in quotes`
    : shown(source.value);
}
