import { stripVTControlCharacters, styleText } from 'node:util';

type Style = Parameters<typeof styleText>[0];
export type Paint = (style: Style, text: string) => string;

export const painterFor =
  (stream: NodeJS.WriteStream): Paint =>
  (style, text) =>
    stream.isTTY && stream.hasColors() ? styleText(style, text, { validateStream: false }) : text;

/** Text from a plan or an agent, with nothing left in it that a terminal would obey. */
export const plain = (text: string): string =>
  stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, '');

/** A view, with every text in it made plain. */
export const plainly = <View>(view: View): View =>
  JSON.parse(JSON.stringify(view), (_, value) => (typeof value === 'string' ? plain(value) : value));

const graphemes = new Intl.Segmenter();
const WIDE =
  /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Hangul}\p{Emoji_Presentation}\u3000-\u303f\u30fc\uff01-\uff60]/u;

/** On one line, and at most `columns` wide. */
export function clip(text: string, columns: number): string {
  let kept = '';
  let used = 0;
  for (const { segment } of graphemes.segment(plain(text.slice(0, 2000)).replace(/\s+/g, ' ').trim())) {
    used += WIDE.test(segment) ? 2 : 1;
    if (used >= columns) return `${kept}…`;
    kept += segment;
  }
  return kept;
}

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
export const say = (text: string): void => void process.stderr.write(`${text}\n`);
export const printJson = (value: unknown): void => print(JSON.stringify(value, null, 2));

export function show<View>(
  { json }: { json?: boolean },
  view: View,
  describe: (view: View, paint: Paint) => string,
): void {
  if (json) printJson(view);
  else print(describe(plainly(view), painterFor(process.stdout)));
}
