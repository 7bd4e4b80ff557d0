import { isStuck, isWork, numbered } from '../../core/state.ts';
import { canStartAgain } from '../../plan/edits/demands.ts';
import { Draft } from '../../plan/edits/draft.ts';
import type { Plan } from '../../plan/plan.ts';
import { LIST } from '../../plan/subject.ts';
import { applyCommands } from '../edits/index.ts';
import { listNode } from '../edits/list-node.ts';
import { livePlan } from '../edits/plans.ts';
import type { Run } from '../run/index.ts';
import { type Difference, difference, type Stage } from './difference.ts';
import { attachmentOf, type Readings } from './readings.ts';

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
export interface Change extends Difference {
  readings: Readings;
  /** What is worth saying, though all was applied. */
  remarks?: string[];
}

export interface Steering {
  dryRun?: boolean;
  author?: string;
}

export async function steer(
  run: Run,
  { dryRun, author = 'planner' }: Steering,
  changeFor: (live: Plan) => Promise<Change>,
): Promise<Steered> {
  run.refresh();
  let change = await changeFor(livePlan(run));
  if (change.commands.length === 0 && Object.keys(change.readings).length === 0)
    return { run: run.record.id, state: 'unchanged', changes: [], stops: [], notes: change.left };

  const commandsFor = async (live: Plan) => {
    change = await changeFor(live);
    return change.commands;
  };
  const extras = () => ({
    attachment: attachmentOf(run, change.readings),
    nodes: change.readings.list && [listNode(run)],
  });
  const { changes, stops, remarks } = await applyCommands(run, author, commandsFor, { dryRun, extras });
  // A list that could not land may, as it reads now.
  const mended = (change.readings.list ? numbered(run.state, LIST) : []).filter(isStuck).map(({ spec }) => spec.id);
  for (const id of dryRun ? [] : mended) if (isStuck(run.task(id))) await run.send({ type: 'retry', id });
  return {
    run: run.record.id,
    state: dryRun ? 'dry run' : 'applied',
    changes: [...changes, ...mended.map((id) => `${id} gets another attempt.`)],
    stops,
    notes: [...change.left, ...remarks, ...(change.remarks ?? [])],
  };
}

export function differenceOf(run: Run, base: Plan, next: Plan, live: Plan): Difference {
  const draft = new Draft(run.state, live);
  const mayRunAgain = (id: string) => draft.mayBeSentBack(run.task(id));
  return difference({ base, next, live, stageOf: stagesIn(run, live), mayRunAgain });
}

export function stagesIn(run: Run, live: Plan): (id: string) => Stage {
  const draft = new Draft(run.state, live);
  return (id) => {
    const node = run.task(id);
    if (node.status === 'done' || node.isAttested) return 'done';
    if (node.status === 'skipped' && !node.spec.aside) return 'skipped';
    if (isWork(node) && run.state.tips.get(node.spec.tip ?? '')?.queue.has(node)) return 'landing';
    return draft.see(node).isStarted && !canStartAgain(node) ? 'started' : 'unstarted';
  };
}
