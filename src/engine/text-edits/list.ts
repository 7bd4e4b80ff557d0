import { resolve } from 'node:path';
import { planFromText } from '../../formats/read.ts';
import { markerOf } from '../../git/marker.ts';
import type { Plan, Spot } from '../../plan/plan.ts';
import { subjectOf } from '../../plan/subject.ts';
import { allTasks, type Task } from '../../plan/task.ts';
import { RefusalError } from '../errors.ts';
import type { Run } from '../run/index.ts';
import { boxesOf } from './boxes.ts';
import type { Stage } from './difference.ts';
import { isAuthored, matchBoxes } from './match.ts';
import { lastReading, type Reading } from './readings.ts';
import { type Change, differenceOf, stagesIn } from './steer.ts';
import { saysSame } from './words.ts';

export const planFile = ({ record }: Run): string => resolve(record.cwd, record.plan);

export const statusFieldOf = ({ record }: Run) => record.landing?.checklist?.status;

/** Reads `text` in place of the run's plan file. */
export async function readAs(run: Run, text: string, isList: boolean, ids?: Map<string, string>): Promise<Plan> {
  const plan = await planFromText(text, planFile(run), run.record.cwd, { ids, inputs: run.record.inputs });
  if ((statusFieldOf(run) || plan.checklist?.status) && plan.format !== run.record.format) {
    throw new RefusalError(
      `Run ${run.record.id} is of the format ${run.record.format}, and this is ${plan.format}. Start a new run for it.`,
    );
  }
  if ((plan.checklist !== undefined) === isList) return plan;
  throw new RefusalError(
    `Run ${run.record.id} ${isList ? 'runs a checklist, and this is none' : 'does not run a checklist, and this is one'}. Start a new run for it.`,
  );
}

/** Reads a new text of the run's checklist, with each box that the run knows under the id that it has there. */
async function readList(
  run: Run,
  text: string,
  last: Reading,
  live: Plan,
  stageOf: (id: string) => Stage,
): Promise<Reading> {
  const listed = allTasks(last.plan.tasks);
  const byId = new Map(listed.map((task) => [task.id, task]));
  const others = allTasks(live.tasks).filter(({ id, box, steps }) => !byId.has(id) && (box ?? steps));
  const asWritten = allTasks((await readAs(run, text, true)).tasks);
  // A box that was cut before it started, and is pasted again, may have its id back.
  const isBack = ({ id, title }: Task, node = run.state.nodes.get(id)) =>
    node?.isDropped && node.attempts === 0 && subjectOf(node.spec).title === title;
  const back = new Set(asWritten.flatMap((task) => (isBack(task) ? task.id : [])));
  const taken = new Set([...[...run.state.nodes.keys()].filter((id) => !back.has(id)), ...byId.keys()]);
  const isFinished = (id: string) => run.state.nodes.has(id) && ['landing', 'done'].includes(stageOf(id));
  const match = (tasks: Task[]) =>
    matchBoxes(tasks, { listed, labels: new Map(last.labels), others, taken, isFinished });
  const ids = match(asWritten);

  // Ticks for the run's own work say nothing new, but they would change the order and the checkpoints that are inferred.
  const written = new Map(asWritten.map((task) => [ids.get(task.id), task]));
  const ownTicks = boxesOf(run, last.plan).flatMap(({ owner, step, awaited }): Spot[] => {
    const task = written.get(owner.id);
    if (awaited.length > 0 || !task || !saysSame(task, owner)) return [];
    const box =
      step === undefined
        ? { ...task.box, line: task.box?.spot ?? task.line }
        : task.steps?.find(({ title }) => title === step);
    return box?.ticked && box.line ? [box.line] : [];
  });
  const plain = markerOf(statusFieldOf(run)).unmark(Buffer.from(text), ownTicks).toString();
  // Without those ticks there may be more checkpoints.
  const final = ownTicks.length > 0 ? match(allTasks((await readAs(run, plain, true)).tasks)) : ids;
  return {
    // A status comes with other fields, which stay as the user has them.
    text: statusFieldOf(run) ? text : plain,
    plan: await readAs(run, plain, true, final),
    labels: [...final].flatMap(([label, id]) => (label === id ? [] : [[id, label]])),
  };
}

export const isListed = (run: Run): boolean => run.record.landing?.checklist !== undefined;

/** Git may have changed the line ends of a list's first text. */
export const isSame = (a: string, b: string) => a.replaceAll('\r\n', '\n') === b.replaceAll('\r\n', '\n');

export async function listChange(run: Run, live: Plan, before: string, after: string): Promise<Change> {
  // By itself first, so that a fault is at the line where the user has it.
  await readAs(run, after, true);
  const last = await lastReading(run, 'list');
  const { merge } = markerOf(statusFieldOf(run));
  const text = merge(Buffer.from(before), Buffer.from(after), Buffer.from(last.text)).toString();
  const list = await readList(run, text, last, live, stagesIn(run, live));
  if (isSame(list.text, last.text)) return { commands: [], left: [], readings: {} };
  // Read anew, so that what an earlier release made of the same text does not count as a change to it.
  const base = await readAs(run, last.text, true, new Map(last.labels?.map(([id, label]) => [label, id])));
  const { commands, left } = differenceOf(run, base, list.plan, live);
  return { commands, left, remarks: [...renamings(last, list), ...warnings(last, list)], readings: { list } };
}

function renamings(last: Reading, { labels = [] }: Reading): string[] {
  const earlier = new Map(last.labels);
  const pairs = labels.filter(([id, label]) => isAuthored(label) && earlier.get(id) !== label);
  const named = pairs.map(([id, label]) => `${label} is ${id}`).join(', ');
  return named ? [`A task keeps its id in a run, and no id is used twice. So the list's ${named}.`] : [];
}

/** What the reader finds doubtful, if it did not before. */
function warnings(last: Reading, list: Reading): string[] {
  const gist = (note: string) => note.replace(/^Line \d+: /, '');
  const told = new Set(last.plan.notes.map(gist));
  return list.plan.notes.filter((note) => !told.has(gist(note)));
}
