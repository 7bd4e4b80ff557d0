import { someOf } from '../../plan/lists.ts';
import type { InputDeclaration, Plan } from '../../plan/plan.ts';
import type { PlanError } from '../../plan/problem.ts';
import { fileError } from '../../plan/problem.ts';
import { inputSchemas, untypedInputSchema } from '../../plan/schema/inputs.ts';
import { planSchema } from '../../plan/schema.ts';
import { hasAny, type Mapping, readFrom, type Source } from '../../plan/source.ts';
import { UNREAD } from '../../plan/validation/bodies.ts';
import { shown } from '../../plan/wording.ts';
import type { Findings } from '../syntax/findings.ts';
import { likelyField } from '../syntax/issues.ts';
import { looksLikeTask, strayAtTop } from './fields.ts';
import { conclusionOf } from './forms.ts';
import { asMapping, present, readFields } from './mapping.ts';
import { settingsOf } from './settings.ts';
import { type Place, tasksOf } from './tasks.ts';

/**
 * As much of a native plan as can be read. It is sound only if `findings` holds no problem.
 * The sub-plans that it names by path are left unread. `isInner` says that it is a sub-plan itself.
 */
export function nativePlan(root: Source, findings: Findings, isInner = false): Plan {
  const sign = signOfAnotherTool(root);
  if (sign) throw notAPlan(findings.file, sign);
  const plan = planOf(root as Mapping, { findings, prefix: '', isBody: isInner, subPlan });
  plan.notes = findings.notes;
  return plan;
}

function planOf(root: Mapping, place: Place): Plan {
  const { findings } = place;
  const nested = ['agents', 'inputs', 'tasks'];
  const fields = readFields(root, planSchema, { subject: subjectOf(place), findings, nested, misplaced: strayAtTop });
  const { moreInputs, expect, output, result, gate, ...settings } = fields;
  const plan = present({
    format: 'native',
    file: findings.file,
    settings: settingsOf(settings, root, findings),
    inputs: inputsOf(root, findings),
    moreInputs,
    tasks: tasksOf(root.entries.get('tasks'), place),
    ...conclusionOf({ expect, output, result, gate }),
    notes: [],
  });
  return readFrom(root, plan);
}

function subPlan(source: Source, place: Place): Plan {
  const isPath = source.kind === 'scalar' && typeof source.value === 'string' && source.text.trim() !== '';
  const wanted = "a file's path, or a mapping with `tasks`";
  const root = isPath ? undefined : asMapping(source, `${subjectOf(place)}: \`plan\``, wanted, place.findings);
  if (root) return planOf(root, place);
  return { format: UNREAD, file: isPath ? source.text : '', settings: {}, inputs: {}, tasks: [], notes: [] };
}

const subjectOf = ({ prefix }: Place) => prefix && `task ${shown(prefix.slice(0, -1))}`;

export function notAPlan(file: string, sign: string): PlanError {
  const formats =
    "a Markdown checklist, YAML or JSON whose `tasks` maps each id to a task, Task Master's tasks.json, Beads' issues.jsonl, or a taskflow, botmux, onepipeline or interlock file";
  return fileError(file, `this is not a Slipway plan (${sign}); give ${formats}`);
}

/** Another tool's file gets one error, rather than one for each of its fields. */
export function signOfAnotherTool(root: Source): string | undefined {
  if (root.kind !== 'mapping') return 'its top level is not a mapping';
  const unknown = [...root.entries].filter(([field]) => !Object.hasOwn(planSchema.shape, field));
  if (unknown.length === 0) return undefined;
  const tasks = root.entries.get('tasks');
  if (tasks?.kind === 'list' && tasks.items.length > 0 && !tasks.items.some(looksLikeTask)) return '`tasks` is a list';
  const isOurs = ([field, value]: [string, Source]) =>
    looksLikeTask(value) ? !hasAny(value, ['tasks']) : value.kind === 'mapping' && likelyField(field, ['tasks']);
  if (tasks || hasAny(root, ['prompt', 'run']) || unknown.some(isOurs)) return undefined;
  return `it has ${someOf(
    unknown.map(([field]) => shown(field)),
    3,
  )} and no \`tasks\``;
}

function inputsOf(root: Mapping, findings: Findings): Plan['inputs'] {
  const source = root.entries.get('inputs');
  const inputs = source && asMapping(source, '`inputs`', 'a mapping of names to inputs', findings);
  return Object.fromEntries(
    [...(inputs?.entries ?? [])].map(([name, input]) => [name, inputOf(name, input, findings)]),
  );
}

function inputOf(name: string, source: Source, findings: Findings): InputDeclaration {
  const subject = `input ${shown(name)}`;
  const mapping = asMapping(source, subject, 'a mapping, such as `{ type: string, default: EUR }`', findings);
  const written = mapping?.entries.get('type');
  const type = untypedInputSchema.shape.type.safeParse(written?.kind === 'scalar' && written.value).data;
  const misplaced = (field: string) =>
    Object.hasOwn(untypedInputSchema.shape, field)
      ? `\`${field}\` does not go with the type ${type}; remove it`
      : undefined;
  if (mapping && !written) {
    findings.report(subject, mapping, 'it has no `type`; give it string, number, integer, boolean or any');
  }
  const schema = type ? inputSchemas[type] : untypedInputSchema;
  const fields = mapping && readFields(mapping, schema, { subject, findings, misplaced });
  return present({ type: type ?? 'any', ...(type && fields), line: source.line });
}
