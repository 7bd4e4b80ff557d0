import { isRed } from '../planning/sections.ts';
import type { Task } from '../task.ts';

/** Gives, for a checkpoint among `tasks`, the red tasks that have landed by the time that it starts. */
export function redTasksBefore(tasks: Task[]): (checkpoint: Task) => string[] {
  if (!tasks.some(isRed)) return () => [];
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const parents = new Map(
    tasks.flatMap((task) => (task.kind === 'group' ? task.tasks.map((child) => [child, task] as const) : [])),
  );
  return (checkpoint) => {
    const before = new Set<Task | undefined>();
    const addNeeds = (task: Task | undefined) => {
      for (let holder = task; holder; holder = parents.get(holder))
        for (const id of [...holder.needs.map((need) => need.id), ...(holder.after ?? [])]) before.add(byId.get(id));
    };
    addNeeds(checkpoint);
    for (const task of before) {
      addNeeds(task);
      if (task?.kind === 'group') for (const child of task.tasks) before.add(child);
    }
    return [...before].flatMap((task) => (task && isRed(task) ? task.id : []));
  };
}
