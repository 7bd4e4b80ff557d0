import type { Plan, Spot } from '../../plan/plan.ts';
import { subjectOf } from '../../plan/subject.ts';
import { allTasks, type Task } from '../../plan/task.ts';
import type { Run } from '../run/index.ts';
import { lastReading } from './readings.ts';
import { bodyIn, bodyOf, isSameBody } from './words.ts';

/** A box, and the tasks that have yet to be done before it is ticked. */
interface Box {
  owner: Task;
  /** Its own title, for a step. */
  step?: string;
  line: Spot;
  awaited: string[];
}

/** The run's checklist as edited so far, and which of its lines are ticked now, or when a task lands. */
export async function listedBoxes(run: Run) {
  const { text, plan } = await lastReading(run, 'list');
  const boxes = boxesOf(run, plan);
  return {
    text,
    finished: boxes.filter(({ awaited }) => awaited.length === 0).map(({ line }) => line),
    ticksOf: (id: string) =>
      boxes
        .filter(({ awaited }) => awaited.includes(id))
        .map(({ line, awaited }) => ({ line, with: awaited.filter((other) => other !== id) })),
  };
}

/** The boxes that the run's work can tick. One that says something else than its task was told is not among them. */
export function boxesOf(run: Run, plan: Plan): Box[] {
  const commands = run.state.edits.flatMap(
    (edit) => edit.commands as { op: string; id: string; node?: { id: string } }[],
  );
  const successors = new Map(commands.flatMap(({ op, id, node }) => (op === 'retry' && node ? [[id, node.id]] : [])));
  const doerOf = (id: string): string => {
    const line = new Set([id]);
    for (const one of line) line.add(successors.get(one) ?? one);
    return [...line].at(-1) ?? id;
  };
  const toldOf = ({ id }: Task) => {
    const node = successors.has(id) ? undefined : run.state.nodes.get(id);
    return node && subjectOf(node.spec);
  };
  const isDone = (id: string) => run.state.nodes.get(id)?.status === 'done';
  const isAsTold = (task: Task) => {
    const { title = task.title, action } = toldOf(task) ?? {};
    return title === task.title && isSameBody(bodyIn(action && 'prompt' in action ? action.prompt : ''), bodyOf(task));
  };

  return allTasks(plan.tasks).flatMap((owner): Box[] => {
    const leaves = allTasks([owner]).filter((task) => task.kind !== 'group' && !task.done);
    if (!leaves.every(isAsTold)) return [];
    const awaited = leaves.map(({ id }) => doerOf(id)).filter((id) => !isDone(id));
    const told = toldOf(owner);
    const steps = (owner.steps ?? []).filter(({ title }) => !told || told.steps?.some((one) => one.title === title));
    return [
      ...(owner.box?.ticked === false && owner.line ? [{ owner, line: owner.box.spot ?? owner.line, awaited }] : []),
      ...steps.flatMap(({ title, line, ticked }) => (ticked ? [] : { owner, step: title, line, awaited })),
    ];
  });
}
