import type { Command } from '../../plan/edits/commands.ts';
import { Draft } from '../../plan/edits/draft.ts';
import { headingsOf, startedUnder, whyNoReplan } from '../../plan/edits/replans.ts';
import type { Plan } from '../../plan/plan.ts';
import { allTasks, isPlaced, type Task } from '../../plan/task.ts';
import { RefusalError } from '../errors.ts';
import type { Run } from '../run/index.ts';
import type { Difference } from './difference.ts';
import { changedFields } from './fields.ts';
import { listChange } from './list.ts';
import { lastReading } from './readings.ts';
import { type Steered, type Steering, steer } from './steer.ts';

/** The difference of a checklist as a replan: it has to stay within unstarted sections. `mostTasks` is for an agent's. */
function asReplan(run: Run, live: Plan, { commands, left }: Difference, mostTasks?: number): Command[] {
  const draft = new Draft(run.state, live);
  const started = startedUnder(draft);
  const touched = commands.flatMap((command) => touchedBy(draft, command)).filter((task) => !isPlaced(task));
  const late = touched.find((task) => started.has(headingsOf(task)));
  const isTicking = (command: Command) =>
    command.op === 'attest' || (command.op === 'add' && allTasks([command.task]).some(({ done }) => done));
  const yours = touched.find(({ id }) => draft.find(id)?.aside?.kind === 'yours');
  const fault = [
    whyNoReplan(draft),
    left[0]?.replace(/\.$/, ''),
    late && `the section of ${late.id} has started, with ${started.get(headingsOf(late))?.id}`,
    commands.some(isTicking) && 'it ticks a box',
    touched.length === 0 && 'it leaves every section as it is',
    mostTasks !== undefined && yours && `${yours.id} is a person's, so it has to stay as it is`,
    new Set(touched.map(({ id }) => id)).size > (mostTasks ?? Infinity) && `it may write ${mostTasks} tasks at most`,
  ].find(Boolean);
  if (fault)
    throw new RefusalError(
      `The replan is refused: ${fault}. Nothing was changed.${mostTasks === undefined ? ' `slipway edit` has no such limits.' : ''}`,
    );
  return [...commands, { op: 'replan' }];
}

/** A task that only comes to follow another is not touched. */
function touchedBy(draft: Draft, command: Command): Task[] {
  if (command.op === 'add') return allTasks([command.task]);
  if (command.op === 'drop') return allTasks([draft.task(command.id)]);
  if (command.op !== 'change') return [];
  const both = [draft.task(command.task.id), command.task];
  const [old, task] = both.map((one) => ({ ...one, needs: one.needs.filter(({ inferred }) => !inferred) }));
  return old && task && changedFields(old, task).length > 0 ? both : [];
}

/** Applies a revised checklist as a replan. `revise` is given the run's own copy of the list. */
export function replanList(
  run: Run,
  revise: (list: string) => string,
  { mostTasks, ...how }: Steering & { mostTasks?: number },
): Promise<Steered> {
  return steer(run, how, async (live) => {
    const { text } = await lastReading(run, 'list');
    const change = await listChange(run, live, text, revise(text));
    return { ...change, commands: asReplan(run, live, change, mostTasks) };
  });
}
