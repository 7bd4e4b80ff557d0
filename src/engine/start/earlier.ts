import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { inputsSoFar } from '../../plan/inputs.ts';
import type { InputValue, Plan, Selection } from '../../plan/plan.ts';
import { settingsOf } from '../../plan/subject.ts';
import { allTasks } from '../../plan/task.ts';
import { RefusalError } from '../errors.ts';
import type { Project } from '../project/home.ts';
import { ifReadable, Run } from '../run/index.ts';
import { neverStarted } from '../run/standing.ts';
import { briefStatusOf, statusOf } from '../views/status.ts';
import type { TaskStatus } from '../views/types.ts';

/** The latest run of this plan file, if it got as far as its first task. */
export function latestRun(project: Project, plan: Plan): Run | undefined {
  const run = Run.all(project).find((one) => isRunOf(one, plan) && isOfSamePart(one, plan));
  return run && ifReadable(() => (neverStarted(run) ? undefined : run));
}

const fileOf = ({ record }: Run) => resolve(record.cwd, record.plan);

export const isRunOf = (run: Run, plan: Plan): boolean => fileOf(run) === resolve(plan.file);

/** Whether its plan file has been written since it began, which is far quicker to tell than what has changed. */
export const isTouchedSince = (run: Run): boolean =>
  (statSync(fileOf(run), { throwIfNoEntry: false })?.mtimeMs ?? 0) > run.record.createdAt;

const SELECTION = ['only', 'skip', 'until', 'optional', 'pause'] as const;

/** To go on with a run under flags that it ignores would do other work than was asked for. */
export function requireSameWork(
  { state, record }: Run,
  plan: Plan,
  asked: Selection,
  inputs: Record<string, InputValue>,
): void {
  const values = inputsSoFar(plan, inputs);
  const input = Object.keys(inputs).find((name) => !isDeepStrictEqual(values[name], record.inputs[name]));
  const other =
    SELECTION.find((flag) => asked[flag] && `${asked[flag]}` !== `${settingsOf(state)[flag]}`) ??
    (input && `input ${input}`);
  if (!other) return;
  throw new RefusalError(
    `Run ${record.id} keeps the settings that it started with, so --${other} cannot change. Take its work with \`slipway accept\`, and start a new run.`,
  );
}

/** A list's inputs choose which part of its file is read. */
const isOfSamePart = ({ record }: Run, { checklist, inputs }: Plan): boolean =>
  !checklist || Object.entries(inputs).every(([name, input]) => record.inputs[name] === input.default);

interface Earlier {
  id: string;
  /** It is at work on the same boxes, so a second run is a mistake. */
  isLive: boolean;
  advice: string;
}

/** The latest run of this checklist, if it has done work that the user's branch lacks, which a new run would pay for again. */
export function earlierRun(project: Project, plan: Plan): Earlier | undefined {
  if (!plan.checklist) return undefined;
  const run = latestRun(project, plan);
  if (!run) return undefined;
  const { run: id, status, tasks } = statusOf(run);
  if (status === 'running')
    return { id, isLive: true, advice: `Run ${id} is working on this list now. See \`slipway status ${id}\`.` };
  // Its ticks show whether its work was taken, which git could not tell after a squash or a rebase. Ids may have shifted.
  const open = new Set(allTasks(plan.tasks).flatMap((task) => (task.done ? [] : task.title)));
  const isUntaken = (task: TaskStatus) =>
    task.status === 'done'
      ? !task.doneBefore && open.has(task.title)
      : status !== 'done' && (task.commit || task.ref || task.status === 'running');
  if (!tasks.some(isUntaken)) return undefined;
  const advice =
    status === 'done'
      ? `Run ${id} has finished this list, and \`slipway accept ${id}\` takes its work.`
      : `Run ${id} has begun this list, and \`slipway resume ${id}\` goes on with it.`;
  return { id, isLive: false, advice };
}

/** For any other plan, which may well be meant to run again: its latest run with these inputs, if that is unfinished and has paid an agent. */
export function begunRun(project: Project, plan: Plan, inputs: Record<string, InputValue>): Earlier | undefined {
  const values = inputsSoFar(plan, inputs);
  const run = Run.all(project).find((one) => isRunOf(one, plan) && isDeepStrictEqual(one.record.inputs, values));
  if (!run?.record.agents.length) return undefined;
  const { run: id, status, usage } = ifReadable(() => briefStatusOf(run)) ?? {};
  if (!id || status === 'done' || (status !== 'running' && usage?.usd === 0 && usage.inputTokens === 0))
    return undefined;
  const advice =
    status === 'running'
      ? `Run ${id} is working on this plan now. See \`slipway status ${id}\`.`
      : `Run ${id} has begun this plan, and \`slipway resume ${id}\` goes on with it.`;
  return { id, isLive: false, advice };
}
