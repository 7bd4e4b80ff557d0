import { isUtf8 } from 'node:buffer';
import { applyEdits, type Edit, type Node, type ParseError, parseTree } from 'jsonc-parser';
import type { Spot, StatusField } from '../plan/plan.ts';

/** An object in JSON, or in JSON Lines. */
interface Entry {
  node: Node;
  /** Its spot, as JSON. */
  spot: string;
  /** What it is in any version of the file: its title, and the ids and keys that lead to it. */
  identity: string;
}

type Values = Record<string, unknown>;

/** Marks these entries as done. One that is done in `earlier` keeps the times that it has there. */
export function setDone(content: Buffer, spots: Spot[], field: StatusField, earlier?: Buffer): Buffer {
  const known = doneIn(earlier, field);
  const now = new Date().toISOString();
  const fresh = { [field.name]: field.done, ...Object.fromEntries(field.stamps.map((name) => [name, now])) };
  const isWanted = among(spots);
  return rewrite(content, (entry) => isWanted(entry) && !isDone(entry, field) && (known.get(entry.identity) ?? fresh));
}

export function setOpen(content: Buffer, spots: Spot[], field: StatusField): Buffer {
  const isWanted = among(spots);
  return rewrite(content, (entry) => isWanted(entry) && { [field.name]: field.open });
}

/** Gives `ours` what has been done in `theirs` since `base`. An entry whose id or title has changed stays as it is. */
export function carryStatuses(base: Buffer, ours: Buffer, theirs: Buffer, field: StatusField): Buffer {
  const [had, wanted] = [doneIn(base, field), doneIn(theirs, field)];
  return rewrite(ours, (entry) => !had.has(entry.identity) && !isDone(entry, field) && wanted.get(entry.identity));
}

export function isJson(content: Buffer): boolean {
  const errors: ParseError[] = [];
  const starts = new Set(parse(content, errors).values.map(({ offset }) => offset));
  return isUtf8(content) && errors.every(({ offset }) => starts.has(offset));
}

function among(spots: Spot[]): (entry: Entry) => boolean {
  const wanted = new Set(spots.map((spot) => JSON.stringify(spot)));
  return ({ spot }) => wanted.has(spot);
}

const isDone = ({ node }: Entry, { name, done }: StatusField): boolean => valueIn(node, name) === done;

function doneIn(content: Buffer | undefined, field: StatusField): Map<string, Values> {
  const done = content ? entriesOf(parse(content).values).filter((entry) => isDone(entry, field)) : [];
  const valuesOf = (node: Node) =>
    [field.name, ...field.stamps].flatMap((name) => (propertyOf(node, name) ? [[name, valueIn(node, name)]] : []));
  return new Map(done.map(({ node, identity }) => [identity, Object.fromEntries(valuesOf(node))]));
}

/** Changes the values that `valuesFor` gives, and no other byte. */
function rewrite(content: Buffer, valuesFor: (entry: Entry) => Values | false | undefined): Buffer {
  const { text, values } = parse(content);
  const edits = entriesOf(values).flatMap((entry) => editsOf(text, entry.node, valuesFor(entry) || {}));
  return Buffer.from(applyEdits(text, edits).slice(1, -2));
}

function editsOf(text: string, object: Node, values: Values): Edit[] {
  const present = Object.keys(values).flatMap((name) => propertyOf(object, name) ?? []);
  const [key, last] = (present.at(-1) ?? object.children?.at(-1))?.children ?? [];
  if (!key || !last) return [];
  return Object.entries(values).map(([name, value]) => {
    const old = propertyOf(object, name)?.children?.[1];
    if (old) return { offset: old.offset, length: old.length, content: JSON.stringify(value) };
    // A new field is laid out like the one that it follows.
    const before = text.slice(object.offset, key.offset);
    const gap = /(\r?\n)?[ \t]*$/.exec(before.slice(before.trimEnd().length))?.[0];
    const colon = text.slice(key.offset + key.length, last.offset);
    const content = `,${gap}${JSON.stringify(name)}${colon}${JSON.stringify(value)}`;
    return { offset: last.offset + last.length, length: 0, content };
  });
}

/** In brackets, the file is one list whatever the number of its values. The parser gets over the missing commas. */
function parse(content: Buffer, errors: ParseError[] = []): { text: string; values: Node[] } {
  const text = `[${content.toString()}\n]`;
  const list = parseTree(text.replace(/^\[\ufeff/, '[ '), errors, { allowTrailingComma: true });
  return { text, values: list?.children ?? [] };
}

function entriesOf(values: Node[]): Entry[] {
  const entries: Entry[] = [];
  const seen = new Map<string, number>();
  const visit = (node: Node | undefined, path: (string | number)[], names: string[]): void => {
    if (node?.type === 'array') node.children?.forEach((item, index) => void visit(item, [...path, index], names));
    if (node?.type !== 'object') return;
    const own = [...names, String(valueIn(node, 'id'))];
    const name = JSON.stringify([own, valueIn(node, 'title')]);
    seen.set(name, (seen.get(name) ?? 0) + 1);
    entries.push({ node, spot: JSON.stringify(path), identity: `${seen.get(name)} ${name}` });
    for (const { children: [key, value] = [] } of node.children ?? [])
      visit(value, [...path, key?.value], [...own, key?.value]);
  };
  for (const [index, value] of values.entries()) visit(value, [index], []);
  return entries;
}

/** Of a key that is given twice, the last counts. */
const propertyOf = (object: Node, name: string): Node | undefined =>
  object.children?.findLast(({ children }) => children?.[0]?.value === name);

const valueIn = (object: Node, name: string): unknown => propertyOf(object, name)?.children?.[1]?.value;
