import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { makeWorld } from '../support/world.ts';
import { arm, drive, IS_FULL, stage, TIME_LIMIT, unbroken } from './ordeal.ts';

/** A task survives three deaths, so it takes many runs to reach every boundary of its jobs. */
test
  .runIf(process.platform === 'linux')
  .each(IS_FULL ? [[['coordinator']], [['supervisor']]] : [[['coordinator', 'supervisor']]])(
  'SIGKILL of the %s at commits and effects leaves the outcome of an unbroken run',
  async (victims) => {
    const expected = await unbroken();
    const graves = join(makeWorld().root, 'graves');
    let [runs, kills] = [0, 0];
    for (let isNews = true; isNews; runs++) {
      const world = await stage();
      arm(world, victims, IS_FULL ? 1 : 0.02, graves);
      expect(await drive(world)).toEqual(expected);
      isNews = IS_FULL && victims.includes('supervisor') && readdirSync(graves).length > kills;
      kills = readdirSync(graves).length;
    }
    expect(kills).toBeGreaterThan(10);
    if (IS_FULL) console.log(`${victims}: ${kills} boundaries, in ${runs} runs`);
  },
  TIME_LIMIT,
);
