import { TASK_ID } from '../../plan/schema/values.ts';

/** Another tool's id as a task's. What a task's id cannot hold is written as in a URL, such as `%20` for a space. */
export const idOf = (id: string): string =>
  TASK_ID.test(id)
    ? id
    : id.replace(/^\(|[/\s\p{Cc}]/gu, (character) => (character === '(' ? '%28' : encodeURIComponent(character)));
