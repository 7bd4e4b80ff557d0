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
import { reach } from './tasks.ts';

/** All that an edit changes, as a valid plan of its own. Checking and lowering that gives what the whole plan would. */
export interface Excerpt {
  splice: Splice;
  /** The tasks of the splice and all after those that it redefines, with a stand-in for each other task that they need. */
  plan: Plan;
  standIns: Set<string>;
}

/** What an edit can say to a task without any other being the wiser. */
const WORDS = new Set(['amendment', 'context', 'contextAt', 'parked']);

/** There is one for an edit of few tasks, with few after those that it redefines, unless the plan's tasks bear on each other. */
export function excerptOf(draft: Draft): Excerpt | undefined {
  const { live, plan, splice } = draft;
  if (splice.tasks.length > MOST_TASKS || !isLocal(draft)) return undefined;
  const altered = live.tasks.slice(splice.at, splice.at + splice.count).filter((old) => !isOnlyTold(old, draft));
  const redefined = altered.filter(({ id }) => !draft.dropped.has(id));
  // What has been in a group may be gone from it.
  if (redefined.some(({ id, kind }) => kind === 'group' || draft.find(id)?.kind !== kind)) return undefined;

  // Only a task that comes after another can read it, or close a cycle with it.
  const later = reach(plan.tasks, redefined, true, MOST_TASKS);
  if (later.size > MOST_TASKS) return undefined;
  const own = [...new Set([...splice.tasks, ...Array.from(later, (id) => draft.task(id))])];
  const inside = new Set(allTasks(own).map(({ id }) => id));
  const needed = allTasks(own).flatMap(({ needs }) => needs.map(({ id }) => id));
  const standIns = new Set(needed.filter((id) => !inside.has(id)));
  // A task in a group may be out of their reach.
  const isOnTop = (id: string) => plan.tasks.includes(draft.find(id) as Task);
  if (standIns.size > MOST_TASKS || ![...standIns, ...later].every(isOnTop)) return undefined;
  if (deepTasks([...own, ...altered]).some(takesTurns) || allTasks(altered).some(({ waitsFor }) => waitsFor))
    return undefined;

  const tasks = [...Array.from(standIns, standIn), ...own];
  const part = { ...plan, tasks, expect: undefined, output: undefined, result: undefined, gate: undefined };
  // A fault here may be none in the whole plan, which then has the last word.
  return tasks.length === 0 || planProblems(part).length === 0 ? { splice, plan: part, standIns } : undefined;
}

const standIn = (id: string): Task => ({ kind: 'value', id, title: id, needs: [], value: '' });

/** With others on its paths or its branch, wherever they stand in the plan. */
const takesTurns = (task: Task): boolean => ('paths' in task && task.paths.length > 0) || 'repo' in task;

function isOnlyTold(old: Task, { splice }: Draft): boolean {
  const task = splice.tasks.find(({ id }) => id === old.id);
  const fields = Object.keys({ ...old, ...task }) as (keyof Task)[];
  return task !== undefined && fields.every((field) => WORDS.has(field) || old[field] === task[field]);
}

function isLocal(draft: Draft): boolean {
  const { live, plan, state, dropped } = draft;
  const settings = settingsOf(state);
  return (
    arePlain(live.tasks) &&
    arePlain(plan.tasks) &&
    !isPartial(settings) &&
    !settings.solo &&
    [...dropped].every((id) => !draft.find(id)) &&
    JSON.stringify(conclusionOf(live)) === JSON.stringify(conclusionOf(plan)) &&
    draft.findings.length + numbered(state, FINDING).length + numbered(state, REPLANNER).length === 0 &&
    draft.suggestion === undefined
  );
}
