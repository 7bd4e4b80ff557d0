import { resolve } from 'node:path';
import type { Plan, Selection } from '../../plan/plan.ts';
import { settingsOf } from '../../plan/subject.ts';
import { allTasks } from '../../plan/task.ts';
import { RefusalError } from '../errors.ts';
import type { Project } from '../project/home.ts';
import { ifReadable, Run } from '../run/index.ts';
import { neverStarted } from '../run/standing.ts';
import { statusOf } from '../views/status.ts';

/** The latest run of this plan file, if it got as far as its first task. */
export function latestRun(project: Project, plan: Plan): Run | undefined {
  const run = Run.all(project).find((one) => isRunOf(one, plan) && isOfSamePart(one, plan));
  return run && ifReadable(() => (neverStarted(run) ? undefined : run));
}

export const isRunOf = ({ record }: Run, plan: Plan): boolean =>
  resolve(record.cwd, record.plan) === resolve(plan.file);

const SELECTION = ['only', 'skip', 'until', 'optional', 'pause'] as const;

/** To go on with a run under flags that it ignores would do other work than was asked for. */
export function requireSameSelection({ state, record }: Run, asked: Selection): void {
  const other = SELECTION.find((flag) => asked[flag] && `${asked[flag]}` !== `${settingsOf(state)[flag]}`);
  if (!other) return;
  throw new RefusalError(
    `Run ${record.id} keeps the settings that it started with, so --${other} cannot change. Take its work with \`slipway accept\`, and start a new run.`,
  );
}

/** A list's inputs choose which part of its file is read. */
const isOfSamePart = ({ record }: Run, { checklist, inputs }: Plan): boolean =>
  !checklist || Object.entries(inputs).every(([name, input]) => record.inputs[name] === input.default);

/** The latest run of this checklist, if it has done work that the user's branch lacks, which a new run would pay for again. */
export function earlierRun(project: Project, plan: Plan): { isLive: boolean; advice: string } | undefined {
  if (!plan.checklist) return undefined;
  const run = latestRun(project, plan);
  if (!run) return undefined;
  const { run: id, status, tasks } = statusOf(run);
  if (status === 'running')
    return { isLive: true, advice: `Run ${id} is working on this list now. See \`slipway status ${id}\`.` };
  if (status !== 'done') {
    const hasWork = tasks.some((task) => task.commit || task.ref || task.status === 'running');
    return hasWork
      ? { isLive: false, advice: `Run ${id} has begun this list, and \`slipway resume ${id}\` goes on with it.` }
      : undefined;
  }
  // Its ticks show whether its work was taken, which git could not tell after a squash or a rebase. Ids may have shifted.
  const open = new Set(allTasks(plan.tasks).flatMap((task) => (task.done ? [] : task.title)));
  const isTaken = !tasks.some((task) => !task.doneBefore && task.status === 'done' && open.has(task.title));
  return isTaken
    ? undefined
    : { isLive: false, advice: `Run ${id} has finished this list, and \`slipway accept ${id}\` takes its work.` };
}
