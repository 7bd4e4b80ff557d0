import { fromMarkdown } from 'mdast-util-from-markdown';
import { gfmFromMarkdown } from 'mdast-util-gfm';
import { toString as textOf } from 'mdast-util-to-string';
import { gfm } from 'micromark-extension-gfm';

/** What the first words of a task say. */
export interface Label {
  /** The author's id, without its dress. */
  id?: string;
  title: string;
  parallel: boolean;
  stories?: string[];
}

/** `T001`, `T015a`, `T-201`, `DOC-REQ-002`, `2.1`. */
export const ID = String.raw`(?:[a-z]{1,5}(?:-[a-z]{1,5})?[-_]?)?\d{1,6}(?:\.\d{1,6}){0,9}[a-z]?`;

const TITLE_LIMIT = 1000;
/** A line with more marks is not prose, and would be slow to parse. */
const MARK_LIMIT = 60;
const CODE = /(?<!`)`([^`]+)`(?!`)/g;
const TAG = String.raw`(?:\[[^\]]{1,40}\](?=[\s[:]|$)|\(P\))`;
const TAGS = new RegExp(String.raw`^(?:${TAG}|[\s\p{Extended_Pictographic}\ufe0f]|[:：—–-](?=\s))*`, 'iu');
const PARALLEL = /\[P\]|\(P\)/i;
const STORY = /\bUS-?\d+\b/gi;
const TRAILING_PARALLEL = / (?:\[P\]|\(P\))$/i;
/** In brackets only a task's id is one: `[US1]` and `[P1]` are tags. */
const BRACKETED_ID = /^[[(](T-?\d[\w.]*|\d[\d.]*)[\])]/i;
const LEADING_ID = new RegExp(String.raw`^(task #?)?(${ID})(?:([.):](?!\d)|：)|(?![ -~])|(?= ))`, 'i');
const TASK_HEADING = /^(?:task[ _-]?#?|T-?)\d/i;

const BLOCKS = ['blockQuote', 'codeFenced', 'definition', 'headingAtx', 'htmlFlow', 'list', 'thematicBreak'];
const INLINE_ONLY = {
  extensions: [gfm(), { disable: { null: [...BLOCKS, 'emailAutolink', 'protocolAutolink', 'wwwAutolink'] } }],
  mdastExtensions: [gfmFromMarkdown()],
};

/** One line without Markdown's marks. */
export function plain(markdown: string): string {
  const line = markdown.replace(/\s+/g, ' ').trim().slice(0, TITLE_LIMIT);
  const marks = line.replace(CODE, '').match(/[*_`~\\&]|\]\(/g)?.length ?? 0;
  if (marks === 0 || marks > MARK_LIMIT) return line.replace(CODE, '$1');
  // Outside code, Markdown reads `__init__.py` as bold.
  const guarded = line.replace(/`[^`]*`|__\w+__\.\w/g, (part) => (part[0] === '`' ? part : part.replace(/_/g, '\\_')));
  return textOf(fromMarkdown(guarded, INLINE_ONLY)).trim();
}

/** The label of a heading such as `Task 1.3: Parse` or `T4 — Parse`. Other headings name sections. */
export function headingLabel(title: string): Label | undefined {
  const { label } = split(title);
  return label.id && TASK_HEADING.test(title.replace(BRACKETED_ID, '$1').replace(TAGS, '')) ? label : undefined;
}

/** The labels of a file's boxes. "S3 bucket" and "404 page" begin with an id only if the file counts that way. */
export function boxLabels(lines: string[]): Label[] {
  const candidates = lines.map(split);
  const keys = new Set(candidates.map(({ label }) => sortKey(label.id ?? '')));
  const counted = (id: string) =>
    [`${id}.1`, ...[-1, 1].map((step) => id.replace(/\d+(?=\D*$)/, (last) => `${Number(last) + step}`))].some((other) =>
      keys.has(sortKey(other)),
    );
  return candidates.map(({ label, sure, whole }) =>
    !label.id || sure || counted(label.id) ? label : { ...label, id: undefined, title: whole },
  );
}

/** Whether these are only what may stand before a title: an id and tags. */
export function isLead(text: string): boolean {
  return split(`${text.trim()} …`.trim()).label.title === '…';
}

/** Equal for `T12` and `t012`, and in the order of the numbers. */
export function sortKey(id: string): string {
  return id.toLowerCase().replace(/\d+/g, (digits) => digits.padStart(6, '0'));
}

function split(line: string): { label: Label; sure: boolean; whole: string } {
  const text = line.replace(BRACKETED_ID, '$1:').replace(TRAILING_PARALLEL, '');
  const whole = text.replace(TAGS, '');
  const [opening = '', word, id, punctuation] = LEADING_ID.exec(whole) ?? [];
  const rest = whole.slice(opening.length);
  const title = rest.replace(TAGS, '');
  const tags = text.slice(0, text.length - whole.length) + rest.slice(0, rest.length - title.length);
  const parallel = PARALLEL.test(tags) || TRAILING_PARALLEL.test(line);
  const sure = Boolean(word || punctuation) || /^T-?\d|^\d+\.[\d.]+[a-f]?$|^\D*0\d/i.test(id ?? '');
  return { label: { id, title: title || line, parallel, stories: tags.match(STORY) ?? undefined }, sure, whole };
}
