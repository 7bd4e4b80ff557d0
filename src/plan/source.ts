/** A value as its author wrote it. A field's line is that of its key; a value built in code has none. */
export type Source = Scalar | List | Mapping;

interface Scalar {
  kind: 'scalar';
  line?: number;
  value: unknown;
  /** The spelling, which tells `1.10` from `1.1`. */
  text: string;
  /** Its lines follow `line` one for one, as after `|`. */
  block?: boolean;
  /** It stands in for something unreadable, which has been reported. */
  reported?: boolean;
}

interface List {
  kind: 'list';
  line?: number;
  items: Source[];
}

export interface Mapping {
  kind: 'mapping';
  line?: number;
  /** In the order written. */
  entries: Map<string, Source>;
}

export type Path = PropertyKey[];

/** The value at `path`, or the last one on the way to it. */
export function sourceAt(source: Source, path: Path): Source {
  return path.reduce<Source>((parent, key) => {
    if (parent.kind === 'mapping') return parent.entries.get(String(key)) ?? parent;
    return (parent.kind === 'list' && parent.items[Number(key)]) || parent;
  }, source);
}

export const hasAny = (source: Source, fields: string[]): boolean =>
  source.kind === 'mapping' && fields.some((field) => source.entries.has(field));

/** None, if the field is absent or no list. */
export function itemsAt(source: Source, field: string): Source[] {
  const list = source.kind === 'mapping' ? source.entries.get(field) : undefined;
  return list?.kind === 'list' ? list.items : [];
}

/** The value alone, without its lines. */
export function plain(source: Source): unknown {
  if (source.kind === 'scalar') return source.value;
  if (source.kind === 'list') return source.items.map(plain);
  return Object.fromEntries([...source.entries].map(([key, item]) => [key, plain(item)]));
}

// Kept beside the Plan, which is stored with each run and needs no line for every field.
const sources = new WeakMap<object, Source>();

/** Records where a task or a set of settings was read from. */
export function readFrom<Owner extends object>(source: Source, owner: Owner): Owner {
  sources.set(owner, source);
  return owner;
}

/** Once a plan is known to be sound. Its sources are larger than itself. */
export function forgetSources(owners: object[]): void {
  for (const owner of owners) sources.delete(owner);
}

/** The line of a field, and of `offset` within its text, as exactly as the owner's reader recorded it. */
export function lineOf(owner: object, path: Path = [], offset?: number): number {
  const root = sources.get(owner);
  if (!root) return (owner as { line?: number }).line ?? 1;
  const source = sourceAt(root, path);
  const within = source.kind === 'scalar' && source.block && offset !== undefined;
  return (source.line ?? 1) + (within ? source.text.slice(0, offset).split('\n').length : 0);
}

/** What the author wrote for a field, which may otherwise hold a default. */
export function writtenFor(owner: object, field: string): Source | undefined {
  const root = sources.get(owner);
  return root?.kind === 'mapping' ? root.entries.get(field) : undefined;
}
