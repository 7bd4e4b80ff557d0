import type { NodeSpec } from '../core/graph.ts';
import { isStart, type Moment, Sequence } from '../core/sequence.ts';
import type { FullSettings } from '../plan/defaults.ts';
import type { Plan } from '../plan/plan.ts';
import { arrangedPlan } from '../plan/planning/arrange.ts';
import { isRed, LAST, nameOfPlace, placeOf, sectionsOf } from '../plan/planning/sections.ts';
import { tierOf } from '../plan/planning/tiers.ts';
import { allTasks, isPlaced, type Task } from '../plan/task.ts';
import type { Entry, Wave } from './waves.ts';

/** The plan's open tasks by section, each with its layer. `specs` is the plan as it was lowered. */
export function layered(
  plan: Plan,
  settings: FullSettings,
  specs: NodeSpec[],
): { kind: Wave['kind']; tasks: Entry[] }[] {
  const byId = new Map(specs.map((spec) => [spec.id, spec]));
  return partsOf(arrangedPlan(plan, settings), settings).map(({ name, isTests, tasks }) => {
    const all = allTasks(tasks);
    const open = all.filter((task) => task.kind !== 'group' && !task.done && !task.aside);
    const layers = depthsOf(
      all.flatMap(({ id }) => byId.get(id) ?? []),
      new Set(open.map(({ id }) => id)),
    );
    return {
      kind: isTests ? 'tests' : open.some(isRed) ? 'red' : 'work',
      tasks: open.map((task) => ({
        id: task.id,
        tier: tierOf(task, settings),
        paths: 'paths' in task ? task.paths : [],
        section: name,
        layer: layers.get(task.id) ?? 0,
      })),
    };
  });
}

/** Numbered sections, or else what a checklist's checkpoints part. */
function partsOf(tasks: Task[], { order }: FullSettings): { name: string; isTests?: boolean; tasks: Task[] }[] {
  const written = tasks.filter((task) => !isPlaced(task));
  if (order === 'needs') return [{ name: '', tasks: written }];
  const numbered = sectionsOf(written).map(([place, members]) => ({
    name: nameOfPlace(place),
    isTests: place === LAST,
    tasks: members,
  }));
  if (numbered.length > 0)
    return [{ name: '', tasks: written.filter((task) => placeOf(task) === undefined) }, ...numbered];
  const parts: Task[][] = [[]];
  for (const task of tasks) isPlaced(task) ? parts.push([]) : parts.at(-1)?.push(task);
  return parts.map((part) => ({ name: part[0]?.section?.[0] ?? '', tasks: part }));
}

/** How many of `counted` stand on each node's longest chain of needs. */
function depthsOf(specs: NodeSpec[], counted: Set<string>): Map<string, number> {
  const depths = new Map<Moment, number>();
  const layers = new Map<string, number>();
  const sequence = new Sequence(specs.map((spec) => ({ ...spec, after: [] })));
  for (const moment of sequence.moments) {
    const { id } = sequence.specOf(moment);
    const depth = depths.get(moment) ?? 0;
    if (isStart(moment)) layers.set(id, depth);
    const onward = depth + Number(!isStart(moment) && counted.has(id));
    for (const later of sequence.after(moment)) depths.set(later, Math.max(depths.get(later) ?? 0, onward));
  }
  return layers;
}
