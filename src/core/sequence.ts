import { type NodeSpec, sourcesOf } from './graph.ts';
import { Heap } from './heap.ts';

/**
 * A node's start or its end. They differ for a group, whose children lie between the two. A start is twice the node's place
 * among the specs, and the end is one more: as objects, those of a large plan would take more memory than its nodes.
 */
export type Moment = number;

export const isStart = (moment: Moment): boolean => moment % 2 === 0;
export const placeOf = (moment: Moment): number => moment >> 1;

/** The order in which some nodes can start and end. */
export class Sequence {
  /** Each after those that it waits for, and otherwise as written. Those on a cycle, or behind one, are left out. */
  readonly moments: Moment[] = [];
  readonly needed: Links;
  readonly preferred: Links;

  /** `preferences` name further nodes to go first, as far as that makes no cycle. */
  constructor(
    readonly specs: NodeSpec[],
    preferences?: ReadonlyMap<string, string[]>,
  ) {
    const starts = new Map<string | undefined, Moment>();
    specs.forEach(({ id }, place) => void starts.set(id, 2 * place));
    const linksFor = (most: (spec: NodeSpec) => number) =>
      new Links(
        2 * specs.length,
        specs.reduce((sum, spec) => sum + most(spec), 0),
      );
    this.needed = linksFor(({ needs, after = [] }) => 3 + needs.length + after.length);
    this.preferred = linksFor(({ id }) => preferences?.get(id)?.length ?? 0);
    const putAfter = (links: Links, start: Moment, ids: string[] = []) => {
      for (const id of ids) {
        const earlier = starts.get(id);
        if (earlier !== undefined) links.add(earlier + 1, start);
      }
    };
    for (const start of starts.values()) {
      const spec = this.specOf(start);
      const group = starts.get(spec.parent);
      this.needed.add(start, start + 1);
      putAfter(this.needed, start, sourcesOf(spec));
      if (group !== undefined) this.needed.add(group, start).add(start + 1, group + 1);
      putAfter(this.preferred, start, preferences?.get(spec.id));
    }
    this.#sort();
  }

  specOf(moment: Moment): NodeSpec {
    return this.specs[placeOf(moment)] as NodeSpec;
  }

  /** Those that wait for it, or prefer to. */
  after(moment: Moment): Moment[] {
    return [...this.needed.from(moment), ...this.preferred.from(moment)];
  }

  /** Goes through them as written, so that only those which have had to wait pile up. */
  #sort(): void {
    const { needed, preferred } = this;
    const free = new Heap<Moment>((a, b) => (Number(preferred.holds(a)) - Number(preferred.holds(b)) || a - b) < 0);
    const last = 2 * this.specs.length - 1;
    for (let reached = 0; reached <= last; reached++) {
      if (!needed.holds(reached)) free.add(reached);
      // One that prefers to wait goes only when all have been reached, and no other can.
      for (
        let next = free.first;
        next !== undefined && (reached === last || !preferred.holds(next));
        next = free.first
      ) {
        free.delete(next);
        this.moments.push(next);
        for (const later of preferred.from(next)) {
          const wasFree = free.delete(later);
          preferred.pass(later);
          if (wasFree) free.add(later);
        }
        for (const later of needed.from(next)) if (needed.pass(later) && later <= reached) free.add(later);
      }
    }
  }
}

/** Which moments wait for which, as a chain of links from each. */
class Links {
  /** For each moment: its latest link, and how many that lead to it have not been passed. */
  readonly #latest: Int32Array;
  readonly #waits: Int32Array;
  /** For each link, from 1: where it leads, and the one before it in its chain. */
  readonly #to: Int32Array;
  readonly #before: Int32Array;
  #count = 0;

  constructor(moments: number, mostLinks: number) {
    this.#latest = new Int32Array(moments);
    this.#waits = new Int32Array(moments);
    this.#to = new Int32Array(mostLinks + 1);
    this.#before = new Int32Array(mostLinks + 1);
  }

  add(from: Moment, to: Moment): this {
    const link = ++this.#count;
    this.#to[link] = to;
    this.#before[link] = this.#latest[from] ?? 0;
    this.#latest[from] = link;
    this.#waits[to] = (this.#waits[to] ?? 0) + 1;
    return this;
  }

  from(moment: Moment): Moment[] {
    const later: Moment[] = [];
    for (let link = this.#latest[moment]; link; link = this.#before[link]) later.push(this.#to[link] as Moment);
    return later.reverse();
  }

  holds(moment: Moment): boolean {
    return this.#waits[moment] !== 0;
  }

  /** Whether that was the last link to it. */
  pass(to: Moment): boolean {
    this.#waits[to] = (this.#waits[to] ?? 0) - 1;
    return !this.holds(to);
  }
}
