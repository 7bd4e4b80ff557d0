import { anyOverlap } from '../plan/overlap.ts';
import type { Tier } from '../plan/plan.ts';

// A plan as a wave planner would lay it out. It is only shown: Slipway waits at none of these barriers.

export interface Entry {
  id: string;
  tier: Tier;
  paths: string[];
  /** Its section's name, and its longest chain of needs inside that section. */
  section: string;
  layer: number;
}

export interface Wave<Task = Entry> {
  kind: 'work' | 'red' | 'tests';
  section: string;
  /** One after another. The lanes of a batch work at once, each on its tasks in turn. */
  batches: Task[][][];
}

export interface Room {
  jobs: number;
  capOf(tier: Tier): number;
}

const HIGHEST_PACKED = 3;

const byId = (a: Entry, b: Entry) => a.id.localeCompare(b.id, 'en', { numeric: true });
const tierOf = (tasks: Entry[]) => Math.max(...tasks.map(({ tier }) => tier)) as Tier;
const collide = (a: Entry[], b: Entry[]) => a.some((one) => b.some((other) => anyOverlap(one.paths, other.paths)));

export function layersOf(tasks: Entry[]): Entry[][] {
  const layers: Entry[][] = [];
  for (const task of tasks.toSorted(byId)) layers[task.layer] = [...(layers[task.layer] ?? []), task];
  return layers.filter(Boolean);
}

export function wavesOf(sections: { kind: Wave['kind']; tasks: Entry[] }[], room: Room): Wave[] {
  const waves: Wave[] = [];
  for (const { kind, tasks } of sections) {
    for (const layer of layersOf(tasks)) {
      const batches = batchesOf(lanesOf(layer, room), room);
      const last = waves.at(-1);
      // All tests are one wave, and a lone task is folded into the wave before it.
      const isFolded = kind === 'tests' ? last?.kind === kind : layer.length === 1 && last?.kind === kind;
      if (isFolded) last?.batches.push(...batches);
      else waves.push({ kind, section: layer[0]?.section ?? '', batches });
    }
  }
  return waves;
}

/** Tasks that share a path, directly or through others, the hardest first. */
function componentsOf(layer: Entry[]): Entry[][] {
  let components: Entry[][] = [];
  for (const task of layer) {
    const touched = components.filter((component) => collide(component, [task]));
    components = [...components.filter((one) => !touched.includes(one)), [...touched.flat(), task].sort(byId)];
  }
  return components.sort((a, b) => tierOf(b) - tierOf(a) || byId(a[0] as Entry, b[0] as Entry));
}

function lanesOf(layer: Entry[], { capOf }: Room): Entry[][] {
  const lanes: Entry[][] = [];
  let open: Entry[] | undefined;
  for (const component of componentsOf(layer)) {
    const cap = capOf(tierOf(component));
    const joined = [...(open ?? []), ...component];
    if (tierOf(component) > HIGHEST_PACKED || component.length > cap) {
      open = undefined;
      for (let at = 0; at < component.length; at += cap) lanes.push(component.slice(at, at + cap));
    } else if (open && joined.length <= capOf(tierOf(joined))) {
      open.push(...component);
      open.sort(byId);
    } else {
      open = component;
      lanes.push(open);
    }
  }
  return lanes;
}

function batchesOf(lanes: Entry[][], { jobs }: Room): Entry[][][] {
  const batches: Entry[][][] = [];
  for (const lane of lanes) {
    const batch = batches.find((one) => one.length < jobs && !collide(one.flat(), lane));
    if (batch) batch.push(lane);
    else batches.push([lane]);
  }
  return batches;
}
