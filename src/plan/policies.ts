import type { Ports } from '../core/ports.ts';
import { race, tournament } from './constructs/contest.ts';
import { forEach, parallel, reduce } from './constructs/fan-out.ts';
import { nextInGroup } from './constructs/group.ts';
import { loop } from './constructs/loop.ts';
import { planned, subPlan } from './constructs/nested.ts';
import type { Policy } from './constructs/policy.ts';
import type { Surroundings } from './delivery.ts';
import { holds } from './expression.ts';
import { overlap } from './overlap.ts';
import type { Construct } from './plan.ts';
import { scopeOf } from './scope.ts';
import { subjectOf } from './subject.ts';
import { render } from './template.ts';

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
      return (POLICIES[construct.kind] as Policy<Construct>)({ ...run, state }, group, construct);
    },
    overlap,
  };
}
