import type { Plan } from '../../plan/plan.ts';
import { PlanError } from '../../plan/problem.ts';
import { planTasks } from '../../planner/index.ts';
import { readFolder } from './folder.ts';
import { toItems } from './items.ts';
import { Markdown } from './markdown.ts';
import { type Note, unclosedFences } from './notes.ts';
import { allSketches, type Sketch, sketches } from './sketches.ts';

const NO_TASKS =
  'this file has no tasks; write each as a box, "- [ ] Add a login page", or a heading, "## Task 1: …", or write a YAML plan with `tasks`';

/** Reads a Markdown task list. Throws a PlanError if it has no tasks or is beyond the limits. `ids` renames tasks. */
export function readChecklist(text: string, file: string, ids = new Map<string, string>()): Plan {
  const source = new Markdown(text, file);
  const { documents, name } = readFolder(file);
  const found = sketches(source);
  const { items, notes } = toItems(found, source, documents, ids);
  const all = allSketches(found);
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

function boxless(all: Sketch[]): Note[] {
  const headings = all.filter((sketch) => !sketch.box && sketch.steps.length === 0 && sketch.children.length === 0);
  const count =
    headings.length === 1 ? 'This task heading has' : `${headings.length} task headings, from here on, have`;
  const message = `${count} no box. A task without a box always runs, and nothing is ticked for it.`;
  return headings.slice(0, 1).map(({ line }) => ({ line, message }));
}

/** Each tool numbers its tasks in its own way: `T001`, `1.` over `1.1`, or `1.1` under a heading. */
function formatOf(all: Sketch[]): string {
  const has = (id: RegExp, among = all) => among.some(({ label }) => id.test(label.id ?? ''));
  if (has(/^T-?\d/i)) return 'speckit';
  const boxes = all.filter(({ box }) => box);
  if (has(/^\d+$/, boxes)) return 'kiro';
  return has(/^\d/) ? 'openspec' : 'checklist';
}
