import type { Plan } from '../../plan/plan.ts';
import { PlanError } from '../../plan/problem.ts';
import { planTasks } from '../../planner/index.ts';
import { allDrafts, type Draft, drafts } from './drafts.ts';
import { readFolder } from './folder.ts';
import { toItems } from './items.ts';
import { type Note, unclosedFences } from './notes.ts';
import { Source } from './source.ts';

const NO_TASKS = 'This file has no tasks. Write each as a box, "- [ ] Add a login page", or a heading, "## Task 1: …".';

/** Reads a Markdown task list. Throws a PlanError if it has no tasks or is beyond the limits. `ids` renames tasks. */
export function readChecklist(text: string, file: string, ids = new Map<string, string>()): Plan {
  const source = new Source(text, file);
  const { documents, name } = readFolder(file);
  const found = drafts(source);
  const { items, notes } = toItems(found, source, documents, ids);
  const all = allDrafts(found);
  const warnings = [...unclosedFences(source), ...notes, ...boxless(all)].sort((a, b) => a.line - b.line);
  if (items.length === 0) {
    throw new PlanError([{ line: 1, message: NO_TASKS }, ...warnings].map((problem) => ({ ...problem, file })));
  }

  const planned = planTasks(items, ids);
  return {
    format: formatOf(all),
    file,
    settings: name ? { name } : {},
    inputs: {},
    tasks: planned.tasks,
    notes: [...new Set(warnings.map(({ line, message }) => `Line ${line}: ${message}`)), ...planned.notes],
    checklist: { documents },
  };
}

function boxless(all: Draft[]): Note[] {
  const headings = all.filter((draft) => !draft.box && draft.steps.length === 0 && draft.children.length === 0);
  const count =
    headings.length === 1 ? 'This task heading has' : `${headings.length} task headings, from here on, have`;
  const message = `${count} no box. A task without a box always runs, and nothing is ticked for it.`;
  return headings.slice(0, 1).map(({ line }) => ({ line, message }));
}

/** Each tool numbers its tasks in its own way: `T001`, `1.` over `1.1`, or `1.1` under a heading. */
function formatOf(all: Draft[]): string {
  const has = (id: RegExp, among = all) => among.some(({ label }) => id.test(label.id ?? ''));
  if (has(/^T-?\d/i)) return 'speckit';
  if (
    has(
      /^\d+$/,
      all.filter((draft) => draft.box),
    )
  )
    return 'kiro';
  return has(/^\d/) ? 'openspec' : 'checklist';
}
