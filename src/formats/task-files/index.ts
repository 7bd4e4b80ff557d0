import { fileUnder, someOf } from '../../plan/lists.ts';
import type { InputValue, LeftOut, Plan } from '../../plan/plan.ts';
import { fileError, throwAny } from '../../plan/problem.ts';
import { allTasks, type Task } from '../../plan/task.ts';
import { shown } from '../../plan/wording.ts';
import { Findings } from '../syntax/findings.ts';
import type { Json } from '../syntax/json.ts';
import { isBeads, readBeads } from './beads.ts';
import type { TaskFile } from './entry.ts';
import { readTaskMaster, tagsOf } from './task-master.ts';
import { leftOutOf, tasksOf } from './tasks.ts';
import { link } from './tree.ts';

const MOST_NAMED = 8;
const MOST_REASONS = 8;

interface Reading {
  file: string;
  inputs?: Record<string, InputValue>;
  /** Renames tasks. */
  ids?: Map<string, string>;
}

/** Nothing, if the text is not Beads'. Throws a PlanError. */
export function beadsPlan(text: string, reading: Reading): Plan | undefined {
  const findings = new Findings(reading.file);
  return isBeads(text) ? planOf(readBeads(text, findings), findings, reading) : undefined;
}

/** Nothing, if the JSON is not Task Master's. Throws a PlanError. */
export async function taskMasterPlan({ root, findings }: Json, reading: Reading): Promise<Plan | undefined> {
  const tags = root && tagsOf(root);
  if (!tags) return undefined;
  throwAny(findings.problems);
  return planOf(await readTaskMaster(tags, reading.inputs?.tag, findings), findings, reading);
}

function planOf({ entries, status, ...head }: TaskFile, findings: Findings, { file, ids }: Reading): Plan {
  const all = link(entries, ids ?? new Map(), findings);
  throwAny(findings.problems);

  const [tasks, leftOut] = [tasksOf(all), leftOutOf(all)];
  const notes = [...findings.notes, ...aboutLeftOut(leftOut), ...aboutFinishedParents(tasks)];
  if (tasks.length === 0)
    throw fileError(
      file,
      [`there is no task to run; add one, or give one the status ${shown(status.open)}.`, ...notes].join(' '),
    );
  const priorities = new Set(all.flatMap(({ standing, priority }) => (standing.is === 'open' ? priority : [])));
  return {
    ...head,
    file,
    ...(priorities.size > 1 && { defaults: { priority: 'written' } }),
    tasks,
    notes,
    checklist: { documents: [], status, leftOut },
  };
}

function aboutLeftOut(leftOut: LeftOut[]): string[] {
  const byReason = new Map<string, string[]>();
  for (const { id, reason } of leftOut) fileUnder(byReason, reason, id);
  const notes = Array.from(byReason, ([reason, ids]) => `Left out of the run: ${named(ids)} (${reason}).`);
  const rest = [...byReason.values()].slice(MOST_REASONS).flat();
  return [...notes.slice(0, MOST_REASONS), ...(rest.length > 0 ? [`Also left out: ${named(rest)}.`] : [])];
}

function aboutFinishedParents(tasks: Task[]): string[] {
  const ids = allTasks(tasks).flatMap((task) =>
    task.kind === 'group' && !task.done && task.tasks.every(({ done }) => done) ? task.id : [],
  );
  return ids.length > 0 ? [`Marked as done without an agent, since every part is: ${named(ids)}.`] : [];
}

const named = (ids: string[]): string => someOf(ids, MOST_NAMED);
