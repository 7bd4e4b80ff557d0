import { literal } from '../plan/expressions/template.ts';
import { type Item, isDone, leaves } from './task-list.ts';

/** Context is repeated in many prompts, and the agent can read the rest in the list. */
const CONTEXT_LIMIT = 4000;

/** What the agent of a leaf is told. `containers` are the items around it, outermost first. */
export function promptFor(leaf: Item, containers: Item[], red: boolean): string {
  const paragraphs = [
    `Do task ${leaf.id} of a task list, and only this task. The other tasks have their own agents.`,
    `# Task ${leaf.id}`,
    leaf.text,
    leaf.steps.some((step) => !step.ticked) && 'The open boxes above are steps of this task: do each of them.',
    leaf.steps.some((step) => step.ticked) && 'The ticked steps are already done.',
    red &&
      'This task writes tests ahead of the code that they test, so they are expected to fail for now. ' +
        'Do not write that code, and do not skip or weaken a test to make it pass.',
    ...containers.toReversed().flatMap((container) => aboutContainer(container, leaf)),
    ...aboutSections(leaf),
  ];
  return literal(paragraphs.filter(Boolean).join('\n\n'));
}

function aboutContainer(container: Item, leaf: Item): string[] {
  // Authors sometimes give a parent work of its own, which would otherwise be ticked without being done.
  const hasDetails = container.text.includes('\n');
  const inCharge = hasDetails && !container.box?.ticked && firstOpenLeaf(container) === leaf;
  return [
    `# It is part of task ${container.id}`,
    clipped(container.text),
    inCharge
      ? `Task ${container.id} has no agent of its own. If it asks for work that none of its sub-tasks in the list ` +
        'covers, that work is part of your task.'
      : '',
  ];
}

/** Each of a container's leaves asks, and it may have thousands. */
const firstOpenLeaves = new WeakMap<Item, Item | undefined>();

function firstOpenLeaf(container: Item): Item | undefined {
  if (!firstOpenLeaves.has(container)) {
    const open = leaves([container]).filter((leaf) => !isDone(leaf));
    firstOpenLeaves.set(container, open.find(({ aside }) => !aside) ?? open.find(({ aside }) => aside?.optional));
  }
  return firstOpenLeaves.get(container);
}

function aboutSections({ sections }: Item): string[] {
  return sections.flatMap(({ title, intro }) => [title && `# Section: ${title}`, clipped(intro)]);
}

function clipped(text: string): string {
  return text.length > CONTEXT_LIMIT ? `${text.slice(0, CONTEXT_LIMIT)}… (the rest is in the task list)` : text;
}
