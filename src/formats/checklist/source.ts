import type { Nodes, Root } from 'mdast';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { PlanError } from '../../plan/problem.ts';

const MAX_CHARACTERS = 1_000_000;
const MAX_LINES = 20_000;
const MAX_MARKER_COLUMN = 100;

const FRONT_MATTER = /^---\n[\w-]+:.*\n(?:.*\n){0,100}?---(?=\n|$)/;
const MARKERS = /^(?:[ \t]*(?:>|(?:[-+*]|\d{1,9}[.)])(?=[ \t])))+/;
/** Only blocks give a list its structure, and inline syntax is what makes a parser slow on bad input. */
const INLINE = ['attention', 'autolink', 'codeText', 'definition', 'htmlText', 'labelStartImage', 'labelStartLink'];

/** A Markdown file: its blocks and its lines, which are counted from 1. */
export class Source {
  readonly file: string;
  readonly root: Root;
  readonly lines: string[];
  private readonly text: string;

  constructor(text: string, file: string) {
    this.file = file;
    if (text.length > MAX_CHARACTERS) this.refuseSize(MAX_CHARACTERS, 'characters');
    this.text = text.replace(/\r\n?/g, '\n').replace(FRONT_MATTER, (matter) => matter.replace(/.+/g, ''));
    this.lines = this.text.split('\n');
    if (this.lines.length > MAX_LINES) this.refuseSize(MAX_LINES, 'lines');
    const deep = this.lines.findIndex((line) => markerColumn(line) > MAX_MARKER_COLUMN);
    if (deep >= 0) {
      this.refuse(deep + 1, `This item is nested more than ${MAX_MARKER_COLUMN} columns deep. Flatten the list.`);
    }
    this.root = fromMarkdown(this.text, { extensions: [{ disable: { null: INLINE } }] });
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

  refuse(line: number, message: string): never {
    throw new PlanError([{ file: this.file, line, message }]);
  }

  refuseSize(limit: number, unit: string): never {
    this.refuse(1, `This list has more than ${limit.toLocaleString('en')} ${unit}. Split it into several files.`);
  }
}

function markerColumn(line: string): number {
  return MARKERS.exec(line.slice(0, 10_000))?.[0].length ?? 0;
}

export function firstLine(node: Nodes): number {
  return node.position?.start.line ?? 1;
}

export function lastLine(node: Nodes): number {
  return node.position?.end.line ?? 1;
}

/** The line numbers from `first` to `last`, both included. */
export function span(first: number, last: number): number[] {
  return Array.from({ length: Math.max(0, last - first + 1) }, (_, offset) => first + offset);
}

export function descendants(node: Nodes): Nodes[] {
  return 'children' in node ? node.children.flatMap((child) => [child, ...descendants(child)]) : [];
}
