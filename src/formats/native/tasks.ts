import { shown } from '../../plan/fault.ts';
import type { Need, Task } from '../../plan/plan.ts';
import { taskSchemas } from '../../plan/schema.ts';
import { type Mapping, readFrom, type Source, sourceAt } from '../../plan/source.ts';
import type { Findings } from './findings.ts';
import { asLists, asMapping, likelyField, readFields } from './mapping.ts';

type Kind = keyof typeof taskSchemas;

const KINDS = Object.keys(taskSchemas) as Kind[];
const ONE_KIND = 'one of `prompt`, `run`, `ask`, `tasks` (a group) or `checkpoint: true`';
const LONGEST_TITLE = 100;

const anyTaskSchema = taskSchemas.prompt
  .extend(taskSchemas.run.shape)
  .extend(taskSchemas.ask.shape)
  .extend(taskSchemas.tasks.shape)
  .extend(taskSchemas.checkpoint.shape);

type Fields = Partial<ReturnType<typeof anyTaskSchema.parse>>;

/** The tasks of a plan or a group. Anything but a mapping holds none, which the validator reports. */
export function tasksOf(parent: Mapping, findings: Findings): Task[] {
  const source = parent.entries.get('tasks');
  if (source?.kind !== 'mapping') return [];
  return [...source.entries].map(([id, task]) => readFrom(task, taskOf(id, task, findings)));
}

/** A faulty task is still a task, with what could be read of it, so that the graph around it can be checked. */
function taskOf(id: string, source: Source, findings: Findings): Task {
  const subject = `task ${shown(id)}`;
  const mapping = asMapping(source, subject, `a mapping with ${ONE_KIND}`, findings);
  const fields = mapping ? taskFields(mapping, subject, findings) : {};
  const { title, needs, paths, allow, prompt, run, ask, checkpoint: _, tasks: __, ...rest } = fields;
  const common = {
    id,
    title: title ? title.trim().replace(/\s+/g, ' ') : (firstLine(prompt ?? ask ?? run) ?? id),
    ...lineIn(source),
    needs: needsOf([needs ?? []].flat(), source),
    ...rest,
  };
  if (mapping?.entries.has('tasks')) return { kind: 'group', ...common, tasks: tasksOf(mapping, findings) };
  if (mapping?.entries.has('checkpoint')) return { kind: 'checkpoint', ...common };
  if (ask !== undefined) return { kind: 'ask', ...common, ask };
  const work = { ...common, paths: [], ...asLists({ paths, allow }) };
  return run === undefined ? { kind: 'prompt', ...work, prompt: prompt ?? '' } : { kind: 'run', ...work, run };
}

function taskFields(mapping: Mapping, subject: string, findings: Findings): Fields {
  const written = [...mapping.entries.keys()];
  const [kind, ...others] = KINDS.filter((field) => mapping.entries.has(field));
  if (kind && others.length > 0) {
    const names = [kind, ...others].map((field) => `\`${field}\``).join(' and ');
    findings.report(subject, mapping, `it has ${names}; a task has exactly one of them, so split it`);
  } else if (!kind && !written.some(isMisspeltKind)) {
    findings.report(subject, mapping, `it has nothing to do; give it ${ONE_KIND}`);
  }
  const schema = kind && others.length === 0 ? taskSchemas[kind] : anyTaskSchema;
  const misplaced = (field: string) => {
    const owners = KINDS.filter((owner) => Object.hasOwn(taskSchemas[owner].shape, field));
    if (owners.length === 0) return undefined;
    return `\`${field}\` goes with \`${owners.join('` or `')}\`, not with \`${kind}\`; move or remove it`;
  };
  return readFields(mapping, schema, { subject, findings, nested: ['tasks'], misplaced });
}

function isMisspeltKind(field: string): boolean {
  const likely = likelyField(field, Object.keys(anyTaskSchema.shape));
  return KINDS.some((kind) => kind === likely);
}

function needsOf(ids: string[], task: Source): Need[] {
  const needs = new Map<string, Need>();
  for (const [index, id] of ids.entries()) {
    if (!needs.has(id)) needs.set(id, { id, ...lineIn(sourceAt(task, ['needs', index])) });
  }
  return [...needs.values()];
}

function firstLine(text: string | string[] | undefined): string | undefined {
  const line = [text].flat().join(' ').trim().split('\n', 1)[0]?.trim() ?? '';
  if (line.length <= LONGEST_TITLE) return line || undefined;
  return `${line.slice(0, LONGEST_TITLE).replace(/\s+\S*$|[\ud800-\udbff]?.$/, '')}…`;
}

export function lineIn({ line }: Source): { line?: number } {
  return line === undefined ? {} : { line };
}
