/**
 * `{ ...base, ...more }` without the fields that are undefined, for what is made once for each task. Most of a node's fields
 * are, and with them it would take four times the memory.
 */
export function extended<Base extends object, const More extends object>(base: Base, more: More): Base & More {
  const both = {} as Base & More;
  for (const field in base) {
    const value = field in more ? (more as object as Base)[field] : base[field];
    if (value !== undefined) (both as Base)[field] = value;
  }
  for (const field in more) if (more[field] !== undefined) (both as More)[field] = more[field];
  return both;
}
