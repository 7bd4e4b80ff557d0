import { isPassedOver, isStuck, isWork, type Node } from '../../core/state.ts';
import { convertPlan } from '../../formats/convert.ts';
import { readText } from '../../formats/syntax/text.ts';
import { markerOf } from '../../git/marker.ts';
import type { Command } from '../../plan/edits/commands.ts';
import { Draft } from '../../plan/edits/draft.ts';
import { canStartAgain } from '../../plan/edits/effects.ts';
import { without } from '../../plan/edits/tasks.ts';
import type { Plan } from '../../plan/plan.ts';
import { fileError } from '../../plan/problem.ts';
import { LIST } from '../../plan/subject.ts';
import { allTasks } from '../../plan/task.ts';
import { applyCommands } from '../edits/index.ts';
import { livePlan } from '../edits/plans.ts';
import { RefusalError } from '../errors.ts';
import type { Run } from '../run/index.ts';
import { listedBoxes } from './boxes.ts';
import { type Difference, difference, isWritten, type Stage } from './difference.ts';
import { planFile, readAs, readList, statusFieldOf } from './list.ts';
import { listNode } from './list-node.ts';
import { isAuthored } from './match.ts';
import { attachmentOf, lastReading, type Reading, type Readings } from './readings.ts';
import { asReplan } from './replan.ts';

/** What came of a changed text. */
export interface Steered {
  run: string;
  state: 'applied' | 'dry run' | 'unchanged';
  changes: string[];
  stops: string[];
  /** What was not applied, or not as written. */
  notes: string[];
}

/** A difference, and what is to be remembered with it. */
interface Turn extends Difference {
  readings: Readings;
  /** What is worth saying, though all was applied. */
  remarks?: string[];
}

interface Steering {
  dryRun?: boolean;
  author?: string;
}

const isListed = (run: Run): boolean => run.record.landing?.checklist !== undefined;

/** The live plan as a text to edit. */
export async function liveText(run: Run): Promise<{ text: string; extension: string }> {
  if (!isListed(run)) return { text: convertPlan(livePlan(run), 'yaml').text, extension: '.yaml' };
  const { plan, id } = run.record;
  if (statusFieldOf(run)) {
    throw new RefusalError(
      `The tasks of run ${id} are kept in ${plan}. Change them there, and apply that with \`slipway run ${plan} --continue --id ${id}\`.`,
    );
  }
  const { text, finished } = await listedBoxes(run);
  return { text: markerOf(undefined).mark(Buffer.from(text), finished).toString(), extension: '.md' };
}

/** Applies what the user has changed from `shown`, which `liveText` gave, to `typed`. */
export function steerByText(run: Run, shown: string, typed: string, dryRun?: boolean): Promise<Steered> {
  return steer(run, { dryRun }, async (live) => {
    if (isListed(run)) return listTurn(run, live, shown, typed);
    const [base, next] = [await readAs(run, shown, false), await readAs(run, typed, false)];
    return { ...differenceOf(run, base, next, live), readings: {} };
  });
}

/** Applies what has changed in the plan file since the run last read it. Unless `isMeant`, a save that looks like an accident is refused. */
export async function steerByFile(
  run: Run,
  { isMeant, dryRun }: { isMeant: boolean; dryRun?: boolean },
): Promise<Steered> {
  const text = await fileText(run);
  return steer(run, { dryRun }, async (live) => {
    const turn = await fileTurn(run, live, text);
    if (!isMeant) refuseAccident(run, live, turn, (await lastReading(run, 'file')).text, text);
    return turn;
  });
}

/** What a source that is no file says now, and the commands that go before its difference. */
export interface Revised {
  plan: Plan;
  /** Finished tasks that are to be done after all. */
  again: string[];
  /** Has the last word on the commands. */
  complete(commands: Command[], live: Plan): Promise<Command[]>;
}

/** Applies what such a source has changed since `base`, when it was last read. */
export function steerBySource(
  run: Run,
  author: string,
  revise: (base: Plan, stageOf: (id: string) => Stage) => Revised,
): Promise<Steered> {
  return steer(run, { author }, async (live) => {
    const [{ plan: base }, stages] = [await lastReading(run, 'file'), stagesIn(run, live)];
    // What waits to land can still be held.
    const stageOf = (id: string) => (stages(id) === 'landing' ? 'started' : stages(id));
    const { plan: next, again, complete } = revise(base, stageOf);
    if (JSON.stringify(next.tasks) === JSON.stringify(base.tasks)) return { commands: [], left: [], readings: {} };
    const less = (plan: Plan) => ({ ...plan, tasks: without(plan.tasks, new Set(again)) });
    const { commands, left } = difference({ base: less(base), next, live: less(live), stageOf });
    const drops = again.map((id): Command => ({ op: 'drop', id, dependents: 'detach' }));
    return {
      commands: await complete([...drops, ...commands], live),
      left,
      readings: { file: { text: '', plan: next } },
    };
  });
}

/** Applies a revised checklist as a replan. `revise` is given the run's own copy of the list. */
export function replanList(
  run: Run,
  revise: (list: string) => string,
  { mostTasks, ...how }: Steering & { mostTasks?: number },
): Promise<Steered> {
  return steer(run, how, async (live) => {
    const { text } = await lastReading(run, 'list');
    const turn = await listTurn(run, live, text, revise(text));
    return { ...turn, commands: asReplan(run, live, turn, mostTasks) };
  });
}

async function fileText(run: Run): Promise<string> {
  const text = await readText(planFile(run), { keepsBom: true });
  if (text === undefined) throw fileError(planFile(run), 'there is no such file; put it back');
  return text;
}

async function fileTurn(run: Run, live: Plan, text: string): Promise<Turn> {
  const last = await lastReading(run, 'file');
  const plan = await readAs(run, text, isListed(run));
  if (!isListed(run)) {
    const found = differenceOf(run, last.plan, plan, live);
    return { ...found, readings: found.commands.length + found.left.length > 0 ? { file: { text, plan } } : {} };
  }
  if (isSame(text, last.text)) return { commands: [], left: [], readings: {} };
  const turn = await listTurn(run, live, last.text, text);
  return { ...turn, readings: { ...turn.readings, file: { text, plan } } };
}

/** Git may have changed the line ends of a list's first text. */
const isSame = (a: string, b: string) => a.replaceAll('\r\n', '\n') === b.replaceAll('\r\n', '\n');

async function listTurn(run: Run, live: Plan, before: string, after: string): Promise<Turn> {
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

const differenceOf = (run: Run, base: Plan, next: Plan, live: Plan): Difference =>
  difference({ base, next, live, stageOf: stagesIn(run, live) });

function stagesIn(run: Run, live: Plan): (id: string) => Stage {
  const draft = new Draft(run.state, live);
  return (id) => {
    const node = run.task(id);
    if (node.status === 'done' || node.isAttested) return 'done';
    if (node.status === 'skipped' && !node.spec.aside) return 'skipped';
    if (isWork(node) && run.state.tips.get(node.spec.tip ?? '')?.queue.has(node)) return 'landing';
    return draft.see(node).isStarted && !canStartAgain(node) ? 'started' : 'unstarted';
  };
}

function refuseAccident(run: Run, live: Plan, { commands }: Turn, before: string, text: string): void {
  const open = (plan: Plan['tasks']) =>
    allTasks(plan).filter((task) => task.kind !== 'group' && isWritten(task) && run.task(task.id).status !== 'done');
  const ids = new Set(commands.flatMap((command) => (command.op === 'drop' ? command.id : [])));
  const lost = new Set(open(allTasks(live.tasks).filter(({ id }) => ids.has(id)))).size;
  const all = open(live.tasks).length;
  const isCutOff = before.startsWith(text) && !text.endsWith('\n') && /^.+\r?\n\s*\S/.test(before.slice(text.length));
  if (!isCutOff && (lost < 2 || lost <= all / 2)) return;
  const { plan, id } = run.record;
  throw new RefusalError(
    `${isCutOff ? 'The file breaks off in the middle of a line' : `This save would drop ${lost} of the ${all} unfinished tasks`}. ` +
      `If you mean it, apply it with \`slipway run ${plan} --continue --id ${id}\`.`,
  );
}

async function steer(
  run: Run,
  { dryRun, author = 'planner' }: Steering,
  turnFor: (live: Plan) => Promise<Turn>,
): Promise<Steered> {
  run.refresh();
  let turn = await turnFor(livePlan(run));
  if (turn.commands.length === 0 && Object.keys(turn.readings).length === 0)
    return { run: run.record.id, state: 'unchanged', changes: [], stops: [], notes: turn.left };

  const commandsFor = async (live: Plan) => {
    turn = await turnFor(live);
    return turn.commands;
  };
  const extras = () => ({ attachment: attachmentOf(run, turn.readings), nodes: turn.readings.list && [listNode(run)] });
  const { changes, stops } = await applyCommands(run, author, commandsFor, { dryRun, extras });
  // Whoever mends a task that has failed wants it tried again.
  const changed = turn.commands.flatMap((command) =>
    command.op === 'change' && command.task.kind !== 'group' ? command.task.id : [],
  );
  const lists = turn.readings.list ? [...run.state.nodes.keys()].filter((id) => id.startsWith(LIST)) : [];
  const needsRetry = (node: Node) => isStuck(node) && !isPassedOver(node) && !node.wants;
  const mended = [...changed, ...lists].filter((id) => needsRetry(run.task(id)));
  for (const id of dryRun ? [] : mended) if (isStuck(run.task(id))) await run.send({ type: 'retry', id });
  return {
    run: run.record.id,
    state: dryRun ? 'dry run' : 'applied',
    changes: [...changes, ...mended.map((id) => `${id} gets another attempt.`)],
    stops,
    notes: [...turn.left, ...(turn.remarks ?? [])],
  };
}
