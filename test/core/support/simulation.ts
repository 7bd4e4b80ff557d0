import { deepEqual, equal, ok } from 'node:assert/strict';
import { apply } from '../../../src/core/apply.ts';
import { effects } from '../../../src/core/effects.ts';
import type { Event, Input } from '../../../src/core/events.ts';
import { ROOT } from '../../../src/core/graph.ts';
import type { Ports } from '../../../src/core/ports.ts';
import { canMove, nextWake } from '../../../src/core/schedule.ts';
import { emptyState } from '../../../src/core/state.ts';
import { step } from '../../../src/core/step.ts';
import { difference } from './difference.ts';
import type { Graph } from './graphs.ts';
import { isOver } from './model.ts';
import { nests } from './naive-order.ts';
import type { Random } from './random.ts';
import { Referee } from './referee.ts';
import { needing, work } from './specs.ts';
import { World } from './world.ts';

const MOST_TURNS = 2000;

/** One run on a virtual clock. It has its troubles for a while; then a person mends everything, and it has to finish. */
export class Simulation {
  readonly journal: { at: number; events: Event[] }[] = [];
  readonly #world: World;
  readonly #referee: Referee;
  readonly #ports: Ports;
  /** Work under way outlives a crash, and is found again by its key. */
  readonly #jobs = new Map<string, { endsAt: number; result: Input }>();
  readonly #delivered: Input[] = [];
  #state = emptyState();
  #now = 1_000_000;

  constructor(
    readonly graph: Graph,
    readonly random: Random,
    readonly saw: (what: string) => void,
  ) {
    const world = new World(random);
    this.#world = world;
    this.#referee = new Referee(graph, world.repository, saw);
    const holds = (expression: string) => world.evaluate(expression);
    this.#ports = { holds, render: (template) => String(holds(template)), next: graph.next, overlap: nests };
  }

  run(): void {
    const { model } = this.#referee;
    const troubledTurns = this.random.between(5, 8 + 3 * this.graph.patch.nodes.length);
    this.#send({ type: 'patch', patch: this.graph.patch }, true);
    for (let turn = 0; ; turn++) {
      ok(turn < MOST_TURNS, 'every run finishes');
      if (turn === troubledTurns) this.#world.trouble = 0;
      if (this.#world.trouble > 0 && this.random.chance(0.25)) this.#meddle();
      this.#send({ type: 'dispatch' }, true);
      this.#carryOut();
      if (this.#advance()) continue;
      ok(model.isStopped || !canMove(this.#state, this.#ports), 'an idle run says so');
      if (model.get(ROOT).phase === 'done' && !model.isStopped && !this.#state.published?.problem) break;
      this.#mend();
    }
    equal(this.#world.branch, model.tips.get(ROOT)?.head, 'the branch ends at the head');
    const ended = this.journal.flatMap(({ events }) => events).filter(({ type }) => type === 'ended');
    const costs = ended.map((event) => event.type === 'ended' && event.ending.usage?.usd);
    equal(this.#state.spend.usd, 0.25 * costs.filter(Boolean).length, 'each cost is counted once');
  }

  /** One transaction, and a crash after it. Sometimes there is one before the commit too. */
  #send(input: Input, isValid?: boolean): boolean {
    const take = () => step({ state: this.#state, ports: this.#ports, now: this.#now }, input);
    if (this.random.chance(0.05)) {
      take();
      this.#state = this.#replay();
      this.saw('a crash before the commit');
    }

    const result = take();
    const isAccepted = Array.isArray(result);
    if (isValid !== undefined && isValid !== isAccepted) throw new Error(`${JSON.stringify([input, result])}`);
    this.saw('a step');
    if (isAccepted) {
      const events = JSON.parse(JSON.stringify(result));
      if (events.length > 0) this.journal.push({ at: this.#now, events });
      this.#referee.judge(input, events, this.#now);
      // The journal is as the last crash found it. A change to the state would show at the next.
      if (events.length === 0) return true;
    } else this.saw(`a refused ${input.type}`);

    this.saw('a crash');
    const replayed = this.#replay();
    equal(difference(this.#state, replayed), undefined);
    this.#referee.compare(replayed);
    this.#state = replayed;
    return isAccepted;
  }

  #replay() {
    const state = emptyState();
    for (const { at, events } of this.journal) for (const event of events) apply(state, event, at);
    return state;
  }

  #carryOut(): void {
    const wanted = effects(this.#state);
    for (const effect of wanted) {
      if (this.#jobs.has(effect.key)) continue;
      // Few durations, so that jobs often end together.
      const endsAt = this.#now + this.random.pick([1000, 1000, 1000, 2000, 20_000]);
      this.#jobs.set(effect.key, { endsAt, result: this.#world.carryOut(effect, this.#state, this.#now) });
    }
    const { model } = this.#referee;
    const batches = [...model.tips.values()].filter(({ batch }) => batch);
    const count = (type: string) => [...this.#jobs.values()].filter(({ result }) => result.type === type).length;
    deepEqual([count('attemptEnded'), count('batchEnded')], [model.in('attempting').length, batches.length]);
  }

  /** Moves the clock to the next thing that happens by itself, if there is one. */
  #advance(): boolean {
    const next = Math.min(nextWake(this.#state) ?? Infinity, ...[...this.#jobs.values()].map(({ endsAt }) => endsAt));
    if (next === Infinity) return false;
    this.#now = Math.max(this.#now, next);
    for (const [key, { endsAt, result }] of this.#jobs) {
      if (endsAt > this.#now) continue;
      this.#jobs.delete(key);
      this.#send(result, true);
      if (result.type !== 'published') this.#delivered.push(result);
    }
    return true;
  }

  /** What people and stale processes send, whether or not it makes sense. */
  #meddle(): void {
    const { pick, chance } = this.random;
    const { model } = this.#referee;
    const needy = model.in('waiting', 'failed', 'blocked');
    const { spec, phase } = pick(needy.length > 0 && chance(0.8) ? needy : model.entries);
    const { id } = spec;
    pick([
      () => this.#send({ type: 'answer', id, text: 'yes' }, phase === 'waiting'),
      () => this.#send({ type: 'reject', id, reason: 'no' }, phase === 'waiting'),
      () => this.#send({ type: 'retry', id }, phase === 'failed' || phase === 'blocked'),
      () => this.#delivered.length > 0 && this.#send(pick(this.#delivered), false),
      () => this.#send({ type: 'resume' }, true),
      () => this.#stop(),
      () => this.#addTask(),
    ])();
  }

  #stop(): void {
    this.#send({ type: 'stop' }, true);
    for (const job of this.random.some([...this.#jobs.values()], 0.7)) {
      if (job.result.type === 'attemptEnded') job.result = { ...job.result, ending: { type: 'interrupted' } };
      if (job.result.type === 'batchEnded') job.result = { ...job.result, result: { type: 'interrupted' } };
    }
    this.saw('a stop');
  }

  /** With any needs at all: if the validator lets a cycle in, the run will not finish. */
  #addTask(): void {
    const { pick, some, chance } = this.random;
    const { entries } = this.#referee.model;
    const parent = pick(entries.filter(({ spec }) => spec.kind === 'group'));
    const sources = some(entries, 1.5 / entries.length).map(({ spec }) => spec.id);
    const waits = chance(0.7) ? needing(...sources) : { after: sources };
    const spec = work(`added${entries.length}`, { parent: parent.spec.id, ...waits });
    const isValid = isOver(parent) ? false : sources.length === 0 || undefined;
    if (this.#send({ type: 'patch', patch: { nodes: [spec] } }, isValid)) this.saw('a task added from outside');
  }

  #mend(): void {
    const { model } = this.#referee;
    const needy = model.in('waiting', 'failed', 'blocked');
    const needsResume = model.isStopped || model.pauses.size > 0 || this.#state.published?.problem;
    const spent = model.spent('agent');
    for (const measure of spent) this.#send({ type: 'grant', pool: 'agent', amounts: { [measure]: 1 } }, true);
    ok(needsResume || needy.length > 0 || spent.length > 0, 'a run that cannot move has something to mend');
    if (needsResume) this.#send({ type: 'resume' }, true);
    for (const entry of needy) {
      const { id, landing } = entry.spec as ReturnType<typeof work>;
      // Work that no agent can repair passes only if a person removes the cause.
      const isHopeless = entry.phase === 'blocked' && landing && entry.setbacks.repairs > 0;
      if (isHopeless && this.#world.trouble === 0) this.#world.repository.forgive();
      this.#send(entry.phase === 'waiting' ? { type: 'answer', id, text: 'yes' } : { type: 'retry', id }, true);
    }
  }
}
