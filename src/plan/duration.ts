// A Plan holds milliseconds, and people write `1h30m`.

export const MILLISECONDS: Record<string, number> = { h: 3_600_000, m: 60_000, s: 1000, ms: 1 };

/** Node's timers fire at once when set beyond 2^31 ms, a little under 25 days. */
export const LONGEST_TIMER = 576 * 3_600_000;

/** A bare number counts seconds. */
export function milliseconds(duration: string | number): number {
  if (!Number.isNaN(Number(duration))) return Math.round(Number(duration) * 1000);
  const parts = [...String(duration).matchAll(/([\d.]+) ?(h|ms|m|s)/g)];
  return Math.round(parts.reduce((sum, [, amount, unit = '']) => sum + Number(amount) * (MILLISECONDS[unit] ?? 0), 0));
}

/** As it is written in a plan. */
export function duration(milliseconds: number): string {
  let [text, rest] = ['', Math.ceil(milliseconds)];
  for (const [unit, size] of Object.entries(MILLISECONDS)) {
    if (rest >= size) text += `${Math.floor(rest / size)}${unit}`;
    rest %= size;
  }
  return text || '0s';
}
