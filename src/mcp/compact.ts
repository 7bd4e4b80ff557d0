/** In characters. A reply goes into a model's context, whatever the size of the run. */
const LONGEST_REPLY = 12_000;
const MOST_ITEMS = 32;
const CHARACTERS_PER_ITEM = 100;

export const clipped = (text: string, most = LONGEST_REPLY): string =>
  text.length > most ? `${text.slice(0, most)}… (${text.length - most} more characters)` : text;

/** JSON without empty fields, whose lists and texts are cut until it fits. Each cut says how much is missing. */
export function compact(value: unknown, most = MOST_ITEMS): string {
  const text = JSON.stringify(value, (_, one) => {
    if (typeof one === 'string') return clipped(one, most * CHARACTERS_PER_ITEM);
    if (!Array.isArray(one)) return one ?? undefined;
    if (one.length === 0) return undefined;
    return one.length > most ? [...one.slice(0, most), `… and ${one.length - most} more`] : one;
  });
  return text.length > LONGEST_REPLY && most > 1 ? compact(value, most / 2) : clipped(text);
}
