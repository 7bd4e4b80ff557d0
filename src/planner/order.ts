import type { Need } from '../plan/task.ts';
import type { StatedNeeds } from './stated.ts';
import { allItems, headingOf, type Item, isDone, leaves, runs } from './task-list.ts';

/** What the next task follows. A done task holds nobody back, so the last open ones are kept beside the last. */
interface Frontier {
  last: Item[];
  open: Item[];
  checkpoint?: string;
}

/** Between two parallel runs every pair gets an edge, up to this many for each of their tasks. */
const EDGES_PER_TASK = 16;

/**
 * Gives each leaf its needs. A leaf is placed only after all that it is stated to need, and inferred needs point
 * only at placed leaves, so inference cannot close a cycle.
 */
export class Order {
  private readonly needs = new Map<Item, Need[]>();
  /** Leaves that wait for later ones, with those that are still missing. */
  private readonly postponed = new Map<Item, Set<Item>>();
  private released: Item[] = [];
  private frontier: Frontier = { last: [], open: [] };
  /** What the present section follows, and with it every task in it that lists its own needs. */
  private opening = this.frontier;
  /** How many such tasks the section has. */
  private unbound = 0;
  /** The leaves that were placed since it opened. */
  private readonly inSection = new Set<Item>();
  private isAtTests = false;

  /** `tests` are passed over until `appendTests`. */
  constructor(
    private readonly stated: StatedNeeds,
    private readonly tests: Set<Item>,
  ) {}

  /** Places these items after all that were appended before. */
  append(items: Item[]): void {
    for (const section of runs(items, (a, b) => headingOf(a) === headingOf(b))) this.appendSection(section);
  }

  /** Places the tests, as one last section. */
  appendTests(): void {
    this.isAtTests = true;
    this.appendSection([...this.tests]);
  }

  private appendSection(items: Item[]): void {
    this.opening = this.frontier;
    this.inSection.clear();
    this.unbound = allItems(items).filter(listsNeeds).length;
    this.frontier = this.sequence(items, this.frontier, true);
  }

  /** Puts a checkpoint after what was appended and returns its needs, unless some of that work was put off. */
  checkpoint(id: string): Need[] | undefined {
    if (this.postponed.size > 0) return undefined;
    this.frontier = { ...this.frontier, checkpoint: id };
    return this.frontier.open.map((leaf) => ({ id: leaf.id, inferred: 'it ends the section' }));
  }

  /** A leaf that was never placed is in or behind a cycle of stated needs, which the validator reports. */
  needsOf(leaf: Item): Need[] {
    return this.needs.get(leaf) ?? [...(this.stated.get(leaf) ?? [])].map(([{ id }, line]) => ({ id, line }));
  }

  /** `alone` says that nothing runs beside these items, so their frontier stands for all that is placed. */
  private sequence(items: Item[], start: Frontier, alone: boolean): Frontier {
    let frontier = start;
    for (const run of runs(items, sideBySide)) {
      let width = leaves(run).length;
      // Where every pair would be too many edges, the run's first task goes ahead and the others follow it.
      while (run.length > 1 && tooManyEdges(frontier, width)) {
        const first = run.splice(0, 1);
        width -= leaves(first).length;
        frontier = this.together(first, frontier, alone);
      }
      frontier = this.together(run, frontier, alone);
    }
    return frontier;
  }

  private together(run: Item[], start: Frontier, alone: boolean): Frontier {
    const ends = run.map((item) => this.follow(item, start, alone && run.length === 1));
    // A leaf that waited for a neighbour keeps its place in the run.
    const inRun = (leaf: Item) => run.includes(leaf);
    for (let leaf = this.release(inRun); leaf; leaf = this.release(inRun)) ends.push(this.follow(leaf, start, false));

    let frontier = join(start, ends);
    const any = () => alone;
    for (let leaf = this.release(any); leaf; leaf = this.release(any)) frontier = this.follow(leaf, frontier, alone);
    return frontier;
  }

  /** Places an item after `frontier`, or beside it if the item lists its own needs. */
  private follow(item: Item, frontier: Frontier, alone: boolean): Frontier {
    const after = (start: Frontier, isAlone: boolean) =>
      item.children.length > 0 ? this.sequence(item.children, start, isAlone) : this.place(item, start);
    if (!listsNeeds(item)) return after(frontier, alone);

    const { opening } = this;
    const end = after(opening, false);
    if (end.open === opening.open) return frontier;
    // As between two wide parallel runs, one task goes ahead.
    if (tooManyEdges(opening, this.unbound)) this.opening = end;
    const needed = end.open.flatMap((leaf) => [...(this.stated.get(leaf)?.keys() ?? [])]);
    const passed = new Set([...opening.last, ...opening.open, ...needed]);
    const others = (list: Item[]) => list.filter((leaf) => !passed.has(leaf));
    return { last: [...others(frontier.last), ...end.last], open: [...others(frontier.open), ...end.open] };
  }

  private place(leaf: Item, after: Frontier): Frontier {
    if (this.needs.has(leaf) || (this.tests.has(leaf) && !this.isAtTests)) return after;
    const stated = this.stated.get(leaf) ?? new Map<Item, number>();
    for (const target of stated.keys()) {
      // Work that is already done is no reason to move an earlier task.
      if (!this.needs.has(target) && isDone(target) && this.stated.get(target)?.size === 0) this.record(target, []);
    }
    const missing = [...stated.keys()].filter((target) => !this.needs.has(target));
    if (missing.length > 0) {
      this.postponed.set(leaf, new Set(missing));
      return after;
    }

    const done = isDone(leaf);
    // What it needs in its own section already follows the section before.
    const isBehind =
      listsNeeds(leaf) && [...stated.keys()].some((other) => !isDone(other) && this.inSection.has(other));
    const earlier = isBehind ? [] : [...new Set(done ? after.last : [...after.open, ...after.last])];
    const needs = [
      ...this.needsOf(leaf),
      ...earlier
        .filter((other) => !stated.has(other))
        .map((other) => ({ id: other.id, inferred: this.reason(leaf, other) })),
    ];
    if (after.checkpoint && !done && !isBehind)
      needs.push({ id: after.checkpoint, inferred: 'the section before is checked first' });
    this.record(leaf, needs);
    this.inSection.add(leaf);
    return done ? { ...after, last: [leaf] } : { last: [leaf], open: [leaf] };
  }

  private reason(leaf: Item, earlier: Item): string {
    if (this.tests.has(leaf) && !this.tests.has(earlier)) return 'tests go last';
    if (earlier.line > leaf.line) return 'it waits for a later task';
    return earlier.sections.at(-1) === leaf.sections.at(-1) ? 'written in this order' : 'sections run in order';
  }

  private record(leaf: Item, needs: Need[]): void {
    this.needs.set(leaf, needs);
    this.postponed.delete(leaf);
    for (const [waiting, missing] of this.postponed) {
      if (missing.delete(leaf) && missing.size === 0) this.released.push(waiting);
    }
  }

  /** Takes the first postponed leaf that fits and has nothing left to wait for. */
  private release(fits: (leaf: Item) => boolean): Item | undefined {
    const index = this.released.findIndex(fits);
    return index < 0 ? undefined : this.released.splice(index, 1)[0];
  }
}

const listsNeeds = (item: Item): boolean => item.annotation?.needs !== undefined;

function sideBySide(a: Item, b: Item): boolean {
  return a.parallel && b.parallel && a.sections.at(-1) === b.sections.at(-1);
}

function tooManyEdges({ last, open }: Frontier, width: number): boolean {
  const earlier = Math.max(last.length, open.length);
  return earlier * width > EDGES_PER_TASK * (earlier + width);
}

/** The frontier after branches that all began at `start`. A branch that placed nothing hands back the same lists. */
function join(start: Frontier, ends: Frontier[]): Frontier {
  const last = [...new Set(ends.flatMap((end) => (end.last === start.last ? [] : end.last)))];
  const open = [...new Set(ends.flatMap((end) => (end.open === start.open ? [] : end.open)))];
  if (open.length > 0) return { last, open };
  return last.length > 0 ? { ...start, last } : start;
}
