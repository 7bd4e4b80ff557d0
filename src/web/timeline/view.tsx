import { useLayoutEffect, useRef, useState } from 'react';
import { useTimeOf } from '../data.ts';
import { Empty } from '../parts/bits.tsx';
import { Icon } from '../parts/icon.tsx';
import { linkTo, type RunRoute } from '../route.ts';
import type { Board, Span } from '../types.ts';
import { duration } from '../words.ts';
import { type Bar, barsOf, inLanes, ticksOf } from './bars.ts';
import { Costs, Queue } from './ledger.tsx';

const MOST_ZOOM = 512;
/** The share of the width that the past keeps, however far the forecast goes. */
const LEAST_PAST = 0.45;
const ROWS = { checks: 'Checks', people: 'Questions', limits: 'Limits' };
const LEGEND = { work: 'Work', repair: 'Repair', check: 'Check', wait: 'Waiting', bad: 'Setback', ahead: 'Forecast' };

export function Timeline({ board, route, forecast }: { board: Board; route: RunRoute; forecast: Span[] }) {
  const [zoom, setZoom] = useState(1);
  const [showsAll, setShowsAll] = useState(false);
  const now = useTimeOf(board, route);
  const { startedAt } = board;
  const ahead = forecast.flatMap((span) =>
    (span.end ?? 0) > now ? { ...span, start: Math.max(span.start, now) } : [],
  );
  const last = ahead.reduce((latest, span) => Math.max(latest, span.end ?? 0), now);
  const horizon = startedAt + (now - startedAt) / LEAST_PAST;
  const end = showsAll ? last : Math.min(last, horizon);
  return (
    <section className="sheet" aria-label="Timeline">
      <div className="box timeline">
        <header>
          <h2>Timeline</h2>
          <ul className="key">
            {Object.entries(LEGEND).map(([kind, name]) => (
              <li key={kind}>
                <span className={`bar ${kind}`} />
                {name}
              </li>
            ))}
          </ul>
          {last > horizon && (
            <label className="flag">
              <input type="checkbox" checked={showsAll} onChange={({ target }) => setShowsAll(target.checked)} />
              To the end
            </label>
          )}
          <button
            type="button"
            className="quiet"
            aria-label="Zoom out"
            disabled={zoom === 1}
            onClick={() => setZoom(zoom / 2)}
          >
            <Icon name="minus" />
          </button>
          <button
            type="button"
            className="quiet"
            aria-label="Zoom in"
            disabled={zoom === MOST_ZOOM}
            onClick={() => setZoom(zoom * 2)}
          >
            <Icon name="plus" />
          </button>
        </header>
        {board.spans.length === 0 ? (
          <Empty title="Nothing has started yet" />
        ) : (
          <Chart {...{ board, route, ahead, now, zoom }} length={Math.max(1, end - startedAt)} />
        )}
      </div>
      <div className="ledger">
        <Queue board={board} route={route} />
        <Costs board={board} route={route} />
      </div>
    </section>
  );
}

interface ChartProps {
  board: Board;
  route: RunRoute;
  ahead: Span[];
  now: number;
  length: number;
  zoom: number;
}

function Chart({ board: { spans, startedAt, status }, route, ahead, now, length, zoom }: ChartProps) {
  const scroller = useRef<HTMLElement>(null);
  const [view, setView] = useState({ left: 0, width: 0 });
  useLayoutEffect(() => {
    const element = scroller.current as HTMLElement;
    const measure = () => setView({ left: element.scrollLeft, width: element.clientWidth });
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    element.addEventListener('scroll', measure);
    return () => observer.disconnect();
  }, []);
  // The middle of the view stays where it is.
  const zoomed = useRef(zoom);
  useLayoutEffect(() => {
    const element = scroller.current as HTMLElement;
    // Setting it at any other time would cut a smooth scroll short.
    if (zoom === zoomed.current) return;
    element.scrollLeft = ((view.left + view.width / 2) * zoom) / zoomed.current - view.width / 2;
    zoomed.current = zoom;
  }, [zoom, view]);

  const width = view.width * zoom;
  const scale = {
    origin: startedAt,
    perMillisecond: (width - 12) / length,
    left: view.left,
    right: view.left + view.width,
  };
  const past = spans.map((span) => ({ ...span, end: span.end ?? now }));
  const isAhead = new Set(ahead);
  const lanes = inLanes([...past, ...ahead]).map((lane, index, all) => {
    const { row } = lane[0] as Span;
    const name = typeof row === 'number' ? `Agent ${row}` : ROWS[row];
    return { key: index, name: all[index - 1]?.[0]?.row === row ? '' : name, lane };
  });
  const draw = (lane: Span[], more: '' | 'ahead') =>
    barsOf(
      lane.filter((span) => isAhead.has(span) === Boolean(more)),
      scale,
    ).map((bar) => <BarView key={bar.id} bar={bar} more={more} route={route} />);
  return (
    <div className="chart">
      <ul className="names">
        {lanes.map(({ key, name }) => (
          <li key={key}>{name}</li>
        ))}
      </ul>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls. */}
      <section ref={scroller} className="tracks" aria-label="Tracks" tabIndex={0}>
        <div style={{ width }}>
          <div className="axis">
            {ticksOf(scale).map(({ time, x }) => (
              <span key={time} style={{ left: x }}>
                {duration(time)}
              </span>
            ))}
          </div>
          {lanes.map(({ key, lane }) => (
            <div key={key} className="track">
              {draw(lane, '')}
              {draw(lane, 'ahead')}
            </div>
          ))}
          {status === 'running' && <span className="now" style={{ left: (now - startedAt) * scale.perMillisecond }} />}
        </div>
      </section>
    </div>
  );
}

function BarView({
  bar: { kind, isBad, task, label, start, end = start, x, width },
  more,
  route,
}: {
  bar: Bar;
  more: string;
  route: RunRoute;
}) {
  const title = `${label}: ${more && 'about '}${duration(end - start)}`;
  const props = {
    title,
    style: { left: x, width },
    className: `bar ${more || kind} ${isBad ? 'bad' : ''} ${task && task === route.task ? 'chosen' : ''}`,
  };
  const text = width > 34 && <span>{label}</span>;
  // The keyboard goes through the list of tasks, not through every bar.
  return task ? (
    <a
      {...props}
      href={linkTo({ ...route, task })}
      tabIndex={kind === 'wait' || width < 24 ? -1 : undefined}
      aria-label={title}
    >
      {text}
    </a>
  ) : (
    <span {...props}>{text}</span>
  );
}
