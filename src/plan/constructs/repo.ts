import type { GroupSpec, NodeSpec, WorkSpec } from '../../core/graph.ts';
import type { GroupStep } from '../../core/ports.ts';
import { known, type Node } from '../../core/state.ts';
import type { Surroundings } from '../delivery.ts';
import { needsPreflight } from '../lower.ts';
import { checkpoint, landing, lowerTasks, own, type Site } from '../nodes.ts';
import { type Errand, type Opened, type Position, type Published, prefixOf, subjectOf, TRIAL } from '../subject.ts';
import type { Parallel, Repo } from '../task.ts';
import { queuedWork, valueWork } from '../work.ts';
import { end, standing } from './ending.ts';
import { offering } from './group.ts';
import { adding, siteIn } from './policy.ts';

/**
 * Tasks on a branch of another repository, as a row of children: open the branch, work on a tip of its own, publish.
 * While publishing finds that the base has moved, the work lands on a new tip that starts there, and is published again.
 */
export function inRepo(world: Surroundings, group: Node, task: Parallel, repo: Repo): GroupStep | undefined {
  const through = standing(group);
  if (!through || through.failure !== undefined) return through && end(world, group, through);
  const prefix = prefixOf(group);
  const { children } = group;
  const [first, branch] = children;
  const last = children.at(-1);
  const errand = (name: string, title: string, what: Errand): GroupStep => {
    const common = own(prefix + name, group.spec.id, title);
    return { add: [valueWork({ ...common, task: { ...common.task, errand: what } }, '')] };
  };
  if (!first || !last) return errand('(open)', `Opening the branch in ${repo.name}`, { open: repo });

  const opened = world.load(first.output, first).result as Opened;
  const round = children.length > 2 ? `-${Math.floor((children.length - 1) / 2) + 1}` : '';
  const tipAt = (name: string, commit: string, inside: (site: Site) => NodeSpec[]): GroupStep => {
    const id = prefix + name;
    const site = siteOn(world, group, id, opened);
    const closing = checkpoint(own(`${prefix}(check${round})`, id, `The last check in ${repo.name}`), site, {});
    const owner: GroupSpec = {
      ...own(id, group.spec.id, task.title),
      kind: 'group',
      task: { title: task.title, authored: false, closing, opened, isBranch: !branch || undefined },
      tip: { checkAt: site.settings.check ? site.settings.checkAt : 'landing', start: { commit } },
    };
    return adding(world, site, [owner, ...inside(site)]);
  };

  if (!branch) {
    return tipAt('(branch)', opened.commit, (site) => {
      const trial = own(prefix + TRIAL, site.parent, `The trial in a fresh worktree of ${repo.name}`);
      return [queuedWork(site, trial, undefined, { lenient: true }), ...tasksOn(site, task)];
    });
  }
  if (last.spec.kind === 'group') {
    const headOf = (owner: Node) => known(world.state.tips, owner.spec.id).head;
    const again = last === branch ? '' : `-${children.length / 2}`;
    const publish = { opened, head: headOf(branch), merged: last === branch ? undefined : headOf(last) };
    return errand(`(publish${again})`, `Publishing ${opened.branch}`, { publish });
  }

  const delivery = world.load(last.output, last);
  const { behind } = delivery.result as Published;
  if (!behind) return end(world, group, { delivery });
  return tipAt(`(merge${round})`, behind.base, (site) => {
    const spec = landing(site, `${prefix}(land${round})`, site.parent, task.title);
    return [offering(spec, { head: behind.work, start: behind.base }) as WorkSpec];
  });
}

/** Where the tasks on the tip of the group `id` stand. */
export function siteOn(world: Surroundings, group: Node, id: string, { settings }: Opened): Site {
  const { layers } = subjectOf(group.spec).position as Position;
  return { ...siteIn(world, group, { tip: id, lane: id, layers: [...layers, settings] }), parent: id };
}

export function tasksOn(site: Site, { body }: Parallel): NodeSpec[] {
  const nodes = lowerTasks(body, site);
  for (const spec of nodes) {
    if (spec.parent === site.parent && needsPreflight(spec)) spec.needs.push({ from: site.prefix + TRIAL });
  }
  return nodes;
}

export const branchOf = (node: Node): Node | undefined => node.children.find(({ spec }) => subjectOf(spec).isBranch);

/** How far a task has got on its branch: `done` are the ids of its own tasks. */
export interface Progress {
  branch: string;
  done: string[];
}

export function progressOf(node: Node | undefined): Progress | undefined {
  const owner = node && branchOf(node);
  const opened = owner && subjectOf(owner.spec).opened;
  const done = owner?.children.flatMap(({ spec, status }) => (status === 'done' && subjectOf(spec).name) || []) ?? [];
  return opened && { branch: opened.branch, done };
}
