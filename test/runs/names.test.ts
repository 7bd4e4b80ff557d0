import { expect, test } from 'vitest';
import { makeWorld } from '../support/world.ts';

test('an item goes by its title too, unless others share it', async () => {
  const world = makeWorld(
    {
      'plan.yaml': `tasks:
  each: { forEach: [a.js, b.js, b.js], do: { title: "\${{ item }}", run: "false" } }`,
    },
    { git: false },
  );
  await world.slipway('run', 'plan.yaml');
  expect((await world.slipway('why', 'a.js')).stdout).toContain('each/1');
  expect((await world.slipway('retry', 'a.js')).code).toBe(0);
  expect((await world.slipway('why', 'b.js')).stderr).toContain('give an id: each/2, each/3.');
  expect((await world.slipway('why', 'src/other.js')).stderr).toContain('`slipway status` lists its tasks.');
});
