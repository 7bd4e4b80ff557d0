import type { Need, Task } from '../../plan/task.ts';
import type { Stage } from './difference.ts';

type Tasks = Map<string, Task>;

interface Graphs {
  was: Tasks;
  now: Tasks;
  has: Tasks;
  stageOf(id: string): Stage;
  /** Whether the run will have the task, once the edit is applied. */
  exists(id: string): boolean;
}

/** The needs that an unstarted task is to have: those in the run, less what the file has taken away, plus what it has added. */
export function needsAfter({ was, now, has, stageOf, exists }: Graphs): (task: Task) => Need[] {
  const isUnstarted = (id: string) => exists(id) && (!has.has(id) || ['unstarted', 'skipped'].includes(stageOf(id)));

  /** A task that has started or is gone holds nobody behind what it follows in the list, so its followers wait themselves. */
  const spelledOut = (task: Task | undefined, tasks: Tasks): Map<string, Need> => {
    const needs = new Map(task?.needs.map((need) => [need.id, need]));
    const passed = new Set(task?.needs.flatMap(({ id, inferred }) => (inferred && !isUnstarted(id) ? id : [])));
    for (const id of passed) {
      for (const { id: source } of tasks.get(id)?.needs ?? []) {
        if (!isUnstarted(source)) passed.add(source);
        const isOpen = isUnstarted(source) || (!exists(id) && exists(source) && stageOf(source) !== 'done');
        if (isOpen && !needs.has(source)) needs.set(source, { id: source, inferred: 'written in this order' });
      }
    }
    return needs;
  };

  return (task) => {
    const present = has.get(task.id);
    const [before, after] = [spelledOut(was.get(task.id) ?? present, was), spelledOut(task, now)];
    const isNews = ({ id, if: condition }: Need) => !before.has(id) || before.get(id)?.if !== condition;
    const added = [...after.values()].filter(isNews);
    const kept = (present?.needs ?? []).filter(
      ({ id }) => (after.has(id) || !before.has(id)) && !added.some((need) => need.id === id),
    );
    // A stated need for a task that is gone is left in, for the validator to name.
    return [
      ...kept.filter(({ id }) => exists(id)),
      ...added.filter(({ id, inferred }) => exists(id) || !(inferred || now.get(id)?.done)),
    ];
  };
}
