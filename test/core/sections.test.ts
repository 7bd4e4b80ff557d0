import { expect, test } from 'vitest';
import { FAILURE, Scene } from './support/scene.ts';

const later = { section: 2, prompt: 'Later' };
const GATE = 'slipway/checkpoint-1';

test.for([
  [{ tasks: { a: { run: 'a' }, b: { run: 'b' } } }, ''],
  [{ plan: { tasks: { a: { run: 'a' }, b: { run: 'b' } } } }, 'first/'],
])('a section lasts while anything in it works, though a part has failed: %j', async ([first, prefix]) => {
  const scene = await Scene.of({ tasks: { first: { section: 1, ...first }, later } });
  expect(scene.end(`${prefix}a`, FAILURE)).toEqual([`failed ${prefix}a`]);
  expect(scene.end(`${prefix}b`)).toContain(`started ${GATE}`);
});

test('a question holds its section until it is answered', async () => {
  const scene = await Scene.of({ tasks: { ask: { section: 1, ask: 'Go on?' }, later } });
  expect(scene.node(GATE).status).toBe('pending');
  expect(scene.send({ type: 'answer', id: 'ask', text: 'yes' })).toContain(`started ${GATE}`);
});

test('a blocked checkpoint holds the next section, whatever its joins', async () => {
  const tasks = { a: { section: 1, prompt: 'A' }, later: { ...later, needs: 'a', join: 'any' } };
  const scene = await Scene.of({ workspace: 'worktree', check: 'x', checkAt: 'checkpoints', repairs: 0, tasks });
  scene.end('a');
  scene.check();
  expect(scene.check({ culprit: GATE })).toEqual([`red ${GATE}`, `blocked ${GATE}: red`]);
  scene.retry(GATE);
  scene.end(GATE);
  expect(scene.check()).toContain('started later');
});

test("the checkpoint that is kept follows the most work, by the run's tier where a task has none", async () => {
  const tasks = {
    a: { section: 1, prompt: 'A' },
    b: { section: 2, prompt: 'B', tier: 4 },
    c: { section: 3, prompt: 'C' },
  };
  const scene = await Scene.of({
    workspace: 'worktree',
    check: 'x',
    checkAt: 'checkpoints',
    tier: 5,
    maxCheckpoints: 1,
    tasks,
  });
  scene.end('a');
  expect(scene.check()).toEqual(['done a', `check ${GATE}`]);
});
