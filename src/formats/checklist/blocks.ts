import type { Nodes, RootContent } from 'mdast';
import { fromMarkdown } from 'mdast-util-from-markdown';

const PIECE_LINES = 100;
/** A heading or box at the margin ends every block before it, except a fence and HTML. */
const FRESH_START = /^(?:#{1,6} |(?:[-+*]|\d{1,9}[.)]) \[)/;
const FENCE = /^(?:`{3,}|~{3,})/;
/** Only blocks give a list its structure, and inline syntax makes the parser slow on bad input. */
const INLINE = ['attention', 'autolink', 'codeText', 'definition', 'htmlText', 'labelStartImage', 'labelStartLink'];

export function isFreshStart(line: string): boolean {
  return FRESH_START.test(line);
}

/** The top-level blocks of a file. The parser's time grows with the square of a list, so it gets a piece at a time. */
export function parseBlocks(lines: string[], alsoReads?: 'definition'): RootContent[] {
  const options = { extensions: [{ disable: { null: INLINE.filter((name) => name !== alsoReads) } }] };
  const blocks: RootContent[] = [];
  let offset = 0;
  for (let from = 0, size = PIECE_LINES; from < lines.length; ) {
    let to = from + size;
    while (to < lines.length && !isFreshStart(lines[to] ?? '')) to++;
    const text = lines.slice(from, to).join('\n');
    const piece = fromMarkdown(text, options);
    if (to < lines.length && mayGoOn(piece.children.at(-1), text)) {
      size = 2 * (to - from);
      continue;
    }
    for (const { position } of descendants(piece)) {
      for (const point of position ? [position.start, position.end] : []) {
        point.line += from;
        point.offset = (point.offset ?? 0) + offset;
      }
    }
    blocks.push(...piece.children);
    [from, size, offset] = [to, PIECE_LINES, offset + text.length + 1];
  }
  return blocks;
}

function mayGoOn(last: RootContent | undefined, text: string): boolean {
  const source = text.slice(last?.position?.start.offset, last?.position?.end.offset);
  if (last?.type === 'html') return last.position?.end.offset === text.length;
  return last?.type === 'code' && fenceOf(source) === 'unclosed';
}

/** How the source of a code block is fenced, if it is. */
export function fenceOf(code: string): 'closed' | 'unclosed' | undefined {
  const [fence] = FENCE.exec(code) ?? [];
  if (!fence) return undefined;
  const last = code.slice(code.lastIndexOf('\n') + 1).replace(/^[\s>]+/, '');
  return code.includes('\n') && last.startsWith(fence) && last.replace(FENCE, '').trim() === '' ? 'closed' : 'unclosed';
}

export function descendants(node: Nodes): Nodes[] {
  return 'children' in node ? node.children.flatMap((child) => [child, ...descendants(child)]) : [];
}

export function firstLine(node: Nodes): number {
  return node.position?.start.line ?? 1;
}

export function lastLine(node: Nodes): number {
  return node.position?.end.line ?? 1;
}
