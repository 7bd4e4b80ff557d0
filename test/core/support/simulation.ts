import { deepEqual, equal, ok } from 'node:assert/strict';
import { ROOT } from '../../../src/core/graph.ts';
import { canMove } from '../../../src/core/schedule.ts';
import { Driver } from './driver.ts';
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
  readonly driver: Driver;
  readonly #world: World;
  readonly #referee: Referee;

  constructor(
    readonly graph: Graph,
    readonly random: Random,
    readonly saw: (what: string) => void,
  ) {
    const world = new World(random);
    this.#world = world;
    this.#referee = new Referee(graph, world.repository, saw);
    const holds = (expression: string) => world.evaluate(expression);
    const ports = { holds, render: (template) => String(holds(template)), next: graph.next, overlap: nests };
    this.driver = new Driver({ random, saw, ports, world, referee: this.#referee });
  }

  run(): void {
    const { model } = this.#referee;
    const troubledTurns = this.random.between(5, 8 + 3 * this.graph.patch.nodes.length);
    this.driver.send({ type: 'patch', patch: this.graph.patch }, true);
    for (let turn = 0; ; turn++) {
      ok(turn < MOST_TURNS, 'every run finishes');
      if (turn === troubledTurns) this.#world.trouble = 0;
      if (this.#world.trouble > 0 && this.random.chance(0.25)) this.#meddle();
      if (this.driver.turn(() => this.#countJobs())) continue;
      ok(model.isStopped || !canMove(this.driver.state, this.driver.ports), 'an idle run says so');
      if (model.get(ROOT).phase === 'done' && !model.isStopped && !this.driver.state.published?.problem) break;
      this.#mend();
    }
    equal(this.#world.branch, model.tips.get(ROOT)?.head, 'the branch ends at the head');
    const ended = this.driver.journal.flatMap(({ events }) => events).filter(({ type }) => type === 'ended');
    const costs = ended.map((event) => event.type === 'ended' && event.ending.usage?.usd);
    equal(this.driver.state.spend.usd, 0.25 * costs.filter(Boolean).length, 'each cost is counted once');
  }

  #countJobs(): void {
    const { model } = this.#referee;
    const batches = [...model.tips.values()].filter(({ batch }) => batch);
    const count = (type: string) => [...this.driver.jobs.values()].filter(({ result }) => result.type === type).length;
    deepEqual([count('attemptEnded'), count('batchEnded')], [model.in('attempting').length, batches.length]);
  }

  /** What people and stale processes send, whether or not it makes sense. */
  #meddle(): void {
    const { pick, chance } = this.random;
    const { model } = this.#referee;
    const needy = model.in('waiting', 'failed', 'blocked');
    const { spec, phase } = pick(needy.length > 0 && chance(0.8) ? needy : model.entries);
    const { id } = spec;
    pick([
      () => this.driver.send({ type: 'answer', id, text: 'yes' }, phase === 'waiting'),
      () => this.driver.send({ type: 'reject', id, reason: 'no' }, phase === 'waiting'),
      () => this.driver.send({ type: 'retry', id }, phase === 'failed' || phase === 'blocked'),
      () => this.driver.repeatResult(),
      () => this.driver.send({ type: 'resume' }, true),
      () => this.driver.stop(),
      () => this.#addTask(),
    ])();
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
    if (this.driver.send({ type: 'patch', patch: { nodes: [spec] } }, isValid)) this.saw('a task added from outside');
  }

  #mend(): void {
    const { model } = this.#referee;
    const needy = model.in('waiting', 'failed', 'blocked');
    const needsResume = model.isStopped || model.pauses.size > 0 || this.driver.state.published?.problem;
    const spent = model.spent('agent');
    for (const measure of spent) this.driver.send({ type: 'grant', pool: 'agent', amounts: { [measure]: 1 } }, true);
    ok(needsResume || needy.length > 0 || spent.length > 0, 'a run that cannot move has something to mend');
    if (needsResume) this.driver.send({ type: 'resume' }, true);
    for (const entry of needy) {
      const { id, landing } = entry.spec as ReturnType<typeof work>;
      // Work that no agent can repair passes only if a person removes the cause.
      const isHopeless = entry.phase === 'blocked' && landing && entry.setbacks.repairs > 0;
      if (isHopeless && this.#world.trouble === 0) this.#world.repository.forgive();
      this.driver.send(entry.phase === 'waiting' ? { type: 'answer', id, text: 'yes' } : { type: 'retry', id }, true);
    }
  }
}
