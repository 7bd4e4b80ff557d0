import type { StatedNeeds } from './stated.ts';
import { type Item, isDone } from './task-list.ts';

/** The leaves that go after all other work: those marked as tests, unless they are written first or other work needs them. */
export function testsLast(stated: StatedNeeds, isTest: (leaf: Item) => boolean): Set<Item> {
  const all = [...stated.keys()];
  const inPlace = new Set(all.filter((leaf) => !isTest(leaf) || isDone(leaf)));
  for (const leaf of inPlace) for (const needed of stated.get(leaf)?.keys() ?? []) inPlace.add(needed);
  return new Set(all.filter((leaf) => !inPlace.has(leaf)));
}
