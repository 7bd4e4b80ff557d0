import type { Nodes } from 'mdast';
import type { Aside } from '../../plan/task.ts';
import { firstLine, lastLine } from './blocks.ts';
import { guessFrom } from './kinds.ts';
import { boxLabels, type Label, plain } from './label.ts';
import type { Markdown } from './markdown.ts';

/** Beyond GFM: `[-]` and `[~]` are begun, so open, and a star marks an optional task. `[x](…)` is a link. */
const BOX = /^\[([ xX~-])\](?!\()(\\?\*(?=\s))?\s*(?=\S)/;

export interface Heading {
  kind: 'heading';
  title: string;
  aside?: Aside;
  depth: number;
  line: number;
  lastLine: number;
}

export interface Box {
  kind: 'box';
  label: Label;
  ticked: boolean;
  /** What its marks alone say. */
  aside?: Aside;
  line: number;
  /** The end of its details and of the boxes indented under it. */
  lastLine: number;
  nested: Box[];
}

export type Entry = Heading | Box;

/** The headings and outermost boxes of a file, in order. */
export function outline(source: Markdown): Entry[] {
  const entries = entriesIn(source.root, source);
  const boxes = allBoxes(entries);
  for (const entry of entries) if (entry.kind === 'heading') entry.title = plain(entry.title);
  const labels = boxLabels(boxes.map((box) => plain(box.label.title)));
  for (const [index, box] of boxes.entries()) box.label = labels[index] ?? box.label;
  return entries;
}

export function allBoxes(entries: Entry[]): Box[] {
  return entries.flatMap((entry) => (entry.kind === 'box' ? [entry, ...allBoxes(entry.nested)] : []));
}

/** Titles are still Markdown here. */
function entriesIn(parent: Nodes, source: Markdown): Entry[] {
  const entries: Entry[] = [];
  let above: Entry | undefined;
  for (const node of 'children' in parent ? parent.children : []) {
    const found = entriesOf(node, parent, source);
    entries.push(...found);
    // A plain bullet or a code block right below a box is its detail, even if it is not indented.
    const isDetail = found.length === 0 && (node.type === 'listItem' || node.type === 'code');
    if (isDetail && above?.kind === 'box') above.lastLine = lastLine(node);
    else above = found.at(-1);
  }
  return entries;
}

function entriesOf(node: Nodes, parent: Nodes, source: Markdown): Entry[] {
  if (node.type === 'heading' && parent.type === 'root') {
    const title = node.children.map((child) => source.of(child)).join('');
    return [
      {
        kind: 'heading',
        title,
        aside: guessFrom(title, false),
        depth: node.depth,
        line: firstLine(node),
        lastLine: lastLine(node),
      },
    ];
  }
  const inner = entriesIn(node, source);
  const first = node.type === 'listItem' ? node.children[0] : undefined;
  // A stray dash below a task's line makes it a heading.
  if (first?.type !== 'paragraph' && first?.type !== 'heading') return inner;
  const text = source.of(first).replace(/\n[ \t]*[-=]+[ \t]*$/, '');
  const [box, mark, star] = BOX.exec(text) ?? [];
  if (!box) return inner;
  return [
    {
      kind: 'box',
      label: { title: text.slice(box.length), parallel: false },
      ticked: mark === 'x' || mark === 'X',
      aside: guessFrom(text.slice(box.length), star !== undefined),
      line: firstLine(first),
      lastLine: lastLine(node),
      nested: inner.filter((entry) => entry.kind === 'box'),
    },
  ];
}
