import { essentials } from './members.ts';
import { type Item, leaves } from './task-list.ts';

/** For each leaf, the leaves that the author says it needs, with the line that says so. */
export type StatedNeeds = Map<Item, Map<Item, number>>;

/** Moves stated needs from containers to their leaves, at both ends. */
export function statedNeeds(items: Item[]): StatedNeeds {
  const result: StatedNeeds = new Map();
  const visit = (item: Item, inherited: Map<Item, number>, containers: Item[]): void => {
    const needs = new Map(inherited);
    const own = new Set(leaves([item]));
    for (const { item: target, line } of item.stated) {
      // Needing its own container or its own parts tells nothing about order.
      if (containers.includes(target)) continue;
      for (const leaf of essentials(target)) if (!own.has(leaf)) needs.set(leaf, line);
    }
    if (item.children.length === 0) result.set(item, needs);
    for (const child of item.children) visit(child, needs, [...containers, item]);
  };
  for (const item of items) visit(item, new Map(), []);
  return result;
}
