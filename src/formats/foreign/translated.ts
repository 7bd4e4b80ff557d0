import type { Plan } from '../../plan/plan.ts';
import { type Source, sourceAt } from '../../plan/source.ts';
import { nativePlan } from '../native/plan.ts';
import type { Findings } from '../syntax/findings.ts';
import { sourceOfObject } from '../syntax/object.ts';
import type { Translation } from './format.ts';

/** Reads what another format was translated to. All of a task is at the line where the original has it. */
export function translatedPlan(
  format: string,
  { document, defaults, lines, written }: Translation,
  findings: Findings,
  isInner: boolean,
): Plan {
  // An inner plan has no say in the check, and its author has not asked for one.
  const root = sourceOfObject(isInner ? { ...document, check: undefined } : document, findings.file);
  const tasks = sourceAt(root, ['tasks']);
  for (const [id, task] of tasks.kind === 'mapping' ? tasks.entries : []) place(task, lines.get(id));
  const plan = nativePlan(root, findings, isInner);
  if (written) for (const task of plan.tasks) task.written = written.get(task.id);
  return Object.assign(plan, { format }, defaults && { defaults });
}

function place(source: Source, line: number | undefined): void {
  source.line = line;
  if (source.kind === 'scalar') return;
  for (const part of source.kind === 'list' ? source.items : source.entries.values()) place(part, line);
}
