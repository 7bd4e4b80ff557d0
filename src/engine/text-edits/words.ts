import type { Task } from '../../plan/task.ts';

/** In a box's prompt, its first line and the rest of its own text. */
const OWN_TEXT = /^Do task .*\n\n# Task .*\n\n(.*)([\s\S]*)/;
/** What the planner puts after a heading's text. A box's text ends with its indentation. */
const AFTER_HEADING =
  /\n\n(The open boxes above|The ticked steps|This task writes tests|# It is part of task |# Section: )/;
const AFTER_BOX = /\n\n\S/;

/** What stands under a box's first line, without marks and layout. Absent if the prompt was not made from a list. */
export function bodyIn(prompt = ''): string | undefined {
  const [, first = '', rest] = OWN_TEXT.exec(prompt) ?? [];
  const [body] = rest?.split(/^\s*([-*+]|\d+[.)])\s/.test(first) ? AFTER_BOX : AFTER_HEADING, 1) ?? [];
  return body
    ?.replace(/^\s*([-*+]|\d+[.)])\s+(\[.\])?/gm, ' ')
    .replace(/\s+/g, ' ')
    .trim();
}

export const bodyOf = (task: Task): string | undefined => (task.kind === 'prompt' ? bodyIn(task.prompt) : undefined);

/** A command may have given a task another prompt, which says nothing about its box. */
export const isSameBody = (a?: string, b?: string): boolean => a === undefined || b === undefined || a === b;

/** Whether two boxes ask for the same, whatever their ids and whatever stands around them. */
export const saysSame = (a: Task, b: Task): boolean => a.title === b.title && isSameBody(bodyOf(a), bodyOf(b));
