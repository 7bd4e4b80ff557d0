import { isDeepStrictEqual } from 'node:util';
import type { NodeForm } from '../../formats/foreign/format.ts';
import { nodeFormOf } from '../../formats/read.ts';
import { progressOf } from '../../plan/constructs/repo.ts';
import { type Command, refuseIf } from '../../plan/edits/commands.ts';
import type { Draft } from '../../plan/edits/draft.ts';
import { replanCommands } from '../../plan/edits/replans.ts';
import { literal } from '../../plan/expressions/template.ts';
import type { Plan } from '../../plan/plan.ts';
import { subjectOf } from '../../plan/subject.ts';
import type { Task } from '../../plan/task.ts';
import type { Run } from '../run/index.ts';
import { namesakes, taskNamed } from '../run/names.ts';
import type { WrittenCommand } from './envelope.ts';
import { revisionsOf } from './revisions.ts';

export async function commandsOf(written: WrittenCommand, form: NodeForm, draft: Draft): Promise<Command[]> {
  return written.op === 'replan'
    ? replanCommands(draft, await revisionsOf(written.sections, form, draft.plan))
    : [await commandOf(written, form, draft)];
}

/** A command of an envelope, with its node read as a task of the plan as it now stands. */
async function commandOf(
  written: Exclude<WrittenCommand, { op: 'replan' }>,
  form: NodeForm,
  draft: Draft,
): Promise<Command> {
  const idOf = (id: string) => idFor(id, form, draft);
  switch (written.op) {
    case 'add':
      return { op: 'add', task: await form.read(written.node, draft.plan), group: written.group ?? undefined };
    case 'retry': {
      const old = draft.task(idOf(written.id));
      return {
        op: 'retry',
        id: old.id,
        task: await form.read(
          form.inherit?.(written.node, old, progressOf(draft.node(old.id))) ?? written.node,
          draft.plan,
        ),
      };
    }
    case 'requeue': {
      const id = idOf(written.id);
      const fields = Object.keys(written.amend ?? {});
      const fixed = fields.find(
        (field) => ['id', 'deps', 'needs'].includes(field) || (field === 'parked' && written.amend?.parked),
      );
      refuseIf(fixed, `\`amend\` cannot change \`${fixed}\`; leave it out, or use \`slipway retry --as\``);
      if (fields.length === 0) return { op: 'requeue', id };
      const old = draft.task(id);
      const task = await amended(old, written.amend, form, draft.plan);
      const contextAt = task.context === old.context ? old.contextAt : Date.now();
      return { op: 'requeue', id, task: { ...task, needs: old.needs, contextAt } };
    }
    case 'reparent': {
      const old = draft.task(idOf(written.id));
      const fields = form.reparented?.(old, written.deps);
      const task = fields && (await amended(old, fields, form, draft.plan));
      return { op: 'reparent', id: old.id, deps: task?.needs.map(({ id }) => id) ?? written.deps.map(idOf), task };
    }
    case 'attest':
      return { op: 'attest', ref: idOf(written.ref) };
    case 'finding':
      return { ...written, id: written.id == null ? undefined : idOf(written.id) };
    case 'complete':
      return written;
    default:
      return { ...written, id: idOf(written.id) };
  }
}

/** People also name a task by its format's id, by the id that it is listed under, or by its title. */
function idFor(name: string, form: NodeForm, draft: Draft): string {
  const id = draft.node(name) ? name : (form.idOf?.(name, draft.plan) ?? name);
  if (draft.find(id)) return id;
  const { spec } = taskNamed(draft.state, id) ?? {};
  const ids = !spec && namesakes(draft.state, id);
  refuseIf(ids, `several tasks have that title, so give an id: ${ids}`);
  // An edit of one step must not reach its whole task.
  return spec && !subjectOf(spec).steps?.some((step) => step.id === id) ? spec.id : id;
}

/** The task with what these fields of its node change. What its node does not show, as after a change in the editor, stays. */
async function amended(old: Task, fields: object | null | undefined, form: NodeForm, live: Plan): Promise<Task> {
  const node = form.write(old);
  const task = await form.read({ ...node, ...fields }, live);
  if (old.written === undefined) return task;
  const [was, is] = [await form.read(node, live), task].map((one) => new Map(Object.entries(one)));
  const isSame = ([field]: [string, unknown]) => isDeepStrictEqual(was?.get(field), is?.get(field));
  return Object.fromEntries([
    ...Object.entries(old).filter(isSame),
    ...Object.entries(task).filter((one) => !isSame(one)),
  ]) as Task;
}

/** For nodes as they are written, which may hold Maps. */
export const asJson = (value: unknown, indent?: number): string =>
  JSON.stringify(value, (_, part) => (part instanceof Map ? Object.fromEntries(part) : part), indent);

/** A prompt and needs, as the fields of a node in the run's own format. */
export async function fieldsFromWords({ record }: Run, prompt?: string, needs?: string[]): Promise<object> {
  const { fromWords } = await nodeFormOf(record.format, record.cwd);
  return (
    fromWords?.(prompt, needs) ?? { ...(prompt !== undefined && { prompt: literal(prompt) }), ...(needs && { needs }) }
  );
}
