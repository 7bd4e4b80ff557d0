import { fileUnder } from './lists.ts';
import type { Need, Task } from './task.ts';

/** The start or the end of a task. A group starts before its tasks and ends after them. */
interface Moment {
  task: Task;
  waitsFor: Moment[];
  /** When the search first met it. */
  visit?: number;
  /** Moments that wait for each other share a rank; otherwise a moment ranks above all that it waits for. */
  rank: number;
}

const UNRANKED = -1;
const MASK_BITS = 32;

/** Who waits for whom in a plan that may still be faulty. Nothing here recurses along needs. */
export class TaskGraph {
  readonly #moments = new Map<Task, { start: Moment; end: Moment }>();
  readonly #ranks: Moment[][] = [];

  /** `tasks` holds every task at any depth. A need that `byId` lacks, or that does not count, is left out. */
  constructor(tasks: Task[], byId: Map<string, Task>, counts: (need: Need) => boolean = () => true) {
    for (const task of tasks) {
      const { start, end } = this.#of(task);
      for (const { id } of task.needs.filter(counts)) {
        const needed = byId.get(id);
        if (needed) start.waitsFor.push(this.#of(needed).end);
      }
      for (const member of task.kind === 'group' ? task.tasks : []) {
        this.#of(member).start.waitsFor.push(start);
        end.waitsFor.push(this.#of(member).end);
      }
    }
    for (const task of tasks) this.#rankFrom(this.#of(task).end);
  }

  /** Every task that is on some cycle. */
  tangled(): Task[] {
    return this.#ranks.flatMap((knot) => (knot.length > 1 ? knot.map(({ task }) => task) : []));
  }

  /** One cycle from each knot. Each task in it waits for the next, and the last for the first. */
  cycles(): Task[][] {
    return this.#ranks
      .filter((knot) => knot.length > 1)
      .map(([first]) => {
        const steps = new Map<Moment, number>();
        let moment = first;
        while (moment && !steps.has(moment)) {
          steps.set(moment, steps.size);
          moment = moment.waitsFor.find(({ rank }) => rank === first?.rank);
        }
        const loop = [...steps.keys()].slice(moment && steps.get(moment)).map(({ task }) => task);
        const cycle = loop.filter((task, index) => task !== loop[(index + 1) % loop.length]);
        return cycle.length > 0 ? cycle : loop.slice(0, 1);
      });
  }

  /**
   * The pairs whose `task` can start (or with `at: 'end'`, end) before `other` has ended.
   * One pass settles 32 `other`s, a bit for each.
   */
  unordered<Pair extends { task: Task; other: Task; at?: 'start' | 'end' }>(pairs: Pair[]): Pair[] {
    if (pairs.length === 0) return [];
    const byRank = new Map<number, Pair[]>();
    for (const pair of pairs) {
      const { rank } = this.#of(pair.other).end;
      fileUnder(byRank, rank, pair);
    }
    const targets = [...byRank].sort(([a], [b]) => a - b);
    const below = this.#ranks.map((knot) => knot.flatMap(({ waitsFor }) => waitsFor.map(({ rank }) => rank)));
    const rankOf = ({ task, at = 'start' }: Pair) => this.#of(task)[at].rank;
    const masks = new Int32Array(below.length);
    const found: Pair[][] = [];
    for (let next = 0; next < targets.length; next += MASK_BITS) {
      const batch = targets.slice(next, next + MASK_BITS);
      const lowest = batch[0]?.[0] ?? 0;
      const highest = batch.flatMap(([, asked]) => asked).reduce((most, pair) => Math.max(most, rankOf(pair)), 0);
      for (const [bit, [rank]] of batch.entries()) masks[rank] = 1 << bit;
      for (let rank = lowest; rank <= highest; rank++) {
        for (const earlier of below[rank] ?? []) masks[rank] = (masks[rank] ?? 0) | (masks[earlier] ?? 0);
      }
      for (const [bit, [, asked]] of batch.entries()) {
        found.push(asked.filter((pair) => !((masks[rankOf(pair)] ?? 0) & (1 << bit))));
      }
      masks.fill(0, lowest, Math.max(highest, batch.at(-1)?.[0] ?? 0) + 1);
    }
    return found.flat();
  }

  #of(task: Task): { start: Moment; end: Moment } {
    let moments = this.#moments.get(task);
    if (!moments) {
      const start: Moment = { task, waitsFor: [], rank: UNRANKED };
      moments = { start, end: { task, waitsFor: [start], rank: UNRANKED } };
      this.#moments.set(task, moments);
    }
    return moments;
  }

  /** Tarjan's strongly connected components, with a stack of its own. */
  #rankFrom(root: Moment): void {
    const open: Moment[] = [];
    const path: { moment: Moment; visit: number; lowest: number; edge: number }[] = [];
    const enter = (moment: Moment) => {
      const visit = open.push(moment) - 1;
      moment.visit = visit;
      path.push({ moment, visit, lowest: visit, edge: 0 });
    };
    if (root.visit === undefined) enter(root);
    for (let step = path.at(-1); step; step = path.at(-1)) {
      const next = step.moment.waitsFor[step.edge++];
      if (next) {
        if (next.visit === undefined) enter(next);
        else if (next.rank === UNRANKED) step.lowest = Math.min(step.lowest, next.visit);
        continue;
      }
      path.pop();
      const parent = path.at(-1);
      if (parent && step.lowest < step.visit) parent.lowest = Math.min(parent.lowest, step.lowest);
      else {
        const knot = open.splice(step.visit);
        for (const moment of knot) moment.rank = this.#ranks.length;
        this.#ranks.push(knot);
      }
    }
  }
}
