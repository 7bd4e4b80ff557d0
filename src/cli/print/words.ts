import type { Activity } from '../../agents/agent.ts';
import type { UsageStatus } from '../../engine/views/types.ts';
import { formatDuration } from '../../system/duration.ts';
import type { Paint } from './terminal.ts';
import { count } from './terminal.ts';

const MARKS = {
  pending: ['dim', '·'],
  ready: ['dim', '·'],
  running: ['cyan', '▸'],
  waiting: ['yellow', '?'],
  blocked: ['red', '!'],
  parked: ['dim', '-'],
  done: ['green', '✓'],
  failed: ['red', '✗'],
  skipped: ['dim', '-'],
  cancelled: ['dim', '-'],
  checking: ['dim', '·'],
  remark: ['dim', '·'],
  outside: ['cyan', '↗'],
  setback: ['yellow', '↻'],
  warning: ['yellow', '!'],
} as const;

export const mark = (paint: Paint, status: keyof typeof MARKS): string => paint(MARKS[status][0], MARKS[status][1]);

const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 });
const dollars = (usd: number) => (usd < 0.005 ? '<$0.01' : `$${usd.toFixed(2)}`);

/** Empty when nothing was spent. A cost that is not known is never shown as zero. */
export function cost({ usd, knownUsd, notional }: UsageStatus): string {
  const known = `${dollars(knownUsd)}${notional ? ' notional' : ''}`;
  if (usd === null) return knownUsd > 0 ? `${known} + unknown` : 'cost unknown';
  return usd > 0 ? known : '';
}

export const tokens = ({ inputTokens, outputTokens }: UsageStatus): string =>
  inputTokens + outputTokens > 0 ? `${compact.format(inputTokens)} tokens in, ${compact.format(outputTokens)} out` : '';

/** No finer than a forecast can be. */
export function roughly(seconds: number): string {
  const minutes = Math.max(1, Math.round(seconds / 60));
  return minutes < 60 ? `${minutes}m` : formatDuration(minutes * 60_000);
}

export function timeLeft(seconds: number | undefined): string {
  if (seconds === undefined) return '';
  return seconds < 30 ? 'under a minute left' : `about ${roughly(seconds)} left`;
}

export const joined = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join(' · ');

export function activityText(activity: Activity): string | undefined {
  if (!('text' in activity)) return undefined;
  return activity.type === 'denied' ? `denied: ${activity.text}` : activity.text;
}

export const progressIn = ({ done, total }: { done: number; total: number }): string =>
  total === 0 ? 'no task was left to do' : `${done} of ${count(total, 'task')} done`;

/** For a text that is written to follow a colon, where it stands alone. A name at its start stays as it is. */
export const sentence = (text: string): string =>
  text.replace(/^(the|agent) /, (word) => word[0]?.toUpperCase() + word.slice(1));
