import type { NodeSpec, WorkSpec } from '../../core/graph.ts';
import type { GroupStep } from '../../core/ports.ts';
import type { Node } from '../../core/state.ts';
import { alsoNeeding, own, type Site } from '../lowering/common.ts';
import { needsPreflight } from '../lowering/index.ts';
import { landing, lowerTasks } from '../lowering/nodes.ts';
import { queuedWork } from '../lowering/work.ts';
import type { Surroundings } from '../running/delivery.ts';
import { type Opened, type Published, prefixOf, subjectOf, TRIAL } from '../subject.ts';
import type { Parallel, Repo } from '../task.ts';
import { errand, headOf, tipAt } from './branch.ts';
import { end, standing } from './ending.ts';
import { offering } from './group.ts';
import { inPullRequest } from './pull-request.ts';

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
  if (!first || !last) return errand(group, '(open)', `Opening the branch in ${repo.name}`, { open: repo });

  const opened = world.load(first.output, first).result as Opened;
  if (!branch) {
    const inside = (site: Site) => {
      const trial = own(prefix + TRIAL, site.parent, `The trial in a fresh worktree of ${repo.name}`);
      return [queuedWork(site, trial, undefined, { lenient: true }), ...tasksOn(site, task)];
    };
    return tipAt(world, group, opened, { name: '(branch)', round: '', commit: opened.commit, isBranch: true, inside });
  }
  if (opened.pullRequest) return inPullRequest(world, group, task, opened);
  if (last.spec.kind === 'group') {
    const again = last === branch ? '' : `-${children.length / 2}`;
    const publish = { opened, head: headOf(world, branch), merged: last === branch ? undefined : headOf(world, last) };
    return errand(group, `(publish${again})`, `Publishing ${opened.branch}`, { publish });
  }

  const delivery = world.load(last.output, last);
  const { behind } = delivery.result as Published;
  if (!behind) return end(world, group, { delivery });
  const round = `-${Math.floor((children.length - 1) / 2) + 1}`;
  const inside = (site: Site) => {
    const spec = landing(site, `${prefix}(land${round})`, site.parent, task.title);
    return [offering(spec, { head: behind.work, start: behind.base }) as WorkSpec];
  };
  return tipAt(world, group, opened, { name: `(merge${round})`, round, commit: behind.base, isBranch: false, inside });
}

export function tasksOn(site: Site, { body }: Parallel): NodeSpec[] {
  const nodes = lowerTasks(body, site);
  for (const spec of nodes) {
    if (spec.parent === site.parent && needsPreflight(spec)) alsoNeeding(spec, site.prefix + TRIAL);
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
