import * as z from 'zod';
import type { Settings } from '../../plan/plan.ts';
import { hasAny, itemsAt, type Source, sourceAt } from '../../plan/source.ts';
import { readFields, text } from '../foreign/fields.ts';
import type { ForeignFormat } from '../foreign/format.ts';
import { readTasks } from './tasks.ts';

const LONGEST_REASON = 2000;

const DEFAULTS: Settings = { jobs: 8, maxJobs: 16, maxCheckpoints: 3, maxFailures: 2, handoff: true };

const ROOT = {
  tasks: z.array(z.unknown(), { error: 'a list of tasks' }),
  recommendedMode: z.enum(['solo', 'waves'], { error: 'solo or waves' }).nullish(),
  modeReason: text.nullish(),
};

/** The classified task list that interlock's wave planner takes. */
export const interlock: ForeignFormat = {
  name: 'interlock',

  recognises: (root) =>
    sourceAt(root, ['tasks']).kind === 'list' &&
    (hasAny(root, ['recommendedMode']) || itemsAt(root, 'tasks').some(isClassified)),

  async translate(root, findings) {
    const { recommendedMode, modeReason } = readFields(root, ROOT, findings.about('', root));
    const { tasks, lines } = readTasks(itemsAt(root, 'tasks'), findings);
    if (tasks.size === 0 && findings.problems.length > 0) return undefined;
    const isSolo = recommendedMode === 'solo';
    const reason = modeReason?.trim().slice(0, LONGEST_REASON);
    if (isSolo) findings.notes.unshift(`The list recommends solo mode${reason ? `: ${reason}` : '.'}`);
    return { document: { tasks }, defaults: { ...DEFAULTS, ...(isSolo && { solo: 'auto' }) }, lines };
  },
};

const isClassified = (task: Source): boolean =>
  hasAny(task, ['isTestTask']) || (hasAny(task, ['description']) && hasAny(task, ['group', 'tier']));
