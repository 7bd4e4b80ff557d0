import type { FullSettings } from '../defaults.ts';
import type { Plan } from '../plan.ts';
import { isPlaced, type PromptTask } from '../task.ts';
import { arranged } from './arrange.ts';
import { isSolo, MOST_FOR_SOLO, openPrompts } from './lanes.ts';
import { LAST, placeOf, redSectionFault } from './sections.ts';
import { isClamped, modelTier } from './tiers.ts';

/** Something that Slipway does otherwise than the plan reads, or that its author may not expect. */
export interface Adjustment {
  kind: 'solo' | 'red' | 'jobs' | 'clamped' | 'promoted' | 'model' | 'deferred' | 'checkpoint' | 'collision' | 'shape';
  tasks: string[];
  text: string;
}

const MOST_NAMED = 30;

/** One about some tasks, unless there are none. */
function about(kind: Adjustment['kind'], tasks: { id: string }[], text: string): Adjustment[] {
  const ids = tasks.map(({ id }) => id);
  const more = ids.length > MOST_NAMED ? ` and ${ids.length - MOST_NAMED} more` : '';
  return ids.length > 0 ? [{ kind, tasks: ids, text: `${text}: ${ids.slice(0, MOST_NAMED).join(', ')}${more}.` }] : [];
}

export const overall = (kind: Adjustment['kind'], text: string | false): Adjustment[] =>
  text ? [{ kind, tasks: [], text }] : [];

export function adjustmentsOf(plan: Plan, given: FullSettings): Adjustment[] {
  const solo = isSolo(plan, given);
  const { jobs, jobsAsked, order, redSection, model } = given;
  const tasks = arranged(plan.tasks, { ...given, solo });
  const prompts = (openPrompts(plan) as PromptTask[]).map((task) => ({ ...task, tier: task.tier ?? given.tier }));
  const byTable = prompts.filter((task) => modelTier(task, solo) !== undefined);
  const redFault = redSection === undefined ? undefined : redSectionFault(plan.tasks, redSection);
  const tests = order === 'needs' ? [] : tasks.filter((task) => placeOf(task) === LAST && !task.done);
  return [
    ...overall('solo', modeText(given, solo, prompts.length)),
    ...overall(
      'red',
      redSection !== undefined &&
        (redFault
          ? `Warning: section ${redSection} is not taken as the red section, because ${redFault}.`
          : `Section ${redSection} is red: its tests are written first, and may fail until their code has landed.`),
    ),
    ...overall(
      'jobs',
      jobsAsked !== undefined && `Warning: jobs is cut from ${jobsAsked} to ${jobs}, which is \`maxJobs\`.`,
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

function modeText({ solo }: FullSettings, isOn: boolean, count: number): string | false {
  const size = `${count} tasks are more than the ${MOST_FOR_SOLO} that one conversation holds well`;
  if (!isOn) return solo === 'auto' && `Warning: solo mode is not taken, because ${size}. --solo forces it.`;
  const what = 'one agent does every task, one after another, with no checkpoint between sections';
  return count > MOST_FOR_SOLO ? `Warning: in solo mode ${what}, though ${size}.` : `Solo mode: ${what}.`;
}
