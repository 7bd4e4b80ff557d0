import { literal } from '../expressions/template.ts';
import { fileUnder } from '../lists.ts';
import type { Selection } from '../plan.ts';
import { type Aside, allTasks, isPlaced, mapTasks, type Need, type Task } from '../task.ts';

/** The tasks in it that are still to be done, or itself. */
export const openLeaves = (task: Task): Task[] =>
  allTasks([task]).filter((one) => one.kind !== 'group' && !one.done && !isPlaced(one));

/** Nothing in it runs, and nobody waits for it. */
export const isIdle = (task: Task): boolean =>
  task.aside !== undefined && !openLeaves(task).some(({ aside }) => aside?.awaited);

const WEIGHTS = { 'not work': 0, yours: 2, 'left out': 3 };
const weightOf = ({ kind, optional }: Aside) => (optional ? 1 : WEIGHTS[kind]);

/** What a whole is when these are all that is open in it. Nothing, if any of them runs. */
export function asideOfAll(parts: (Aside | undefined)[]): Aside | undefined {
  if (!parts.every((part) => part !== undefined)) return undefined;
  const [most] = parts.toSorted((a, b) => weightOf(b) - weightOf(a));
  return most && { ...most, awaited: undefined };
}

/** For each open leaf, the open leaves that its author says it cannot do without. A group's needs hold for its tasks. */
export function statedSources(tasks: Task[]): Map<Task, Task[]> {
  const byId = new Map(allTasks(tasks).map((task) => [task.id, task]));
  const sources = new Map(tasks.flatMap(openLeaves).map((leaf): [Task, Task[]] => [leaf, []]));
  for (const task of byId.values()) {
    const needed = task.needs.flatMap(({ id, inferred }) => (!inferred && byId.get(id)) || []).flatMap(openLeaves);
    for (const leaf of openLeaves(task)) sources.get(leaf)?.push(...needed);
  }
  return sources;
}

/** Follows up the tasks that are set aside: what is left out with them, who waits for a person, and what the others follow. */
export function setAside(written: Task[], { optional }: Selection): Task[] {
  if (!allTasks(written).some(({ aside, steps }) => aside ?? steps?.some((step) => step.aside))) return written;
  const standing = (aside?: Aside) => (optional && aside?.optional ? undefined : aside);
  const asides = asidesIn(written, standing);
  const byId = new Map(allTasks(written).map((task) => [task.id, task]));

  /** Order passes through such a task: its followers wait for what it waited for. */
  const bridged = ({ needs, join = 'all' }: Task): Need[] => {
    const all = new Map(needs.map((need) => [need.id, need]));
    const passes = ({ id, inferred }: Need) =>
      asides.has(id) && (inferred || (join === 'all' && !asides.get(id)?.awaited));
    for (const need of all.values()) {
      const inferred = need.inferred ?? `it follows ${need.id}`;
      for (const { id } of (passes(need) && byId.get(need.id)?.needs) || [])
        if (!all.has(id)) all.set(id, { id, inferred });
    }
    return [...all.values()].filter((need) => !passes(need));
  };

  return mapTasks(written, (task) => {
    if (task.done) return task;
    const aside = task.kind === 'group' ? asideOfAll(openLeaves(task).map((leaf) => leaf.aside)) : asides.get(task.id);
    const steps = task.steps?.map((step) => ({ ...step, aside: standing(step.aside) }));
    // It must not be taken along in a neighbour's turn.
    const marked = { ...task, aside, steps, ...(aside && { tiny: undefined }) };
    return withoutSteps(
      isIdle(marked) ? { ...marked, needs: [], waitsFor: undefined } : { ...marked, needs: bridged(task) },
    );
  });
}

/** By the id of each leaf. */
function asidesIn(tasks: Task[], standing: (aside?: Aside) => Aside | undefined): Map<string, Aside> {
  const asides = new Map<string, Aside>();
  // A group comes before its tasks, whose own word counts more.
  for (const task of allTasks(tasks)) {
    const aside = standing(task.aside);
    if (aside) for (const { id } of openLeaves(task)) asides.set(id, aside);
  }

  const sources = statedSources(tasks);
  const dependents = new Map<Task, Task[]>();
  for (const [task, needed] of sources) {
    // Under another join, the others may be enough.
    for (const source of (task.join ?? 'all') === 'all' ? needed : []) fileUnder(dependents, source, task);
  }
  const kindOf = ({ id }: Task) => asides.get(id)?.kind;
  const leftOut = [...sources.keys()].filter((task) => kindOf(task) === 'left out');
  for (const source of leftOut) {
    for (const task of dependents.get(source) ?? []) {
      if ((kindOf(task) ?? 'yours') !== 'yours') continue;
      asides.set(task.id, { kind: 'left out', reason: `it needs ${source.id}, which is left out`, follows: true });
      leftOut.push(task);
    }
  }

  const waiting = new Set([...sources.keys()].filter((task) => !kindOf(task)));
  for (const task of waiting) {
    for (const source of sources.get(task) ?? []) {
      const aside = asides.get(source.id);
      if (aside?.kind !== 'yours') continue;
      asides.set(source.id, { ...aside, awaited: true });
      waiting.add(source);
    }
  }
  return asides;
}

/** Tells its agent of the steps that are set aside. */
function withoutSteps(task: Task): Task {
  const titles = task.steps?.flatMap(({ aside, title }) => (aside ? `- ${title}` : [])) ?? [];
  if (task.kind !== 'prompt' || titles.length === 0) return task;
  const leave = ['These steps are the exception. They are not for you, so leave them undone:', ...titles].join('\n');
  return { ...task, prompt: `${task.prompt}\n\n${literal(leave)}` };
}
