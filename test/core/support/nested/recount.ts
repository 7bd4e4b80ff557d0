import { deepEqual, equal, ok } from 'node:assert/strict';
import { known, lineage, type Node, type State } from '../../../../src/core/state.ts';
import { naiveJoin } from '../model.ts';

/** Answers questions about one moment from the statuses alone, with none of the core's counts. */
export class Recount {
  readonly #outcomes = new Map<Node, string>();

  constructor(readonly state: State) {}

  outcome(node: Node): string {
    const outcome = this.#outcomes.get(node) ?? this.#outcomeOf(node);
    this.#outcomes.set(node, outcome);
    return outcome;
  }

  isOver(node: Node): boolean {
    const { status, spec, isExcused } = node;
    return ['done', 'skipped', 'cancelled'].includes(status) || (status === 'failed' && !!(spec.optional || isExcused));
  }

  #outcomeOf(node: Node): string {
    const { status, spec, children } = node;
    if (this.isOver(node)) return status === 'done' || (status === 'failed' && spec.optional) ? 'done' : 'skipped';
    if (status === 'failed') return 'failed';
    if (status === 'waiting' || status === 'blocked' || status === 'parked') return 'stuck';
    if (status === 'pending') return this.prospect(node) === 'stuck' ? 'stuck' : 'open';
    return children.some((child) => ['stuck', 'failed'].includes(this.outcome(child))) ? 'stuck' : 'open';
  }

  #sources({ spec }: Node): string[] {
    return spec.needs.map((edge) => {
      const outcome = this.outcome(known(this.state.nodes, edge.from));
      return outcome === 'done' && edge.if === 'false' ? 'skipped' : outcome;
    });
  }

  prospect(node: Node): string {
    const { parent } = node;
    if (parent && this.isOver(parent)) return 'skip';
    const own = naiveJoin(node.spec.join ?? 'all', this.#sources(node));
    if (!parent || parent.status === 'running') return own;
    return own === 'stuck' || this.outcome(parent) !== 'open' ? 'stuck' : 'wait';
  }

  isHeld({ spec }: Node): boolean {
    const ahead = (spec.after ?? []).map((id) => known(this.state.nodes, id));
    return ahead.some((one) => this.outcome(one) === 'open' || this.isHeld(one));
  }

  /** Whether it goes on by itself, or asks. What it holds is left out. */
  isAstir(node: Node): boolean {
    const { status, spec } = node;
    if (node.isRecalled || status === 'ready' || status === 'waiting') return true;
    if (status === 'pending') return this.outcome(node) === 'open';
    return status === 'running' && spec.kind === 'work' && !node.isDelegating;
  }

  /** In the middle of a step, a group may also be about to end or to add more. */
  canGoOn(node: Node): boolean {
    return this.isAstir(node) || (node.status === 'running' && node.children.every((child) => this.isOver(child)));
  }

  /** Every count and index of the state is what counting afresh gives. */
  compare(): void {
    const { state } = this;
    const nodes = [...state.nodes.values()];
    const astir = new Set(nodes.filter((node) => this.isAstir(node)).flatMap(lineage));
    const spelled = (tally: object) => Object.entries(tally).flatMap(([name, count]) => Array(count).fill(name));
    const same = (one: string[], other: string[], what: string) => equal(one.sort().join(), other.sort().join(), what);
    for (const node of nodes) {
      const { id } = node.spec;
      const members = node.children.map((child) => this.outcome(child));
      equal(node.outcome, this.outcome(node), `the outcome of ${id}`);
      equal(node.motion === 'moving', astir.has(node), `the motion of ${id}`);
      if (node.isDropped) continue;
      same(spelled(node.needs), this.#sources(node), `the needs of ${id}`);
      same(spelled(node.members), members, `the members of ${id}`);
      equal(node.heldBy > 0, this.isHeld(node), `the hold on ${id}`);
    }
    const ids = (some: Iterable<Node>) => Array.from(some, ({ spec }) => spec.id);
    const having = (test: (node: Node) => unknown) => ids(nodes.filter(test));
    const ready = [...state.ready.values()].flatMap(ids);
    same(
      ready,
      having(({ status }) => status === 'ready'),
      'the ready queues',
    );
    same(
      ids(state.stuck),
      having(({ status }) => status === 'failed' || status === 'blocked'),
      'what is stuck',
    );
    same(
      ids(state.sleepers),
      having(({ wakeAt }) => wakeAt !== undefined),
      'the sleepers',
    );
    const queued = [...state.tips.values()].flatMap(({ queue }) => ids(queue));
    const isQueued = (node: Node) => node.status === 'running' && node.offered && !state.attempting.has(node);
    same(queued, having(isQueued), 'the landing queues');
    deepEqual(ids(state.due), [], 'nothing is left undecided');
    for (const tip of state.tips.values()) equal(state.busyTips.has(tip), tip.queue.size > 0 || !!tip.batch);
    ok(
      nodes.every((node) => node.seat === undefined || state.holding.has(node)),
      'a seat goes with a hold',
    );
    for (const node of state.attempting) {
      ok(!node.lane || (node.lane.holder === node && !state.warm.has(node.lane)), 'a lane has one task at a time');
    }
    for (const { lane } of nodes) ok(!lane || lane.tasks <= (lane.highest.cap ?? Infinity), 'a lane keeps to its cap');
  }
}
