import { diffIndices } from 'node-diff3';

const BOX = /\[.\]/;
/** A box opens its line, so brackets after a word are only text. */
const MARK = /^([^a-z[]*)\[(.)\]/i;
const ANNOTATION = / ?<!--\s*slipway:.*?-->/i;

/** Latin-1 keeps every byte as it is, whatever the encoding and the line ends. */
const linesOf = (content: Buffer) => content.toString('latin1').split(/(?<=\n|\r(?!\n))/);

/** Changes one byte for each box. Lines count from 1. */
export function tick(content: Buffer, lines: number[], box = '[x]'): Buffer {
  const wanted = new Set(lines);
  const ticked = linesOf(content).map((line, index) => (wanted.has(index + 1) ? line.replace(BOX, box) : line));
  return Buffer.from(ticked.join(''), 'latin1');
}

/** Brings together two edits of one list. Where both have changed a line, `ours` wins, and a box that it has reworded gets no tick. */
export function mergeLists(base: Buffer, ours: Buffer, theirs: Buffer): Buffer {
  if (linesOf(base).map(wording).join('\n') === linesOf(theirs).map(wording).join('\n'))
    return carryTicks(base, theirs, ours);
  const [before, own] = [linesOf(base), linesOf(ours)];
  const [left, right] = [placesOf(before, own), placesOf(before, linesOf(theirs))];
  const wordings = new Set(before.map(wording));
  const ourNews = new Set(own.map(wording).filter((text) => !wordings.has(text)));
  const lines = left.flatMap(({ above, line, isChanged }, index) => {
    const other = right[index] ?? { above: [] };
    const isShared = (added: string) => ourNews.has(wording(added)) || above.map(wording).includes(wording(added));
    const theirLine = other.line === undefined || isShared(other.line) ? undefined : other.line;
    const chosen = isChanged || !other.isChanged ? line : theirLine;
    return [...other.above.filter((added) => !isShared(added)), ...above, chosen ?? []].flat();
  });
  const end = ours.includes('\r\n') ? '\r\n' : '\n';
  const text = lines.map((line, index) => (index === lines.length - 1 || /[\r\n]$/.test(line) ? line : line + end));
  return carryTicks(base, ours, carryTicks(base, theirs, Buffer.from(text.join(''), 'latin1')));
}

/** The one of `versions` that `content` is most likely an edit of. Of equals, the last. */
export function nearest(content: Buffer, versions: Buffer[]): Buffer | undefined {
  const own = new Set(identities(content));
  const distance = (version: Buffer) => identities(version).reduce((sum, line) => sum + (own.has(line) ? -1 : 1), 0);
  const distances = versions.map(distance);
  return versions[distances.lastIndexOf(Math.min(...distances))];
}

interface Place {
  /** The lines that were put in above it. */
  above: string[];
  /** What it reads now. Absent if it was removed. */
  line?: string;
  isChanged?: boolean;
}

/** What has become of each line of `before`, and of its end. Marks do not count as changes. */
function placesOf(before: string[], after: string[]): Place[] {
  const places: Place[] = [];
  let at = 0;
  let above: string[] = [];
  const keepUntil = (end: number) => {
    for (; places.length < end; above = []) places.push({ above, line: after[at++] });
  };
  for (const { buffer1, buffer2 } of diffIndices(before.map(wording), after.map(wording))) {
    keepUntil(buffer1[0]);
    const lines = after.slice(at, at + buffer2[1]);
    at += lines.length;
    for (let count = 0; count < buffer1[1]; count++) places.push({ above: [], line: lines[count], isChanged: true });
    above = lines.slice(buffer1[1]);
  }
  keepUntil(before.length + 1);
  return places;
}

/** Gives `edited` the ticks that `ticked` has over `original`. A box whose text has changed since stays open. */
function carryTicks(original: Buffer, ticked: Buffer, edited: Buffer): Buffer {
  const [had, has, wanted] = [tickedIn(original), tickedIn(edited), tickedIn(ticked)];
  const isDue = (identity: string) => wanted.has(identity) && !had.has(identity) && !has.has(identity);
  return tick(
    edited,
    identities(edited).flatMap((identity, index) => (isDue(identity) ? index + 1 : [])),
  );
}

function tickedIn(content: Buffer): Set<string> {
  const lines = linesOf(content);
  return new Set(identities(content).filter((_, index) => MARK.exec(lines[index] ?? '')?.[2]?.toLowerCase() === 'x'));
}

const wording = (line: string): string => line.replace(MARK, '$1[ ]').trimEnd();

/** Each line's text without its mark and its annotation, and how many like it came before. */
function identities(content: Buffer): string[] {
  const seen = new Map<string, number>();
  return linesOf(content).map((line) => {
    const text = wording(line).replace(ANNOTATION, '').trim();
    seen.set(text, (seen.get(text) ?? 0) + 1);
    return `${seen.get(text)} ${text}`;
  });
}
