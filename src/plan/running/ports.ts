import type { Ports } from '../../core/ports.ts';
import { lineage, type Node, subtree } from '../../core/state.ts';
import { race, tournament } from '../constructs/contest.ts';
import { forEach, parallel, reduce } from '../constructs/fan-out.ts';
import { nextInGroup } from '../constructs/group.ts';
import { loop } from '../constructs/loop.ts';
import { planned, subPlan } from '../constructs/nested.ts';
import type { Policy } from '../constructs/policy.ts';
import { holds } from '../expressions/expression.ts';
import { render } from '../expressions/template.ts';
import { overlap } from '../overlap.ts';
import { subjectOf } from '../subject.ts';
import type { Construct } from '../task.ts';
import type { Surroundings } from './delivery.ts';
import { scopeOf } from './scope.ts';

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

/** What the core needs to know of the plan's language. */
export function portsOf(run: Omit<Surroundings, 'state'>): Ports {
  return {
    holds: (expression, state, node) => holds(expression, scopeOf({ ...run, state }, node)),
    render: (template, state, node) => render(template, scopeOf({ ...run, state }, node)),
    next(group, state) {
      const { construct } = subjectOf(group.spec);
      if (!construct) return nextInGroup({ ...run, state }, group);
      // Before its first children too, so that none are made in vain.
      if (group.children.length === 0) requireRoom(group);
      const step = (POLICIES[construct.kind] as Policy<Construct>)({ ...run, state }, group, construct);
      if (step && 'add' in step && group.children.length > 0) requireRoom(group);
      return step;
    },
    overlap,
  };
}

const MOST_GENERATED_NODES = 5000;

/** Constructs multiply one another, and no budget counts the tasks that call no agent. */
function requireRoom(group: Node): void {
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
