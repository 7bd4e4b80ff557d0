import { ROOT } from './graph.ts';
import type { Batch, State, Tip, Work } from './state.ts';

/** `key` is an effect's identity: carrying one out twice is the same as once. One that `mustEnd` is asked to stop. */
export type Effect = { key: string; mustEnd?: boolean } & (
  | { type: 'attempt'; node: Work }
  | { type: 'batch'; tip: Tip; batch: Batch }
  | { type: 'publish'; commit: string }
);

/** All that should be under way. It follows from the state alone, so recovery is no special case. */
export function effects(state: State): Effect[] {
  const wanted: Effect[] = [];
  for (const node of state.attempting) {
    const mustEnd = state.stopped || node.isRecalled;
    wanted.push({ type: 'attempt', key: `attempt ${node.index} ${node.attempts}`, mustEnd, node });
  }
  for (const tip of state.busyTips) {
    const { id, batch, batches } = tip;
    const mustEnd = state.stopped || batch?.isRecalled;
    if (batch) wanted.push({ type: 'batch', key: `batch ${id} ${batches}`, mustEnd, tip, batch });
  }
  const commit = unpublished(state);
  if (commit) wanted.push({ type: 'publish', key: 'publish', commit });
  return wanted;
}

/** The commit that the branch has yet to follow to. */
export function unpublished(state: State): string | undefined {
  const green = state.tips.get(ROOT)?.green;
  return green === state.published?.commit ? undefined : green;
}
