import { bodyOf, isConstruct, type Task } from '../task.ts';

/** The most tasks that constructs may grow a run to, counting items, rounds and groups. */
export const MOST_TASKS = 500_000;
export const TOO_MANY = `over ${MOST_TASKS.toLocaleString('en')} tasks; put several items into each`;

/** How many tasks this one comes to, as far as the plan says: a computed list counts as one item, and a loop as one round. */
export function sizeOf(task: Task): number {
  const parts = task.kind === 'group' ? task.tasks : isConstruct(task) ? bodyOf(task) : [];
  const times = task.kind === 'forEach' && Array.isArray(task.items) ? task.items.length : 1;
  return 1 + times * parts.reduce((sum, part) => sum + sizeOf(part), 0);
}
