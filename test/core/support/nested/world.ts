import type { Effect } from '../../../../src/core/effects.ts';
import type { BatchResult, Ending, Input, Verdict } from '../../../../src/core/events.ts';
import { known, lineage, type Node, type State, type Work } from '../../../../src/core/state.ts';
import { spawning } from '../../../../src/plan/constructs/nested.ts';
import { render } from '../../../../src/plan/expressions/template.ts';
import type { Delivery } from '../../../../src/plan/running/delivery.ts';
import { factsOf, scopeOf } from '../../../../src/plan/running/scope.ts';
import { agentPool, subjectOf } from '../../../../src/plan/subject.ts';
import { surroundings } from '../ports.ts';
import type { Random } from '../random.ts';
import { type Change, Repository } from '../repository.ts';
import { answerTo } from './interpreter.ts';
import type { Author } from './plans.ts';

/** The node that made a change, and then each group with a tip around it, in the generations that they were in. */
export type Origin = { id: string; generation: number }[];

/** Carries effects out as the engine and its workers would. `trouble` is the share of them that go wrong. */
export class World {
  readonly repository = new Repository(false);
  readonly surroundings = surroundings();
  readonly origins = new Map<Change, Origin>();
  trouble: number;
  branch?: string;

  constructor(
    readonly random: Random,
    readonly author: Author,
  ) {
    this.trouble = random.pick([0.05, 0.2, 0.4]);
  }

  mend(): void {
    this.trouble = 0;
    this.surroundings.run.id = '1';
  }

  carryOut(effect: Effect, state: State, now: number): Input {
    switch (effect.type) {
      case 'attempt': {
        const { node } = effect;
        const ending = this.#attempt(node, state, now);
        return { type: 'attemptEnded', id: node.spec.id, attempt: node.attempts, ending };
      }
      case 'batch':
        return { type: 'batchEnded', tip: effect.tip.id, batch: effect.tip.batches, result: this.#batch(effect) };
      case 'publish':
        this.branch = effect.commit;
        return { type: 'published', commit: effect.commit };
    }
  }

  #goesWrong(weight = 1): boolean {
    return this.random.chance(this.trouble * weight);
  }

  #attempt(node: Work, state: State, now: number): Ending {
    const { action } = subjectOf(node.spec);
    const output = this.#answer(node, state);
    if ('value' in action) return { type: 'succeeded', output, lands: false, free: true };
    const usage = 'agent' in action ? { inputTokens: 10, outputTokens: 1, usd: 0.25 } : undefined;
    const detour = this.#detour(node, state, now);
    const work = node.spec.landing && (!detour || this.random.chance(0.5)) ? this.#edit(node, state) : undefined;
    return { ...(detour ?? { type: 'succeeded', output, lands: work !== undefined }), usage, work };
  }

  #answer(node: Work, state: State): Delivery {
    const world = { ...this.surroundings, state };
    const { action, plans, judges, authored, title } = subjectOf(node.spec);
    if (!authored || this.author.tasks.get(title)?.kind === 'checkpoint') return { text: '' };
    const template = action.prompt ?? action.value ?? action.run[1];
    const text = answerTo(render(template, scopeOf(world, node)));
    if (plans) return { text, plan: this.author.innerPlan() };
    if (!judges?.picks) return { text };
    const entries = judges.entries.map((id) => factsOf(world, known(state.nodes, id)));
    return { text: `WINNER: ${this.random.pick(entries.filter(({ status }) => status === 'done')).id}` };
  }

  /** Any way to end but success. */
  #detour(node: Work, state: State, now: number): Verdict | undefined {
    const { pick, chance } = this.random;
    if (this.trouble === 0) return undefined;
    const { action, position } = subjectOf(node.spec);
    const [{ sendBack }, reason] = [node.spec, 'bad luck'];
    if (sendBack && chance(0.5)) {
      return { type: 'sentBack', to: 'run' in action ? sendBack.to : [pick(sendBack.to)], reason };
    }
    if (action.tools?.length && chance(0.3))
      return { type: 'asked', question: 'Which?', choice: { options: ['approve', 'b'] } };
    if (action.tools?.length && position.depth < 2 && chance(0.6)) {
      const patch = spawning({ ...this.surroundings, state }, node, this.author.subTasks());
      return { type: 'delegated', patch, output: { text: '' } };
    }
    if (!this.#goesWrong()) return undefined;
    const pool = 'agent' in action ? agentPool(action.agent) : undefined;
    return pick<Verdict>([
      ...[true, true, false].map((final): Verdict => ({ type: 'failed', reason, final })),
      { type: 'died', reason },
      { type: 'blocked', reason },
      { type: 'interrupted' },
      { type: 'objected', objection: { type: 'invalid', reason } },
      pool
        ? pick([
            { type: 'unavailable', pool, reason, until: now + 5000 },
            { type: 'unusable', pool, reason },
          ])
        : { type: 'blocked', reason },
    ]);
  }

  /** Work of an earlier generation is thrown away, so that none may ever land. */
  #edit(node: Work, state: State): string {
    const { repository, origins } = this;
    const { head } = known(state.tips, node.spec.tip);
    const owners = lineage(node).filter((one) => one === node || state.tips.has(one.spec.id));
    const origin = owners.map(({ spec: { id }, generation }: Node) => ({ id, generation }));
    const last = origins.get(repository.changes(node.work).at(-1))?.[0];
    const isStale = last?.id === node.spec.id && last.generation !== node.generation;
    const base = repository.merge(head, isStale ? undefined : node.work);
    const change: Change = {
      by: node.spec.id,
      file: this.#goesWrong(2) ? 1 : undefined,
      isBroken: this.#goesWrong(0.5),
      mends: node.objection?.type === 'red' ? repository.faults(base) : [],
    };
    origins.set(change, origin);
    return repository.merge(base, undefined, change);
  }

  #batch({ tip, batch }: Extract<Effect, { type: 'batch' }>): BatchResult {
    if (this.#goesWrong(0.2)) return { type: this.random.pick(['died', 'blocked', 'interrupted']), reason: 'bad luck' };
    return this.repository.batch(tip.head, batch);
  }
}
