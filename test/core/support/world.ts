import type { Effect } from '../../../src/core/effects.ts';
import type { BatchResult, Ending, Input, Verdict } from '../../../src/core/events.ts';
import { known, type State, type Work } from '../../../src/core/state.ts';
import type { Random } from './random.ts';
import { type Change, Repository } from './repository.ts';

/** Carries effects out, truthfully. `trouble` is the share of them that go wrong. */
export class World {
  readonly repository: Repository;
  trouble: number;
  branch?: string;

  constructor(readonly random: Random) {
    this.repository = new Repository(random.chance(0.1));
    this.trouble = random.pick([0.02, 0.2, 0.5]);
  }

  /** The conditions of generated graphs are their own values. */
  evaluate(expression: string): boolean {
    if (expression === 'faulty' && this.trouble > 0) throw new Error('no such field');
    return expression !== 'false';
  }

  carryOut(effect: Effect, state: State, now: number): Input {
    if (effect.type === 'attempt') {
      const { node } = effect;
      return {
        type: 'attemptEnded',
        id: node.spec.id,
        attempt: node.attempts,
        ending: this.#attempt(node, state, now),
      };
    }
    if (effect.type === 'batch') {
      return { type: 'batchEnded', tip: effect.tip.id, batch: effect.tip.batches, result: this.#batch(effect) };
    }
    const problem = this.#goesWrong(0.2) ? 'the branch is checked out' : undefined;
    if (!problem) this.branch = effect.commit;
    return { type: 'published', commit: effect.commit, problem };
  }

  #goesWrong(weight = 1): boolean {
    return this.random.chance(this.trouble * weight);
  }

  #attempt(node: Work, state: State, now: number): Ending {
    const { pick, chance } = this.random;
    const usage = { inputTokens: 10, outputTokens: 1, usd: pick([0.25, null]) };
    if (this.#goesWrong()) return { ...this.#mishap(node, now), usage, memo: { attempt: node.attempts } };
    const success = { type: 'succeeded', output: { text: node.spec.id }, usage } as const;
    if (!node.spec.landing || this.#goesWrong(0.1)) return { ...success, lands: chance(0.3) };

    const base = this.repository.merge(known(state.tips, node.spec.tip).head, node.work);
    const mends = node.objection?.type === 'red' ? this.repository.faults(base) : [];
    const work = this.repository.merge(base, undefined, { ...this.#change(node, state), mends });
    return { ...success, lands: true, work };
  }

  #change({ spec, objection }: Work, state: State): Change {
    const { pick, between, chance } = this.random;
    const others = [...state.nodes.keys()].filter((id) => id !== spec.id);
    return {
      by: spec.id,
      file: chance(0.7) ? between(1, 2) : undefined,
      isBroken: this.#goesWrong(0.6),
      clashesWith: this.#goesWrong() ? pick(others) : undefined,
      awaits: spec.landing?.red && !objection ? pick(others) : undefined,
    };
  }

  #mishap({ spec }: Work, now: number): Verdict {
    const { pick } = this.random;
    const [pool, reason] = [pick(spec.claim.pools), 'bad luck'];
    const outages: Verdict[] = [
      { type: 'unavailable', pool, reason, until: pick([undefined, now - 1, now + 5000, now + 90_000]) },
      { type: 'unusable', pool, reason },
    ];
    return pick<Verdict>([
      { type: 'failed', reason },
      { type: 'failed', reason },
      { type: 'died', reason },
      { type: 'blocked', reason },
      { type: 'interrupted' },
      { type: 'objected', objection: { type: 'conflict', reason: 'markers remain' } },
      // A checkpoint that is skipped is in no pool.
      ...(pool === undefined ? [] : outages),
    ]);
  }

  #batch({ tip, batch }: Extract<Effect, { type: 'batch' }>): BatchResult {
    if (this.#goesWrong(0.3)) return { type: this.random.pick(['died', 'blocked', 'interrupted']), reason: 'bad luck' };
    return this.repository.batch(tip.head, batch);
  }
}
