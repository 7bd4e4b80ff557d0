import { timeLeftReader } from '../engine/forecast/time-left.ts';
import type { Project } from '../engine/project/home.ts';
import type { Run } from '../engine/run/index.ts';

const OFTEN = 3000;
/** A forecast holds the coordinator up, so it gets this share of the time at most. */
const SHARE = 0.02;

/** Each call gives the seconds that are left, counting down between forecasts. A run that ends at once gets none. */
export function countdown(project: Project, run: Run): () => number | undefined {
  const read = timeLeftReader(project, run);
  // It reads other runs' journals too, and a damaged one of those must not end this run.
  const look = () => {
    try {
      return read();
    } catch {
      return undefined;
    }
  };
  let due = Date.now() + OFTEN;
  let endsAt: number | undefined;
  return () => {
    const now = Date.now();
    if (now >= due) {
      const seconds = run.state.stopped ? undefined : look();
      endsAt = seconds ? now + seconds * 1000 : undefined;
      due = now + Math.max(OFTEN, (Date.now() - now) / SHARE);
    }
    return endsAt && Math.max(0, endsAt - now) / 1000;
  };
}
