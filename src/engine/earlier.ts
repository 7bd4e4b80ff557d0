import { resolve } from 'node:path';
import { ROOT } from '../core/graph.ts';
import { isAncestor } from '../git/objects.ts';
import type { Plan } from '../plan/plan.ts';
import { neverStarted } from './clean.ts';
import type { Project } from './home.ts';
import { Run } from './run.ts';
import { statusOf } from './views/status.ts';

/** The latest run of this checklist, if it has done work that the user's branch lacks, which a new run would pay for again. */
export async function earlierRun(
  project: Project,
  plan: Plan,
): Promise<{ isLive: boolean; advice: string } | undefined> {
  if (!plan.checklist || !project.checkout) return undefined;
  const run = Run.all(project).find(({ record }) => resolve(record.cwd, record.plan) === resolve(plan.file));
  if (!run || neverStarted(run)) return undefined;
  const { run: id, status, tasks } = statusOf(run);
  if (status === 'running')
    return { isLive: true, advice: `Run ${id} is working on this list now. See \`slipway status ${id}\`.` };
  if (status !== 'done') {
    const hasWork = tasks.some((task) => task.commit || task.ref || task.status === 'running');
    return hasWork
      ? { isLive: false, advice: `Run ${id} has begun this list, and \`slipway resume ${id}\` goes on with it.` }
      : undefined;
  }
  const green = run.state.tips.get(ROOT)?.green ?? 'HEAD';
  // The commit may be gone, with a branch that the user has deleted.
  const isTaken = await isAncestor(project.checkout, green, 'HEAD').catch(() => true);
  return isTaken
    ? undefined
    : { isLive: false, advice: `Run ${id} has finished this list, and \`slipway accept ${id}\` takes its work.` };
}
