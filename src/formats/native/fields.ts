import * as z from 'zod';
import { planSchema, taskSchemas } from '../../plan/schema.ts';
import type { Mapping } from '../../plan/source.ts';
import { hasAny, type Source } from '../../plan/source.ts';
import { shown } from '../../plan/wording.ts';
import type { Findings } from '../syntax/findings.ts';
import { likelyField, unknownField } from '../syntax/issues.ts';
import { readFields } from './mapping.ts';

export type Kind = keyof typeof taskSchemas;

const KINDS = Object.keys(taskSchemas) as Kind[];
const ONE_KIND = '`prompt` (for an agent), `run` (a command), `ask` (a question) or a construct such as `forEach`';
export const A_TASK = `a mapping with ${ONE_KIND}`;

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
  const misspelt = kinds.length === 0 ? misspeltKind(mapping) : undefined;
  if (kinds.length > 1) {
    findings.report(subject, mapping, `it has ${listed(kinds, ' and ')}; a task has exactly one of them, so split it`);
  } else if (kinds.length === 0 && !misspelt) {
    if (mapping.entries.has('gate')) kinds.push('value');
    else findings.report(subject, mapping, `it has nothing to do; give it ${ONE_KIND}`);
  }
  const [kind] = kinds;
  const schema = kind && kinds.length === 1 ? taskSchemas[kind] : anyTaskSchema;
  const misplaced = (field: string, value: Source) => {
    if (field === misspelt?.field) return unknownField(field, [misspelt.kind]);
    const owners = KINDS.filter((owner) => Object.hasOwn(taskSchemas[owner].shape, field));
    if (owners.length === 0) return strayInTask(field, value, Object.keys(schema.shape));
    const hint =
      kind && NESTED.some((nested) => Object.hasOwn(schema.shape, nested)) ? 'a task inside' : 'another task';
    return `\`${field}\` goes with ${listed(owners, ' or ')}, not with \`${kind}\`; move it to ${hint}, or remove it`;
  };
  const nested = NESTED.filter((field) => Object.hasOwn(schema.shape, field));
  return { kind, fields: readFields(mapping, schema, { subject, findings, nested, misplaced }) as Fields };
}

/** The unknown field that was likely meant to say what the task does. */
function misspeltKind({ entries }: Mapping): { field: string; kind: string } | undefined {
  const isKind = (name?: string) => KINDS.some((kind) => kind === name);
  for (const field of entries.keys()) {
    const likely = isTaskField(field) ? undefined : likelyField(field, Object.keys(anyTaskSchema.shape));
    // Where nothing else says what to do, a description does.
    const kind = likely === 'title' ? likelyField(field, ['prompt']) : likely;
    if (kind && isKind(kind)) return { field, kind };
  }
  return undefined;
}

// Wrong indentation puts a sound field or task on another level.

const isTaskField = (field: string) => Object.hasOwn(anyTaskSchema.shape, field);
const isPlanField = (field: string) => Object.hasOwn(planSchema.shape, field);

export const looksLikeTask = (value: Source): boolean => hasAny(value, KINDS);

function strayInTask(field: string, value: Source, known: string[]): string | undefined {
  if (isPlanField(field) && !likelyField(field, known))
    return `\`${field}\` is for the whole plan; move it to the top level, beside \`tasks\``;
  return looksLikeTask(value) ? `${shown(field)} looks like another task; indent it like this one` : undefined;
}

export function strayAtTop(field: string, value: Source): string | undefined {
  if (isTaskField(field) && !likelyField(field, Object.keys(planSchema.shape)))
    return `\`${field}\` is for a task; indent it under one in \`tasks\``;
  const isTask = looksLikeTask(value) && !likelyField(field, ['tasks']);
  return isTask ? `${shown(field)} looks like a task; indent it under \`tasks\`` : undefined;
}

/** What else an entry of `tasks` may be, if it is no task. */
export function strayAmongTasks(id: string, value: Source): string | undefined {
  if (value.kind === 'scalar' && /^\w+:[^ /]/.test(value.text)) return 'put a plain space after the colon';
  if (isTaskField(id)) return 'if it is a field of the task above, indent it further';
  return isPlanField(id) ? 'if it is for the whole plan, move it to the top level' : undefined;
}

function listed(fields: string[], between: string): string {
  return fields.map((field) => `\`${field}\``).join(between);
}
