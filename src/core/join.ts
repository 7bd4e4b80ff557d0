export type Join = 'all' | 'any' | 'settled' | { quorum: number };

/** What a node means to those that depend on it. `stuck` is unsettled, and cannot move without a person. */
export type Outcome = 'open' | 'stuck' | 'done' | 'failed' | 'skipped';

export type Tally = Record<Outcome, number>;

export const emptyTally = (): Tally => ({ open: 0, stuck: 0, done: 0, failed: 0, skipped: 0 });

/**
 * What one source does to each join:
 *
 * | source  | all      | any, quorum                       | settled |
 * |---------|----------|-----------------------------------|---------|
 * | done    | counts   | counts                            | counts  |
 * | failed  | holds it | holds it, if too few others count | counts  |
 * | skipped | skips it | skips it, if too few are left     | counts  |
 *
 * A cancelled source counts as skipped, and an optional one that failed as done.
 * A failure never skips, because mending the source has to revive what depends on it.
 */
export function judge(join: Join, { open, stuck, done, failed, skipped }: Tally): 'go' | 'wait' | 'stuck' | 'skip' {
  if (join === 'settled') return stuck > 0 ? 'stuck' : open > 0 ? 'wait' : 'go';
  const sources = open + stuck + done + failed + skipped;
  const wanted = join === 'all' ? sources : Math.min(sources, join === 'any' ? 1 : join.quorum);
  if (done >= wanted) return 'go';
  if (sources - skipped < wanted) return 'skip';
  return done + open >= wanted ? 'wait' : 'stuck';
}
