import { execFileSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { makeWorld } from '../support/world.ts';

test('what cannot be removed from its temporary folder does not cost a task its result', async () => {
  // Too deep for one path. It stands in for the files that a container leaves as root.
  const dig = `for (let i = 0; i < 30; i++) fs.mkdirSync(name = 'x'.repeat(200)), process.chdir(name)`;
  const world = makeWorld({
    'plan.json': JSON.stringify({ tasks: { a: { run: `touch made; cd "$TMPDIR"; node -e "${dig}"; true` } } }),
  });
  world.env.TMPDIR = join(world.root, 'tmp');
  mkdirSync(world.env.TMPDIR);
  const { code, stderr } = await world.slipway('run', 'plan.json');
  execFileSync('rm', ['-rf', world.env.TMPDIR]);
  expect([code, world.files('slipway/plan')], stderr).toEqual([0, ['made', 'plan.json']]);
});
