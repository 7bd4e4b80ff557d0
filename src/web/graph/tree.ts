import type { BoardNode } from '../types.ts';

/** More siblings than this are gathered into bundles, so that no layout and no screen has to take them all at once. */
const MOST_SIBLINGS = 80;
const BUNDLE = 30;

/** A task, a group, or a bundle of siblings. */
export interface Item {
  key: string;
  parent?: Item;
  children: Item[];
  /** The ids of all the tasks in it. */
  leaves: string[];
  /** Absent from the root and from a bundle. */
  id?: string;
  /** Between its children, by their keys. */
  links: Map<string, Link>;
}

export interface Link {
  from: Item;
  to: Item;
  /** `order`: it only goes first, and nothing is needed from it. */
  kind: 'need' | 'order' | 'back';
  /** The tasks whose need it is, as `FROM TO`. */
  pairs: string[];
}

export interface Tree {
  root: Item;
  items: Map<string, Item>;
}

const newItem = (key: string, id?: string): Item => ({ key, id, children: [], leaves: [], links: new Map() });

/** Changes only when the tree would. */
export const shapeOf = (nodes: BoardNode[]): string =>
  nodes
    .map(({ id, parent, needs, isGone, sendsBack }) =>
      isGone ? '' : [id, parent, needs, sendsBack?.map(({ to }) => to)].join(' '),
    )
    .join('\n');

export function treeOf(all: BoardNode[]): Tree {
  const nodes = all.filter(({ isGone }) => !isGone);
  const root = newItem('root');
  const items = new Map(nodes.map(({ id }) => [id, newItem(`task ${id}`, id)]));
  const itemOf = (id?: string) => items.get(id ?? '') ?? root;
  for (const { id, parent } of nodes) itemOf(parent).children.push(itemOf(id));
  const [first, last] = [
    new Set(nodes.flatMap(({ needs }) => needs)),
    new Set(nodes.flatMap(({ id, isLast }) => (isLast ? id : []))),
  ];
  // The trial that all tasks need comes after them in the journal.
  const isTrial = ({ id = '' }: Item) => id === 'slipway/preflight' && first.has(id);
  root.children.sort((a, b) => Number(isTrial(b)) - Number(isTrial(a)));
  const siblings = new Map(
    nodes.flatMap(({ id, parent }) => (last.has(id) ? [[id, [...itemOf(parent).children]]] : [])),
  );
  settle(root);

  const link = (from: string, to: string, kind: Link['kind']) =>
    items.has(from) && addLink(itemOf(from), itemOf(to), kind);
  for (const { id, needs, onlyAfter, sendsBack = [] } of nodes) {
    for (const from of needs) link(from, id, onlyAfter?.includes(from) ? 'order' : 'need');
    for (const { to } of sendsBack) if (items.has(to)) link(id, to, 'back');
    const others = siblings.get(id) ?? [];
    for (const other of others.slice(0, others.indexOf(itemOf(id)))) link(other.id ?? '', id, 'need');
  }
  return { root, items };
}

/** Bundles what is too much, and fills in parents and leaves. */
function settle(item: Item): void {
  const { children } = item;
  if (children.length > MOST_SIBLINGS) {
    let size = BUNDLE;
    while (children.length / size > BUNDLE) size *= 5;
    item.children = Array.from({ length: Math.ceil(children.length / size) }, (_, index) => ({
      ...newItem(`bundle ${size} ${children[index * size]?.key}`),
      children: children.slice(index * size, (index + 1) * size),
    }));
  }
  for (const child of item.children) settle(Object.assign(child, { parent: item }));
  item.leaves =
    item.children.length === 0 && item.id !== undefined ? [item.id] : item.children.flatMap(({ leaves }) => leaves);
}

/** The item, and then those around it. */
export function lineageOf(item: Item | undefined): Item[] {
  const line: Item[] = [];
  for (let one = item; one; one = one.parent) line.push(one);
  return line;
}

/** A link is drawn between the two siblings that hold its ends. */
function addLink(source: Item, target: Item, kind: Link['kind']): void {
  const around = lineageOf(target);
  const from = lineageOf(source).find(({ parent }) => parent && around.includes(parent));
  const to = around.find(({ parent }) => parent === from?.parent);
  if (!from?.parent || !to || from === to) return;
  const key = `${kind === 'back' ? 'back' : 'link'} ${from.key} ${to.key}`;
  const link = from.parent.links.get(key) ?? { from, to, kind, pairs: [] };
  link.pairs.push(`${source.id} ${target.id}`);
  if (kind === 'need') link.kind = kind;
  from.parent.links.set(key, link);
}
