import type { Aside } from '../../plan/task.ts';
import { allItems, headingOf, type Item, type Kind, type Section } from '../../planner/task-list.ts';
import { isLead } from './label.ts';
import type { Note } from './notes.ts';

const SAID = 'its annotation says so';

export const ASIDES: Record<Kind, Aside | undefined> = {
  work: undefined,
  yours: { kind: 'yours', reason: SAID },
  'not-work': { kind: 'not work', reason: SAID },
  optional: { kind: 'left out', reason: 'it is optional', optional: true },
};

const STRUCK: Aside = { kind: 'not work', reason: 'it is struck out' };
const UNNUMBERED: Aside = { kind: 'not work', reason: 'neither it nor any box under its heading has an id' };

const STRIKE = /^([^~\n]*)~~([^~]+)~~[*_]*(.*)/;
/** What may follow struck words without taking their place. */
const REMARK = /^\s*(?:$|[-–—]+\s|[—:：.。]|\*\*[^*]+\*\*\s*(?:$|[-–—:：(（])|[(（[].*[)）\]][*_.\s]*$|[*_]+[(（])/;

/** What a box's own marks make of it. `text` is its Markdown. */
export function guessFrom(text: string, hasStar: boolean): Aside | undefined {
  const [, before = '', struck = '', after = ''] = STRIKE.exec(text) ?? [];
  // One bold word is a tag, and more are a title.
  const lead = before.replace(/\*\*[^*\s]+\*\*/g, '').replace(/[*_]/g, '');
  const isOneWord = /^[!-~]*$/.test(struck.trim());
  const isStruck = struck !== '' && isLead(lead) && (isOneWord ? after.trim() === '' : REMARK.test(after));
  return isStruck ? STRUCK : hasStar ? ASIDES.optional : undefined;
}

/**
 * Settles what each item is. The nearest annotation decides, on it or above it, and otherwise what was guessed of it or its
 * container. `hasId` is about the author's ids.
 */
export function settleKinds(items: Item[], hasId: (item: Item) => boolean): Note[] {
  const strays = straysIn(items, hasId);
  const notes = new Map<Section | undefined, Note>();
  const settle = (item: Item, above: Kind | undefined, guess: Aside | undefined): void => {
    const kind = item.annotation?.kind ?? above;
    item.aside = kind ? ASIDES[kind] : (item.aside ?? guess);
    const heading = headingOf(item);
    if (item.aside === UNNUMBERED && !item.box?.ticked && !notes.has(heading)) {
      const message = `The boxes under "${heading?.title}" have no ids, unlike the list's tasks, so they do not run. If they are work, put <!-- slipway: { kind: work } --> on that heading.`;
      notes.set(heading, { line: item.line, message });
    }
    for (const child of item.children) settle(child, kind, item.aside);
  };
  for (const item of items)
    settle(item, item.sections.findLast(({ kind }) => kind)?.kind, strays.has(item) ? UNNUMBERED : undefined);
  return [...notes.values()];
}

/** Trackers and review lists. In doubt a box is work: so if it names a file, or if the list's boxes mostly have no id. */
function straysIn(items: Item[], hasId: (item: Item) => boolean): Set<Item> {
  const boxes = allItems(items).filter(({ box }) => box);
  if (2 * boxes.filter(hasId).length <= boxes.length) return new Set();
  const numbered = new Set(allItems(items).flatMap((item) => (hasId(item) ? item.sections : [])));
  return new Set(
    items.filter((item) => {
      const heading = headingOf(item);
      return heading && !numbered.has(heading) && item.paths.length === 0;
    }),
  );
}
