import { statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { ROOT } from '../../core/graph.ts';
import { known } from '../../core/state.ts';
import type { Run } from '../run/index.ts';
import { steerByFile } from './file.ts';
import { planFile } from './list.ts';
import type { Steered } from './steer.ts';

const LOOK = 100;
/** How long a file has to lie still before it counts as saved, in milliseconds. */
const QUIET = 400;

export interface Watch {
  /** Whether the file has changed, and that has not been dealt with yet. */
  isBusy(): boolean;
  /** It is not done while the last save stands refused. At rest, it is not done, and nothing in it can move by itself. */
  standing(): { isDone: boolean; isAtRest: boolean };
  end(): Promise<void>;
}

/** Applies each save of the plan file, beside a coordinator. It looks at the path, so a save by rename is one like any other. */
export function watchPlan(run: Run, tell: (outcome: Steered | Error) => void): Watch {
  const stamp = () => {
    try {
      const { ino, size, mtimeMs, ctimeMs } = statSync(planFile(run));
      return [ino, size, mtimeMs, ctimeMs].join();
    } catch {
      return 'unreadable';
    }
  };
  let applied: string | undefined;
  /** How many edits the run had when the last save was refused. A later one may have applied it after all. */
  let refusedAt: number | undefined;
  const isDue = (seen: string) => seen !== applied || (refusedAt !== undefined && refusedAt < run.state.edits.length);
  const apply = async (seen: string) => {
    const edits = run.state.edits.length;
    const outcome = await steerByFile(run, { isMeant: false }).catch((error: Error) => error);
    applied = seen;
    refusedAt = outcome instanceof Error ? edits : undefined;
    tell(outcome);
  };

  let isOver = false;
  const loop = async () => {
    for (let seen = applied, since = 0; !isOver; await sleep(LOOK)) {
      const now = stamp();
      if (now !== seen) [seen, since] = [now, performance.now()];
      else if (isDue(now) && performance.now() - since >= QUIET) await apply(now);
    }
  };
  const looping = loop();
  return {
    isBusy: () => isDue(stamp()),
    standing() {
      const { status, motions } = known(run.state.nodes, ROOT);
      const isDone = status === 'done' && refusedAt === undefined;
      return { isDone, isAtRest: !isDone && motions.moving === 0 };
    },
    end() {
      isOver = true;
      return looping;
    },
  };
}
