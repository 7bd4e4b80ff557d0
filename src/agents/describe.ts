import type { Activity } from './agent.ts';

const LINE_WIDTH = 200;

export function oneLine(text: string): string {
  const line = text.trim().replace(/\s+/g, ' ');
  return line.length > LINE_WIDTH ? `${line.slice(0, LINE_WIDTH - 1)}…` : line;
}

/** A path inside `cwd` is shown relative to it. */
export const shortPath = (path: string, cwd: string): string =>
  path.startsWith(`${cwd}/`) ? path.slice(cwd.length + 1) : path;

export const say = (text: string): Activity[] => (text.trim() ? [{ type: 'say', text: text.trim() }] : []);

export const note = (type: 'tool' | 'denied' | 'notice', text: string): Activity[] =>
  text.trim() ? [{ type, text: oneLine(text) }] : [];
