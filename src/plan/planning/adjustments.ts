import type { FullSettings } from '../defaults.ts';
import { someOf } from '../lists.ts';
import type { Plan } from '../plan.ts';
import { type Aside, isPlaced, type PromptTask } from '../task.ts';
import { arrangedPlan } from './arrange.ts';
import { openLeaves } from './aside.ts';
import { isSolo, MOST_FOR_SOLO, openPrompts } from './lanes.ts';
import { LAST, placeOf, redSectionFault } from './sections.ts';
import { selected } from './selection.ts';
import { strandedTests } from './stranded.ts';
import { isClamped, modelTier } from './tiers.ts';

/** Something that Slipway does otherwise than the plan reads, or that its author may not expect. */
export interface Adjustment {
  kind:
    | 'aside'
    | 'brought'
    | 'pause'
    | 'solo'
    | 'red'
    | 'jobs'
    | 'clamped'
    | 'promoted'
    | 'model'
    | 'deferred'
    | 'checkpoint'
    | 'collision'
    | 'shape';
  tasks: string[];
  text: string;
}

const MOST_NAMED = 30;

/** One about some tasks, unless there are none. */
function about(kind: Adjustment['kind'], tasks: { id: string }[], text: string): Adjustment[] {
  const ids = tasks.map(({ id }) => id);
  return ids.length > 0 ? [{ kind, tasks: ids, text: `${text}: ${someOf(ids, MOST_NAMED)}.` }] : [];
}

export const overall = (kind: Adjustment['kind'], text: string | false): Adjustment[] =>
  text ? [{ kind, tasks: [], text }] : [];

export function adjustmentsOf(plan: Plan, given: FullSettings): Adjustment[] {
  const solo = isSolo(plan, given);
  const { jobs, jobsAsked, order, redSection, model } = given;
  const tasks = arrangedPlan(plan, { ...given, solo });
  const prompts = (openPrompts(plan) as PromptTask[]).map(({ id, tier = given.tier, model }) => ({ id, tier, model }));
  const byTable = prompts.filter((task) => modelTier(task, solo) !== undefined);
  const redFault = redSection === undefined ? undefined : redSectionFault(plan.tasks, redSection);
  const tests = order === 'needs' ? [] : tasks.filter((task) => placeOf(task) === LAST && !task.done && !task.aside);
  return [
    ...selectionNotes(plan, given, tasks),
    ...overall('solo', modeText(given, solo, prompts.length)),
    ...overall(
      'red',
      redSection !== undefined &&
        (redFault
          ? `Warning: section ${redSection} is not taken as the red section, because ${redFault}. Give --red-section the first section, with its tests marked \`test\`.`
          : `Section ${redSection} is red: its tests are written first, and may fail until their code has landed.`),
    ),
    ...overall(
      'jobs',
      jobsAsked !== undefined &&
        `Warning: jobs is cut from ${jobsAsked} to ${jobs}, which is \`maxJobs\`. Raise that to allow more.`,
    ),
    ...(model === undefined
      ? [
          ...about(
            'clamped',
            solo ? [] : prompts.filter(isClamped),
            'Clamped from opus to sonnet, as they are below tier 5',
          ),
          ...about(
            'promoted',
            byTable.filter((task) => solo && modelTier(task, false) !== 5),
            'Promoted to the model of tier 5 for solo mode',
          ),
        ]
      : overall('model', byTable.length > 0 && `The run's model is ${model}, so no tier chooses one.`)),
    ...about('deferred', tests.length < plan.tasks.length ? tests : [], 'These tests run last, after every section'),
    ...tasks.flatMap((task) =>
      overall('checkpoint', isPlaced(task) && !solo && !!task.skipped && `${task.title} is skipped: ${task.skipped}.`),
    ),
  ];
}

const ASIDES: [text: string, fits: (aside: Aside) => boolean | undefined][] = [
  ['Yours to do', ({ kind, awaited }) => kind === 'yours' && !awaited],
  ['Yours to do, and the run will wait for you, as other tasks need them', ({ awaited }) => awaited],
  ['Not work, so neither run nor ticked', ({ kind }) => kind === 'not work'],
  ['Optional, and left out without --optional', ({ optional }) => optional],
  ['Left out', ({ kind, optional, follows }) => kind === 'left out' && !optional && !follows],
  ['Left out, as they need what is', ({ follows }) => follows],
];

/** Those about what runs and what does not. */
export function selectionNotes(plan: Plan, given: FullSettings, tasks = arrangedPlan(plan, given)): Adjustment[] {
  const leaves = tasks.flatMap(openLeaves);
  return [
    ...ASIDES.flatMap(([text, fits]) =>
      about(
        'aside',
        leaves.filter(({ aside }) => aside && fits(aside)),
        text,
      ),
    ),
    ...about('brought', selected(plan.tasks, given).brought, 'These come in too, as what --only names needs them'),
    ...about(
      'red',
      given.check === false ? [] : strandedTests(tasks),
      'Warning: the run may not get to a green check, as the code for some tests that are written first is left out or yours. Bring that code in, or --skip the tests',
    ),
    ...overall(
      'pause',
      given.pause === true &&
        !tasks.some((task) => isPlaced(task) && !task.done && !task.aside) &&
        'Warning: the run has no checkpoint between sections, so --pause never asks. Use --until to stop at a section.',
    ),
  ];
}

function modeText({ solo }: FullSettings, isOn: boolean, count: number): string | false {
  const size = `${count} tasks are more than the ${MOST_FOR_SOLO} that one conversation holds well`;
  if (!isOn) return solo === 'auto' && `Warning: solo mode is not taken, because ${size}. --solo forces it.`;
  const what = 'one agent does every task, one after another, with no checkpoint between sections';
  return count > MOST_FOR_SOLO ? `Warning: in solo mode ${what}, though ${size}.` : `Solo mode: ${what}.`;
}
