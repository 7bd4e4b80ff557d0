import { Document, isScalar, Scalar, visit } from 'yaml';
import { literal } from '../plan/expressions/template.ts';
import type { Plan } from '../plan/plan.ts';
import { setAside } from '../plan/planning/aside.ts';
import { deepTasks, mapTasks, type Task } from '../plan/task.ts';
import { documentOf } from './native/document.ts';

const WIDTH = 120;
const LONGEST_INLINE = 80;

/** Any plan in the native form, and what is worth knowing about the difference. */
export function convertPlan(plan: Plan, syntax: 'yaml' | 'json'): { text: string; notes: string[] } {
  // A list's inputs have chosen what was read, and have no more to say.
  const document = documentOf(plan.checklist ? { ...plan, inputs: {}, tasks: withoutAside(plan.tasks) } : plan);
  const text = syntax === 'yaml' ? yamlOf(document) : `${jsonOf(document, '')}\n`;
  // Both put these in double quotes, and leave them for a terminal to obey.
  const escaped = text.replace(/[\x7f-\x9f]/g, (control) => `\\u00${control.charCodeAt(0).toString(16)}`);
  return { text: escaped, notes: [...plan.notes, ...losses(plan)] };
}

/** A native plan sets nothing aside, so such a task goes, or becomes a question if another waits for it. */
function withoutAside(tasks: Task[]): Task[] {
  return mapTasks(setAside(tasks, {}), (task) => {
    const { id, title, needs, aside } = task;
    if (task.kind === 'group') return task.tasks.length > 0 ? task : [];
    if (!aside) return task;
    return aside.awaited ? { kind: 'ask', id, title, needs, ask: literal(`Have you done this? ${title}`) } : [];
  });
}

function losses({ checklist, tasks }: Plan): string[] {
  const all = deepTasks(tasks);
  const [list, unmarked, done] = checklist?.status
    ? ['the task file', 'no statuses: running it writes none back', 'finished']
    : ['the checklist', 'no boxes: running it ticks nothing', 'ticked'];
  return [
    checklist && `A native plan has ${unmarked}, and a command agent that changes nothing counts as done.`,
    checklist &&
      `It does not bring ${[list, ...checklist.documents].join(', ')} into the run, so commit what its prompts name.`,
    checklist &&
      all.some((task) => task.aside) &&
      'Boxes that are yours, optional or not work are not in it, but for a question where a task needs one of yours.',
    all.some((task) => task.done) && `Each ${done} task has become an empty \`value\`, which is done at once.`,
    all.some((task) => task.hold) && 'A task that waits for something outside the plan is parked.',
    all.some((task) => task.kind === 'checkpoint' && task.inferred) &&
      'The checkpoints that Slipway placed are written out, so they hold the run even if the check has never passed.',
  ].flatMap((note) => note || []);
}

function yamlOf(value: unknown): string {
  const document = new Document(value, { aliasDuplicateObjects: false });
  const isWord = (node: unknown) => isScalar(node) && /^[\w./*-]*$/.test(String(node.value));
  visit(document, {
    Seq(_, list) {
      list.flow = list.items.every(isWord) && list.items.join(', ').length <= LONGEST_INLINE;
    },
    Scalar(place, scalar) {
      const { value: text } = scalar;
      if (typeof text !== 'string') return;
      if (place === 'key' && text === '<<') scalar.type = Scalar.QUOTE_DOUBLE;
      else if (place === 'key') return;
      // The library loses text in a block that is blank, or folded and indented.
      else if (/^\s*$/.test(text)) scalar.type = Scalar.QUOTE_DOUBLE;
      else if (text.includes('\n')) scalar.type = Scalar.BLOCK_LITERAL;
      else if (text.length > LONGEST_INLINE) scalar.type = /^\s/.test(text) ? Scalar.QUOTE_DOUBLE : Scalar.BLOCK_FOLDED;
    },
  });
  return document.toString({ lineWidth: WIDTH, flowCollectionPadding: false, doubleQuotedAsJSON: true });
}

/** JSON.stringify would put ids such as `2` and `1` in numeric order. */
function jsonOf(value: unknown, indent: string): string {
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  const inner = `${indent}  `;
  const [open, close] = Array.isArray(value) ? '[]' : '{}';
  const lines = Array.isArray(value)
    ? value.map((item) => jsonOf(item, inner))
    : Array.from(
        value instanceof Map ? value : Object.entries(value),
        ([key, item]) => `${JSON.stringify(key)}: ${jsonOf(item, inner)}`,
      );
  return lines.length > 0 ? `${open}\n${inner}${lines.join(`,\n${inner}`)}\n${indent}${close}` : `${open}${close}`;
}
