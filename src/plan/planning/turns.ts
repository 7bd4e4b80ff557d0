import { isWork, known, type Node, type State, type Work } from '../../core/state.ts';
import { definitionOf, type FullSettings } from '../defaults.ts';
import { type Prompt, subjectOf } from '../subject.ts';
import type { Task } from '../task.ts';

// Tiny boxes that would only wait for one another share a turn. The first is the turn's task, and the others are its riders.

const BOXES_PER_TURN = 8;
const LONGEST_TINY = 120;

/** A box of one short line, unless its tier says otherwise. */
export function isTiny({ title, text, tier }: { title: string; text: string; tier?: number }): boolean {
  return !text.includes('\n') && (tier === undefined ? title.length <= LONGEST_TINY : tier <= 2);
}

/** A command or a function may not read its prompt, and would then be taken to have done boxes that it never saw. */
export function boxesPerTurn(settings: FullSettings, { agent }: Pick<Prompt, 'agent'>): number {
  const isAdapter = !settings.hasStandIn && definitionOf(settings, agent).command === undefined;
  return settings.boxesPerTurn ?? (isAdapter ? BOXES_PER_TURN : 1);
}

/** Where more tiny boxes could start together than there are jobs, they line up in one row for each job. */
export function inRows(tasks: Task[], settings: FullSettings): Task[] {
  const most = boxesPerTurn(settings, { agent: settings.main ?? settings.agent ?? '' });
  if (most === 1 || !tasks.some((task) => task.box ?? task.kind === 'group')) return tasks;
  const keyOf = (task: Task) =>
    task.kind === 'prompt' && task.tiny && task.tier && !task.done && !task.aside && !task.fresh
      ? JSON.stringify([task.section, task.needs.map(({ id }) => id), task.red])
      : undefined;
  const runs: Task[][] = [];
  let last: string | undefined;
  for (const task of tasks) {
    const key = keyOf(task);
    if (key === undefined || key !== last) runs.push([]);
    runs.at(-1)?.push(task.kind === 'group' ? { ...task, tasks: inRows(task.tasks, settings) } : task);
    last = key;
  }
  return runs.flatMap((run) => {
    const length = Math.min(most, Math.ceil(run.length / settings.jobs));
    return run.map((task, at) =>
      at % length === 0 ? task : { ...task, after: [...(task.after ?? []), run[at - 1]?.id ?? ''] },
    );
  });
}

/** The neighbours that could not start before `leader` has landed, and then would wait for nothing else. */
export function ridersOf(state: State, leader: Work): Work[] {
  const { turn } = subjectOf(leader.spec);
  const siblings = turn && leader.generation === 1 ? (leader.parent?.children ?? []) : [];
  const members = new Set<Node>([leader]);
  for (const node of siblings.slice(siblings.indexOf(leader) + 1)) {
    if (node.status === 'done' || node.spec.aside) continue;
    const needs = node.spec.needs.map(({ from }) => known(state.nodes, from));
    const ahead = (node.spec.after ?? []).map((id) => known(state.nodes, id));
    const isNext =
      [...needs, ...ahead].some((source) => members.has(source)) &&
      needs.every((source) => members.has(source) || source.outcome === 'done') &&
      ahead.every((source) => members.has(source) || !source.holds);
    if (members.size === turn?.most || !isNext || !mayRide(node, leader)) break;
    members.add(node);
  }
  return [...members].slice(1) as Work[];
}

/** It has not begun, and there is nothing to it that a line in the leader's prompt cannot say. */
function mayRide(node: Node, leader: Work): boolean {
  if (!isWork(node) || node.status !== 'pending' || node.attempts > 0 || node.isDropped) return false;
  const { lane, landing, approval, if: condition } = node.spec;
  const { turn, amendment, context } = subjectOf(node.spec);
  return (
    turn?.section === subjectOf(leader.spec).turn?.section &&
    lane !== undefined &&
    !lane.fresh &&
    lane.kind === leader.spec.lane?.kind &&
    lane.strength <= (leader.lane?.founder.lane ?? leader.spec.lane).strength &&
    landing?.red === leader.spec.landing?.red &&
    turn !== undefined &&
    (approval ?? condition ?? amendment ?? context ?? node.feedback) === undefined
  );
}
