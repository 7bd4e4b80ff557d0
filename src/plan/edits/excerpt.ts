import { numbered } from '../../core/state.ts';
import { conclusionOf } from '../lowering/common.ts';
import type { Plan } from '../plan.ts';
import { isPartial } from '../planning/selection.ts';
import { FINDING, settingsOf } from '../subject.ts';
import { allTasks, deepTasks, type Task } from '../task.ts';
import { planProblems } from '../validation/index.ts';
import type { Draft } from './draft.ts';
import { REPLANNER } from './replanners.ts';
import { arePlain, MOST_TASKS, type Splice } from './splice.ts';

/** All that an edit changes, as a valid plan of its own. Checking and lowering that gives what the whole plan would. */
export interface Excerpt {
  splice: Splice;
  /** The tasks of the splice, after a stand-in for each other task that they need. */
  plan: Plan;
  standIns: Set<string>;
}

/** What an edit can say to a task without any other being the wiser. */
const WORDS = new Set(['amendment', 'context', 'contextAt', 'parked']);

/**
 * There is one for an edit that only adds tasks, says something to them, or drops them with all that need them, unless the
 * plan's tasks bear on each other.
 */
export function excerptOf(draft: Draft): Excerpt | undefined {
  const { plan, splice } = draft;
  if (splice.tasks.length > MOST_TASKS || !isLocal(draft)) return undefined;

  const inside = new Set(allTasks(splice.tasks).map(({ id }) => id));
  const needed = allTasks(splice.tasks).flatMap(({ needs }) => needs.map(({ id }) => id));
  const standIns = new Set(needed.filter((id) => !inside.has(id)));
  // A task in a group may be out of their reach.
  const isOnTop = (id: string) => plan.tasks.includes(draft.find(id) as Task);
  if (standIns.size > MOST_TASKS || ![...standIns].every(isOnTop)) return undefined;
  const tasks = [...Array.from(standIns, standIn), ...splice.tasks];
  const part = { ...plan, tasks, expect: undefined, output: undefined, result: undefined, gate: undefined };
  // A fault here may be none in the whole plan, which then has the last word.
  return tasks.length === 0 || planProblems(part).length === 0 ? { splice, plan: part, standIns } : undefined;
}

const standIn = (id: string): Task => ({ kind: 'value', id, title: id, needs: [], value: '' });

function isLocal(draft: Draft): boolean {
  const { live, plan, state, dropped } = draft;
  const { at, count, tasks } = draft.splice;
  const settings = settingsOf(state);
  const isOnlyTold = (old: Task) => {
    const task = tasks.find(({ id }) => id === old.id);
    const fields = Object.keys({ ...old, ...task }) as (keyof Task)[];
    return task && fields.every((field) => WORDS.has(field) || old[field] === task[field]);
  };
  const before = live.tasks.slice(at, at + count);
  const gone = before.filter(({ id }) => dropped.has(id));
  return (
    arePlain(live.tasks) &&
    arePlain(plan.tasks) &&
    !isPartial(settings) &&
    !settings.solo &&
    before.every((old) => dropped.has(old.id) || isOnlyTold(old)) &&
    [...dropped].every((id) => !draft.find(id)) &&
    !deepTasks([...tasks, ...gone]).some((task) => ('paths' in task && task.paths.length > 0) || 'repo' in task) &&
    !allTasks(gone).some(({ waitsFor }) => waitsFor) &&
    JSON.stringify(conclusionOf(live)) === JSON.stringify(conclusionOf(plan)) &&
    draft.findings.length + numbered(state, FINDING).length + numbered(state, REPLANNER).length === 0 &&
    draft.suggestion === undefined
  );
}
