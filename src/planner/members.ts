import { asideOfAll } from '../plan/planning/aside.ts';
import type { Aside } from '../plan/task.ts';
import { type Item, isDone } from './task-list.ts';

/** Why a leaf does not run. Without an open box of its own, it is only what its open steps are. */
export function asideOf(leaf: Item): Aside | undefined {
  if (isDone(leaf)) return undefined;
  const steps = leaf.box?.ticked === false ? [] : leaf.steps.filter(({ ticked }) => !ticked);
  return leaf.aside ?? asideOfAll(steps.map(({ aside }) => aside));
}

/** 0 for what is not work, 1 for what is optional, and 2 for the rest. */
function rankOf(item: Item): number {
  if (item.children.length > 0) return Math.max(...item.children.map(rankOf));
  const aside = asideOf(item);
  return aside?.kind === 'not work' ? 0 : aside?.optional ? 1 : 2;
}

/** The children that a container's tick waits for. What is optional or not work counts only where it has nothing else. */
export function membersOf(container: Item): Item[] {
  const rank = rankOf(container);
  return container.children.filter((child) => rankOf(child) === rank);
}

/** The leaves that have to be done for an item to be. */
export const essentials = (item: Item): Item[] =>
  item.children.length === 0 ? [item] : membersOf(item).flatMap(essentials);
