import * as z from 'zod';
import type { Settings } from '../../plan/plan.ts';
import { type Source, sourceAt } from '../../plan/source.ts';
import { readFields } from '../foreign/fields.ts';
import type { ForeignFormat } from '../foreign/format.ts';
import { readTasks } from './tasks.ts';

const LONGEST_REASON = 2000;

const DEFAULTS: Settings = { jobs: 8, maxJobs: 16, maxCheckpoints: 3, maxFailures: 2, handoff: true };

const ROOT = {
  tasks: z.array(z.unknown(), { error: 'a list of tasks' }),
  recommendedMode: z.enum(['solo', 'waves'], { error: 'solo or waves' }).nullish(),
  modeReason: z.string({ error: 'text' }).nullish(),
};

/** The classified task list that interlock's wave planner takes. */
export const interlock: ForeignFormat = {
  name: 'interlock',

  recognises(root) {
    const tasks = sourceAt(root, ['tasks']);
    if (root.kind !== 'mapping' || tasks.kind !== 'list') return false;
    return root.entries.has('recommendedMode') || tasks.items.some(isClassified);
  },

  async translate(root, findings) {
    const { recommendedMode, modeReason } = readFields(root, ROOT, (path, message) =>
      findings.report('', sourceAt(root, path), message),
    );
    const list = sourceAt(root, ['tasks']);
    const { tasks, lines } = readTasks(list.kind === 'list' ? list.items : [], findings);
    if (tasks.size === 0 && findings.problems.length > 0) return undefined;
    const isSolo = recommendedMode === 'solo';
    const reason = modeReason?.trim().slice(0, LONGEST_REASON);
    if (isSolo) findings.notes.unshift(`The list recommends solo mode${reason ? `: ${reason}` : '.'}`);
    return { document: { tasks }, defaults: { ...DEFAULTS, ...(isSolo && { solo: 'auto' }) }, lines };
  },
};

function isClassified(task: Source): boolean {
  const has = (field: string) => task.kind === 'mapping' && task.entries.has(field);
  return has('isTestTask') || (has('description') && (has('group') || has('tier')));
}
