import type { Selection } from '../plan.ts';
import { type Aside, mapTasks, type Task } from '../task.ts';
import { shown } from '../wording.ts';
import { openLeaves, statedSources } from './aside.ts';
import { Selectors } from './selectors.ts';

const FLAGS = ['only', 'skip', 'until'] as const;

export const isPartial = (selection: Selection): boolean => FLAGS.some((flag) => selection[flag]?.length);

/** A sentence for each selector that names nothing, or more than one section. */
export function selectionFaults(tasks: Task[], selection: Selection): string[] {
  if (!isPartial(selection)) return [];
  const selectors = new Selectors(tasks);
  return FLAGS.flatMap((flag) =>
    (selection[flag] ?? []).flatMap((name) => {
      const { fault } = selectors.find(name);
      return fault ? `--${flag} ${shown(name)} ${fault}.` : [];
    }),
  );
}

/** The plan's own tasks, with those that the run is not for set aside. `brought` are those that come in only as needs. */
export function selected(tasks: Task[], selection: Selection): { tasks: Task[]; brought: Task[] } {
  if (!isPartial(selection)) return { tasks, brought: [] };
  const { only = [], skip = [], until = [], optional } = selection;
  const selectors = new Selectors(tasks);
  const named = (name: string) => selectors.find(name).tasks;
  const asked = new Set(only.flatMap((name) => askedFor(selectors, name)));
  const asideOf = (task: Task) => (task.aside?.optional && (optional || asked.has(task)) ? undefined : task.aside);

  const reasons = new Map<Task, string>();
  const ends = new Set(until.flatMap(named));
  const last = selectors.all.findLastIndex((task) => ends.has(task));
  for (const task of last < 0 ? [] : selectors.all.slice(last + 1))
    reasons.set(task, `it comes after --until ${until.join(',')}`);
  for (const name of skip) for (const task of named(name)) reasons.set(task, `--skip ${name} names it`);

  const sources = statedSources(tasks);
  const chosen = new Set(only.length > 0 ? only.flatMap(named) : selectors.all);
  const kept = new Set([...sources.keys()].filter((task) => chosen.has(task) || task.wanted));
  const isOut = (task: Task) => reasons.has(task) || (asideOf(task)?.kind ?? 'yours') !== 'yours';
  for (const task of kept) for (const source of isOut(task) ? [] : (sources.get(task) ?? [])) kept.add(source);

  const asides = new Map<string, Aside | undefined>();
  for (const task of sources.keys()) {
    const own = asideOf(task);
    const reason = reasons.get(task) ?? (kept.has(task) ? undefined : `it is not in --only ${only.join(',')}`);
    const isOutAnyway = own && own.kind !== 'yours';
    asides.set(task.id, reason && !isOutAnyway && !task.wanted ? { kind: 'left out', reason } : own);
  }
  return {
    tasks: mapTasks(tasks, (task) => (asides.has(task.id) ? { ...task, aside: asides.get(task.id) } : task)),
    brought: [...kept].filter((task) => !chosen.has(task) && !task.wanted && !isOut(task)),
  };
}

/** The optional tasks that an id asks for: itself, or those of a container that has no others. */
function askedFor(selectors: Selectors, name: string): Task[] {
  const { tasks, byId } = selectors.find(name);
  const leaves = byId ? tasks.slice(0, 1).flatMap(openLeaves) : [];
  return leaves.every(({ aside }) => aside?.optional) ? leaves : [];
}
