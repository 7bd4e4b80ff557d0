import { useEffect, useRef, useState } from 'react';
import { Icon } from '../parts/icon.tsx';
import { goTo, linkTo, type Route } from '../route.ts';
import { clock } from '../words.ts';

/** A browser ignores a page that changes its address more than 200 times in ten seconds, as a drag would. */
const BETWEEN_MOVES = 80;

/** A slider over the journal's transactions, whose right end is the present. */
export function History({ route, last, time }: { route: Route; last: number; time: number }) {
  // The address changes a moment later than the slider.
  const [dragged, setDragged] = useState<number>();
  const next = useRef<{ link?: string; timer?: number }>({}).current;
  const move = (to: number) => {
    setDragged(to < last ? to : Infinity);
    next.link = linkTo({ ...route, at: to < last ? to : undefined });
    next.timer ??= window.setTimeout(() => {
      next.timer = undefined;
      location.replace(next.link as string);
    }, BETWEEN_MOVES);
  };
  // biome-ignore lint/correctness/useExhaustiveDependencies: a new address is the reason to go by it again.
  useEffect(() => {
    if (next.timer === undefined) setDragged(undefined);
  }, [route.at, next]);
  useEffect(() => () => clearTimeout(next.timer), [next]);
  return (
    <div className={route.at ? 'history past' : 'history'}>
      <Icon name="history" />
      <input
        type="range"
        aria-label="History"
        aria-valuetext={route.at ? clock(time) : 'now'}
        min={1}
        max={last}
        value={Math.min(last, dragged ?? route.at ?? last)}
        onChange={({ target }) => move(Number(target.value))}
      />
      <output>{route.at ? clock(time) : 'Now'}</output>
      {route.at && (
        <button type="button" onClick={() => goTo({ ...route, at: undefined })}>
          Back to now
        </button>
      )}
    </div>
  );
}
