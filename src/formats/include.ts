import { realpath, stat } from 'node:fs/promises';
import { dirname, isAbsolute, join } from 'node:path';
import { literal, OPEN } from '../plan/expressions/template.ts';
import type { Plan, Settings } from '../plan/plan.ts';
import { PlanError, type Problem } from '../plan/problem.ts';
import { lineOf } from '../plan/source.ts';
import { allTasks, type SubPlan } from '../plan/task.ts';
import { bodiesOf, problemIn, UNREAD } from '../plan/validation/bodies.ts';
import { shown } from '../plan/wording.ts';
import { MOST_BYTES, MOST_MEGABYTES } from './syntax/text.ts';

/** The settings that only the outermost plan can give. */
export const RUN_WIDE = [
  'budget',
  'failFast',
  'priority',
  'setup',
  'setupInputs',
  'copy',
  'check',
  'checkAt',
  'checkTimeout',
  'rechecks',
  'sign',
  'sandbox',
  'writable',
  'protect',
  'fallback',
  'newProject',
  'notify',
  'review',
  'repos',
  'order',
  'redSection',
  'solo',
  'tasksPerAgent',
  'boxesPerTurn',
  'maxJobs',
  'maxCheckpoints',
  'maxFailures',
  'replans',
] satisfies (keyof Settings)[];

// Each use of a file counts, so that a few files that use each other many times are refused early.
const MOST_USES = 1000;
const MOST_NESTED = 16;
const TOO_MANY = `sub-plans come to over ${MOST_USES} files or ${MOST_MEGABYTES} MB, counting each use; repeat one with \`forEach\` instead`;

/** A plan as far as it could be read, with the faults of its fields. */
export interface Unchecked {
  plan: Plan;
  problems: Problem[];
}

/**
 * Puts the files that `top` names as sub-plans in their places, at any depth, and gives what is wrong with them.
 * Its paths are relative to `folder`. `file` is its own, if it has one.
 */
export async function includeSubPlans(
  top: Plan,
  { folder, file }: { folder: string; file?: string },
  readUnchecked: (file: string) => Promise<Unchecked>,
): Promise<Problem[]> {
  const problems: Problem[][] = [];
  const notes = new Set(top.notes);
  const used = { files: 0, bytes: 0 };
  const isSpent = () => used.files > MOST_USES || used.bytes > MOST_BYTES;

  /** Gives the reason when the file is refused. `around` are the real paths of the files that lead to it. */
  async function include(task: SubPlan, path: string, around: string[]): Promise<string | undefined> {
    const real = await realpath(path).catch(() => undefined);
    if (!real) return `there is no plan file ${shown(path)}; give a path relative to the plan that names it`;
    if (around.includes(real)) return `${shown(path)} is part of itself; repeat work with \`loop\` instead`;
    if (around.length >= MOST_NESTED) return `plan files nest over ${MOST_NESTED} deep; flatten them`;
    const stats = await stat(real);
    if (!stats.isFile()) return `${shown(path)} is not a file; name a plan file`;
    used.files++;
    used.bytes += stats.size;
    if (isSpent()) return TOO_MANY;
    try {
      const { plan, problems: found } = await readUnchecked(path);
      problems.push(found);
      task.plan = plan.checklist ? unticked(plan) : plan;
      for (const note of task.plan.notes.splice(0)) notes.add(`${path}: ${note}`);
      await includeAll(task.plan, dirname(path), [...around, real]);
    } catch (error) {
      if (!(error instanceof PlanError)) throw error;
      problems.push(error.problems);
    }
    return undefined;
  }

  async function includeAll(plan: Plan, base: string, around: string[]): Promise<void> {
    for (const body of bodiesOf(plan)) {
      for (const task of body.tasks) {
        if (task.kind !== 'plan') continue;
        const { format, file: path } = task.plan;
        const isNamed = format === UNREAD && path !== '' && !isSpent();
        const refusal =
          isNamed &&
          (path.includes(OPEN)
            ? '${{ }} is not expanded in `plan`; write the path out'
            : await include(task, isAbsolute(path) ? path : join(base, path), around));
        if (refusal) problems.push([problemIn(body, task, refusal, lineOf(task, ['plan']))]);
        const ignored = dropRunWide(task.plan.settings).map((field) => `\`${field}\``);
        if (ignored.length === 0) continue;
        notes.add(
          `The sub-plan ${shown(body.prefix + task.id)} sets ${ignored.join(', ')}. That is ignored: only the outermost plan can.`,
        );
      }
    }
  }

  await includeAll(top, folder, file ? [await realpath(file).catch(() => file)] : []);
  top.notes = [...notes];
  return problems.flat();
}

function dropRunWide(settings: Settings): string[] {
  const given = RUN_WIDE.filter((field) => settings[field] !== undefined);
  for (const field of given) delete settings[field];
  return given;
}

/** Only a run's own plan file is ticked. */
function unticked({ checklist, ...plan }: Plan): Plan {
  for (const task of allTasks(plan.tasks)) {
    delete task.box;
    delete task.steps;
    if (task.kind === 'prompt') delete task.tiny;
    task.title = literal(task.title);
    if ('paths' in task) task.paths = task.paths.map(literal);
  }
  const loss = checklist?.status ? 'its statuses are not written back' : 'its boxes are not ticked';
  // It has been read by now, so an input could choose nothing.
  return { ...plan, inputs: {}, notes: [...plan.notes, `It runs as a sub-plan, so ${loss}.`] };
}
