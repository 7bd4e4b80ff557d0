import { stripVTControlCharacters, styleText } from 'node:util';
import stringWidth from 'string-width';
import wrapAnsi from 'wrap-ansi';

type Style = Parameters<typeof styleText>[0];
export type Paint = (style: Style, text: string) => string;

export const painterFor =
  (stream: NodeJS.WriteStream): Paint =>
  (style, text) =>
    text !== '' && stream.isTTY && stream.hasColors() ? styleText(style, text, { validateStream: false }) : text;

/** Text from a plan or an agent, with nothing left in it that a terminal would obey. */
export const plain = (text: string): string =>
  stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, '');

/** A view, with every text in it made plain. */
const plainly = <View>(view: View): View =>
  JSON.parse(JSON.stringify(view), (_, value) => (typeof value === 'string' ? plain(value) : value));

const graphemes = new Intl.Segmenter();

/** On one line, and narrower than `columns`. */
export function clip(text: string, columns: number): string {
  const line = plain(text.slice(0, 2000)).replace(/\s+/g, ' ').trim();
  if (stringWidth(line) < columns) return line;
  let kept = '';
  for (const { segment } of graphemes.segment(line)) {
    if (stringWidth(kept + segment) >= columns) break;
    kept += segment;
  }
  return `${kept.trimEnd()}…`;
}

/** A terminal would break a long line inside a word. This breaks it between words, under its own indent. */
export function fit(text: string, { isTTY, columns }: NodeJS.WriteStream): string {
  if (!isTTY || !(columns >= 40)) return text;
  return text.replace(/^( *)(.+)$/gm, (line, lead: string, rest: string) => {
    if (stringWidth(line) <= columns) return line;
    const hanging = ' '.repeat(Math.min(lead.length + 2, 20));
    return (
      lead + wrapAnsi(rest, columns - hanging.length).replaceAll('\n', `\n${hanging}`) + (/ $/.test(rest) ? ' ' : '')
    );
  });
}

/** The parts that are there, a line each. */
export const lines = (...parts: (string | false | null | undefined)[]): string => parts.filter(Boolean).join('\n');

export const indent = (text: string, by: number): string => text.replace(/^/gm, ' '.repeat(by));

/** For a command line that the user may copy. */
export const shellWord = (word: string): string =>
  /^[\w./:@%+=-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;

export const count = (number: number, noun: string): string => `${number} ${noun}${number === 1 ? '' : 's'}`;

export const widest = (texts: string[]): number =>
  Math.min(
    24,
    texts.reduce((most, text) => Math.max(most, text.length), 0),
  );

/** Results go to stdout, and progress to stderr. */
export const print = (text: string): void => void process.stdout.write(`${text}\n`);
export const say = (text: string): void => void process.stderr.write(`${fit(text, process.stderr)}\n`);
export const warn = (text: string): void => say(plain(`Warning: ${text}`));

/** JSON leaves some characters as they are that a terminal would obey. */
export const printJson = (value: unknown, indentation = 2): void =>
  print(
    JSON.stringify(value, null, indentation).replace(
      /[\u007f-\u009f\u2028-\u202e\u2066-\u2069]/g,
      (one) => `\\u${one.charCodeAt(0).toString(16).padStart(4, '0')}`,
    ),
  );

export function show<View>(
  { json }: { json?: boolean },
  view: View,
  describe: (view: View, paint: Paint) => string,
): void {
  if (json) printJson(view);
  else print(fit(describe(plainly(view), painterFor(process.stdout)), process.stdout));
}
