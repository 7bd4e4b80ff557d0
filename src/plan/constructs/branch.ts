import type { GroupSpec, NodeSpec } from '../../core/graph.ts';
import type { GroupStep } from '../../core/ports.ts';
import { known, type Node } from '../../core/state.ts';
import { own, type Site } from '../lowering/common.ts';
import { checkpoint } from '../lowering/nodes.ts';
import { valueWork } from '../lowering/work.ts';
import type { Surroundings } from '../running/delivery.ts';
import { type Errand, JOBS, type Opened, type Position, prefixOf, subjectOf } from '../subject.ts';
import { adding, siteIn } from './policy.ts';

// The children that a task with `repo` is made of.

export function errand(group: Node, name: string, title: string, what: Errand): GroupStep {
  const common = own(prefixOf(group) + name, group.spec.id, title);
  const spec = valueWork({ ...common, task: { ...common.task, errand: what } }, '');
  // An epic has many such tasks, and each should start from the base as it is when its turn comes.
  const waitsItsTurn = 'open' in what && what.open.own;
  return { add: [waitsItsTurn ? { ...spec, claim: { pools: [JOBS], paths: [] } } : spec] };
}

interface OwnTip {
  name: string;
  /** Tells its last check from those of earlier tips. */
  round: string;
  commit: string;
  /** The branch follows it. */
  isBranch: boolean;
  inside(site: Site): NodeSpec[];
}

/** A group with a tip of its own, which ends on a check. */
export function tipAt(world: Surroundings, group: Node, opened: Opened, tip: OwnTip): GroupStep {
  const { title } = subjectOf(group.spec);
  const prefix = prefixOf(group);
  const id = prefix + tip.name;
  const site = siteOn(world, group, id, opened);
  const closing = checkpoint(own(`${prefix}(check${tip.round})`, id, `The last check in ${opened.name}`), site, {});
  const owner: GroupSpec = {
    ...own(id, group.spec.id, title),
    kind: 'group',
    task: { title, authored: false, closing, opened, isBranch: tip.isBranch || undefined },
    tip: { checkAt: site.settings.check ? site.settings.checkAt : 'landing', start: { commit: tip.commit } },
  };
  return adding(world, site, [owner, ...tip.inside(site)]);
}

/** Where the tasks on the tip of the group `id` stand. In the run's own repository, all branches share their paths. */
export function siteOn(world: Surroundings, group: Node, id: string, { settings }: Opened): Site {
  const { position, construct } = subjectOf(group.spec);
  const lane = construct?.kind === 'parallel' && construct.repo?.own ? '(own)' : id;
  const layers = [...(position as Position).layers, settings];
  return { ...siteIn(world, group, { tip: id, lane, layers }), parent: id };
}

export const headOf = ({ state }: Surroundings, owner: Node): string => known(state.tips, owner.spec.id).head;
