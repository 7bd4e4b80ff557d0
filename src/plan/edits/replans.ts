import type { State } from '../../core/state.ts';
import type { Plan } from '../plan.ts';
import { openLeaves } from '../planning/aside.ts';
import { LAST, placeOf, withRedSection } from '../planning/sections.ts';
import { settingsOf } from '../subject.ts';
import type { Task } from '../task.ts';
import { type Command, refuseIf } from './commands.ts';
import type { Draft } from './draft.ts';
import { isAlike } from './tasks.ts';

/** What a section is to hold from now on. */
export interface Revision {
  section: number;
  tasks: Task[];
}

const REPLANS = 2;

export const replansAllowed = (state: State): number => settingsOf(state).replans ?? REPLANS;

export const replansUsed = ({ edits }: State): number =>
  edits.flatMap(({ commands }) => commands).filter(({ op }) => op === 'replan').length;

const hasSections = ({ tasks }: Plan): boolean => tasks.some(({ sectionNumber }) => sectionNumber !== undefined);

/** Its sections are those of its headings, and it is replanned through its text. */
export const isMarkdown = ({ checklist }: Plan): boolean => checklist !== undefined && !checklist.status;

export const canBeReplanned = (plan: Plan): boolean => hasSections(plan) || isMarkdown(plan);

export function whyNoReplan({ state, replans }: Draft): string | undefined {
  const allowed = replansAllowed(state);
  return replansUsed(state) + replans >= allowed
    ? `the run has no replan left (\`replans\` is ${allowed}); \`slipway add\` and \`slipway drop\` still work`
    : undefined;
}

const tasksIn = ({ plan }: Draft, section: number): Task[] =>
  plan.tasks.filter(({ sectionNumber }) => sectionNumber === section);

const firstStarted = (draft: Draft, tasks: Task[]) => tasks.find(({ id }) => draft.standing(id).isStarted);

/** The sections in which nothing has started, the lowest first. */
export function openSections(draft: Draft): Revision[] {
  return [...new Set(draft.plan.tasks.flatMap(({ sectionNumber }) => sectionNumber ?? []))]
    .sort((a, b) => a - b)
    .map((section) => ({ section, tasks: tasksIn(draft, section) }))
    .filter(({ tasks }) => !firstStarted(draft, tasks));
}

export const headingsOf = ({ section = [] }: Task): string => section.join(' > ');

/** For each section of a checklist that has started, the task that it started with. */
export function startedUnder(draft: Draft): Map<string, Task> {
  const started = draft.plan.tasks.flatMap(openLeaves).filter(({ id }) => draft.standing(id).isStarted);
  return new Map(started.reverse().map((task) => [headingsOf(task), task]));
}

/** Those that a replan may change. */
export function openTasks(draft: Draft): Task[] {
  if (!isMarkdown(draft.plan)) return openSections(draft).flatMap(({ tasks }) => tasks);
  const started = startedUnder(draft);
  return draft.plan.tasks.flatMap(openLeaves).filter((task) => task.section && !started.has(headingsOf(task)));
}

/** A replan as ordinary commands. Only the plan that they end in has to be valid. */
export function replanCommands(draft: Draft, revisions: Revision[]): Command[] {
  const { plan } = draft;
  const obstacle = whyNoReplan(draft);
  refuseIf(obstacle, obstacle ?? '');
  refuseIf(plan.tasks.length > 0 && !hasSections(plan), 'no task of the plan has a `section`; use `slipway edit`');

  const tasks = revisions.flatMap((revision) => revision.tasks);
  const coming = new Set(tasks.map(({ id }) => id));
  const replaced = revisions.flatMap((revision) => replacedBy(draft, revision, coming));
  const earlier = new Map(replaced.map((task) => [task.id, task]));
  const drops = replaced.filter(({ id }) => !coming.has(id));
  const commands = [
    ...drops.map(({ id }): Command => ({ op: 'drop', id, dependents: 'detach' })),
    ...tasks.flatMap((task): Command[] => {
      const old = earlier.get(task.id);
      if (old) return isSame(old, task) ? [] : [{ op: 'change', task: withWordsOf(old, task) }];
      const isLater = ({ id, sectionNumber = -LAST }: Task) =>
        sectionNumber > (task.sectionNumber ?? LAST) && (coming.has(id) || !earlier.has(id));
      return [{ op: 'add', task, before: plan.tasks.find(isLater)?.id }];
    }),
  ];
  refuseIf(commands.length === 0, 'it leaves every section as it is; change, add or leave out a task');
  return [...commands, { op: 'replan' }];
}

/** The tests that run last are no part of their section's work, so they stay unless the revision speaks of tests. */
function replacedBy(draft: Draft, { section, tasks }: Revision, coming: Set<string>): Task[] {
  const placed = withRedSection(draft.plan.tasks, settingsOf(draft.state));
  const deferred = new Set(placed.flatMap((task) => (placeOf(task) === LAST ? task.id : [])));
  const members = tasksIn(draft, section);
  refuseIf(
    members.length + tasks.length === 0,
    `there is no section ${section} to drop; give it tasks, or leave it out`,
  );
  const takesTests = tasks.length === 0 || tasks.some(({ test }) => test);
  const replaced = members.filter(({ id }) => takesTests || coming.has(id) || !deferred.has(id));
  const started = firstStarted(draft, replaced);
  refuseIf(
    started,
    `section ${section} has started, with ${started?.id}; leave it out, or change it with \`slipway edit\``,
  );

  const isNew = members.every(({ id }) => deferred.has(id)) && tasks.some((task) => placeOf(task) !== LAST);
  const ahead = firstStarted(draft, isNew ? placed.filter((task) => (placeOf(task) ?? section) > section) : []);
  refuseIf(ahead, `the new section ${section} would go before ${ahead?.id}, which has started; give it a later number`);
  return replaced;
}

/** What someone has told a task outlasts its new definition. */
const withWordsOf = ({ amendment, context }: Task, task: Task): Task => ({ amendment, context, ...task });

export const isSame = (old: Task, task: Task): boolean => isAlike(old, withWordsOf(old, task));
