import { readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { pack, unpack } from '../../src/workers/temporal/parcel.ts';
import { makeWorld } from '../support/world.ts';

test('a folder travels with its links, hard and soft', async () => {
  const files = Object.fromEntries(Array.from({ length: 100 }, (_, index) => [`from/store/${index}`, `${index}`]));
  const world = makeWorld(files, { git: false });
  world.sh('cd from; cp -rl store one; cp -rl store two; cp -s /bin/sh python; cp -s python python3');
  await unpack(await pack(world.repo, [join(world.repo, 'from')]), join(world.repo, 'to'));
  expect(['store', 'one', 'two'].map((folder) => world.read(`to/from/${folder}/99`))).toEqual(['99', '99', '99']);
  expect(['python', 'python3'].map((link) => readlinkSync(join(world.repo, 'to/from', link)))).toEqual([
    '/bin/sh',
    'python',
  ]);
});
