import type { RootContent } from 'mdast';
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

  /** How each list item begins, as it is written: Markdown would take the backslashes out of JSON. */
  items(blocks = this.blocks): { line: number; text: string }[] {
    return blocks.flatMap(descendants).flatMap((item) => {
      const position = item.type === 'listItem' ? item.children[0]?.position : undefined;
      const text = position && this.#source.slice(position.start.offset, position.end.offset);
      return text ? { line: firstLine(item), text: text.slice(0, LONGEST_ITEM).trim() } : [];
    });
  }
}
