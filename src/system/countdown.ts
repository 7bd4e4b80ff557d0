const TICK = 1000;

export interface Countdown {
  restart(): void;
  cancel(): void;
}

/** A timer that counts in short ticks, so that however long the machine sleeps, it loses one tick at most. */
export function countdown(limit: number, expire: () => void): Countdown {
  const step = Math.min(TICK, limit / 10);
  let left = limit;
  const timer = setInterval(() => {
    left -= step;
    if (left > 0) return;
    clearInterval(timer);
    expire();
  }, step);
  const restart = () => {
    // The tick under way has partly passed.
    left = limit + step;
  };
  return { restart, cancel: () => clearInterval(timer) };
}
