// Reads code of any language just far enough to tell what a change has taken away.

const LONGEST_LINE = 500;
const LONGEST_STATEMENT = 40;

export interface Line {
  text: string;
  /** With its strings emptied, so that no pattern is found in one. */
  code: string;
}

const STRING = /"(\\.|[^"\\])*"|'(\\.|[^'\\])*'|`(\\.|[^`\\])*`/g;
const TRAILING_COMMENT = new RegExp(`(${STRING.source})|\\s(//|# ).*`, 'g');
const LINE_COMMENT = /^(\/\/(?!go:build)|#(?!!?\[)|<{7}|={7}|>{7}|\|{7})/;
const BLOCK_ENDS: Record<string, string> = { '/*': '*/', '"""': '"""', "'''": "'''", '=begin': '=end', '<!--': '-->' };

/** Without blank lines, comments and conflict markers. */
export function codeLines(text = ''): Line[] {
  const lines: Line[] = [];
  let awaited: string | undefined;
  for (const whole of text.split('\n')) {
    const line = whole.trim().slice(0, LONGEST_LINE);
    const opener = Object.keys(BLOCK_ENDS).find((start) => line.startsWith(start));
    if (awaited) {
      if (whole.includes(awaited)) awaited = undefined;
    } else if (opener) {
      const end = BLOCK_ENDS[opener] ?? '';
      if (!whole.trim().includes(end, opener.length)) awaited = end;
    } else if (line !== '' && !LINE_COMMENT.test(line)) {
      const bare = line.replace(TRAILING_COMMENT, '$1').trimEnd();
      lines.push({ text: bare, code: bare.replace(STRING, '""') });
      // The quotes that close this string will open no comment.
      const quotes = ['"""', "'''"].find((mark) => bare.split(mark).length % 2 === 0);
      awaited = quotes;
    }
  }
  return lines;
}

/** The line at `start`, with those that follow until its brackets are closed, or another of its `kind` begins. */
export function statementAt(lines: Line[], start: number, kind: RegExp): string {
  const parts: string[] = [];
  let depth = 0;
  for (const [index, { text, code }] of lines.slice(start, start + LONGEST_STATEMENT).entries()) {
    parts.push(text);
    depth += code.replace(/[^([{]/g, '').length - code.replace(/[^)\]}]/g, '').length;
    const next = lines[start + index + 1]?.code ?? '';
    if (!next.startsWith('.') && (depth <= 0 || kind.test(next))) break;
  }
  return parts.join(' ');
}

/** The same for two texts that differ only as formatters make them differ. */
export const keyOf = (text: string): string => text.replace(/[\s;]|,(?=\s*([)\]}]|$))/g, '').replace(/['`]/g, '"');

/** Those of `items` that have no counterpart of their own in `others`. */
export function without<Item extends { key: string }>(items: Item[], others: { key: string }[]): Item[] {
  const counts = new Map<string, number>();
  for (const { key } of others) counts.set(key, (counts.get(key) ?? 0) + 1);
  return items.filter(({ key }) => {
    const left = counts.get(key) ?? 0;
    counts.set(key, left - 1);
    return left <= 0;
  });
}
