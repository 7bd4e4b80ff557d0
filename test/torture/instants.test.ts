import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { seeded } from '../core/support/random.ts';
import { drive, IS_FULL, processesOf, SEED, stage, TIME_LIMIT, unbroken } from './ordeal.ts';

const KILLS = IS_FULL ? 500 : 8;
/** A task is started again three times, and no more. */
const MOST_POWER_CUTS = 3;

/** Until none is left, as those that are not yet dead start others. */
function killAll(world) {
  for (let left = processesOf(world); left.length > 0; left = processesOf(world)) {
    for (const signal of ['SIGSTOP', 'SIGKILL']) {
      for (const { pid } of left) {
        try {
          process.kill(pid, signal);
        } catch {
          // It has just ended.
        }
      }
    }
  }
}

test.runIf(process.platform === 'linux')(
  'SIGKILL at random instants, of the coordinator or of every process, leaves the outcome of an unbroken run',
  async () => {
    const expected = await unbroken();
    const random = seeded(SEED);
    const tally = { runs: 0, kills: 0, powerCuts: 0 };
    for (; tally.kills < KILLS; tally.runs++) {
      const world = await stage();
      let powerCuts = 0;
      const meddle = async (coordinator) => {
        // The wait is the instant of the kill, and nothing depends on what has happened by then.
        const isOver =
          tally.kills === KILLS || (await Promise.race([coordinator.ended, sleep(random.between(200, 1400))]));
        if (isOver) return;
        const isPowerCut = powerCuts < MOST_POWER_CUTS && random.chance(IS_FULL ? 0.2 : 0.5);
        if (isPowerCut) killAll(world);
        else process.kill(coordinator.pid, 'SIGKILL');
        powerCuts += Number(isPowerCut);
        tally.kills++;
      };
      expect(await drive(world, meddle)).toEqual(expected);
      tally.powerCuts += powerCuts;
    }
    if (IS_FULL) console.log(tally);
  },
  TIME_LIMIT,
);
