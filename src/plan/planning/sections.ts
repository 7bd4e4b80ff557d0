import { fileUnder, firstToReach } from '../lists.ts';
import type { Plan, Planning } from '../plan.ts';
import type { Problem } from '../problem.ts';
import { allTasks, type Task } from '../task.ts';
import { bodiesOf, problemIn } from '../validation/bodies.ts';
import { shown } from '../wording.ts';

/** The place of tests that are not written first. */
export const LAST = Infinity;

export const isRed = (task: Task): boolean => 'red' in task && task.red === true;

/** Where a task stands among the sections, if it says. */
export const placeOf = (task: Task): number | undefined => (task.test && !isRed(task) ? LAST : task.sectionNumber);

export const nameOfPlace = (place: number): string => (place === LAST ? 'the tests' : `section ${place}`);

/** The tasks of each place, the lowest first. */
export function sectionsOf(tasks: Task[]): [place: number, tasks: Task[]][] {
  const sections = new Map<number, Task[]>();
  for (const task of tasks) {
    const place = placeOf(task);
    if (place !== undefined) fileUnder(sections, place, task);
  }
  return [...sections].sort(([a], [b]) => a - b);
}

/** Why `section` cannot be the one whose tests are written first, if it cannot. */
export function redSectionFault(tasks: Task[], section: number): string | undefined {
  const members = tasks.filter((task) => task.sectionNumber === section);
  if (members.length === 0) return 'there is no such section';
  if (!members.some((task) => task.test)) return 'it has no test task';
  return tasks.some(({ sectionNumber = section }) => sectionNumber < section) ? 'it is not the first' : undefined;
}

export function withRedSection(tasks: Task[], { redSection }: Planning): Task[] {
  if (redSection === undefined || redSectionFault(tasks, redSection)) return tasks;
  return tasks.map((task) => (task.test && task.sectionNumber === redSection ? { ...task, red: true } : task));
}

/** Each task's needs, and those of the tasks in it, as tasks of the same list. */
export function sourcesIn(tasks: Task[]): Map<Task, Task[]> {
  const owners = new Map(tasks.flatMap((task) => allTasks([task]).map(({ id }) => [id, task] as const)));
  return new Map(
    tasks.map((task) => {
      const sources = allTasks([task]).flatMap(({ needs }) => needs.flatMap(({ id }) => owners.get(id) ?? []));
      return [task, [...new Set(sources)].filter((source) => source !== task)];
    }),
  );
}

/** For each task with a place, itself. For one without, the latest with a place that it waits for, if any. */
export function anchorsOf(sources: Map<Task, Task[]>): Map<Task, Task> {
  const dependents = new Map<Task, Task[]>();
  for (const [task, needed] of sources) {
    for (const source of placeOf(task) === undefined ? needed : []) fileUnder(dependents, source, task);
  }
  const placed = sectionsOf([...sources.keys()]).flatMap(([, members]) => members);
  return firstToReach(placed.reverse(), dependents);
}

/** Needs that contradict the order of the sections. They are never repaired, as either side may be the mistake. */
export function sectionProblems(plan: Plan, settings: Planning): Problem[] {
  return bodiesOf(plan).flatMap((body) => {
    if (body.tasks.every((task) => placeOf(task) === undefined)) return [];
    const members = new Set(body.tasks.flatMap((task) => (task.kind === 'group' ? task.tasks : [])));
    const misplaced = [...members]
      .filter((task) => placeOf(task) !== undefined)
      .map((task) => problemIn(body, task, 'a task in a group takes no `section` or `test`; give it to the group'));
    if (settings.order === 'needs') return misplaced;

    const top = body.tasks.filter((task) => !members.has(task));
    const sources = sourcesIn(withRedSection(top, settings));
    const anchors = anchorsOf(sources);
    const backward = [...sources].flatMap(([task, needed]) =>
      needed.flatMap((source) => {
        const later = anchors.get(source);
        const isLater = later && (placeOf(later) ?? 0) > (placeOf(task) ?? LAST);
        return isLater ? problemIn(body, task, contradiction(task, source, later)) : [];
      }),
    );
    return [...misplaced, ...backward];
  });
}

function contradiction(task: Task, source: Task, later: Task): string {
  const needs = `it is in section ${task.sectionNumber} and needs ${shown(later.id)}${later === source ? '' : ` (through ${shown(source.id)})`}`;
  return placeOf(later) === LAST
    ? `${needs}, a test task, and tests run last; remove the need, or have tests written first with --red-section`
    : `${needs}, of the later section ${later.sectionNumber}; move one of them, or run with --order needs`;
}
