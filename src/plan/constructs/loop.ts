import type { GroupStep } from '../../core/ports.ts';
import { drawn, isSettled, type Node, type State, subtree } from '../../core/state.ts';
import { holds, quoted } from '../expressions/expression.ts';
import type { Surroundings } from '../running/delivery.ts';
import { scopeOf } from '../running/scope.ts';
import { subjectOf } from '../subject.ts';
import type { GroupTask, Loop } from '../task.ts';
import { end, passedOn } from './ending.ts';
import { adding, instance, type Policy, siteIn } from './policy.ts';

const ROUNDS = 5;

/** Those that were granted included. */
export const allowedRounds = (state: State, group: Node): number =>
  ((subjectOf(group.spec).construct as Loop).rounds ?? ROUNDS) - drawn(state, group, 'rounds');

/** Each round is a group of its own, and the next is added when it has ended. */
export const loop: Policy<Loop> = (world, group, task) => {
  const { until, converge, atLimit = until !== undefined || converge ? 'block' : 'done' } = task;
  const count = group.children.length;
  const [before, last] = [group.children[count - 2], group.children[count - 1]];
  if (last) {
    if (!isSettled(last)) return undefined;
    const summary = { delivery: passedOn(world, last), viewpoint: last };
    if (last.status === 'failed') return end(world, group, { ...summary, failure: last.reason });
    const hasConverged =
      converge &&
      before &&
      passedOn(world, before).text === summary.delivery.text &&
      !subtree(last).some(({ landedAs }) => landedAs);
    const { isMet, fault } = exitTest(world, last, until);
    if (isMet || hasConverged) return end(world, group, summary);
    // One more round may give what the condition reads. After two it is more likely misspelt, and a person should look.
    const isHopeless =
      fault !== undefined && before && exitTest(world, before, until).fault && !drawn(world.state, group, 'rounds');
    if (isHopeless || count >= allowedRounds(world.state, group)) {
      const unmet = fault ?? (until === undefined ? 'its output still changes' : `${quoted(until)} is still false`);
      const reason = `after ${count} ${count === 1 ? 'round' : 'rounds'}, ${unmet}`;
      if (atLimit === 'block' || fault !== undefined)
        return { finish: 'blocked', reason, wants: { allowance: 'rounds' } };
      return end(world, group, { ...summary, failure: atLimit === 'fail' ? reason : undefined });
    }
  }
  return roundOf(world, group, task, count + 1);
};

export function roundOf(world: Surroundings, group: Node, task: Loop, round: number): GroupStep {
  const site = siteIn(world, group);
  const body: GroupTask = { kind: 'group', id: `${round}`, title: `Round ${round}`, needs: [], tasks: task.body };
  const frame = { values: { round }, previous: `${site.prefix}${round - 1}/` };
  return adding(world, site, instance(world, group, site, body, { name: body.id, authored: false, frame }));
}

function exitTest(world: Surroundings, round: Node, until: string | undefined): { isMet?: boolean; fault?: string } {
  try {
    return { isMet: until !== undefined && holds(until, scopeOf(world, round)) };
  } catch (error) {
    return { fault: (error as Error).message };
  }
}
