import { fileUnder } from '../../plan/lists.ts';

/** Each item after those that it needs, and otherwise as listed. Those in or behind a cycle are left out. */
export function inNeededOrder<Item extends { id: string }>(items: Item[], needsOf: (item: Item) => string[]): Item[] {
  const entries = items.map((item, place) => ({ item, place, unmet: needsOf(item).length }));
  const dependents = new Map<string, typeof entries>();
  for (const entry of entries) for (const id of needsOf(entry.item)) fileUnder(dependents, id, entry);
  const ordered: Item[] = [];
  // The first listed is last.
  const ready = entries.filter(({ unmet }) => unmet === 0).reverse();
  for (let next = ready.pop(); next; next = ready.pop()) {
    ordered.push(next.item);
    for (const entry of dependents.get(next.item.id) ?? []) {
      if (--entry.unmet === 0) ready.splice(ready.findLastIndex(({ place }) => place > entry.place) + 1, 0, entry);
    }
  }
  return ordered;
}
