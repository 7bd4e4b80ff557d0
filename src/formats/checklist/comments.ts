import type { Root } from 'mdast';
import { descendants, firstLine, lastLine } from './blocks.ts';

/** A `<!-- slipway: … -->` as written. */
export interface Comment {
  line: number;
  yaml: string;
  isClosed: boolean;
  /** The first line of a longer comment that it stands in, and so ends. */
  ends?: number;
}

const OPENING = /<!--\s*slipway:/i;
/** Inline code is matched only to be passed over. */
const CODE_OR_COMMENT = /`[^`]*`| ?<!--\s*slipway:(.*?)(-->|$)/gis;

/** Finds the annotations outside code, and gives the lines as they would be without them. */
export function takeComments(lines: string[], root: Root): { comments: Comment[]; bare: string[] } {
  const blocks = descendants(root).filter(({ type }) => type === 'code' || type === 'html');
  const comments: Comment[] = [];
  const bare = lines.map((text, index) => {
    if (!OPENING.test(text)) return text;
    const line = index + 1;
    const block = blocks.find((node) => firstLine(node) <= line && line <= lastLine(node));
    if (block?.type === 'code') return text;
    if (block?.type === 'html') {
      const isInComment = /^\s*<!--/.test(block.value);
      if (isInComment && firstLine(block) < line)
        comments.push({ line, yaml: '', isClosed: true, ends: firstLine(block) });
      else if (block.value.trimStart().search(OPENING) === 0) comments.push({ line, yaml: '', isClosed: true });
      return text;
    }
    return text.replace(CODE_OR_COMMENT, (whole, yaml?: string, end?: string) => {
      if (yaml === undefined) return whole;
      comments.push({ line, yaml, isClosed: end !== '' });
      return '';
    });
  });
  return { comments, bare };
}

/** Puts a comment with these fields at the end of each of these lines, and leaves every other byte as it is. */
export function withComments(text: string, fields: Map<number, object>): string {
  return text
    .split(/(?<=\n|\r(?!\n))/)
    .map((line, index) => {
      const own = fields.get(index + 1);
      if (!own) return line;
      const pairs = Object.entries(own).map(([key, value]) => `${key}: ${flow(value)}`);
      const { length } = line.trimEnd();
      return `${line.slice(0, length)} <!-- slipway: { ${pairs.join(', ')} } -->${line.slice(length)}`;
    })
    .join('');
}

/** What could end the comment or the line, pair up as Markdown code, or steer a terminal is written as an escape. */
function flow(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(flow).join(', ')}]`;
  if (typeof value !== 'string') return String(value);
  if (/^(?!(?:true|false|null)$)(?!.*--)[a-z][\w./*-]*$/i.test(value)) return value;
  return JSON.stringify(value).replace(/[<>`\p{Cc}\p{Cf}]|(?<=-)-|[^\S ]/gu, (character) =>
    character.replace(/[\s\S]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`),
  );
}
