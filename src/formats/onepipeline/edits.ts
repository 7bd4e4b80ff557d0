import type { Plan } from '../../plan/plan.ts';
import { PlanError, throwAny } from '../../plan/problem.ts';
import type { Task } from '../../plan/task.ts';
import { shown } from '../../plan/wording.ts';
import type { NodeForm } from '../foreign/format.ts';
import { idOf } from '../foreign/ids.ts';
import { translatedPlan } from '../foreign/translated.ts';
import { writtenTask } from '../native/document.ts';
import { Findings } from '../syntax/findings.ts';
import { sourceOfObject } from '../syntax/object.ts';
import { factOf, isCrossRun } from './ids.ts';
import { nameOf, readNode } from './nodes.ts';
import { notesOn } from './notes.ts';
import type { PlanNode } from './schema.ts';
import { translateNode } from './translate.ts';

/** A task that was added in the editor is native, and has no node. */
const nodeOf = (task: Task) => (task.written ?? { id: task.id, deps: [] }) as PlanNode;
const taskIn = ({ tasks }: Plan, id: string) => tasks.find((task) => task.id === idOf(id));
const repoIn = (plan: Plan) => (id: string) => (taskIn(plan, id)?.written as PlanNode | undefined)?.repo;

/** The nodes in the edits of a onepipeline run. */
export const nodeForm: NodeForm = {
  takesAnyRole: true,

  async read(written, live) {
    const findings = new Findings('(edit)');
    const source = sourceOfObject(written, findings.file);
    const node = readNode(source, nameOf(source, 0), findings);
    if (!node) throw new PlanError(findings.problems);
    const id = idOf(node.id);
    const document = { tasks: new Map([[id, translateNode(node, repoIn(live))]]) };
    const { tasks } = translatedPlan(
      live.format,
      { document, lines: new Map(), written: new Map([[id, node]]) },
      findings,
      false,
    );
    throwAny(findings.problems);
    return tasks[0] as Task;
  },

  write(task) {
    if (!task.written) return { id: task.id, ...writtenTask(task) };
    const { parked, context, amendment } = task;
    return withoutDefaults({ ...nodeOf(task), deps: depsOf(task), parked, context, amendment });
  },

  notes: (task, live) => notesOn([nodeOf(task)], repoIn(live)),

  idOf(id, live) {
    const at = id.lastIndexOf('/');
    const owner = at < 0 || taskIn(live, id) ? undefined : taskIn(live, id.slice(0, at));
    return owner ? `${owner.id}/${idOf(id.slice(at + 1))}` : idOf(id);
  },

  reparented: (task, deps) => (task.written ? { deps } : undefined),

  fromWords: (task, deps) => ({ ...(task !== undefined && { persona: 'engineer', task }), ...(deps && { deps }) }),

  inherit(node, old, progress) {
    const { repo, steps = [], ...was } = nodeOf(old);
    const hasNoDeps = node.deps === undefined || (Array.isArray(node.deps) && node.deps.length === 0);
    const deps = hasNoDeps ? depsOf(old) : node.deps;
    if (node.resume != null)
      return { ...node, deps, branch: node.branch ?? (node.resume as PlanNode['resume'])?.branch };
    if (node.branch != null) return { ...node, deps };
    if (!progress || node.repo !== repo) return { ...node, deps, branch: was.branch, resume: was.resume };
    const { branch, done } = progress;
    const completed_steps = steps.map(({ id }) => id).filter((id) => done.includes(idOf(id)));
    return { ...node, deps, branch, resume: { branch, completed_steps } };
  },

  refusal(command, before, after, statusOf) {
    if (command.op === 'retry') {
      const { branch, resume } = nodeOf(command.task);
      if (resume && branch !== undefined && branch !== resume.branch) return 'its `branch` and `resume.branch` differ';
    }
    if (command.op !== 'retry' && command.op !== 'drop') return undefined;
    const consumer = after.tasks.find((task) =>
      Object.keys(nodeOf(task).consumes ?? {}).some((dep) => idOf(dep) === command.id),
    );
    if (consumer)
      return `${consumer.id} consumes ${command.id}; first cancel it and requeue it without that \`consumes\``;
    if (command.op === 'retry') return undefined;

    const repo = repoIn(before)(command.id);
    const others = before.tasks.filter(
      (task) => repo !== undefined && task.id !== command.id && nodeOf(task).repo === repo,
    );
    if (others.some(({ id }) => statusOf(id) === 'done')) return undefined;
    const dependent = others.find(({ needs }) => needs.some(({ id }) => id === command.id));
    return (
      dependent &&
      `${dependent.id} builds on it in ${shown(repo)}, where no other node is done; drop or reparent ${dependent.id} first`
    );
  },
};

/** As they stand after the edits so far, and as they were spelled. */
function depsOf(task: Task): string[] {
  const needs = new Set(task.needs.map(({ id }) => id));
  const facts = new Set(task.waitsFor);
  const kept = nodeOf(task).deps.filter((dep) =>
    isCrossRun(dep) ? facts.delete(factOf(dep) ?? '') : needs.delete(idOf(dep)),
  );
  return [...kept, ...needs];
}

function withoutDefaults(fields: object): Record<string, unknown> {
  const isEmpty = (value: unknown) =>
    value === undefined || value === false || (typeof value === 'object' && Object.keys(value ?? {}).length === 0);
  const entries = Object.entries(fields).filter(
    ([key, value]) => !isEmpty(value) && !(key === 'kind' && value === 'agent'),
  );
  return Object.fromEntries(
    entries.map(([key, value]) => [
      key,
      key === 'steps' ? value.map(withoutDefaults) : key === 'resume' ? withoutDefaults(value) : value,
    ]),
  );
}
