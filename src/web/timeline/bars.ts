import type { Span } from '../types.ts';

/** In pixels. Neighbours that are thinner are drawn as one, so that a long run has no more bars than a short one. */
const THIN = 3;
const MOST_LANES = 6;
const BETWEEN_TICKS = 90;
const STEPS = [
  0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600, 43_200, 86_400,
].map((seconds) => seconds * 1000);

export interface Scale {
  origin: number;
  perMillisecond: number;
  /** The pixels that are in view. */
  left: number;
  right: number;
}

export type Bar = Span & { x: number; width: number; merges?: number };

/** Checks on different tips, and questions, go on side by side. Each goes into the first lane of its row that is free. */
export function inLanes(spans: Span[]): Span[][] {
  const rows = new Map<Span['row'], Span[][]>();
  for (const span of spans.toSorted((a, b) => a.start - b.start)) {
    const lanes = rows.get(span.row) ?? [];
    rows.set(span.row, lanes);
    const free = lanes.find((lane) => (lane.at(-1)?.end ?? 0) <= span.start);
    const lane = free ?? lanes[typeof span.row === 'number' ? 0 : MOST_LANES - 1];
    if (!lane?.push(span)) lanes.push([span]);
  }
  return [...rows]
    .sort(([a], [b]) => String(a).localeCompare(String(b), 'en', { numeric: true }))
    .flatMap(([, lanes]) => lanes);
}

/** The bars of a lane that are in view. */
export function barsOf(spans: Span[], { origin, perMillisecond, left, right }: Scale): Bar[] {
  const bars: Bar[] = [];
  for (const span of spans) {
    const [x = 0, until = 0] = [span.start, span.end ?? span.start].map((time) => (time - origin) * perMillisecond);
    if (until < left || x > right) continue;
    const last = bars.at(-1);
    const isThin = until - x < THIN;
    if (isThin && span.kind === 'wait') continue;
    if (isThin && !span.isBad && last?.merges && x - (last.x + last.width) < THIN) {
      const merges = last.merges + 1;
      Object.assign(last, {
        merges,
        width: Math.max(last.width, until - last.x),
        end: span.end,
        task: undefined,
        label: `${merges} short steps`,
      });
    } else
      bars.push({
        ...span,
        x,
        width: Math.max(2, Math.min(until, right) - x - 1),
        merges: Number(isThin && !span.isBad),
      });
  }
  return bars;
}

export function ticksOf({ perMillisecond, left, right }: Scale): { time: number; x: number }[] {
  if (perMillisecond <= 0) return [];
  const wanted = BETWEEN_TICKS / perMillisecond;
  const step = STEPS.find((one) => one >= wanted) ?? Math.ceil(wanted / 86_400_000) * 86_400_000;
  const ticks = [];
  for (let time = Math.floor(left / perMillisecond / step) * step; time * perMillisecond < right - 40; time += step)
    ticks.push({ time, x: time * perMillisecond });
  return ticks;
}
