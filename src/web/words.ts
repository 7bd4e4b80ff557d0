import type { Board, BoardNode, UsageStatus } from './types.ts';

const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 });

export const amount = (number: number): string => compact.format(number);
export const count = (number: number, noun: string): string =>
  `${number.toLocaleString('en')} ${noun}${number === 1 ? '' : 's'}`;
export const dollars = (usd: number): string => (usd > 0 && usd < 0.005 ? '<$0.01' : `$${usd.toFixed(2)}`);

/** A cost that is not known is never shown as zero. */
export function cost({ usd, knownUsd, notional }: UsageStatus): string {
  const known = `${dollars(knownUsd)}${notional ? ' notional' : ''}`;
  return usd !== null ? known : knownUsd > 0 ? `${known} + unknown` : 'unknown';
}

export const tokens = ({ inputTokens, outputTokens }: UsageStatus): string =>
  inputTokens + outputTokens > 0 ? `${amount(inputTokens + outputTokens)} tokens` : '';

export function duration(milliseconds: number): string {
  const seconds = Math.max(0, milliseconds) / 1000;
  if (seconds < 10) return `${Number(seconds.toFixed(1))}s`;
  const [hours, minutes, rest] = [seconds / 3600, (seconds / 60) % 60, seconds % 60].map(Math.floor);
  const parts = hours ? [`${hours}h`, minutes && `${minutes}m`] : [minutes && `${minutes}m`, rest && `${rest}s`];
  return parts.filter(Boolean).join(' ');
}

export const moment = (time: number): string =>
  new Date(time).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' });
export const clock = (time: number): string => new Date(time).toLocaleTimeString();
export const lastName = (path: string): string => path.split('/').filter(Boolean).at(-1) ?? path;
export const joined = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join(' · ');

/** Without the group's id in front, where the group is seen around it. */
export const shortId = ({ id, parent }: BoardNode): string =>
  parent && id.startsWith(`${parent}/`) ? id.slice(parent.length + 1).replace(/^\(\d+\)\//, '') : id;

/** No id has a space in it. A comma also parts two, unless it is part of one of the run's. */
export function idsIn(text: string, { nodes }: Pick<Board, 'nodes'>): string[] {
  const ids = new Set(nodes.map(({ id }) => id));
  const whole = (word: string) => [word, word.replace(/,$/, '')].find((one) => ids.has(one));
  return text
    .split(/\s+/)
    .flatMap((word) => whole(word) ?? word.split(','))
    .filter(Boolean);
}

/** Its title, unless that only repeats the end of its id. */
export const titleOf = ({ id, title }: BoardNode): string | undefined =>
  `/${id}`.endsWith(`/${title}`) ? undefined : title;
