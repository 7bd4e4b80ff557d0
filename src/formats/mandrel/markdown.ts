import type { RootContent } from 'mdast';
import { toString as textOf } from 'mdast-util-to-string';
import { descendants, firstLine, parseBlocks } from '../checklist/blocks.ts';
import { checkShape } from '../checklist/limits.ts';

const LONGEST_ITEM = 1000;

export interface Remark {
  line: number;
  message: string;
}

/** The text of an issue or a comment. One that is nested too deep to parse throws a PlanError. */
export class Markdown {
  readonly blocks: RootContent[];
  readonly #source: string;

  constructor(text: string, name: string) {
    const lines = text.replace(/^\uFEFF/, '').split(/\r\n?|\n/);
    checkShape(lines, name);
    this.blocks = parseBlocks(lines);
    this.#source = lines.join('\n');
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
    const hiding = parseBlocks(this.#source.split('\n'), 'definition')
      .flatMap((block) => [block, ...descendants(block)])
      .filter(({ type }) => type === 'html' || type === 'definition');
    let text = this.#source;
    for (const { type, position } of hiding.reverse()) {
      const [start, end] = [position?.start.offset, position?.end.offset];
      const source = text.slice(start, end);
      const isUsed = type === 'definition' && /^\[[^\]]+\]:\s*<?https?:\S+$/.test(source);
      const shown = type === 'html' ? source.replace(/<!--.*?(?:-->|$)/gs, '') : isUsed ? source : '';
      text = text.slice(0, start) + shown + text.slice(end);
    }
    return text
      .replace(/[\u{e0000}-\u{e007f}\u202a-\u202e\u2066-\u2069]/gu, '')
      .replace(/^(\s*[-*+] )\[x\]/gim, '$1[ ]')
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
