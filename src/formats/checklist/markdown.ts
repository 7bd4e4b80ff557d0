import type { Nodes, Root } from 'mdast';
import { parseBlocks } from './blocks.ts';
import { type Comment, takeComments } from './comments.ts';
import { checkLimit, checkShape } from './limits.ts';

const FRONT_MATTER = /^---\n[\w-]+:.*\n(?:.*\n){0,100}?---(?=\n|$)/;
/** Pasted text has these. One between brackets stays, since such a box could not be ticked. */
const NO_BREAK_SPACE = /(?<!\[)[\u00a0\u202f]|[\u00a0\u202f](?!\])/g;

/** A Markdown file: its blocks and its lines, which are counted from 1. Its annotations are in neither. */
export class Markdown {
  readonly file: string;
  readonly root: Root;
  readonly lines: string[];
  readonly comments: Comment[];
  private readonly text: string;

  constructor(text: string, file: string) {
    this.file = file;
    checkLimit(text.length, 'characters', file);
    const lines = text
      .replace(/\r\n?/g, '\n')
      .replace(NO_BREAK_SPACE, ' ')
      .replaceAll('\0', '')
      .replace(FRONT_MATTER, (matter) => matter.replace(/.+/g, ''))
      .split('\n');
    checkShape(lines, file);
    const root: Root = { type: 'root', children: parseBlocks(lines) };
    const { comments, bare } = takeComments(lines, root);
    this.comments = comments;
    this.lines = bare;
    this.text = bare.join('\n');
    this.root = comments.length > 0 ? { type: 'root', children: parseBlocks(bare) } : root;
  }

  of(node: Nodes): string {
    return this.text.slice(node.position?.start.offset, node.position?.end.offset);
  }

  /** These lines as text for a prompt: flush left, without rules, empty bullets and runs of blank lines. */
  excerpt(numbers: number[]): string {
    const lines = numbers.map((number) => this.line(number).trimEnd());
    const indent = lines.find(Boolean)?.search(/\S/) ?? 0;
    const isFiller = (line = '') => /^[-*_+\s]*$/.test(line);
    return lines
      .slice(
        lines.findIndex((line) => !isFiller(line)),
        lines.findLastIndex((line) => !isFiller(line)) + 1,
      )
      .map((line) => line.slice(Math.min(indent, Math.max(0, line.search(/\S/)))))
      .join('\n')
      .replace(/\n{3,}/g, '\n\n');
  }

  line(number: number): string {
    return this.lines[number - 1] ?? '';
  }
}

/** The line numbers from `first` to `last`, both included. */
export function span(first: number, last: number): number[] {
  return Array.from({ length: Math.max(0, last - first + 1) }, (_, offset) => first + offset);
}
