import { isPlaced, type Task } from '../task.ts';
import { openLeaves } from './aside.ts';
import { isRed } from './sections.ts';

/**
 * The tests that are written first and run, though code that should turn them green is left out or a person's. That is any before a
 * checklist's next checkpoint, since it has none until its tests can pass.
 */
export function strandedTests(arranged: Task[]): Task[] {
  const stranded: Task[] = [];
  let red: Task[] = [];
  const inOrder = arranged.toSorted((a, b) => (a.sectionNumber ?? Infinity) - (b.sectionNumber ?? Infinity) || 0);
  for (const task of inOrder) {
    if (isPlaced(task)) red = [];
    for (const leaf of openLeaves(task)) {
      const { aside } = leaf;
      if (isRed(leaf) && !aside) red.push(leaf);
      if (!isRed(leaf) && !leaf.test && aside && aside.kind !== 'not work' && !aside.optional)
        stranded.push(...red.splice(0));
    }
  }
  return stranded;
}
