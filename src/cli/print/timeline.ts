import type { Forecast } from '../../engine/forecast/index.ts';
import { formatDuration } from '../../system/duration.ts';
import { clip, count, type Paint } from './terminal.ts';
import { joined } from './words.ts';

const MOST_ROWS = 48;
const MOST_NAMED = 24;
const LABEL = 10;

type Style = Parameters<Paint>[0];

interface Bar {
  start: number;
  end: number;
  text: string;
  fill: string;
  style: Style;
}

const time = (seconds: number) => (seconds === 0 ? '0s' : formatDuration(seconds * 1000));

export function describeForecast(forecast: Forecast, paint: Paint, columns: number): string {
  const { makespan, agents, jobs, criticalPath, guesses, notes = [] } = forecast;
  const path = criticalPath.slice(0, MOST_NAMED).join(' → ');
  return [
    makespan > 0 && timeline(forecast, paint, Math.max(20, Math.min(columns, 140) - LABEL - 2)),
    [
      `${paint('bold', `About ${time(makespan)}`)} with ${count(jobs, 'job')}, and ${count(agents, 'agent')} started.`,
      path && `Critical path: ${path}${criticalPath.length > MOST_NAMED ? ' → …' : ''}`,
      moreJobs(forecast),
      ...notes,
    ]
      .filter(Boolean)
      .join('\n'),
    paint('dim', [basis(forecast), ...guesses.slice(0, MOST_NAMED).map((guess) => `Guessed for ${guess}.`)].join('\n')),
  ]
    .filter(Boolean)
    .join('\n\n');
}

function moreJobs({ moreJobs: others, makespan, guesses }: Forecast): string | false {
  const gains = others.filter((one, index) => one.makespan < 0.995 * (others[index - 1]?.makespan ?? makespan));
  const each = gains.map(
    (one) =>
      `${one.jobs} would take ${time(one.makespan)} (−${Math.round(100 * (1 - one.makespan / makespan))}%, ${count(one.agents, 'agent')})`,
  );
  if (gains.length > 0) return `More jobs: ${each.join('; ')}.`;
  if (others.length === 0) return 'More jobs would need a higher `maxJobs`.';
  // A list that is yet to be made may well be long.
  return guesses.length === 0 && 'More jobs would gain nothing.';
}

function basis({ samples, startup, check }: Forecast): string {
  const source =
    samples.tasks > 0
      ? `${count(samples.tasks, 'task')} of earlier runs here`
      : 'tiers, until a run here has been timed';
  return `${joined(
    `Estimates from ${source}`,
    `start-up ${time(startup)}`,
    check > 0 ? `check ${time(check)}` : 'no check',
  )}\nNo time is counted for repairs, retries or people.`;
}

function timeline({ schedule, parts, checks, criticalPath, makespan }: Forecast, paint: Paint, width: number): string {
  const critical = new Set(criticalPath);
  const rows = new Map<string, Bar[]>();
  const add = (label: string, bar: Bar) => rows.get(label)?.push(bar) ?? rows.set(label, [bar]);
  const work = [...schedule, ...parts].filter((row) => !row.group && !row.with && row.end > row.start);
  for (const { id, agent, start, end, startup = 0 } of work.sort((a, b) => a.start - b.start)) {
    let label = `agent ${agent}`;
    // Commands share rows as far as they do not overlap.
    for (let row = 1; agent === null && (row === 1 || (rows.get(label)?.at(-1)?.end ?? 0) > start); row++)
      label = `shell ${row}`;
    if (startup > 0) add(label, { start: start - startup, end: start, text: '', fill: '░', style: 'dim' });
    const look = critical.has(id) ? ({ fill: '━', style: 'yellow' } as const) : ({ fill: '─', style: 'cyan' } as const);
    add(label, { start, end, text: id, ...look });
  }
  const ordered = [...rows].sort(([a], [b]) => a.localeCompare(b, 'en', { numeric: true }));
  const shown = ordered.slice(0, MOST_ROWS);
  if (checks.length > 0) shown.push(['checks', checks.map((one) => ({ ...one, text: '', fill: '▪', style: 'green' }))]);

  const column = (seconds: number) => Math.round((width * seconds) / makespan);
  const key = `${paint('dim', '░')} start-up  ${paint('cyan', '├─')} task  ${paint('yellow', '┝━')} on the critical path`;
  return [
    ...shown.map(([label, bars]) => `${label.padEnd(LABEL)}${drawn(bars, column, paint)}`),
    ...(ordered.length > MOST_ROWS ? [paint('dim', `and ${count(ordered.length - MOST_ROWS, 'more row')}`)] : []),
    ...axis(makespan, column).map((line) => paint('dim', ' '.repeat(LABEL) + line)),
    ' '.repeat(LABEL) + key,
  ].join('\n');
}

/** A task that is shorter than a column still gets one, which the next gives up. */
function drawn(bars: Bar[], column: (seconds: number) => number, paint: Paint): string {
  let [line, at] = ['', 0];
  for (const { start, end, text, fill, style } of bars) {
    const from = Math.max(at, column(start));
    const to = Math.max(column(end), text && from <= column(end) ? from + 1 : from);
    if (to <= from) continue;
    const name = /^[ -~]+$/.test(text) && text.length < to - from ? clip(text, to - from) : '';
    const head = text ? (fill === '━' ? '┝' : '├') + name : '';
    line += ' '.repeat(from - at) + paint(style, head.padEnd(to - from, fill));
    at = to;
  }
  return line;
}

const STEPS = [1, 2, 5, 10, 15, 30]
  .flatMap((step) => [step, step * 60])
  .concat([1, 2, 6, 12, 24].map((hours) => hours * 3600));

function axis(makespan: number, column: (seconds: number) => number): string[] {
  const step =
    STEPS.toSorted((a, b) => a - b).find((one) => column(one) >= 10) ?? Math.ceil(makespan / 86_400 / 4) * 86_400;
  let [rule, labels] = ['', ''];
  for (let seconds = 0; seconds <= makespan; seconds += step) {
    rule = `${rule.padEnd(column(seconds), '─')}┬`;
    labels = labels.padEnd(column(seconds)) + time(seconds);
  }
  return [rule.padEnd(column(makespan), '─'), labels];
}
