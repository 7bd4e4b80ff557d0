import { TaskGraph } from '../../plan/graph.ts';
import type { LeftOut } from '../../plan/plan.ts';
import { allTasks, type Need, type Task } from '../../plan/task.ts';
import { promptFor } from '../../planner/prompt.ts';
import type { Item } from '../../planner/task-list.ts';
import { pathsIn } from '../checklist/paths.ts';
import type { Linked } from './tree.ts';

const isOpen = ({ standing }: Linked) => standing.is === 'open';
const isDone = ({ standing }: Linked) => standing.is === 'done';
const isIn = (linked: Linked) => isOpen(linked) || isDone(linked);

/** Whether a part is inside its parent in the plan. Otherwise it stands by itself. */
const isMember = (part: Linked, [parent] = part.ancestors): boolean =>
  parent !== undefined && isIn(part) && (isOpen(parent) || (isDone(parent) && isDone(part)));

const membersOf = ({ children }: Linked) => children.filter((child) => isMember(child));

export function tasksOf(all: Linked[]): Task[] {
  const items = new Map(all.map((linked) => [linked, itemOf(linked)]));
  const itemsOf = (some: Linked[]) => some.flatMap((linked) => items.get(linked) ?? []);
  for (const [linked, item] of items) item.children = itemsOf(membersOf(linked));

  const toTask = (linked: Linked): Task => {
    const { id, line, spot, ancestors } = linked;
    const item = items.get(linked) as Item;
    const common = {
      id,
      title: item.title,
      line,
      needs: needsOf(linked),
      box: { ticked: isDone(linked), spot },
      ...(isDone(linked) && { done: true }),
    };
    if (item.children.length > 0) return { kind: 'group', ...common, tasks: membersOf(linked).map(toTask) };
    const prompt = promptFor(item, itemsOf(ancestors).reverse(), false);
    return { kind: 'prompt', ...common, paths: item.paths, prompt };
  };
  const tasks = all.filter((linked) => isIn(linked) && !isMember(linked)).map(toTask);
  untangleThePast(allTasks(tasks));
  return tasks;
}

function itemOf(linked: Linked): Item {
  const { id, line, body } = linked;
  const title = linked.title.replace(/\s+/g, ' ');
  const prose = `${title}\n${body.replace(/```[\s\S]*?```/g, '')}`;
  return {
    id,
    title,
    line,
    text: [`## ${title}`, body].filter(Boolean).join('\n\n'),
    sections: [],
    // Only an open parent has work of its own to hand down.
    box: { ticked: !isOpen(linked) },
    steps: [],
    children: [],
    parallel: true,
    stated: [],
    // A tracker's own files are cited to be read.
    paths: pathsIn(prose).filter((path) => !/^\.(taskmaster|beads)(\/|$)/.test(path)),
  };
}

/** An open part also needs what its unfinished parents do. */
function needsOf(linked: Linked): Need[] {
  const around = isOpen(linked) ? linked.ancestors.filter(({ standing }) => /open|held/.test(standing.is)) : [];
  const needs = [linked, ...around].flatMap((one) => one.needs).filter(({ on }) => isIn(on));
  return [...new Map(needs.map(({ on: { id }, line }) => [id, { id, line }])).values()];
}

/** A cycle through a finished task stops nothing, so it is no fault. */
function untangleThePast(tasks: Task[]): void {
  const byId = new Map(tasks.map((task) => [task.id, task]));
  for (const task of new TaskGraph(tasks, byId).tangled()) if (task.done) task.needs = [];
}

export const leftOutOf = (all: Linked[]): LeftOut[] =>
  all
    .flatMap(({ id, title, line, standing, needs, ancestors: [parent] }) =>
      'reason' in standing
        ? { id, title, line, reason: standing.reason, needs: needs.map(({ on }) => on.id), partOf: parent?.id }
        : [],
    )
    .sort((a, b) => a.line - b.line);
