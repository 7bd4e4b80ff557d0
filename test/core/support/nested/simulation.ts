import { deepEqual, equal, ok } from 'node:assert/strict';
import { effects } from '../../../../src/core/effects.ts';
import type { Input } from '../../../../src/core/events.ts';
import { ROOT } from '../../../../src/core/graph.ts';
import { canMove } from '../../../../src/core/schedule.ts';
import { known, type Node } from '../../../../src/core/state.ts';
import { mergeSettings } from '../../../../src/plan/defaults.ts';
import { lower, usesWorktrees } from '../../../../src/plan/lowering/index.ts';
import { portsOf } from '../../../../src/plan/running/ports.ts';
import { AGENTS } from '../../../../src/plan/subject.ts';
import { planProblems } from '../../../../src/plan/validation/index.ts';
import { Driver } from '../driver.ts';
import type { Random } from '../random.ts';
import { START } from '../specs.ts';
import { answerTo } from './interpreter.ts';
import { Author } from './plans.ts';
import { Referee } from './referee.ts';
import { World } from './world.ts';

const MOST_TURNS = 5000;

/** One run of a plan with constructs. It has its troubles for a while; then a person mends everything, and it has to finish. */
export class NestedSimulation {
  readonly driver: Driver;
  readonly world: World;
  readonly referee: Referee;

  constructor(
    readonly random: Random,
    readonly saw: (what: string) => void,
    Judge = Referee,
  ) {
    const author = new Author(random);
    this.world = new World(random, author);
    this.referee = new Judge(author.plan(), this.world, saw);
    const ports = portsOf(this.world.surroundings);
    this.driver = new Driver({ random, saw, ports, world: this.world, referee: this.referee });
  }

  run(): void {
    const { driver, random } = this;
    const { plan } = this.referee;
    deepEqual(planProblems(plan), [], 'the plan is one that a user could run');
    const settings = { ...mergeSettings(plan.settings), main: 'claude' };
    const start = usesWorktrees(plan, settings) ? START : undefined;
    this.saw(start ? 'a run with a tip' : 'a run with no tip');
    driver.send({ type: 'patch', patch: lower(plan, settings, start) }, true);
    const troubledTurns = random.between(5, 60);
    for (let turn = 0; ; turn++) {
      ok(turn < MOST_TURNS, 'every run finishes');
      if (turn === troubledTurns) this.world.mend();
      if (this.world.trouble > 0 && random.chance(0.3)) this.meddle();
      if (driver.turn()) continue;
      const { state } = driver;
      ok(state.stopped || !canMove(state, driver.ports), 'an idle run says so');
      if (known(state.nodes, ROOT).status === 'done' && !state.stopped) break;
      this.mend();
    }
    equal(effects(driver.state).length, 0, 'nothing is left to do');
    this.referee.judgeEnd();
  }

  /** Those that wait for a person. */
  #needy(): Node[] {
    const nodes = [...this.referee.state.nodes.values()];
    const isOut = ({ status, spec, isExcused }: Node) => status === 'failed' && !spec.optional && !isExcused;
    return nodes.filter((node) => node.status === 'waiting' || node.status === 'blocked' || isOut(node));
  }

  #remedy(node: Node): Input {
    const { spec, status, wants, generation, choice, question = '' } = node;
    const { id } = spec;
    if (status === 'waiting') {
      return { type: 'answer', id, text: choice?.options ? 'approve' : answerTo(question), by: 'ada', generation };
    }
    const takesGrant = wants && (wants.allowance === 'rounds' || this.random.chance(0.7));
    return takesGrant ? { type: 'extend', id, amount: this.random.between(1, 2) } : { type: 'retry', id };
  }

  /** What people and stale processes send, whether or not it makes sense. */
  meddle(): void {
    const { driver } = this;
    const { pick, chance } = this.random;
    const needy = this.#needy();
    const node = pick(needy.length > 0 && chance(0.8) ? needy : [...this.referee.state.nodes.values()]);
    const { id } = node.spec;
    pick([
      () => driver.send(this.#remedy(node), needy.includes(node)),
      () => driver.send(this.#remedy(node), needy.includes(node)),
      () => driver.send({ type: 'reject', id, reason: 'rejected', by: 'ada' }, node.status === 'waiting'),
      () => node.choice?.approvers && driver.send({ type: 'answer', id, text: 'approve', by: 'eve' }, false),
      () => driver.repeatResult(),
      () => (driver.state.stopped ? driver.send({ type: 'resume' }, true) : chance(0.4) && driver.stop()),
    ])();
  }

  /** One thing at a time, so that the run goes on between remedies. */
  mend(): void {
    const { driver, random } = this;
    const { stopped, pools } = driver.state;
    const { caps, used } = known(pools, AGENTS);
    const remedies: Input[] = this.#needy().map((node) => this.#remedy(node));
    if (stopped || [...pools.values()].some(({ pause }) => pause)) remedies.push({ type: 'resume' });
    for (const measure of Object.keys(caps).filter((one) => used[one] >= caps[one])) {
      remedies.push({ type: 'grant', pool: AGENTS, amounts: { [measure]: caps[measure] } });
    }
    ok(remedies.length > 0, 'a run that cannot move has something to mend');
    if (random.chance(0.15)) this.world.mend();
    // Work that no agent can repair passes only if a person removes the cause.
    if (this.world.trouble === 0) this.world.repository.forgive();
    const remedy = random.pick(remedies);
    if (remedy.type === 'answer' && remedy.generation > 1) {
      driver.send({ ...remedy, generation: remedy.generation - 1 }, false);
      this.saw('an answer to the generation before');
    }
    const rejects = remedy.type === 'answer' && this.world.trouble > 0 && random.chance(0.3);
    driver.send(rejects ? { ...remedy, type: 'reject', reason: 'rejected' } : remedy, true);
  }
}
