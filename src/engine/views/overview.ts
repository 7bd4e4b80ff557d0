import { join } from 'node:path';
import { readJson, writeJson } from '../../system/files.ts';
import type { Run } from '../run/index.ts';
import { workOf } from './progress.ts';
import type { RunStatus } from './types.ts';

export interface Overview extends Pick<RunStatus, 'run' | 'status' | 'plan' | 'branch' | 'startedAt' | 'usage'> {
  done: number;
  total: number;
}

/** A smaller run is replayed in under a tenth of a second. */
const LARGE = 1000;

const fileOf = ({ layout }: Run) => join(layout.folder, 'overview.json');

/** What was noted of a large run, if that has not changed since it was last driven. */
export function keptOverview(run: Run): Overview | undefined {
  const kept = readJson<{ version: number; overview: Overview }>(fileOf(run));
  return kept?.version === run.journal.lastEntry && !run.isDriven ? kept.overview : undefined;
}

export function tallyOf({ state }: Run): Pick<Overview, 'done' | 'total'> {
  const work = workOf(state);
  return { done: work.filter(({ status }) => status === 'done').length, total: work.length };
}

/** A run in one line. It is replayed only if none was kept. */
export async function overviewOf(run: Run): Promise<Overview> {
  const kept = keptOverview(run);
  if (kept) return kept;
  const { run: id, status, plan, branch, startedAt, usage } = (await import('./status.ts')).briefStatusOf(run);
  return { run: id, status, plan, branch, startedAt, ...tallyOf(run), usage };
}

/** For a coordinator that has let go of the run. */
export async function keepOverview(run: Run): Promise<void> {
  if (run.state.nodes.size <= LARGE) return;
  const overview = await overviewOf(run);
  if (overview.status !== 'running') writeJson(fileOf(run), { version: run.version, overview });
}
