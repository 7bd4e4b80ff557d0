import type { RootContent } from 'mdast';
import { toString as textOf } from 'mdast-util-to-string';
import { descendants, firstLine, parseBlocks } from '../checklist/blocks.ts';
import { checkShape } from '../checklist/limits.ts';

const LONGEST_ITEM = 1000;
const COMMENT = /<!--.*?(?:-->|$)/gs;
/** An escape, a span of code or a comment. Whichever begins first decides what the rest is. */
const INLINE = /\\.|(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)|`+|<!--.*?(?:-->|$)/gs;

export interface Remark {
  line: number;
  message: string;
}

/** The text of an issue or a comment, without its HTML comments. One that is nested too deep to parse throws a PlanError. */
export class Markdown {
  readonly blocks: RootContent[];
  readonly #source: string;

  constructor(text: string, name: string) {
    const lines = text.replace(/^\uFEFF/, '').split(/\r\n?|\n/);
    checkShape(lines, name);
    const [source, blocks] = [lines.join('\n'), parseBlocks(lines)];
    this.#source = withoutComments(source, blocks);
    const shown = this.#source.split('\n');
    checkShape(shown, name);
    this.blocks = this.#source === source ? blocks : parseBlocks(shown);
  }

  /** The heading that is this one word, and the blocks below it. */
  section(name: string): { line: number; blocks: RootContent[] } | undefined {
    const isNamed = (block: RootContent) => textOf(block).replace(/\W/g, '').toLowerCase() === name;
    const start = this.blocks.findIndex((block) => block.type === 'heading' && isNamed(block));
    const heading = this.blocks[start];
    if (heading?.type !== 'heading') return undefined;
    const rest = this.blocks.slice(start + 1);
    const end = rest.findIndex(
      (block) => block.type === 'thematicBreak' || (block.type === 'heading' && block.depth <= heading.depth),
    );
    return { line: firstLine(heading), blocks: end < 0 ? rest : rest.slice(0, end) };
  }

  /** Without what GitHub does not show, and which so nobody has approved, and with every box open. */
  get visible(): string {
    const blocks = parseBlocks(this.#source.split('\n'), 'definition');
    const isUsed = (definition: string) => /^\[[^\]]+\]:\s*<?https?:\S+$/.test(definition);
    return rewritten(this.#source, blocks, (type, text) => (type === 'definition' && !isUsed(text) ? '' : text))
      .replace(/[\u{e0000}-\u{e007f}\u202a-\u202e\u2066-\u2069]/gu, '')
      .replace(/^([ \t>]*(?:(?:[-*+]|\d+[.)])[ \t]+)+)\[x\]/gim, '$1[ ]')
      .trim();
  }

  /** How each list item begins, as it is written: Markdown would take the backslashes out of JSON. */
  items(blocks = this.blocks, longest = LONGEST_ITEM): { line: number; text: string }[] {
    return blocks.flatMap(descendants).flatMap((item) => {
      const position = item.type === 'listItem' ? item.children[0]?.position : undefined;
      const text = position && this.#source.slice(position.start.offset, position.end.offset);
      return text ? { line: firstLine(item), text: text.slice(0, longest).trim() } : [];
    });
  }
}

/** Every line keeps its number. */
function withoutComments(source: string, blocks: RootContent[]): string {
  const breaks = (comment: string) => comment.replace(/[^\n]/g, '');
  const inText = (part: string) => (part.startsWith('<!--') && part.endsWith('-->') ? breaks(part) : part);
  return rewritten(source, blocks, (type, text) =>
    type === 'html' ? text.replace(COMMENT, breaks) : text.replace(INLINE, inText),
  );
}

/** Changes the source of each block that is not code and holds no other block. */
function rewritten(source: string, blocks: RootContent[], change: (type: string, text: string) => string): string {
  let [text, done] = ['', 0];
  for (const { type, position } of blocks.flatMap((block) => [block, ...descendants(block)])) {
    if (!['paragraph', 'heading', 'html', 'definition'].includes(type)) continue;
    const [start, end] = [Math.max(done, position?.start.offset ?? 0), position?.end.offset ?? 0];
    text += source.slice(done, start) + change(type, source.slice(start, end));
    done = end;
  }
  return text + source.slice(done);
}
