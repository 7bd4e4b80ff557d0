import { Graph, layout } from '@dagrejs/dagre';
import type { Item, Link } from './tree.ts';

const CARD = { width: 216, height: 56 };
const GAP = { across: 20, down: 44 };
/** Around the children of an open group. Its title goes on top. */
const FRAME = { side: 16, top: 48 };
/** A wider row of tasks with the same needs is wrapped. */
const MOST_ACROSS = 5;

export interface Box {
  item: Item;
  isOpen: boolean;
  /** Within the group around it. */
  x: number;
  y: number;
  width: number;
  height: number;
}

/** A straight stretch of a link, past a row of boxes. It is measured from the middle of the foot of the upper box. */
export interface Stretch {
  x: number;
  top: number;
  bottom: number;
}

export type Way = Link & { key: string; stretches: Stretch[] };

/** A send-back is laid out along the way that the work took. */
export const endsOf = ({ from, to, kind }: Link): [upper: Item, lower: Item] =>
  kind === 'back' ? [to, from] : [from, to];

/** Each group comes before its children. */
export function layOut(root: Item, isOpen: (item: Item) => boolean): { boxes: Box[]; ways: Way[] } {
  const ways: Way[] = [];
  const inside = (group: Item): { boxes: Box[]; width: number; height: number } => {
    const parts = group.children.map((item) => {
      const inner = item.children.length > 0 && isOpen(item) ? inside(item) : undefined;
      const size = inner
        ? { width: inner.width + 2 * FRAME.side, height: inner.height + FRAME.top + FRAME.side }
        : CARD;
      return { box: { item, isOpen: inner !== undefined, x: 0, y: 0, ...size }, inner: inner?.boxes ?? [] };
    });
    const boxes = parts.map(({ box }) => box);
    ways.push(...arrange(boxes, withoutShortcuts([...group.links])));
    const [width, height] = [
      Math.max(0, ...boxes.map((box) => box.x + box.width)),
      Math.max(0, ...boxes.map((box) => box.y + box.height)),
    ];
    for (const box of group === root ? [] : boxes) Object.assign(box, { x: box.x + FRAME.side, y: box.y + FRAME.top });
    return { boxes: parts.flatMap(({ box, inner }) => [box, ...inner]), width, height };
  };
  return { boxes: inside(root).boxes, ways };
}

/** Places the boxes in rows. Links bend only between two rows, so none crosses a box. */
function arrange(boxes: Box[], links: [string, Link][]): Way[] {
  const graph = new Graph({ multigraph: true }).setGraph({ nodesep: GAP.across, ranksep: GAP.down, edgesep: 6 });
  const ends = (link: Link) => endsOf(link).map(({ key }) => key) as [string, string];
  for (const { item, width, height } of boxes) graph.setNode(item.key, { width, height });
  // Dagre puts the first link that it is given on the right.
  for (const [key, link] of links.toReversed()) graph.setEdge(...ends(link), {}, key);
  // Tasks with the same needs go below each other, by links that are not drawn.
  const alike = new Map<string, string[]>();
  for (const { item } of boxes) {
    const sources = String(graph.predecessors(item.key));
    alike.set(sources, [...(alike.get(sources) ?? []), item.key]);
  }
  for (const keys of alike.values())
    for (const [index, key] of keys.slice(MOST_ACROSS).entries())
      graph.setEdge(keys[index] as string, key, { weight: 10 });
  layout(graph);

  const middleOf = ({ item }: Box): { x: number; y: number } => graph.node(item.key) as { x: number; y: number };
  const rowHeights = new Map<number, number>();
  for (const box of boxes) rowHeights.set(middleOf(box).y, Math.max(box.height, rowHeights.get(middleOf(box).y) ?? 0));
  const topOf = (y: number) => y - (rowHeights.get(y) ?? 0) / 2;
  const [left, top] = [
    Math.min(...boxes.map((box) => middleOf(box).x - box.width / 2)),
    Math.min(...boxes.map((box) => topOf(middleOf(box).y))),
  ];
  for (const box of boxes)
    Object.assign(box, { x: middleOf(box).x - box.width / 2 - left, y: topOf(middleOf(box).y) - top });

  return links.map(([key, link]) => {
    const upper = boxes.find(({ item }) => item === endsOf(link)[0]) as Box;
    const start = middleOf(upper);
    const foot = topOf(start.y) + upper.height;
    const passed = ((graph.edge(...ends(link), key).points ?? []) as (typeof start)[])
      .slice(1, -1)
      .filter(({ y }) => rowHeights.has(y) && y > start.y);
    const stretches = [start, ...passed].map(({ x, y }) => ({
      x: x - start.x,
      top: Math.max(0, topOf(y) - foot),
      bottom: 2 * y - topOf(y) - foot,
    }));
    return { ...link, key, stretches };
  });
}

/** Leaves out each link that a longer way implies. Bundles can form cycles, so one is left out at a time. */
function withoutShortcuts(links: [string, Link][]): [string, Link][] {
  const next = new Map<Item, Set<Item>>();
  for (const [, { from, to, kind }] of links)
    if (kind !== 'back') next.set(from, (next.get(from) ?? new Set()).add(to));
  return links.filter(([, { from, to, kind }]) => {
    if (kind === 'back') return true;
    next.get(from)?.delete(to);
    const reached = new Set([from]);
    for (const item of reached) {
      if (next.get(item)?.has(to)) return false;
      for (const further of next.get(item) ?? []) reached.add(further);
    }
    next.get(from)?.add(to);
    return true;
  });
}
