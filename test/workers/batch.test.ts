import { expect, test } from 'vitest';
import { byTask, makeWorld } from '../support/world.ts';

test('work that breaks the setup does not land, though the check would pass', async () => {
  const plan = {
    setup: 'test ! -f broken',
    setupInputs: 'broken',
    check: 'true',
    tasks: { a: { run: 'touch broken' } },
  };
  const world = makeWorld({ 'plan.json': JSON.stringify(plan) });
  const { json } = await world.slipway('run', 'plan.json', '--json');
  expect([byTask(json, 'reason').a, world.files(json.branch)]).toEqual([
    expect.stringContaining('the setup (test ! -f broken) exited 1'),
    ['plan.json'],
  ]);
});

test('a check that has timed out is not run again in case it is flaky', async () => {
  const plan = { checkTimeout: '100ms', check: 'sleep 600', newProject: true, tasks: { a: { run: 'touch a' } } };
  const world = makeWorld({ 'plan.json': JSON.stringify(plan) });
  const { json } = await world.slipway('run', 'plan.json', '--json');
  expect(json.status).toBe('blocked');
  expect(world.sh('grep -rl "still running after" "$SLIPWAY_HOME"')).toContain('activity.jsonl');
  expect(world.sh('grep -rl "in case it is flaky" "$SLIPWAY_HOME"; true')).toBe('');
});
