import { join } from 'node:path';
import { readJson, writeJson } from '../../system/files.ts';
import type { Run } from '../run/index.ts';
import type { RunStatus, TaskStatus } from './types.ts';

export interface Overview extends Pick<RunStatus, 'run' | 'status' | 'plan' | 'branch' | 'startedAt' | 'usage'> {
  done: number;
  total: number;
}

/** A smaller run is replayed in under a tenth of a second. */
const LARGE = 1000;

const fileOf = ({ layout }: Run) => join(layout.folder, 'overview.json');

/** The tasks that this run has to do: not containers, and not what was ticked before it. */
const workOf = (status: RunStatus): TaskStatus[] =>
  status.tasks.filter((task) => (task.kind === 'task' || task.construct) && !task.doneBefore && !task.aside);

export function overviewIn(whole: RunStatus): Overview {
  const { run, status, plan, branch, startedAt, usage } = whole;
  const work = workOf(whole);
  const done = work.filter((task) => task.status === 'done').length;
  return { run, status, plan, branch, startedAt, done, total: work.length, usage };
}

/** A run in one line. A large one that has not changed since it was last driven is not replayed for it. */
export async function overviewOf(run: Run): Promise<Overview> {
  const kept = readJson<{ version: number; overview: Overview }>(fileOf(run));
  if (kept?.version === run.journal.lastEntry && !run.isDriven) return kept.overview;
  return overviewIn((await import('./status.ts')).statusOf(run));
}

/** For a coordinator that has let go of the run. */
export async function keepOverview(run: Run): Promise<void> {
  if (run.state.nodes.size <= LARGE) return;
  const overview = await overviewOf(run);
  if (overview.status !== 'running') writeJson(fileOf(run), { version: run.version, overview });
}
