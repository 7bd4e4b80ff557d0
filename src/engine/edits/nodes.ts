import type { NodeForm } from '../../formats/foreign.ts';
import { type Command, refuseIf } from '../../plan/edits/commands.ts';
import type { Draft } from '../../plan/edits/draft.ts';
import type { WrittenCommand } from './envelope.ts';

/** A command of an envelope, with its node read as a task of the plan as it now stands. */
export async function commandOf(written: WrittenCommand, form: NodeForm, draft: Draft): Promise<Command> {
  const idOf = (id: string) => (draft.node(id) ? id : (form.idOf?.(id, draft.plan) ?? id));
  switch (written.op) {
    case 'add':
      return { op: 'add', task: await form.read(written.node, draft.plan), group: written.group ?? undefined };
    case 'retry': {
      const old = draft.task(idOf(written.id));
      return {
        op: 'retry',
        id: old.id,
        task: await form.read(form.inherit?.(written.node, old) ?? written.node, draft.plan),
      };
    }
    case 'requeue': {
      const id = idOf(written.id);
      const fields = Object.keys(written.amend ?? {});
      const fixed = fields.find((field) => ['id', 'deps', 'needs'].includes(field));
      refuseIf(fixed, `\`amend\` cannot change \`${fixed}\``);
      if (fields.length === 0) return { op: 'requeue', id };
      const old = draft.task(id);
      const task = await form.read({ ...form.write(old), ...written.amend }, draft.plan);
      const contextAt = task.context === old.context ? old.contextAt : Date.now();
      return { op: 'requeue', id, task: { ...task, needs: old.needs, contextAt } };
    }
    case 'reparent':
      return { ...written, id: idOf(written.id), deps: written.deps.map(idOf) };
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
