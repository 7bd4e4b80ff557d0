import type { Ending, Event } from '../../../src/core/events.ts';
import type { Amounts, NodeSpec, WorkSpec } from '../../../src/core/graph.ts';
import type { Join } from '../../../src/core/join.ts';
import { sharePaths } from './naive-order.ts';

export interface Entry {
  spec: NodeSpec;
  /** The core's statuses, with its `running` told apart. */
  phase: string;
  /** It has started, and keeps its paths and seat. */
  isHolding?: boolean;
  seat?: number;
  wakeAt?: number;
  work?: string;
  hasLanded?: boolean;
  wasOpened?: boolean;
  ending?: Ending;
  /** Setbacks since a person last retried it. */
  setbacks: { retries: number; restarts: number; repairs: number };
}

const noSetbacks = () => ({ retries: 0, restarts: 0, repairs: 0 });

const PHASES: Partial<Record<Event['type'], string>> = {
  opened: 'running',
  asked: 'waiting',
  ready: 'ready',
  started: 'attempting',
  ended: 'ended',
  postponed: 'pending',
  queued: 'queued',
  blocked: 'blocked',
  reopened: 'pending',
  superseded: 'pending',
};

export const isOver = ({ phase }: Entry) => ['done', 'skipped', 'excused'].includes(phase);

/** A run as its events tell it. It keeps no counts and no indexes: every question is answered by looking at it all. */
export class Model {
  readonly entries: Entry[] = [];
  readonly limits = new Map<string, number>();
  readonly caps = new Map<string, Amounts>();
  /** What each start and each ending has used, and in which pools. */
  readonly #uses: (Amounts & { pools: string[] })[] = [];
  /** Infinity waits for a person. */
  readonly pauses = new Map<string, number>();
  readonly tips = new Map<string, { head: string; green?: string; batch?: string[] }>();
  isStopped = false;

  get(id?: string): Entry {
    return this.entries.find(({ spec }) => spec.id === id) as Entry;
  }

  in(...phases: string[]): Entry[] {
    return this.entries.filter(({ phase }) => phases.includes(phase));
  }

  childrenOf(id: string): Entry[] {
    return this.entries.filter(({ spec }) => spec.parent === id);
  }

  note(event: Event): void {
    if ('id' in event) this.#noteOn(this.get(event.id), event);
    if (event.type === 'stopped' || event.type === 'resumed') this.isStopped = event.type === 'stopped';
    if (event.type === 'paused') this.pauses.set(event.pool, event.until ?? Infinity);
    if (event.type === 'unpaused') this.pauses.delete(event.pool);
    if (event.type === 'capped') this.caps.set(event.pool, { ...this.caps.get(event.pool), ...event.caps });
    if (event.type === 'patched') {
      for (const { name, limit, caps = {} } of event.patch.pools ?? []) {
        this.limits.set(name, limit);
        this.caps.set(name, caps);
      }
      for (const spec of event.patch.nodes) {
        const work = (spec as WorkSpec).landing?.upFront?.commit;
        this.entries.push({ spec, work, phase: spec.done ? 'done' : 'pending', setbacks: noSetbacks() });
      }
    }
    const tip = 'tip' in event && this.tips.get(event.tip);
    if (!tip) return;
    tip.batch = event.type === 'batched' ? event.ids : undefined;
    if (event.type !== 'landed') return;
    tip.head = event.head;
    if (event.passed) tip.green = event.head;
    for (const { id } of event.merged) this.get(id).hasLanded = true;
  }

  #noteOn(entry: Entry, event: Event): void {
    entry.phase = event.type === 'settled' ? event.status : (PHASES[event.type] ?? entry.phase);
    if (event.type === 'reopened' && entry.wasOpened) entry.phase = 'running';
    if (event.type === 'opened' || event.type === 'superseded') entry.wasOpened = event.type === 'opened';
    if (event.type === 'excused') entry.phase = 'excused';
    if (!['ready', 'attempting', 'ended', 'queued'].includes(entry.phase)) entry.isHolding = false;
    if (event.type === 'started') Object.assign(entry, { isHolding: true, seat: event.seat });
    const { pools } = (entry.spec as WorkSpec).claim ?? {};
    if (event.type === 'started') this.#uses.push({ pools, calls: 1 });
    if (event.type === 'ended' && event.ending.usage) {
      const { usd, inputTokens, outputTokens } = event.ending.usage;
      this.#uses.push({ pools, usd: usd ?? 0, tokens: inputTokens + outputTokens });
    }
    if (event.type === 'postponed') entry.wakeAt = event.until;
    if (event.type === 'woke') entry.wakeAt = undefined;
    if (event.type === 'reopened') entry.setbacks = noSetbacks();
    if (event.type === 'objected') entry.setbacks.repairs++;
    if (event.type === 'ended') {
      entry.ending = event.ending;
      entry.work = event.ending.work ?? entry.work;
      if (event.ending.type === 'failed') entry.setbacks.retries++;
      if (event.ending.type === 'died') entry.setbacks.restarts++;
    }
    const start = event.type === 'opened' && entry.spec.kind === 'group' && entry.spec.tip?.start;
    if (!start) return;
    const from = 'tip' in start ? this.tips.get(start.tip) : { head: start.commit };
    this.tips.set(entry.spec.id, { head: '', ...from, batch: undefined });
  }

  /** `stuck`: it cannot end without a person. */
  outcome(entry: Entry): string {
    if (isOver(entry)) return entry.phase === 'done' ? 'done' : 'skipped';
    if (entry.phase === 'failed') return 'failed';
    if (entry.phase === 'waiting' || entry.phase === 'blocked') return 'stuck';
    if (entry.phase === 'pending') return this.prospect(entry) === 'stuck' ? 'stuck' : 'open';
    const needsHelp = (child: Entry) => ['stuck', 'failed'].includes(this.outcome(child));
    return this.childrenOf(entry.spec.id).some(needsHelp) ? 'stuck' : 'open';
  }

  prospect({ spec }: Entry): string {
    const parent = this.get(spec.parent);
    if (parent && isOver(parent)) return 'skip';
    const own = this.#join(spec);
    if (!parent || parent.phase === 'running') return own;
    return own === 'stuck' || this.outcome(parent) !== 'open' ? 'stuck' : 'wait';
  }

  #join({ needs, join = 'all' }: NodeSpec): string {
    const outcomes = needs.map((edge) => {
      const outcome = this.outcome(this.get(edge.from));
      return outcome === 'done' && edge.if === 'false' ? 'skipped' : outcome;
    });
    return naiveJoin(join, outcomes);
  }

  /** Something that it is ordered after, directly or not, can still move. */
  isHeld({ spec }: Entry): boolean {
    return (spec.after ?? []).some((id) => this.outcome(this.get(id)) === 'open' || this.isHeld(this.get(id)));
  }

  mayBegin(entry: Entry): boolean {
    return entry.wakeAt === undefined && this.prospect(entry) === 'go' && !this.isHeld(entry);
  }

  /** The others that have a seat in the same pool. */
  seatedBeside(entry: Entry): Entry[] {
    const seatOf = ({ spec }: Entry) => (spec as WorkSpec).claim.seat;
    const pool = seatOf(entry);
    return this.entries.filter((other) => pool && other !== entry && other.isHolding && seatOf(other) === pool);
  }

  /** The measures in which the pool has reached its cap. */
  spent(pool: string): string[] {
    const used = (measure: string) =>
      this.#uses.reduce((sum, use) => sum + (use.pools.includes(pool) ? (use[measure] ?? 0) : 0), 0);
    return Object.entries(this.caps.get(pool) ?? {}).flatMap(([measure, cap]) => (used(measure) >= cap ? measure : []));
  }

  /** What keeps a ready node from starting. */
  obstacle(entry: Entry): string | undefined {
    const { pools, seat } = (entry.spec as WorkSpec).claim;
    const users = (pool: string) =>
      this.in('attempting').filter(({ spec }) => (spec as WorkSpec).claim.pools.includes(pool));
    if (pools.some((pool) => this.pauses.has(pool))) return 'a pause';
    if (pools.some((pool) => this.spent(pool).length > 0)) return 'a grant';
    if (pools.some((pool) => users(pool).length === this.limits.get(pool))) return 'a pool';
    if (seat && this.seatedBeside(entry).length === this.limits.get(seat)) return 'a seat';
    const isRival = (other: Entry) => other !== entry && other.isHolding && sharePaths(other.spec, entry.spec);
    return this.entries.some(isRival) ? 'a path' : undefined;
  }
}

/** The longest estimated path from the start of each node. */
export function naiveRanks(specs: NodeSpec[]): Map<string, number> {
  const ranks = new Map<string, number>();
  const fromEnd = ({ id, parent }: NodeSpec): number =>
    Math.max(
      0,
      ...specs
        .filter(({ needs, after }) => needs.some(({ from }) => from === id) || after?.includes(id))
        .map(fromStart),
      ...specs.filter((spec) => spec.id === parent).map(fromEnd),
    );
  const fromStart = (spec: NodeSpec): number => {
    const own = spec.kind === 'work' && !spec.done ? spec.estimate : 0;
    const rank =
      ranks.get(spec.id) ??
      own + Math.max(fromEnd(spec), ...specs.filter(({ parent }) => parent === spec.id).map(fromStart));
    ranks.set(spec.id, rank);
    return rank;
  };
  specs.forEach(fromStart);
  return ranks;
}

/** What a join makes of its sources' outcomes, by counting them each time. */
export function naiveJoin(join: Join, outcomes: string[]): string {
  if (join === 'settled') return outcomes.includes('stuck') ? 'stuck' : outcomes.includes('open') ? 'wait' : 'go';
  const enough = (...counting: string[]) => {
    const count = outcomes.filter((outcome) => counting.includes(outcome)).length;
    return count === outcomes.length || (join !== 'all' && count >= (join === 'any' ? 1 : join.quorum));
  };
  if (enough('done')) return 'go';
  if (enough('done', 'open')) return 'wait';
  return enough('done', 'open', 'stuck', 'failed') ? 'stuck' : 'skip';
}
