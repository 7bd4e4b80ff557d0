import { reached } from '../../core/caps.ts';
import type { Measure } from '../../core/graph.ts';
import { type State, wantedPools } from '../../core/state.ts';
import { AGENTS } from '../../plan/subject.ts';
import type { BudgetStatus } from './types.ts';

const NAMES: Record<Measure, (amount: number) => string> = {
  usd: (usd) => `$${Number(usd.toFixed(4))}`.replace(/\.\d$/, '$&0'),
  tokens: (tokens) => `${tokens} tokens`,
  calls: (calls) => `${calls} ${calls === 1 ? 'call' : 'calls'}`,
};

export function budgetOf({ pools, ready }: State, notional = false): BudgetStatus[] {
  const pool = pools.get(AGENTS);
  if (!pool) return [];
  const isWanted = [...ready.values()].some(({ first }) => first && wantedPools(first).includes(AGENTS));
  return (Object.entries(pool.caps) as [Measure, number][]).map(([measure, limit]) => ({
    measure,
    limit,
    used: pool.used[measure],
    needsGrant: isWanted && reached(pool).includes(measure),
    ...(notional && measure === 'usd' && { notional }),
  }));
}

/** Says that the budget holds a task up, if it does. */
export function budgetProblem(state: State, notional: boolean): string | undefined {
  const spent = budgetOf(state, notional).filter(({ needsGrant }) => needsGrant);
  const amounts = spent.map(
    ({ measure, limit, used, notional }) =>
      `${NAMES[measure](used)} of ${NAMES[measure](limit)}${notional ? ' notional' : ''}`,
  );
  return spent.length > 0 ? `the budget is spent (${amounts.join(', ')})` : undefined;
}

/** The flags of the `grant` that would let the run go on. Empty when it needs none. */
export const grantFlags = (budget: BudgetStatus[]): string =>
  budget.flatMap(({ measure, needsGrant }) => (needsGrant ? `--${measure} N` : [])).join(' ');
