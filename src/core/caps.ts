import type { Event, Refusal } from './events.ts';
import type { Amounts, Measure } from './graph.ts';
import type { Pool, State } from './state.ts';

const measuresOf = (amounts: Amounts) => Object.keys(amounts) as Measure[];

/** The measures in which a pool has reached its cap. Attempts under way finish, so they can take it further. */
export function reached({ caps, used }: Pool): Measure[] {
  return measuresOf(caps).filter((measure) => used[measure] >= (caps[measure] ?? Infinity));
}

/** A grant is that much more from here, however far the last attempts went past the cap. */
export function grant(state: State, name: string, amounts: Amounts): Event[] | Refusal {
  const pool = state.pools.get(name);
  const caps: Amounts = {};
  for (const measure of measuresOf(amounts)) {
    const [cap, amount] = [pool?.caps[measure], amounts[measure] ?? 0];
    if (!pool || cap === undefined) return { refused: `The run has no budget in ${measure}.` };
    if (!(amount > 0 && amount < Infinity)) return { refused: `A grant of ${measure} must be a number above zero.` };
    caps[measure] = Math.max(cap, pool.used[measure]) + amount;
  }
  return [{ type: 'capped', pool: name, caps }];
}
