import type { State } from '../../../src/core/state.ts';

/** Where two states differ, indexes and their order included. As in JSON, an undefined field is a missing one. */
export function difference(one: State, other: State): string | undefined {
  for (const [id, node] of one.nodes) {
    const found = differInFields(node, other.nodes.get(id) ?? {});
    if (found) return `${id}${found}`;
  }
  return differ(one, other);
}

function differ(a, b): string | undefined {
  if (a === b) return undefined;
  if (!a || !b || typeof a !== 'object' || typeof b !== 'object') return `: ${a} is not ${b}`;
  // The graph is full of loops, so a link to a node is compared by name.
  if (a.spec && b.spec) return differ(a.spec.id, b.spec.id);
  if (!Array.isArray(a) && Symbol.iterator in a) return differ([...a], [...b]);
  return Array.isArray(a) ? differInItems(a, b) : differInFields(a, b);
}

function differInItems(a, b): string | undefined {
  for (let at = 0; at < Math.max(a.length, b.length); at++) {
    const found = differ(a[at], b[at]);
    if (found) return `[${at}]${found}`;
  }
  return undefined;
}

function differInFields(a, b): string | undefined {
  for (const key in a) {
    const found = differ(a[key], b[key]);
    if (found) return `.${key}${found}`;
  }
  for (const key in b) if (b[key] !== undefined && !(key in a)) return `.${key} is missing`;
  return undefined;
}
