import * as z from 'zod';
import { taskSchemas } from '../../plan/schema.ts';
import type { Mapping } from '../../plan/source.ts';
import type { Findings } from '../syntax/findings.ts';
import { likelyField } from '../syntax/issues.ts';
import { readFields } from './mapping.ts';

export type Kind = keyof typeof taskSchemas;

const KINDS = Object.keys(taskSchemas) as Kind[];
export const ONE_KIND = `one of ${listed(KINDS, ', ')}`;

/** They hold tasks, and are read entry by entry. */
const NESTED = ['tasks', 'do', 'parallel', 'loop', 'race', 'tournament', 'judge', 'plan', 'planner'] as const;

type Intersection<Union> = (Union extends unknown ? (member: Union) => void : never) extends (all: infer All) => void
  ? All
  : never;
type Shape = Intersection<(typeof taskSchemas)[Kind]['shape']>;

export type Fields = { [Field in Exclude<keyof Shape, (typeof NESTED)[number]>]?: z.output<Shape[Field]> };

const anyTaskSchema = z.strictObject(Object.assign({}, ...Object.values(taskSchemas).map(({ shape }) => shape)));

/** A task's kind, and those of its fields that are sound and hold no tasks. */
export function taskFields(mapping: Mapping, subject: string, findings: Findings): { kind?: Kind; fields: Fields } {
  const kinds = KINDS.filter((field) => mapping.entries.has(field));
  if (kinds.length > 1) {
    findings.report(subject, mapping, `it has ${listed(kinds, ' and ')}; a task has exactly one of them, so split it`);
  } else if (kinds.length === 0 && ![...mapping.entries.keys()].some(isMisspeltKind)) {
    if (mapping.entries.has('gate')) kinds.push('value');
    else findings.report(subject, mapping, `it has nothing to do; give it ${ONE_KIND}`);
  }
  const [kind] = kinds;
  const schema = kind && kinds.length === 1 ? taskSchemas[kind] : anyTaskSchema;
  const misplaced = (field: string) => {
    const owners = KINDS.filter((owner) => Object.hasOwn(taskSchemas[owner].shape, field));
    if (owners.length === 0) return undefined;
    const hint =
      kind && NESTED.some((nested) => Object.hasOwn(schema.shape, nested)) ? 'a task inside' : 'another task';
    return `\`${field}\` goes with ${listed(owners, ' or ')}, not with \`${kind}\`; move it to ${hint}, or remove it`;
  };
  const nested = NESTED.filter((field) => Object.hasOwn(schema.shape, field));
  return { kind, fields: readFields(mapping, schema, { subject, findings, nested, misplaced }) as Fields };
}

function isMisspeltKind(field: string): boolean {
  const likely = likelyField(field, Object.keys(anyTaskSchema.shape));
  return KINDS.some((kind) => kind === likely);
}

function listed(fields: string[], between: string): string {
  return fields.map((field) => `\`${field}\``).join(between);
}
