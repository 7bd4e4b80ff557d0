import { join } from 'node:path';
import { lineage, type Node } from '../../core/state.ts';
import { subjectOf } from '../../plan/subject.ts';
import type { Bench } from '../../workers/job.ts';
import type { Run } from './index.ts';
import type { LandingRecord } from './record.ts';

/** A repository as work is done in it. For another than the run's own, this is part of the journal's stored format. */
export interface Ground extends Omit<LandingRecord, 'branch' | 'base' | 'carried'> {
  check?: string;
  /** The folders of its worktrees and of the trees that have passed, and the lock on its list of worktrees. */
  worktrees: string;
  passed: string;
  lock: string;
}

/** That of the other repository that the node works in, if any. */
export const otherGroundOf = (node: Node): Ground | undefined =>
  lineage(node)
    .map(({ spec }) => subjectOf(spec).opened?.ground as Ground | undefined)
    .find(Boolean);

/** Without a node, the run's own. */
export function groundOf(run: Run, node?: Node): Ground {
  const { worktrees, passed, worktreeLock: lock } = run.layout;
  return (node && otherGroundOf(node)) ?? { ...run.landing, check: run.record.check, worktrees, passed, lock };
}

/** The pooled worktree of this name. */
export function benchOf({ repository, worktrees, lock, setup, copy, timeout }: Ground, name: string): Bench {
  return { repository, path: join(worktrees, name), lock, setup, copy, timeout };
}
