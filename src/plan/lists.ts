/** Adds a value to the list that `index` has under `key`. */
export function fileUnder<Key, Value>(index: Map<Key, Value[]>, key: Key, value: Value): void {
  if (!index.get(key)?.push(value)) index.set(key, [value]);
}

export const unlessEmpty = <Item>(items: Item[]): Item[] | undefined => (items.length > 0 ? items : undefined);

/** The first names, and how many more there are. */
export const someOf = (names: string[], most: number): string =>
  names.slice(0, most).join(', ') + (names.length > most ? ` and ${names.length - most} more` : '');

/** For all that `next` leads to from any of the seeds, the first seed that reaches it. */
export function firstToReach<Item>(seeds: Item[], next: Map<Item, Item[]>): Map<Item, Item> {
  const owners = new Map<Item, Item>();
  for (const seed of seeds) {
    const reached = [seed];
    for (const item of reached) {
      if (owners.has(item)) continue;
      owners.set(item, seed);
      for (const further of next.get(item) ?? []) reached.push(further);
    }
  }
  return owners;
}
