import { type Item, leaves } from '../../planner/task-list.ts';
import { sortKey } from './label.ts';
import { checkLimit } from './limits.ts';
import type { Note } from './notes.ts';
import { type Reference, statementsIn } from './statements.ts';

/** Lines that follow one another and belong to the same task, or to none. */
export interface Passage {
  line: number;
  text: string;
  owner?: Item;
}

/** Gives items the needs that the text states. */
export function addStatedNeeds(passages: Passage[], ids: Ids, file: string): Note[] {
  const notes: Note[] = [];
  let count = 0;
  for (const { line: start, text, owner } of passages) {
    for (const { dependents, needed, offset, explicit } of statementsIn(text)) {
      if (!owner && !(dependents && needed)) continue;
      const line = start + offset;
      const resolve = (references?: Reference[]): Item[] =>
        references?.flatMap((reference) => {
          const found = ids.find(reference, line, owner);
          // Prose between tasks also relates stories and phases, which are not tasks.
          if (found.length === 0 && ((explicit && owner) || ids.couldHold(reference.from))) {
            const name = reference.to ? `${reference.from} to ${reference.to}` : reference.from;
            notes.push({ line, message: `No task is called ${name}, so this dependency is left out.` });
          }
          count += found.length;
          checkLimit(count, 'stated dependencies', file);
          return found;
        }) ?? (owner ? [owner] : []);

      const [from, to] = [resolve(dependents), resolve(needed)];
      count += leaves(from).length * leaves(to).length - to.length;
      checkLimit(count, 'stated dependencies', file);
      for (const dependent of from) dependent.stated.push(...to.map((item) => ({ item, line })));
    }
  }
  return notes;
}

/** The author's ids. They may repeat, and need not be in order. */
export class Ids {
  private readonly items = new Map<string, Item[]>();
  private readonly families = new Map<string, Set<string>>();

  constructor(authored: Map<Item, string>) {
    for (const [item, id] of authored) {
      const key = sortKey(id);
      this.items.set(key, (this.items.get(key) ?? []).concat(item));
      this.families.set(family(key), (this.families.get(family(key)) ?? new Set<string>()).add(key));
    }
  }

  /** Whether the author gave this id to exactly one task. */
  isUnique(id: string): boolean {
    return this.items.get(sortKey(id))?.length === 1;
  }

  couldHold(id: string): boolean {
    return this.families.has(family(sortKey(id)));
  }

  /** Of the tasks with one id, the one meant is in the writer's section if any is, and the nearest above. */
  find({ from, to = from }: Reference, line: number, writer?: Item): Item[] {
    const [low, high] = [sortKey(from), sortKey(to)];
    const keys = low === high ? [low] : [...(this.families.get(family(low)) ?? [])];
    return keys
      .filter((key) => key >= low && key <= high)
      .flatMap((key) => {
        const all = this.items.get(key) ?? [];
        const near = all.filter((item) => item.sections.at(-1) === writer?.sections.at(-1));
        const candidates = near.length > 0 ? near : all;
        return candidates.findLast((item) => item.line <= line) ?? candidates.slice(0, 1);
      });
  }
}

/** Ids that are counted together: `T001` with `T015a`, `1.4` with `2.1`. */
function family(key: string): string {
  return key.replace(/\d+[a-z]?/g, '#');
}
