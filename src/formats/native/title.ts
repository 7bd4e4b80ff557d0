import { OPEN } from '../../plan/expressions/template.ts';
import { LONGEST_TITLE, type Task } from '../../plan/task.ts';

const PLACEHOLDER = /\$\{\{(.*?)(\}\}|$)/g;
const VARIABLE = /^\s*(?!(tasks|previous|self)\b)[A-Za-z_][\w.]*\s*$/;

/** The title of a task that is given none: the first line of what it does, or else its id. */
export function defaultTitle(task: Task, isTemplate: boolean): string {
  const line = textOf(task).trim().split('\n', 1)[0]?.trim() ?? '';
  const cut = line.length > LONGEST_TITLE;
  const title = (cut ? `${line.slice(0, LONGEST_TITLE).replace(/\s+\S*$|[\ud800-\udbff]?.$/, '')}…` : line) || task.id;
  if (!isTemplate || !title.includes(OPEN)) return title;
  // A title is made before any task of its body has run, so only plain variables are kept.
  return title.replace(PLACEHOLDER, (whole, expression, close) => (close && VARIABLE.test(expression) ? whole : '…'));
}

function textOf(task: Task): string {
  if (task.kind === 'run') return [task.run].flat().join(' ');
  return task.kind === 'prompt' ? task.prompt : task.kind === 'ask' ? task.ask : '';
}
