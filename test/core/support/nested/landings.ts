import { equal, ok } from 'node:assert/strict';
import type { Event } from '../../../../src/core/events.ts';
import { ROOT } from '../../../../src/core/graph.ts';
import { known, lineage, type Node, type State, type Tip } from '../../../../src/core/state.ts';
import { subjectOf } from '../../../../src/plan/subject.ts';
import type { World } from './world.ts';

/** Judges whose work reaches which tip. */
export class Landings {
  /** When each node was last done, on the core's clock. */
  readonly #doneAt = new Map<Node, number>();

  constructor(
    readonly state: State,
    readonly world: World,
    readonly saw: (what: string) => void,
  ) {}

  noteDone(node: Node, at: number): void {
    this.#doneAt.set(node, at);
  }

  finishers({ children }: Node): Node[] {
    const done = children.filter(({ spec, status, children: [inner] }) => {
      return spec.spare && status === 'done' && (!subjectOf(spec).wraps || inner.status === 'done');
    });
    const passing = done.filter((entry) => this.#tipOf(entry)?.green === this.#tipOf(entry)?.head);
    return passing.length > 0 ? passing : done;
  }

  #tipOf({ spec }: Node) {
    return subjectOf(spec).wraps ? known(this.state.tips, spec.id) : undefined;
  }

  /** By the rules of the manual, if it is decided. */
  winnerOf(contest: Node): Node | undefined {
    const { kind, combine } = subjectOf(contest.spec).construct;
    const finishers = this.finishers(contest);
    if (kind === 'race') {
      finishers.sort((a, b) => this.#doneAt.get(a) - this.#doneAt.get(b));
      const isIdle = (tip?: Tip) => tip && tip.head === tip.start;
      return finishers.find((entry) => !isIdle(this.#tipOf(entry))) ?? finishers[0];
    }
    const judge = contest.children.find(({ spec }) => subjectOf(spec).judges);
    if (!judge) return finishers.length === 1 ? finishers[0] : undefined;
    if (judge.status !== 'done') return judge.status === 'failed' && judge.spec.optional ? finishers[0] : undefined;
    return combine ? judge : finishers.find(({ spec }) => judge.output.text === `WINNER: ${subjectOf(spec).name}`);
  }

  judge({ tip, head, passed }: Extract<Event, { type: 'landed' }>): void {
    const { repository, origins } = this.world;
    const before = known(this.state.tips, tip).head;
    ok(!passed || repository.passed.has(head), 'green is a head on which the check passed');
    ok(repository.holds(head, before), 'a tip is never rewound');
    const old = new Set(repository.changes(before));
    for (const change of repository.changes(head).filter((one) => !old.has(one))) {
      const origin = origins.get(change);
      // What brings it to this tip: its author, or the group around that whose tip it was on.
      const bearer = origin[origin.findLastIndex(({ id }) => id === tip) - 1];
      ok(bearer, 'work lands only on a tip around it');
      const node = known(this.state.nodes, bearer.id);
      equal(node.generation, bearer.generation, 'superseded work never lands');
      ok(
        lineage(node).every(({ status, isRetired }) => status !== 'cancelled' && !isRetired),
        'cancelled work never lands',
      );
      if (!node.spec.spare) {
        equal(node.status, 'running', 'only live work lands');
        if (node.spec.kind === 'group') this.saw("an atomic group's work landed");
        continue;
      }
      ok(this.winnerOf(node.parent) === node, "a loser's work never lands");
      this.saw(`the work of a ${subjectOf(node.parent.spec).construct.kind}'s winner landed`);
    }
  }

  /** All that is done, and neither lost nor given up, is on the branch. */
  judgeEnd(): void {
    const { repository, origins, branch } = this.world;
    const tip = this.state.tips.get(ROOT);
    if (!tip) return;
    equal(branch, tip.head, 'the branch ends at the head');
    const landed = new Set(repository.changes(branch).map((change) => JSON.stringify(origins.get(change)[0])));
    const counts = (node: Node) =>
      !node.isRetired && node.status === 'done' && (!node.spec.spare || this.winnerOf(node.parent) === node);
    for (const node of this.state.nodes.values()) {
      const { id, landing } = node.spec;
      if (!landing || landing.upFront || !lineage(node).every(counts)) continue;
      ok(landed.has(JSON.stringify({ id, generation: node.generation })), `the work of ${id} is on the branch`);
    }
  }
}
