import type { Tier } from '../plan/plan.ts';
import type { Aside, Step } from '../plan/task.ts';

export const KINDS = ['work', 'yours', 'not-work', 'optional'] as const;
export type Kind = (typeof KINDS)[number];

export interface Section {
  /** Empty for a passage: tasks that prose, not a heading, sets apart from those above. */
  title: string;
  /** The prose between the heading and its first task. */
  intro: string;
  /** Its heading's line, and what an annotation there says of all below it. */
  line?: number;
  kind?: Kind;
}

/** What is said about a task beside its text. */
export interface Annotation {
  kind?: Kind;
  tier?: Tier;
  /** In place of those that its text names. */
  paths?: string[];
  test?: boolean;
  fresh?: boolean;
  /** With these, even none, it does not follow what is written above it in its section. They are among `stated`. */
  needs?: string[];
  /** What other annotations may call it. */
  name?: string;
}

/** One entry of a task list as its author wrote it, in no particular format. */
export interface Item {
  /** Unique among all items and steps. */
  id: string;
  title: string;
  line: number;
  /** Its source, with details and steps and without its children. */
  text: string;
  /** Outermost first. Items of one section share the same objects. */
  sections: Section[];
  box?: { ticked: boolean };
  steps: Step[];
  /** An item with children is a container. */
  children: Item[];
  /** The author marked it as independent of its neighbours. */
  parallel: boolean;
  /** The items that the author says it needs. */
  stated: { item: Item; line: number }[];
  paths: string[];
  annotation?: Annotation;
  aside?: Aside;
  stories?: string[];
}

/** For each item, its own annotation over those of the containers around it. */
export function inheritedAnnotations(items: Item[], above: Annotation = {}): [Item, Annotation][] {
  return items.flatMap((item) => {
    const annotation = { ...above, ...item.annotation };
    return [[item, annotation], ...inheritedAnnotations(item.children, annotation)];
  });
}

/** The innermost heading above an item. */
export const headingOf = ({ sections }: Item): Section | undefined => sections.findLast(({ title }) => title);

/** Every item at any depth, each container before its children. */
export function allItems(items: Item[]): Item[] {
  return items.flatMap((item) => [item, ...allItems(item.children)]);
}

/** The items that get an agent. */
export function leaves(items: Item[]): Item[] {
  return allItems(items).filter((item) => item.children.length === 0);
}

/** An item without any box has no way to say that it is finished, so it never is. */
export function isDone(item: Item): boolean {
  const marked = item.box ? item.box.ticked : item.steps.length > 0;
  return marked && item.steps.every((step) => step.ticked) && item.children.every(isDone);
}

/** Splits a list into runs of neighbours that belong together. */
export function runs<T>(list: T[], together: (previous: T, next: T) => boolean): T[][] {
  const result: T[][] = [];
  for (const next of list) {
    const run = result.at(-1);
    if (run && together(run.at(-1) as T, next)) run.push(next);
    else result.push([next]);
  }
  return result;
}

/** The number of each id's latest copy, so that thousands of twins do not each count from 2. */
const lastCopies = new WeakMap<Set<string>, Map<string, number>>();

/** Takes `wanted`, or the first free name that is made from it. */
export function takeId(wanted: string, taken: Set<string>): string {
  const copies = lastCopies.get(taken) ?? new Map<string, number>();
  lastCopies.set(taken, copies);
  let id = wanted;
  while (taken.has(id)) {
    const copy = (copies.get(wanted) ?? 1) + 1;
    copies.set(wanted, copy);
    id = `${wanted}_${copy}`;
  }
  taken.add(id);
  return id;
}
