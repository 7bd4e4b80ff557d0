import type { NodeSpec, Patch } from '../../core/graph.ts';
import { isOver, known, subtree } from '../../core/state.ts';
import { siteOn } from '../constructs/branch.ts';
import { branchOf, tasksOn } from '../constructs/repo.ts';
import { patchOf } from '../lowering/index.ts';
import type { Surroundings } from '../running/delivery.ts';
import { subjectOf } from '../subject.ts';
import { refuseIf } from './commands.ts';

const same = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b);
const outline = (specs: NodeSpec[]) => specs.map(({ id, kind, needs }) => [id, kind, needs]);

/** Carries a new definition of a task that has begun in another repository to the unfinished tasks in it. */
export function withStartedRepos(world: Surroundings, patch: Patch): Patch {
  const changed = new Map(patch.changed?.map((spec) => [spec.id, spec]));
  const pools = new Map(patch.pools?.map((pool) => [pool.name, pool]));
  for (const spec of patch.changed ?? []) {
    const group = known(world.state.nodes, spec.id);
    const [was, is] = [group.spec, spec].map((one) => subjectOf(one).construct);
    if (was?.kind !== 'parallel' || !was.repo || group.children.length === 0) continue;
    const instead = 'replace it with `retry` instead';
    refuseIf(
      is?.kind !== 'parallel' || !same(was.repo, is.repo),
      `${spec.id} has begun on its branch, which is settled; ${instead}`,
    );
    const owner = branchOf(group);
    const opened = owner && subjectOf(owner.spec).opened;
    if (!opened || is?.kind !== 'parallel' || same(was.body, is.body)) continue;

    const site = siteOn(world, group, owner.spec.id, opened);
    const tasks = tasksOn(site, is);
    refuseIf(
      !same(outline(tasksOn(site, was)), outline(tasks)),
      `${spec.id} has begun, so the order of its tasks is settled; ${instead}`,
    );
    for (const pool of patchOf(tasks, site.settings, world.state).pools ?? []) pools.set(pool.name, pool);
    const open = new Set(subtree(owner).flatMap((node) => (isOver(node) ? [] : node.spec.id)));
    for (const task of tasks.filter(({ id }) => open.has(id))) {
      // What edits have said to the task itself stays.
      const { amendment, context, contextAt } = subjectOf(
        changed.get(task.id) ?? known(world.state.nodes, task.id).spec,
      );
      changed.set(task.id, { ...task, task: { ...subjectOf(task), amendment, context, contextAt } });
    }
  }
  return { ...patch, changed: [...changed.values()], pools: [...pools.values()] };
}
