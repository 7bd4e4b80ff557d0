import { isDeepStrictEqual } from 'node:util';
import { deepTasks, type Task } from '../../plan/task.ts';

/** These follow from where a task stands, or from its marks, or are compared by themselves. */
const NOT_MEANING = new Set(['line', 'section', 'stories', 'partOf', 'box', 'done', 'tasks', 'contextAt']);

/** The fields in which two tasks, or two sets of settings, mean something else. */
export function changedFields(a: object, b: object): string[] {
  const [left, right] = [meaningOf(a), meaningOf(b)];
  return [...new Set([...Object.keys(left), ...Object.keys(right)])].filter(
    (field) => !NOT_MEANING.has(field) && !isDeepStrictEqual(left[field], right[field]),
  );
}

/** `task` with these fields as `source` has them. */
export function withChanges(task: Task, source: Task, fields: string[]): Task {
  const kept = Object.entries(task).filter(([field]) => !fields.includes(field));
  const taken = Object.entries(source).filter(([field]) => fields.includes(field));
  return { ...Object.fromEntries([...kept, ...taken]), line: source.line } as Task;
}

/** As JSON, which is how it is stored, and without the lines that it was written on. */
function meaningOf(value: object): Record<string, unknown> {
  const copy = JSON.parse(JSON.stringify({ ...value, tasks: [] }));
  for (const task of 'kind' in copy ? deepTasks([copy]) : []) {
    for (const part of [task, ...(task.steps ?? [])] as { line?: number }[]) delete part.line;
    task.needs = task.needs.map(({ id, if: when }) => ({ id, if: when })).sort((x, y) => (x.id < y.id ? -1 : 1));
    if (task.kind !== 'plan') continue;
    Object.assign(task.plan, { file: '', notes: [] });
    for (const input of Object.values(task.plan.inputs)) delete input.line;
  }
  return copy;
}
