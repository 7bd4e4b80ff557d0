import Anser from 'anser';

/** A title, a link or a choice of characters, which a terminal would not print. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what it is to find.
const OTHER_ESCAPES = /\u001b\][^\u0007\u001b]*(?:\u0007|\u001b\\)?|\u001b(?:[()].|[78=>])|(?!\u001b\[)[^\P{Cc}\n\t]/gu;
/** By the bits of red, green and blue. A grey keeps the colour of the text. */
const HUES = [undefined, 'red', 'green', 'yellow', 'blue', 'magenta', 'cyan'];

/** Text as a terminal would show it. The page's own colours stand in for the terminal's, so that they can be read in both themes. */
export function piecesOf(text: string): { content: string; classes: string }[] {
  const shown = text.split('\n').map(lastDrawn).join('\n').replace(OTHER_ESCAPES, '');
  return Anser.ansiToJson(shown, { remove_empty: true }).map(({ content, fg, bg, decorations }) => {
    const names = [hueOf(bg ?? fg), bg && 'marked', ...decorations];
    return { content, classes: names.flatMap((name) => (name ? `ansi-${name}` : [])).join(' ') };
  });
}

/** A progress bar draws its line again and again. */
const lastDrawn = (line: string): string =>
  line.split('\r').findLast((part) => Anser.ansiToText(part.replace(OTHER_ESCAPES, '')) !== '') ?? '';

function hueOf(colour: string | null): string | undefined {
  const levels = colour?.split(',').map(Number) ?? [];
  const [least, most] = [Math.min(...levels), Math.max(...levels)];
  if (most - least < 40) return undefined;
  return HUES[levels.reduce((bits, level, index) => bits + (2 * level > least + most ? 1 << index : 0), 0)];
}
