import { idOf } from '../foreign/ids.ts';

export const isCrossRun = (dep: string): boolean => dep.startsWith('run:');

/** `RUN#TASK`, or nothing if the dep is malformed. */
export function factOf(dep: string): string | undefined {
  const [, run, node] = /^run:([^#/\\]+)#(.+)$/s.exec(dep) ?? [];
  return run && node && run !== '.' && run !== '..' ? `${run}#${idOf(node)}` : undefined;
}
