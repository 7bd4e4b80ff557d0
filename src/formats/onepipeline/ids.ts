import { TASK_ID } from '../../plan/values.ts';

/** A node's id as a task's. What a task's id cannot hold is written as in a URL, such as `%20` for a space. */
export const idOf = (id: string): string =>
  TASK_ID.test(id)
    ? id
    : id.replace(/^\(|[/\s\p{Cc}]/gu, (character) => (character === '(' ? '%28' : encodeURIComponent(character)));

export const isCrossRun = (dep: string): boolean => dep.startsWith('run:');

/** `RUN#TASK`, or nothing if the dep is malformed. */
export function factOf(dep: string): string | undefined {
  const [, run, node] = /^run:([^#/\\]+)#(.+)$/s.exec(dep) ?? [];
  return run && node && run !== '.' && run !== '..' ? `${run}#${idOf(node)}` : undefined;
}
