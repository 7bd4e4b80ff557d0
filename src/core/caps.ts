import type { Event, Refusal } from './events.ts';
import type { Amounts, Measure } from './graph.ts';
import { known, type Pool, type State, type Work } from './state.ts';

const measuresOf = (amounts: Amounts) => Object.keys(amounts) as Measure[];

/** The measures in which a pool has reached its cap. Attempts under way finish, so they can take it further. */
export function reached({ caps, used }: Pool): Measure[] {
  return measuresOf(caps).filter((measure) => used[measure] >= (caps[measure] ?? Infinity));
}

/** The dollars that are neither spent nor set aside for an attempt under way. */
export function unpromised({ caps, used, holders }: Pool): number {
  return caps.usd === undefined
    ? Infinity
    : [...holders].reduce((left, { share = 0 }) => left - share, caps.usd - used.usd);
}

/** Each slot that has none yet gets as much, so that the attempts under way cannot pass the cap together. */
export function shareFor(state: State, { spec }: Work): number | undefined {
  const pools = spec.takesShare ? spec.claim.pools.map((name) => known(state.pools, name)) : [];
  const slotsOf = ({ limit, holders }: Pool) => limit - [...holders].filter(({ share }) => share !== undefined).length;
  const share = Math.min(...pools.map((pool) => unpromised(pool) / slotsOf(pool)));
  return Number.isFinite(share) ? share : undefined;
}

/** A grant is that much more from here, however far the last attempts went past the cap. */
export function grant(state: State, name: string, amounts: Amounts): Event[] | Refusal {
  const pool = state.pools.get(name);
  const caps: Amounts = {};
  for (const measure of measuresOf(amounts)) {
    const [cap, amount] = [pool?.caps[measure], amounts[measure] ?? 0];
    if (!pool || cap === undefined)
      return {
        refused: `The run has no budget in ${measure}, so there is none to raise. \`slipway status\` says what it waits for.`,
      };
    if (!(amount > 0 && amount < Infinity)) return { refused: `A grant of ${measure} must be a number above zero.` };
    caps[measure] = Math.max(cap, pool.used[measure]) + amount;
  }
  return [{ type: 'capped', pool: name, caps }];
}
