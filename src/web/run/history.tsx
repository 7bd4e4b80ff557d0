import { useState } from 'react';
import { Icon } from '../parts/icon.tsx';
import { goTo, linkTo, type Route } from '../route.ts';
import { clock } from '../words.ts';

/** A slider over the journal's transactions, whose right end is the present. */
export function History({ route, last, time }: { route: Route; last: number; time: number }) {
  // The address changes a moment later than the slider.
  const [dragged, setDragged] = useState<{ from?: number; to: number }>();
  const position = dragged && dragged.from === route.at ? dragged.to : (route.at ?? last);
  const move = (to: number) => {
    setDragged(to < last ? { from: route.at, to } : undefined);
    location.replace(linkTo({ ...route, at: to < last ? to : undefined }));
  };
  const toNow = () => {
    setDragged(undefined);
    goTo({ ...route, at: undefined });
  };
  return (
    <div className={route.at ? 'history past' : 'history'}>
      <Icon name="history" />
      <input
        type="range"
        aria-label="History"
        aria-valuetext={route.at ? clock(time) : 'now'}
        min={1}
        max={last}
        value={position}
        onChange={({ target }) => move(Number(target.value))}
      />
      <output>{route.at ? clock(time) : 'Now'}</output>
      {route.at && (
        <button type="button" onClick={toNow}>
          Back to now
        </button>
      )}
    </div>
  );
}
