import type { FullSettings } from '../defaults.ts';
import { allTasks, type CheckpointTask, isPlaced, mapTasks, type Task } from '../task.ts';
import { isIdle, openLeaves } from './aside.ts';
import { anchorsOf, isRed, LAST, nameOfPlace, placeOf, sectionsOf, sourcesIn } from './sections.ts';
import { TIER_SECONDS, tierOf } from './tiers.ts';

const DOCS = /\.(mdx?|txt|rst|adoc)$|(^|[\\/])(docs?|openspec|\.claude)[\\/]/i;

export const IN_ORDER = 'sections run in order';
const TESTS_LAST = 'tests run last';

const SKIPS = {
  docs: 'only docs change in it',
  red: 'the tests that were written first cannot pass yet',
  cap: 'the checkpoints that `maxCheckpoints` allows go where more work is at stake',
  solo: 'solo mode has none',
};

/** A checkpoint that Slipway placed, with the tasks since the one before. */
interface Boundary {
  checkpoint: CheckpointTask;
  tasks: Task[];
}

/** Numbered sections get their checkpoints here, and a checklist comes with its own. */
export function withCheckpoints(tasks: Task[], settings: FullSettings): Task[] {
  const { ordered, boundaries } = tasks.some((task) => placeOf(task) !== undefined)
    ? inSections(tasks)
    : { ordered: tasks, boundaries: boundariesIn(tasks) };
  const skips = skipsAt(boundaries, settings);
  return skips.size === 0
    ? ordered
    : ordered.map((task) => (skips.has(task) ? { ...task, skipped: skips.get(task) } : task));
}

/** A checklist's checkpoint has no use where all the work before it, or all after it, is set aside. */
export function withoutIdleChecks(tasks: Task[]): Task[] {
  if (!tasks.some(isIdle)) return tasks;
  const runs = (task: Task) => !isIdle(task) && openLeaves(task).length > 0;
  const needed = new Set(allTasks(tasks).flatMap(({ needs }) => needs.map(({ id }) => id)));
  const idle = new Set(
    boundariesIn(tasks).flatMap(({ checkpoint: { id }, tasks: since }) =>
      needed.has(id) && since.some(runs) ? [] : id,
    ),
  );
  return mapTasks(tasks, (task) =>
    idle.has(task.id)
      ? { ...task, needs: [], aside: { kind: 'left out', reason: 'the work on one side of it is set aside' } }
      : { ...task, needs: task.needs.filter(({ id }) => !idle.has(id)) },
  );
}

/** Those that a checklist comes with. */
function boundariesIn(tasks: Task[]): Boundary[] {
  let start = 0;
  return tasks.flatMap((checkpoint, index) => {
    if (!isPlaced(checkpoint) || checkpoint.aside) return [];
    const since = tasks.slice(start, index);
    start = index + 1;
    return { checkpoint, tasks: since };
  });
}

/**
 * Puts a checkpoint after each section but the last. It only comes `after` the section's tasks, so one that fails holds none
 * but its own dependents. The next section needs it, so nothing is built on a tip that could not be repaired.
 */
function inSections(tasks: Task[]): { ordered: Task[]; boundaries: Boundary[] } {
  const sections = sectionsOf(tasks.filter((task) => !isIdle(task)));
  const sources = sourcesIn(tasks);
  const anchors = anchorsOf(sources);
  const isBeforeTests = (task: Task) => placeOf(anchors.get(task) ?? task) !== LAST;
  // Tests come after the tasks that have no section, too.
  const loose = tasks.filter((task) => placeOf(task) === undefined && isBeforeTests(task));
  if (sections.length === 1 && sections[0]?.[0] === LAST && loose.length > 0) sections.unshift([NONE, []]);

  const boundaries: Boundary[] = [];
  const gates = new Map<number | undefined, Task['needs'][number]>();
  for (const [index, [next]] of sections.slice(1).entries()) {
    const [place, own] = sections[index] as [number, Task[]];
    const members = next === LAST ? [...own, ...loose] : own;
    const gate = gates.get(place);
    const checkpoint: CheckpointTask = {
      kind: 'checkpoint',
      id: `slipway/checkpoint-${place === NONE ? 'before-tests' : place}`,
      title: `Check after ${place === NONE ? 'the work' : nameOfPlace(place)}`,
      needs: gate ? [gate] : [],
      after: [...members, ...(gate ? [gate] : [])].map(({ id }) => id),
      inferred: true,
      skipped: isRedAfter(place, next, sources) ? SKIPS.red : undefined,
    };
    boundaries.push({ checkpoint, tasks: members });
    gates.set(next, { id: checkpoint.id, inferred: next === LAST ? TESTS_LAST : IN_ORDER });
  }

  const gated = tasks.map((task) => {
    const gate = gates.get(placeOf(task));
    if (!gate || isIdle(task)) return task;
    // Under another join, a further need would count towards it.
    return (task.join ?? 'all') === 'all' ? { ...task, needs: [...task.needs, gate] } : { ...task, after: [gate.id] };
  });
  return { ordered: [...gated, ...boundaries.map(({ checkpoint }) => checkpoint)], boundaries };
}

const NONE = -Infinity;

/** A test that was written first should pass once all that need it have landed. If none says so, that takes every section. */
function isRedAfter(place: number, next: number, sources: Map<Task, Task[]>): boolean {
  const isBehind = (task: Task) => (placeOf(task) ?? LAST) <= place;
  return [...sources.keys()]
    .filter((task) => isRed(task) && !task.aside && isBehind(task))
    .some((test) => {
      if (placeOf(test) === place) return true;
      const makers = [...sources].flatMap(([task, needed]) => (needed.includes(test) && !task.test ? task : []));
      return next !== LAST && (makers.length === 0 || !makers.every(isBehind));
    });
}

/** The checkpoints that only keep the order, each with the reason why it checks nothing. */
function skipsAt(boundaries: Boundary[], settings: FullSettings): Map<Task, string> {
  const { solo, maxCheckpoints = Infinity } = settings;
  const skips = new Map<Task, string>();
  const kept: { checkpoint: Task; stake: number }[] = [];
  let stake = 0;
  for (const { checkpoint, tasks } of boundaries) {
    const work = allTasks(tasks).filter((task) => task.kind !== 'group' && !task.done && !task.aside);
    const code = work.filter((task) => !isDocs(task));
    for (const task of code) stake += TIER_SECONDS[tierOf(task, settings)];
    const reason = solo === true ? SKIPS.solo : code.length === 0 ? SKIPS.docs : checkpoint.skipped;
    if (reason) skips.set(checkpoint, reason);
    else {
      kept.push({ checkpoint, stake });
      stake = 0;
    }
  }

  // The one with the least unchecked work behind it goes first, and the next takes that work over.
  while (kept.length > maxCheckpoints) {
    const least = kept.reduce((one, other) => (other.stake < one.stake ? other : one));
    const place = kept.indexOf(least);
    kept.splice(place, 1);
    const next = kept[place];
    if (next) next.stake += least.stake;
    skips.set(least.checkpoint, SKIPS.cap);
  }
  return skips;
}

const isDocs = (task: Task): boolean =>
  'paths' in task && task.paths.length > 0 && task.paths.every((path) => DOCS.test(path));
