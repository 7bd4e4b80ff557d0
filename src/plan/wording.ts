import { distance } from 'fastest-levenshtein';

// How messages name things.

// A plan with thousands of wrong names among thousands of ids gets hints for the first ones only.
const MOST_COMPARISONS = 2_000_000;

/** Finds, for a wrong name, the one among `names` that was likely meant. */
export function nearestAmong(names: string[]): (name: string) => string | undefined {
  let comparisons = 0;
  return (name) => {
    if (comparisons > MOST_COMPARISONS) return undefined;
    comparisons += names.length;
    const wanted = name.toLowerCase();
    let least = Math.max(2, Math.floor(name.length / 3)) + 1;
    let nearest: string | undefined;
    for (const candidate of names) {
      if (Math.abs(candidate.length - name.length) >= least) continue;
      const edits = slips(wanted, candidate.toLowerCase());
      if (edits < least && edits < Math.max(name.length, candidate.length)) [least, nearest] = [edits, candidate];
    }
    return nearest;
  };
}

/** Two letters that changed places are one slip: `retires` is nearer to `retries` than to `returns`. */
function slips(one: string, other: string): number {
  const edits = distance(one, other);
  const letters = (word: string) => [...word].sort().join('');
  return edits === 2 && letters(one) === letters(other) ? 1 : edits;
}

/** The end of a message about a wrong name. */
export function remedy(nearest: string | undefined, otherwise: string): string {
  return nearest === undefined ? otherwise : `did you mean ${shown(nearest)}?`;
}

/** A name or a value as messages show it: quoted, short and on one line. */
export function shown(value: unknown): string {
  if (typeof value === 'string') return JSON.stringify(clipped(value));
  return typeof value === 'object' ? clipped(JSON.stringify(value)) : String(value);
}

/** It never ends in half a character. */
export const clipped = (text: string, most = 80): string =>
  text.length > most ? `${text.slice(0, most - 1).replace(/[\ud800-\udbff]$/, '')}…` : text;

export const oneLine = (text: string): string => text.trim().replace(/\s+/g, ' ');

const LONGEST_CYCLE_SHOWN = 40;

/** The fault of a cycle, in any format. Each of `ids` waits for the next, and the last for the first. */
export function aboutCycle(ids: string[], remark = ''): string {
  const way = [...ids, ...ids.slice(0, 1)];
  const hidden = way.length - LONGEST_CYCLE_SHOWN;
  if (hidden > 1) way.splice(LONGEST_CYCLE_SHOWN / 2, hidden, `(${hidden} more)`);
  return `dependency cycle: ${way.join(' -> ')} (each waits for the next${remark}); remove one of these needs`;
}

/** Why `pattern` is no regular expression, if it is none. */
export function patternFault(pattern: string): string | undefined {
  try {
    new RegExp(pattern);
    return undefined;
  } catch (error) {
    return `is not a JavaScript regular expression (${(error as Error).message.split(': ').at(-1)}); mend it, or put \\ before each sign that stands for itself`;
  }
}
