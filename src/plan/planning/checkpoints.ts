import type { FullSettings } from '../defaults.ts';
import { allTasks, type CheckpointTask, type Task } from '../task.ts';
import { TIER_SECONDS, USUAL_TIER } from './tiers.ts';

const DOCS = /\.(mdx?|txt|rst|adoc)$|(^|[\\/])(docs?|openspec|\.claude)[\\/]/i;

export const SKIPS = {
  docs: 'only docs change in it',
  red: 'the tests that were written first cannot pass yet',
  cap: 'the checkpoints that `maxCheckpoints` allows go where more work is at stake',
  solo: 'solo mode has none',
};

/** A checkpoint that Slipway placed, with the tasks since the one before. */
export interface Boundary {
  checkpoint: CheckpointTask;
  tasks: Task[];
}

/** The checkpoints that only keep the order, each with the reason why it checks nothing. */
export function skipsAt(boundaries: Boundary[], { solo, maxCheckpoints = Infinity }: FullSettings): Map<Task, string> {
  const skips = new Map<Task, string>();
  const kept: { checkpoint: Task; stake: number }[] = [];
  let stake = 0;
  for (const { checkpoint, tasks } of boundaries) {
    const work = allTasks(tasks).filter((task) => task.kind !== 'group' && !task.done && !task.aside);
    const code = work.filter((task) => !isDocs(task));
    for (const task of code) stake += TIER_SECONDS[(task.kind === 'prompt' && task.tier) || USUAL_TIER];
    const reason = solo === true ? SKIPS.solo : code.length === 0 ? SKIPS.docs : checkpoint.skipped;
    if (reason) skips.set(checkpoint, reason);
    else {
      kept.push({ checkpoint, stake });
      stake = 0;
    }
  }

  // The one with the least unchecked work behind it goes first, and the next takes that work over.
  while (kept.length > maxCheckpoints) {
    const least = kept.reduce((one, other) => (other.stake < one.stake ? other : one));
    const place = kept.indexOf(least);
    kept.splice(place, 1);
    const next = kept[place];
    if (next) next.stake += least.stake;
    skips.set(least.checkpoint, SKIPS.cap);
  }
  return skips;
}

const isDocs = (task: Task): boolean =>
  'paths' in task && task.paths.length > 0 && task.paths.every((path) => DOCS.test(path));
