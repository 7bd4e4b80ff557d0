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
    const began = performance.now();
    const expected = await unbroken();
    // By this machine's pace, so that on a slow one the kills do not all fall into the start of Node.
    const longestWait = (performance.now() - began) / 15;
    const random = seeded(SEED);
    const tally = { runs: 0, kills: 0, powerCuts: 0 };
    for (; tally.kills < KILLS; tally.runs++) {
      const world = await stage();
      let powerCuts = 0;
      const meddle = async (coordinator) => {
        if (tally.kills === KILLS) return;
        if (random.chance(0.9)) await coordinator.prints(/./);
        // The wait is the instant of the kill, and nothing depends on what has happened by then.
        if (await Promise.race([coordinator.ended, sleep((random.between(0, 1000) / 1000) * longestWait)])) return;
        const isPowerCut = powerCuts < MOST_POWER_CUTS && random.chance(IS_FULL ? 0.1 : 0.5);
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
