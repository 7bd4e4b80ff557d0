import type { NodeSpec, Patch } from '../../core/graph.ts';
import type { GroupStep } from '../../core/ports.ts';
import type { Node } from '../../core/state.ts';
import type { Surroundings } from '../running/delivery.ts';
import { subjectOf } from '../subject.ts';
import type { Construct } from '../task.ts';
import { siteOn } from './branch.ts';
import { nextIn } from './index.ts';
import { roundOf } from './loop.ts';
import { adding } from './policy.ts';
import { branchOf, tasksOn } from './repo.ts';

interface Remade {
  /** The node that the outermost of the specs are children of. */
  holder: Node;
  specs: NodeSpec[];
  pools: NonNullable<Patch['pools']>;
}

/** What a construct that has begun would have added from its definition so far, had it always read as it does now. */
export function remade(world: Surroundings, group: Node): Remade {
  const task = subjectOf(group.spec).construct as Construct;
  const { children } = group;
  const from = (holder: Node, steps: (GroupStep | undefined)[]): Remade => {
    const additions = steps.flatMap((step) => (step && 'add' in step ? step : []));
    return { holder, specs: additions.flatMap(({ add }) => add), pools: additions.flatMap(({ pools = [] }) => pools) };
  };
  // Earlier rounds are over.
  if (task.kind === 'loop') return from(group, [roundOf(world, group, task, children.length)]);
  if (task.kind === 'parallel' && task.repo) {
    const owner = branchOf(group);
    const opened = owner && subjectOf(owner.spec).opened;
    if (!opened) return from(group, []);
    const site = siteOn(world, group, owner.spec.id, opened);
    return from(owner, [adding(world, site, tasksOn(site, task))]);
  }

  // A policy keeps no state, so it does again what it did when these were its children.
  const stepAfter = (count: number) => nextIn(world, { ...group, children: children.slice(0, count), motion: 'still' });
  const later = children.findIndex(
    ({ spec }, place) => subjectOf(spec).judges ?? (task.kind === 'planner' && place > 0),
  );
  return from(group, (later < 0 ? [0] : [0, later]).map(stepAfter));
}
