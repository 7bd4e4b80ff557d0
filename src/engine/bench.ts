import { join } from 'node:path';
import type { Bench } from '../workers/job.ts';
import type { Run } from './run.ts';

/** The run's pooled worktree of this name. */
export function benchOf(run: Run, name: string): Bench {
  const { repository, setup, copy, timeout } = run.landing;
  return { repository, path: join(run.layout.worktrees, name), lock: run.layout.worktreeLock, setup, copy, timeout };
}
