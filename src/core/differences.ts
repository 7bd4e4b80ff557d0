import type { NodeSpec } from './graph.ts';

// Most of a node is like the node before it. The journal stores only the rest, and in memory they share what is alike.

/** Text, or any other value in a list of one, is the new value. An object holds the differences of the fields that have any. */
export type Difference = string | [unknown] | { [field: string]: Difference };

type Fields = Record<string, unknown>;

/** As JSON sees them. There is none between two that it would write alike, with their fields in one order. */
function differenceOf(before: unknown, value: unknown): Difference | undefined {
  if (value === before) return undefined;
  if (Array.isArray(value)) {
    const isAlike =
      Array.isArray(before) &&
      before.length === value.length &&
      value.every((item, place) => differenceOf(before[place], item) === undefined);
    return isAlike ? undefined : [value];
  }
  if (!hasFields(value) || !hasFields(before)) return typeof value === 'string' ? value : [value];
  const [fields, earlier] = [fieldsOf(value), fieldsOf(before)];
  if (fields.length !== earlier.length || fields.some((field, place) => field !== earlier[place])) return [value];
  const changes: [string, Difference][] = [];
  for (const field of fields) {
    const difference = differenceOf(before[field], value[field]);
    if (difference !== undefined) changes.push([field, difference]);
  }
  return changes.length > 0 ? Object.fromEntries(changes) : undefined;
}

const hasFields = (value: unknown): value is Fields =>
  typeof value === 'object' && value !== null && Object.getPrototypeOf(value) === Object.prototype;

const isWritten = (value: unknown) => value !== undefined && typeof value !== 'function' && typeof value !== 'symbol';

const fieldsOf = (value: Fields): string[] => Object.keys(value).filter((field) => isWritten(value[field]));

function changed(before: unknown, difference: Difference): unknown {
  if (typeof difference === 'string') return difference;
  if (Array.isArray(difference)) return difference[0];
  const value = { ...(before as Fields) };
  for (const field in difference) value[field] = changed(value[field], difference[field] as Difference);
  return value;
}

export const differencesOf = (specs: NodeSpec[]): Difference[] =>
  specs.map((spec, place) => differenceOf(specs[place - 1], spec) ?? {});

export function specsFrom(differences: Difference[]): NodeSpec[] {
  const specs: NodeSpec[] = [];
  for (const difference of differences) specs.push(changed(specs.at(-1), difference) as NodeSpec);
  return specs;
}

/** The nodes that `make` gives for each item. What is inside them must not be changed. */
export function sharing<Item>(items: Item[], make: (item: Item, place: number) => NodeSpec[]): NodeSpec[] {
  const specs: NodeSpec[] = [];
  for (const [place, item] of items.entries()) {
    for (const spec of make(item, place))
      specs.push(changed(specs.at(-1), differenceOf(specs.at(-1), spec) ?? {}) as NodeSpec);
  }
  return specs;
}
