import { equal } from 'node:assert/strict';
import { apply } from '../../../src/core/apply.ts';
import { type Effect, effects } from '../../../src/core/effects.ts';
import type { Event, Input } from '../../../src/core/events.ts';
import type { Ports } from '../../../src/core/ports.ts';
import { nextWake } from '../../../src/core/schedule.ts';
import { emptyState, type State } from '../../../src/core/state.ts';
import { step } from '../../../src/core/step.ts';
import { difference } from './difference.ts';
import type { Random } from './random.ts';

interface Parts {
  random: Random;
  saw(what: string): void;
  ports: Ports;
  world: { carryOut(effect: Effect, state: State, now: number): Input };
  referee: { judge(input: Input, events: Event[], now: number): void; compare?(state: State): void };
}

/** A coordinator on a virtual clock, which crashes at every step. */
export class Driver {
  readonly journal: { at: number; events: Event[] }[] = [];
  readonly ports: Ports;
  /** Work under way outlives a crash, and is found again by its key. */
  readonly jobs = new Map<string, { endsAt: number; result: Input }>();
  readonly #delivered: Input[] = [];
  state = emptyState();
  #now = 1_000_000;

  constructor(readonly parts: Parts) {
    this.ports = parts.ports;
  }

  /** One transaction, and a crash after it. Sometimes there is one before the commit too. */
  send(input: Input, isValid?: boolean): boolean {
    const { random, saw, referee } = this.parts;
    const take = () => step({ state: this.state, ports: this.ports, now: this.#now }, input);
    if (random.chance(0.05)) {
      take();
      this.state = this.#replay();
      saw('a crash before the commit');
    }

    const result = take();
    const isAccepted = Array.isArray(result);
    if (isValid !== undefined && isValid !== isAccepted) throw new Error(`${JSON.stringify([input, result])}`);
    saw('a step');
    if (isAccepted) {
      const events = JSON.parse(JSON.stringify(result));
      if (events.length > 0) this.journal.push({ at: this.#now, events });
      referee.judge(input, events, this.#now);
      // The journal is as the last crash found it. A change to the state would show at the next.
      if (events.length === 0) return true;
    } else saw(`a refused ${input.type}`);

    saw('a crash');
    const replayed = this.#replay();
    equal(difference(this.state, replayed), undefined);
    referee.compare?.(replayed);
    this.state = replayed;
    return isAccepted;
  }

  /** Starts what can start, and moves the clock to the next thing that happens by itself, if there is one. */
  turn(afterStarting?: () => void): boolean {
    this.send({ type: 'dispatch' }, true);
    this.#carryOut();
    afterStarting?.();
    const next = Math.min(nextWake(this.state) ?? Infinity, ...[...this.jobs.values()].map(({ endsAt }) => endsAt));
    if (next === Infinity) return false;
    this.#now = Math.max(this.#now, next);
    for (const [key, { endsAt, result }] of this.jobs) {
      if (endsAt > this.#now) continue;
      this.jobs.delete(key);
      this.send(result, true);
      if (result.type !== 'published') this.#delivered.push(result);
    }
    return true;
  }

  /** Most of the jobs hear of it in time. */
  stop(): void {
    this.send({ type: 'stop' }, true);
    for (const job of this.parts.random.some([...this.jobs.values()], 0.7)) {
      if (job.result.type === 'attemptEnded') job.result = { ...job.result, ending: { type: 'interrupted' } };
      if (job.result.type === 'batchEnded') job.result = { ...job.result, result: { type: 'interrupted' } };
    }
    this.parts.saw('a stop');
  }

  repeatResult(): void {
    if (this.#delivered.length > 0) this.send(this.parts.random.pick(this.#delivered), false);
  }

  #replay(): State {
    const state = emptyState();
    for (const { at, events } of this.journal) for (const event of events) apply(state, event, at);
    return state;
  }

  #carryOut(): void {
    const { random, world } = this.parts;
    for (const effect of effects(this.state)) {
      if (this.jobs.has(effect.key)) continue;
      // Few durations, so that jobs often end together.
      const endsAt = this.#now + random.pick([1000, 1000, 1000, 2000, 20_000]);
      this.jobs.set(effect.key, { endsAt, result: world.carryOut(effect, this.state, this.#now) });
    }
  }
}
