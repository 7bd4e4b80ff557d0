import type { Settings } from '../plan.ts';
import type { Fault } from '../problem.ts';
import { lineOf } from '../source.ts';
import { deepTasks, type Task } from '../task.ts';
import { shown } from '../wording.ts';
import { type Body, isPlanTop } from './bodies.ts';

/** Faults in what reaches outside the run: to other runs, and to other repositories. */
export function* outsideFaults(task: Task, body: Body): Generator<Fault> {
  const fault = (field: string, message: string) => ({ message, line: lineOf(task, [field]) });
  for (const fact of task.waitsFor ?? []) {
    if (!/^[^#/\\]+#./s.test(fact))
      yield fault('waitsFor', `${shown(fact)} in \`waitsFor\` names no task of another run; write RUN#TASK`);
  }
  if (task.waitsFor && (task.join ?? 'all') !== 'all')
    yield fault('waitsFor', '`waitsFor` goes only with `join: all`; move it to a task that this one needs');
  if (task.waitsFor && !isPlanTop(body))
    yield fault('waitsFor', 'a task in a construct cannot have `waitsFor`; move it to the construct');
  if (task.kind !== 'parallel' || !task.repo) return;

  if (!isPlanTop(body)) yield fault('repo', 'a task in a construct cannot have `repo`; move it out');
  if (task.repo.resume && task.repo.branch === undefined)
    yield fault('repo', '`resume` goes on with a branch; name it in `branch`');
  if (task.repo.merge && task.repo.pullRequest)
    yield fault('repo', '`merge` moves the local base, and `pullRequest` leaves that to GitHub; give one of them');
  for (const inner of deepTasks(task.body)) {
    const { cache } = inner.kind === 'plan' ? inner.plan.settings : (inner as Settings);
    if (cache)
      yield fault('repo', `work in another repository is never cached; remove \`cache\` from ${shown(inner.id)}`);
  }
}
