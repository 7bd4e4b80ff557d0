const BOX = /\[.\]/;

/** Latin-1 keeps every byte as it is, whatever the encoding and the line ends. */
const linesOf = (content: Buffer) => content.toString('latin1').split(/(?<=\n|\r(?!\n))/);

/** Changes one byte for each box. Lines count from 1. */
export function tick(content: Buffer, lines: number[]): Buffer {
  const ticked = linesOf(content).map((line, index) => (lines.includes(index + 1) ? line.replace(BOX, '[x]') : line));
  return Buffer.from(ticked.join(''), 'latin1');
}

/** Gives `edited` the ticks that `ticked` has over `original`. A box whose text has changed since stays open. */
export function carryTicks(original: Buffer, ticked: Buffer, edited: Buffer): Buffer {
  const after = linesOf(ticked);
  const isNew = linesOf(original).map((line, index) => line !== after[index]);
  const wanted = new Set(identities(original).filter((_, index) => isNew[index]));
  return tick(
    edited,
    identities(edited).flatMap((identity, index) => (wanted.has(identity) ? index + 1 : [])),
  );
}

/** Each line's text without its mark, and how many like it came before. */
function identities(content: Buffer): string[] {
  const seen = new Map<string, number>();
  return linesOf(content).map((line) => {
    const text = line.replace(BOX, '[ ]').trim();
    seen.set(text, (seen.get(text) ?? 0) + 1);
    return `${seen.get(text)} ${text}`;
  });
}
