import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startPuppets } from '../support/puppets.ts';
import { makeWorld } from '../support/world.ts';

/** A plan whose Claude Code notes its share, and then does as `line` says at no cost. */
function project(plan, line) {
  const world = makeWorld({ 'plan.json': JSON.stringify({ budget: { usd: 12 }, ...plan }) });
  const result = { type: 'result', total_cost_usd: 0, result: 'OUTCOME: changed - a file' };
  const script = `#!/bin/sh
[ "$1" != auth ] || exit
read prompt
for word; do case $word in --max-budget-usd=*) share=\${word#*=};; esac; done
echo "$SLIPWAY_TASK $share" >> ${world.root}/shares
(${line}) < /dev/null > /dev/null
echo '${JSON.stringify({ type: 'system', subtype: 'init', session_id: 's' })}'
echo '${JSON.stringify(result)}'`;
  writeFileSync(join(world.env.PATH, 'claude'), script, { mode: 0o755 });
  return world;
}

test('an agent that takes no share leaves one for the next task in its slot', async () => {
  const puppets = await startPuppets();
  const tasks = {
    first: { agent: 'other', prompt: 'Work' },
    long: { agent: 'claude', prompt: 'Work' },
    next: { agent: 'claude', prompt: 'Work', needs: 'first' },
  };
  const world = project({ jobs: 2, agents: { other: { command: puppets.agent } }, tasks }, puppets.agent);
  const running = world.start('run', 'plan.json');
  const [first, long] = await Promise.all(['first', 'long'].map(puppets.next));
  expect(world.read('../shares')).toBe('long 6.000000\n');
  await first.finish({ first: '' });
  await (await puppets.next('next')).finish({ next: '' });
  await long.finish({ long: '' });
  expect((await running.ended).code).toBe(0);
});

test("the repair of a winner's work is held to a share too", async () => {
  const puppets = await startPuppets();
  const race = { lost: { run: 'false' }, won: { agent: 'claude', prompt: 'Work' } };
  const tasks = { a: { race }, b: { prompt: 'Work' } };
  const agents = { other: { command: puppets.agent } };
  const world = project({ agent: 'other', agents, jobs: 2, check: 'test ! -f a || test ! -f b', tasks }, puppets.agent);
  const running = world.start('run', 'plan.json');
  const [won, b] = await Promise.all(['a/won', 'b'].map(puppets.next));
  await b.finish({ b: '' });
  await running.prints('✓ b');
  await won.finish({ a: '' });
  await puppets.next('a/(land)');
  expect(world.read('../shares')).toContain('a/(land) 6.000000');
});

test('a share is never rounded to nothing', async () => {
  const world = project({ budget: { usd: 1e-7 }, tasks: { a: { agent: 'claude', prompt: 'Work' } } }, 'touch a');
  await world.slipway('run', 'plan.json');
  expect(world.read('../shares')).toBe('a 0.000001\n');
});
