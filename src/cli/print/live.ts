import type { LiveStatus } from '../../engine/views/live.ts';
import { formatDuration } from '../../system/duration.ts';
import { clip, type Paint } from './terminal.ts';
import { activityText, cost, joined, timeLeft, tokens } from './words.ts';

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const BAR = 20;

/** Each job under way with its latest activity, time and cost, and the progress of the whole. */
export function liveFrame(
  { jobs, progress, usage, secondsLeft }: LiveStatus & { secondsLeft?: number },
  began: number,
  paint: Paint,
  { columns, rows }: { columns: number; rows: number },
): string {
  const now = Date.now();
  const since = (time: number) => (now - time < 1000 ? '0s' : formatDuration(now - time));
  const spinner = paint('cyan', SPINNER.charAt(Math.floor(now / 100) % SPINNER.length));
  const shown = jobs.slice(0, Math.max(1, Math.floor((rows - 4) / 2)));
  const lines = shown.flatMap((job) => {
    const facts = joined(job.remark, since(job.since), job.usage.knownUsd > 0 ? cost(job.usage) : tokens(job.usage));
    return [
      `${spinner} ${clip(job.title, Math.max(10, columns - facts.length - 5))}  ${paint('dim', facts)}`,
      paint('dim', `    ${clip((job.latest && activityText(job.latest)) ?? '…', columns - 5)}`),
    ];
  });
  if (shown.length < jobs.length) lines.push(paint('dim', `  and ${jobs.length - shown.length} more`));

  const { done, stuck, total } = progress;
  const filled = Math.floor((BAR * done) / Math.max(total, 1));
  const facts = joined(
    `${done}/${total} done`,
    stuck > 0 && `${stuck} stuck`,
    since(began),
    timeLeft(secondsLeft),
    cost(usage),
    tokens(usage),
  );
  const bar = paint('green', '━'.repeat(filled)) + paint('dim', '─'.repeat(BAR - filled));
  return ['', ...lines, `${bar} ${clip(facts, columns - BAR - 1)}`].join('\n');
}
