import type { FullSettings } from '../defaults.ts';
import type { Plan } from '../plan.ts';
import { isPlaced, type Task } from '../task.ts';
import { setAside } from './aside.ts';
import { withCheckpoints, withoutIdleChecks } from './checkpoints.ts';
import { withRedSection } from './sections.ts';
import { selected } from './selection.ts';

/**
 * The tasks of one plan or body as they will run. This is done when they are lowered, and not by a reader, so that it holds
 * for every format and after every edit.
 */
export function arranged(written: Task[], settings: FullSettings): Task[] {
  const tasks = withoutIdleChecks(setAside(withRedSection(written, settings), settings));
  return settings.order === 'needs' ? statedOnly(tasks) : withCheckpoints(tasks, settings);
}

/** Likewise for the plan's own tasks, of which a run may be for a part. */
export const arrangedPlan = ({ tasks }: Plan, settings: FullSettings): Task[] =>
  arranged(selected(tasks, settings).tasks, settings);

/** A checkpoint stays in the plan, where an edit of its list looks for it. */
function statedOnly(tasks: Task[]): Task[] {
  return tasks.map((task) => ({
    ...task,
    needs: task.needs.filter(({ inferred }) => !inferred),
    ...(isPlaced(task) && { done: true }),
    ...(task.kind === 'group' && { tasks: statedOnly(task.tasks) }),
  }));
}
