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
      const edits = distance(wanted, candidate.toLowerCase());
      if (edits < least && edits < Math.max(name.length, candidate.length)) [least, nearest] = [edits, candidate];
    }
    return nearest;
  };
}

/** The end of a message about a wrong name. */
export function remedy(nearest: string | undefined, otherwise: string): string {
  return nearest === undefined ? otherwise : `did you mean ${shown(nearest)}?`;
}

/** A name or a value as messages show it: quoted, short and on one line. */
export function shown(value: unknown): string {
  const short = (text: string) => (text.length > 80 ? `${text.slice(0, 79)}…` : text);
  if (typeof value === 'string') return JSON.stringify(short(value));
  return typeof value === 'object' ? short(JSON.stringify(value)) : String(value);
}

/** Why `pattern` is no regular expression, if it is none. */
export function patternFault(pattern: string): string | undefined {
  try {
    new RegExp(pattern);
    return undefined;
  } catch (error) {
    return `is not a JavaScript regular expression (${(error as Error).message.split(': ').at(-1)})`;
  }
}
