import type { Fault } from '../problem.ts';
import { lineOf, type Path } from '../source.ts';
import type { Question, Task } from '../task.ts';
import { nearestAmong, remedy, shown } from '../wording.ts';

/** Faults of a task's fields that are sound alone, and do not go together. */
export function* optionFaults(task: Task): Generator<Fault> {
  if (task.kind === 'ask') yield* questionFaults(task, task, []);
  if (task.approval) yield* questionFaults(task.approval, task, ['approval']);
  for (const [index, { name, path, previous, outer }] of ('takes' in task && task.takes?.entries()) || []) {
    const both = (fields: string) => ({
      message: `in \`takes\`, give only one of ${fields}`,
      line: lineOf(task, ['takes', index]),
    });
    if (name !== undefined && path !== undefined) yield both('`name` and `path`');
    if (previous && outer) yield both('`previous` and `outer`');
  }
}

function* questionFaults(question: Question, task: Task, base: Path): Generator<Fault> {
  const fault = (message: string, ...path: Path) => ({ message, line: lineOf(task, [...base, ...path]) });
  const { options, approving } = question;
  for (const field of ['options', 'approving', 'approvers'] as const) {
    if (question[field]?.length === 0) yield fault(`\`${field}\` is empty; fill it, or leave it out`, field);
  }
  const known = new Set<string>();
  for (const [index, option] of options?.entries() ?? []) {
    if (known.has(option)) yield fault(`\`options\` has ${shown(option)} twice; remove one`, 'options', index);
    known.add(option);
  }
  if (approving && !options) yield fault('`approving` picks from `options`; add those, or remove it', 'approving');
  const nearest = nearestAmong([...known]);
  for (const [index, option] of (options && approving?.entries()) || []) {
    if (known.has(option)) continue;
    const hint = remedy(nearest(option), 'add it to `options`');
    yield fault(`${shown(option)} in \`approving\` is not an option; ${hint}`, 'approving', index);
  }
}
