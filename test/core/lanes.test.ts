import { describe, expect, test } from 'vitest';
import { backTo, FAILURE, Scene } from './support/scene.ts';

/** Prompts, each of which needs the one before. */
const chain = (...tasks) =>
  Object.fromEntries(
    tasks.map((more, at) => [`t${at}`, { prompt: 'Do', ...(at > 0 && { needs: `t${at - 1}` }), ...more }]),
  );
const tiers = (...numbers) => chain(...numbers.map((tier) => ({ tier })));

/** Ends each attempt in turn, and gives each task's lane. */
async function lanesOf(tasks, settings = {}) {
  const scene = await Scene.of({ ...settings, tasks });
  for (let [node] = scene.state.attempting; node; [node] = scene.state.attempting) scene.end(node.spec.id);
  return Object.keys(tasks).map((id) => scene.node(id).lane?.id);
}

describe('a warm agent', () => {
  test.for([
    [1, 8],
    [2, 8],
    [3, 6],
    [4, 4],
    [5, 8],
    [undefined, 6],
  ])('of tier %s takes %i tasks', async ([tier, cap]) => {
    expect(await lanesOf(tiers(...Array(cap + 1).fill(tier)))).toEqual([...Array(cap).fill(1), 2]);
  });

  test('keeps to the cap of its highest tier, counting the task that asks', async () => {
    expect(await lanesOf(tiers(2, 2, 2, 2, 4))).toEqual([1, 1, 1, 1, 2]);
    expect(await lanesOf(tiers(4, 2, 2, 2, 2))).toEqual([1, 1, 1, 1, 2]);
  });

  test('has a cap that can be lowered, but not raised', async () => {
    expect(await lanesOf(tiers(2, 2, 2), { tasksPerAgent: 2 })).toEqual([1, 1, 2]);
    expect(await lanesOf(tiers(2, 2), { tasksPerAgent: 1 })).toEqual([1, 2]);
    expect(await lanesOf(tiers(4, 4, 4, 4, 4), { tasksPerAgent: 99 })).toEqual([1, 1, 1, 1, 2]);
  });

  test('is let go when it is full, so that it keeps no worktree', async () => {
    const scene = await Scene.of({ tasksPerAgent: 2, tasks: tiers(2, 2) });
    scene.end('t0');
    scene.end('t1');
    expect([scene.node('t1').lane?.tasks, scene.state.warm.size]).toEqual([2, 0]);
  });

  test('takes no task that needs a stronger model, and the weakest that will do is chosen', async () => {
    expect(await lanesOf(tiers(1, 3, 5, 1, 4))).toEqual([1, 2, 3, 1, 2]);
    expect(await lanesOf(tiers(5, 1))).toEqual([1, 1]);
  });

  test("goes by the user's table", async () => {
    const agents = { claude: { tiers: { 4: { model: 'opus' } } } };
    expect(await lanesOf(tiers(3, 4, 5), { agents })).toEqual([1, 2, 2]);
  });

  test.for([
    ['a role with a model', { junior: { model: 'haiku' } }, { agent: 'junior' }],
    ['a table that does not rise', { claude: { model: 'haiku', tiers: { 4: { model: 'opus' } } } }, {}],
  ])('of %s is not taken for a strong one', async ([, agents, first]) => {
    expect(await lanesOf(chain({ tier: 5, ...first }, { tier: 4 }), { agents })).toEqual([1, 2]);
  });

  test.for([{ agent: 'codex' }, { model: 'other' }, { instructions: 'Be brief.' }, { fresh: true }])(
    'does not take a task with %j',
    async (more) => {
      expect(await lanesOf(chain({}, more))).toEqual([1, 2]);
    },
  );

  test.for([{ readonly: true }, { gate: 'agent' }, { verbatim: true }, { cache: true }, { workspace: 'temp' }])(
    'neither takes nor comes of a task with %j',
    async (more) => {
      expect(await lanesOf(chain({}, more, {}))).toEqual([1, undefined, 1]);
    },
  );

  test('is never a competitor, or a judge, even one that edits', async () => {
    const tournament = { a: { prompt: 'A' }, b: { prompt: 'B' } };
    const contest = { needs: 'first', tournament, judge: { prompt: 'Join' }, combine: true };
    const scene = await Scene.of({ tasks: { first: { prompt: 'First' }, contest } });
    scene.end('first');
    scene.end('contest/a contest/b');
    expect(['a', 'b', 'judge'].map((id) => scene.node(`contest/${id}`).lane?.id)).toEqual([undefined, undefined, 2]);
  });

  test('is the one that did the task before, of those alike', async () => {
    const scene = await Scene.of({ tasks: { a: { prompt: 'A' }, b: { prompt: 'B' }, c: { prompt: 'C', needs: 'b' } } });
    scene.end('a b');
    expect(scene.node('c').lane).toBe(scene.node('b').lane);
  });

  test('makes room for a new one, so that warm and working stay within jobs', async () => {
    const scene = await Scene.of({ jobs: 1, tasks: tiers(1, 3, 1) });
    scene.end('t0');
    expect(scene.state.warm.size).toBe(0);
    scene.end('t1');
    expect(scene.node('t2').lane.id).toBe(2);
  });

  test('is warm only once its work has landed, and keeps its worktree', async () => {
    const tasks = { a: { prompt: 'A', tier: 5 }, b: { prompt: 'B' }, c: { prompt: 'C', needs: 'b' } };
    const scene = await Scene.of({ workspace: 'worktree', check: 'true', tasks });
    scene.end('a', FAILURE);
    scene.end('b');
    expect(scene.state.warm.size).toBe(0);
    scene.check();
    expect([scene.node('c').lane.id, scene.node('c').seat]).toEqual([2, 2]);
  });

  test('never makes a task wait while a slot is free', async () => {
    const tasks = { a: { prompt: 'A' }, b: { prompt: 'B' } };
    const scene = await Scene.of({ jobs: 1, workspace: 'worktree', check: 'true', tasks });
    expect(scene.end('a')).toEqual(['check a', 'started b']);
  });
});

test('a conversation whose work a person overruled is not handed on', async () => {
  const tasks = { a: { prompt: 'A' }, b: { prompt: 'B', needs: 'a' } };
  const scene = await Scene.of({ workspace: 'worktree', check: 'true', tasks });
  scene.end('a');
  scene.send({
    type: 'batchEnded',
    tip: scene.tip.id,
    batch: scene.tip.batches,
    result: { type: 'blocked', reason: '' },
  });
  expect(scene.act({ type: 'attest', id: 'a', lands: false })).toEqual(['done a', 'started b']);
  expect(scene.node('b').lane.id).toBe(2);
});

test('a failure costs only its own task, whose retry finds its conversation', async () => {
  const scene = await Scene.of({ jobs: 1, tasks: { a: { prompt: 'A' }, b: { prompt: 'B' }, c: { prompt: 'C' } } });
  scene.end('a');
  expect(scene.end('b', FAILURE)).toEqual(['failed b', 'started c']);
  scene.end('c');
  scene.retry('b');
  expect(['a', 'b', 'c'].map((id) => scene.node(id).lane.id)).toEqual([1, 1, 2]);
  expect(scene.node('b').lane.tasks).toBe(2);
});

test('work that is done again never shares a conversation with the task that has it now', async () => {
  const scene = await Scene.of({
    tasks: {
      target: { prompt: 'Build' },
      next: { prompt: 'More', needs: 'target' },
      review: { prompt: 'Review', needs: 'next', sendBack: 'target' },
      other: { prompt: 'Other', needs: { task: 'next', redo: false } },
    },
  });
  scene.end('target');
  scene.end('next');
  scene.end('review', backTo('target'));
  scene.end('target');
  expect(['target', 'review', 'other', 'next'].map((id) => scene.node(id).lane?.id)).toEqual([
    undefined,
    undefined,
    1,
    2,
  ]);
});

describe('solo', () => {
  test('is one uncapped lane, one task after another, even with slots free', async () => {
    const tasks = Object.fromEntries(Array.from({ length: 12 }, (_, at) => [`t${at}`, { prompt: 'Do', tier: 4 }]));
    expect((await Scene.of({ solo: true, tasks })).opening).toEqual(['started t0']);
    expect(await lanesOf(tasks, { solo: true })).toEqual(Array(12).fill(1));
  });
});

test('a run halts past its number of failures, and goes on when one is retried', async () => {
  const tasks = Object.fromEntries(['a', 'b', 'c', 'd'].map((id) => [id, { prompt: id }]));
  const scene = await Scene.of({ jobs: 1, maxFailures: 1, tasks });
  expect(scene.end('a', FAILURE)).toEqual(['failed a', 'started b']);
  expect(scene.end('b', FAILURE)).toEqual(['failed b']);
  expect(scene.retry('a')).toEqual(['started a']);
  expect(scene.end('a')).toEqual(['done a', 'started c']);
});
