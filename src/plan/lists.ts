/** Adds a value to the list that `index` has under `key`. */
export function fileUnder<Key, Value>(index: Map<Key, Value[]>, key: Key, value: Value): void {
  if (!index.get(key)?.push(value)) index.set(key, [value]);
}
