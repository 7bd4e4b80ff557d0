import { isTiny } from '../plan/planning/turns.ts';
import type { CheckpointTask, Task } from '../plan/task.ts';
import { asideOf, membersOf } from './members.ts';
import { Order } from './order.ts';
import { promptFor } from './prompt.ts';
import { statedNeeds } from './stated.ts';
import { allItems, type Item, inheritedAnnotations, isDone, leaves, runs, type Section, takeId } from './task-list.ts';
import { testsFirst, testsLast } from './tests.ts';

/** The items of one top-level section. */
interface Phase {
  title: string | undefined;
  items: Item[];
}

/** Turns a task list into a plan's tasks, with their order, prompts and checkpoints. `ids` renames checkpoints. */
export function planTasks(items: Item[], ids: Map<string, string>): { tasks: Task[]; notes: string[] } {
  const annotations = new Map(inheritedAnnotations(items));
  const stated = statedNeeds(items);
  const red = testsFirst(items);
  const last = testsLast(stated, (leaf) => annotations.get(leaf)?.test === true && !red.has(leaf));
  const order = new Order(stated, last);
  const hasOpenWork = (phase: Phase) => leaves(phase.items).some((leaf) => !isDone(leaf) && !last.has(leaf));
  const phases = phasesOf(items);
  const taken = new Set(allItems(items).flatMap((item) => [item, ...item.steps].map(({ id }) => id)));
  const notes: string[] = [];

  const lastOpen = phases.findLastIndex(hasOpenWork);
  // Nothing says which later section turns such tests green, so only the run's closing check is safe.
  const endsRed = phases.findIndex((phase) =>
    leaves(phase.items)
      .slice(-1)
      .some((leaf) => red.has(leaf)),
  );
  const checked = endsRed < 0 ? lastOpen : Math.min(endsRed, lastOpen);
  if (checked < lastOpen) {
    notes.push(`${nameOf(phases[endsRed])} ends with tests written first, so no checkpoint follows it.`);
  }

  for (const { id, box, children } of allItems(items)) {
    if (box?.ticked === false && children.length > 0 && children.every(isDone)) {
      notes.push(
        `${id} is open, but all its tasks are ticked, so it gets its tick and no agent. Give it an open task if work is left.`,
      );
    }
  }

  const checkpoints = phases.map((phase, index): CheckpointTask[] => {
    order.append(phase.items);
    if (index >= checked || !hasOpenWork(phase)) return [];
    const own = takeId(`checkpoint-${index + 1}`, taken);
    const id = ids.get(own) ?? own;
    const needs = order.checkpoint(id);
    return needs ? [{ kind: 'checkpoint', id, title: `Check after ${nameOf(phase)}`, needs, inferred: true }] : [];
  });
  order.appendTests();

  /** An item, and after it whatever is written in it and holds no tick. */
  const toTasks = (item: Item, containers: Item[]): Task[] => {
    if (item.children.length === 0) return [toLeaf(item, containers)];
    const members = new Set(membersOf(item));
    const [tasks, outside]: [Task[], Task[]] = [[], []];
    for (const child of item.children) {
      const [task, ...rest] = toTasks(child, [...containers, item]) as [Task];
      if (members.has(child)) tasks.push(task);
      else outside.push({ ...task, partOf: item.id });
      outside.push(...rest);
    }
    return [{ kind: 'group', ...listed(item), needs: [], tasks }, ...outside];
  };
  const toLeaf = (item: Item, containers: Item[]): Task => {
    const aside = asideOf(item);
    const { paths = item.paths, tier, fresh } = annotations.get(item) ?? {};
    return {
      kind: 'prompt',
      ...listed(item),
      needs: order.needsOf(item),
      paths,
      ...(aside && { aside }),
      ...(tier && { tier }),
      ...(fresh !== undefined && { fresh }),
      ...(red.has(item) && { red: true }),
      ...(isTiny({ ...item, tier }) && { tiny: true }),
      prompt: promptFor(item, containers, red.has(item)),
    };
  };
  const tasks = phases.flatMap((phase, index) => [
    ...phase.items.flatMap((item) => toTasks(item, [])),
    ...(checkpoints[index] ?? []),
  ]);
  return { tasks, notes };
}

/** What views show of an item, and what the engine ticks. */
function listed(item: Item) {
  const { id, title, line, box, steps, stories } = item;
  const section = headings(item).map((heading) => heading.title);
  return {
    id,
    title,
    line,
    ...(section.length > 0 && { section }),
    ...(isDone(item) && { done: true }),
    ...(stories && { stories }),
    ...(box && { box }),
    ...(steps.length > 0 && { steps }),
  };
}

/** A heading above all tasks divides nothing, so the top level is the first at which tasks differ. */
function phasesOf(items: Item[]): Phase[] {
  const [first = [], ...others] = items.map(headings);
  let level = 0;
  while (level < first.length && others.every((chain) => chain[level] === first[level])) level++;
  return runs(items, (a, b) => headings(a)[level] === headings(b)[level]).map((run) => ({
    title: run[0] && headings(run[0])[level]?.title,
    items: run,
  }));
}

function headings(item: Item): Section[] {
  return item.sections.filter((section) => section.title);
}

function nameOf(phase: Phase | undefined): string {
  return phase?.title ? `"${phase.title}"` : 'the first tasks';
}
