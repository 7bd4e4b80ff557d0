import { readText } from '../../formats/syntax/text.ts';
import type { Plan } from '../../plan/plan.ts';
import { fileError } from '../../plan/problem.ts';
import { allTasks } from '../../plan/task.ts';
import { RefusalError } from '../errors.ts';
import type { Run } from '../run/index.ts';
import { isWritten } from './difference.ts';
import { isListed, isSame, listChange, planFile, readAs } from './list.ts';
import { lastReading } from './readings.ts';
import { type Change, differenceOf, type Steered, steer } from './steer.ts';

/** Applies what has changed in the plan file since the run last read it. Unless `isMeant`, a save that looks like an accident is refused. */
export async function steerByFile(
  run: Run,
  { isMeant, dryRun }: { isMeant: boolean; dryRun?: boolean },
): Promise<Steered> {
  const text = await fileText(run);
  return steer(run, { dryRun }, async (live) => {
    const change = await fileChange(run, live, text);
    if (!isMeant) refuseAccident(run, live, change, (await lastReading(run, 'file')).text, text);
    return change;
  });
}

async function fileText(run: Run): Promise<string> {
  const text = await readText(planFile(run), { keepsBom: true });
  if (text === undefined) throw fileError(planFile(run), 'there is no such file; put it back');
  return text;
}

async function fileChange(run: Run, live: Plan, text: string): Promise<Change> {
  const last = await lastReading(run, 'file');
  const plan = await readAs(run, text, isListed(run));
  if (!isListed(run)) {
    const found = differenceOf(run, last.plan, plan, live);
    return { ...found, readings: found.commands.length + found.left.length > 0 ? { file: { text, plan } } : {} };
  }
  if (isSame(text, last.text)) return { commands: [], left: [], readings: {} };
  const change = await listChange(run, live, last.text, text);
  return { ...change, readings: { ...change.readings, file: { text, plan } } };
}

function refuseAccident(run: Run, live: Plan, { commands }: Change, before: string, text: string): void {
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
