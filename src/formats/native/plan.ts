import { nearestAmong, shown } from '../../plan/fault.ts';
import type { InputDeclaration, Plan } from '../../plan/plan.ts';
import type { PlanError } from '../../plan/problem.ts';
import { inputSchemas, planSchema, taskSchemas, untypedInputSchema } from '../../plan/schema.ts';
import type { Mapping, Source } from '../../plan/source.ts';
import { fileError } from '../text.ts';
import type { Findings } from './findings.ts';
import { asMapping, readFields } from './mapping.ts';
import { planSettings } from './settings.ts';
import { lineIn, tasksOf } from './tasks.ts';

/** As much of a native plan as can be read. It is sound only if `findings` holds no problem. */
export function nativePlan(root: Source, findings: Findings): Plan {
  const { file, notes } = findings;
  if (root.kind !== 'mapping') throw notAPlan(file, 'its top level is not a mapping');
  const sign = signOfAnotherTool(root);
  if (sign) throw notAPlan(file, sign);
  const settings = planSettings(root, findings);
  return { format: 'native', file, settings, inputs: inputsOf(root, findings), tasks: tasksOf(root, findings), notes };
}

export function notAPlan(file: string, sign: string): PlanError {
  const formats = 'a Markdown checklist, or YAML or JSON whose `tasks` maps each id to a task';
  return fileError(
    file,
    `this is not a Slipway plan (${sign}); other tools' formats are not supported yet, so give ${formats}`,
  );
}

/** Another tool's file gets one error, rather than one for each of its fields. */
function signOfAnotherTool({ entries }: Mapping): string | undefined {
  const tasks = entries.get('tasks');
  if (tasks?.kind === 'list') {
    const isOurs = (task: Source) =>
      task.kind === 'mapping' && Object.keys(taskSchemas).some((kind) => task.entries.has(kind));
    return tasks.items.length === 0 || tasks.items.some(isOurs) ? undefined : '`tasks` is a list';
  }
  const unknown = [...entries.keys()].filter((field) => !Object.hasOwn(planSchema.shape, field));
  const isMisspeltTasks = (field: string) => entries.get(field)?.kind === 'mapping' && nearestAmong(['tasks'])(field);
  if (tasks || unknown.length === 0 || unknown.some(isMisspeltTasks)) return undefined;
  return `it has ${unknown.slice(0, 3).map(shown).join(', ')} and no \`tasks\``;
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
  if (mapping && type)
    return { type, ...readFields(mapping, inputSchemas[type], { subject, findings }), ...lineIn(source) };
  if (mapping) {
    if (!written) findings.report(subject, mapping, 'it has no `type`; give it string, number, integer or boolean');
    readFields(mapping, untypedInputSchema, { subject, findings });
  }
  return { type: 'string', ...lineIn(source) };
}
