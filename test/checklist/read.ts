import { readChecklist } from '../../src/formats/checklist/index.ts';
import { allTasks } from '../../src/plan/task.ts';

/** Reads a sample, and adds the ways in which tests look at its plan. */
export function read(text, file = 'nowhere/list.md') {
  const plan = readChecklist(text, file);
  const all = allTasks(plan.tasks);
  const byId = new Map(all.map((task) => [task.id, task]));
  const authored = all.filter((task) => task.kind !== 'checkpoint');
  const needs = (id) => byId.get(id).needs.map((need) => need.id);
  return {
    plan,
    all,
    ids: authored.map((task) => task.id),
    open: all.filter((task) => task.kind === 'prompt' && !task.done).map((task) => task.id),
    red: all.filter((task) => task.red).map((task) => task.id),
    checkpoints: all.filter((task) => task.kind === 'checkpoint').map((task) => task.id),
    boxes: all.flatMap((task) => [...(task.box ? [{ ...task, ...task.box }] : []), ...(task.steps ?? [])]),
    task: (id) => byId.get(id),
    needs,
    stated: (id) => byId.get(id).needs.flatMap((need) => (need.inferred ? [] : [need.id])),
    /** Every task that must land before this one starts. A done task holds nobody back. */
    waitsFor(id) {
      const found = new Set(needs(id));
      for (const other of found) if (!byId.get(other).done) for (const next of needs(other)) found.add(next);
      return [...found].filter((other) => !byId.get(other).done);
    },
  };
}

export const lines = (count, line) => Array.from({ length: count }, (_, index) => line(index + 1)).join('\n');
