import { writeFileSync } from 'node:fs';
import type { Omission, Origin, Product } from '../products.ts';
import type { Assignment } from '../protocol.ts';
import { readAsk } from './delivery.ts';
import { expanded, numbered, type Site } from './site.ts';

const LONGEST_PREVIEW = 200;

const REASONS: Record<Omission, string> = {
  'edge inactive': 'edgeInactive',
  'source skipped': 'sourceSkipped',
  'source cancelled': 'sourceCancelled',
  'source failed': 'earlyRelease',
  'started early': 'earlyRelease',
  'selector missed': 'selectorMiss',
};

interface Input extends Pick<Product, 'name' | 'path' | 'kind' | 'preview'> {
  from: string;
  instanceId?: string;
}

/** Writes inputs.json, and the files in it that are no node's product. */
export function writeInputs(assignment: Assignment, site: Site, earlier: Site[]): void {
  const { loop, taken } = assignment;
  const source = ({ from, generation, round, previous }: Origin) => {
    if (previous) return { from: `previous.${from}` };
    return loop && round
      ? { from: expanded(loop.id, round, from) }
      : { from, instanceId: `${from}#${numbered(generation)}` };
  };
  const isDeclared = ({ round, previous }: Origin) => !loop || (round !== undefined && !previous);
  const inputsOf = (files: typeof taken.files) => files.map((file) => ({ ...source(file), ...described(file) }));
  const all = [
    ...answered(assignment, earlier),
    ...inputsOf(taken.files.filter(isDeclared)),
    ...revisited(assignment, site),
    ...inputsOf(taken.files.filter((file) => !isDeclared(file))),
  ];
  const seen = new Set<string>();
  const inputs = all.filter(({ from, path }) => !seen.has(`${from} ${path}`) && seen.add(`${from} ${path}`));
  const omitted = taken.omitted.map((one) => ({ from: source(one).from, reason: REASONS[one.reason] }));
  writeFileSync(site.inputs, JSON.stringify({ inputs, ...(omitted.length > 0 && { omitted }) }, null, 2));
}

/** A product of a task outside the protocol has no kind of botmux's. */
const described = ({ name, path, kind, preview }: Product) => ({
  name,
  path,
  kind: kind === 'file' ? 'binary' : kind,
  preview,
});

function answered({ answer }: Assignment, earlier: Site[]): Input[] {
  const asker = earlier.findLast(readAsk);
  if (!answer || !asker) return [];
  const { text, by } = answer;
  writeFileSync(asker.answer, JSON.stringify(readAsk(asker)?.options ? { selected: text, by } : { text, by }));
  return [{ from: 'human', name: 'answer', path: asker.answer, kind: 'json', preview: text.slice(0, LONGEST_PREVIEW) }];
}

function revisited({ taken: { sentBack } }: Assignment, site: Site): Input[] {
  if (!sentBack) return [];
  const named = (prefix: string, files: Product[]) =>
    files.map((file) => ({ ...described(file), name: `${prefix}:${file.name}` }));
  const hasReason = sentBack.reason.trim() !== '';
  if (hasReason) writeFileSync(site.reason, `${sentBack.reason}\n`);
  return [
    ...(hasReason ? [{ name: 'reason', path: site.reason, kind: 'markdown' }] : []),
    ...named('source', sentBack.files),
    ...named('previous', sentBack.earlier),
  ].map((input) => ({ from: 'revisit', ...input }));
}
