import type { GroupStep } from '../../core/ports.ts';
import { lineage, type Node, subtree } from '../../core/state.ts';
import type { Surroundings } from '../running/delivery.ts';
import { subjectOf } from '../subject.ts';
import type { Construct } from '../task.ts';
import { race, tournament } from './contest.ts';
import { forEach, parallel, reduce } from './fan-out.ts';
import { nextInGroup } from './group.ts';
import { loop } from './loop.ts';
import { planned, subPlan } from './nested.ts';
import type { Policy } from './policy.ts';

const POLICIES: { [Kind in Construct as Kind['kind']]: Policy<Kind> } = {
  forEach,
  parallel,
  reduce,
  loop,
  race,
  tournament,
  plan: subPlan,
  planner: planned,
};

/** What a group does next, by the policy of its kind. */
export function nextIn(world: Surroundings, group: Node): GroupStep | undefined {
  const { construct } = subjectOf(group.spec);
  if (!construct) return nextInGroup(world, group);
  // Before its first children too, so that none are made in vain.
  if (group.children.length === 0) requireBounded(group);
  const step = (POLICIES[construct.kind] as Policy<Construct>)(world, group, construct);
  if (step && 'add' in step && group.children.length > 0) requireBounded(group);
  return step;
}

const MOST_GENERATED_NODES = 5000;

/** What an agent has planned has less room than the run. */
function requireBounded(group: Node): void {
  const outermost = lineage(group).findLast(({ spec }) => {
    const { construct, position } = subjectOf(spec);
    return construct?.kind === 'planner' || (construct?.kind === 'plan' && position?.depth);
  });
  if (outermost && subtree(outermost).length > MOST_GENERATED_NODES) {
    throw new Error(
      `the generated plan of ${outermost.spec.id} has grown past ${MOST_GENERATED_NODES} tasks; have it put several items into each`,
    );
  }
}
