import { describe, expect, test } from 'vitest';
import { OUT_OF_DATE } from '../../src/core/edit.ts';
import { ROOT } from '../../src/core/graph.ts';
import { FAILURE, Scene } from './support/scene.ts';
import { claiming, edit, group, needing, work } from './support/specs.ts';

describe('an edit is refused', () => {
  test('if a task that it saw at work has begun another attempt since', () => {
    const scene = new Scene([work('a')]);
    const saw = [{ id: 'a', status: 'running', attempts: 1 }];
    expect(scene.edit({}, { saw })).toEqual([]);
    expect(scene.end('a', { type: 'interrupted' })).toEqual(['started a']);
    expect(scene.edit({}, { saw })).toEqual([`refused: ${OUT_OF_DATE}`]);
  });

  test('if it drops what a task that it leaves alone needs', () => {
    const scene = new Scene([work('a'), work('b', needing('a'))]);
    expect(scene.edit({ dropped: ['a'] })).toEqual([expect.stringContaining('b needs a, which does not exist')]);
  });

  test('if it drops what such a task is ordered after, or sends work back to from outside a group', () => {
    const ordered = new Scene([work('a'), work('b', { after: ['a'] })]);
    expect(ordered.edit({ dropped: ['a'] })).toEqual([expect.stringContaining('b needs a, which does not exist')]);
    const sender = work('review', { ...needing('g'), sendBack: { to: ['a'], limit: 1 } });
    const grouped = new Scene([group('g'), work('a', { parent: 'g' }), work('b', { parent: 'g' }), sender]);
    expect(grouped.edit({ dropped: ['a'] })).toEqual([expect.stringContaining('review sends back to a')]);
  });

  test('if a task that takes the place of another closes a cycle', () => {
    const scene = new Scene([work('a'), work('b', needing('a')), work('c', needing('b'))]);
    const patch = { dropped: ['a'], nodes: [work('a', needing('c'))] };
    expect(scene.edit(patch)).toEqual([expect.stringContaining('a is on a cycle')]);
  });

  test.each([
    ['needs', [work('b', needing('a')), work('c', needing('b'))]],
    ['an order', [work('b', { after: ['a'] }), work('c', needing('b'))]],
    ['the start of a group', [group('g', needing('a')), work('c', { parent: 'g' })]],
    ['the end of a group', [group('g'), work('b', { parent: 'g', ...needing('a') }), work('c', needing('g'))]],
  ])('if a new need closes a cycle through %s', (_, others) => {
    const scene = new Scene([work('first'), work('a', needing('first')), ...others]);
    expect(scene.edit({ changed: [work('a', needing('c'))] })).toEqual([expect.stringContaining('a is on a cycle')]);
  });

  test('if it adds to a group that was skipped, or given up', () => {
    const inside = (parent) => work(`in-${parent}`, { parent });
    const scene = new Scene([group('skipped', { if: 'false' }), inside('skipped'), group('ended'), inside('ended')]);
    scene.act({ type: 'dismiss', id: 'ended', reason: 'not wanted' });
    for (const parent of ['skipped', 'ended'])
      expect(scene.edit({ nodes: [work('new', { parent })] })).toEqual([
        expect.stringContaining(`${parent} has ended`),
      ]);
  });
});

test('a ready task that is changed waits for its new needs', () => {
  const scene = new Scene([work('a'), work('b')], { jobs: 1 });
  scene.edit({ changed: [work('b', needing('a'))] });
  expect(scene.end('a', FAILURE)).toEqual(['failed a']);
});

test('a skipped task that an edit revives comes before the final check', async () => {
  const tasks = { a: { prompt: 'A', red: true }, b: { prompt: 'B', if: 'false' } };
  const scene = await Scene.of({ workspace: 'worktree', check: 'true', tasks });
  scene.end('a');
  const [, check] = scene.check();
  const closing = check.replace('check ', '');
  expect(scene.edit({ changed: [{ ...scene.node('b').spec, if: undefined }] })).toEqual([
    `cancelled ${closing}`,
    'superseded b',
    'started b',
  ]);
});

test('a task that takes the id of a dropped one takes nothing from its last attempt', () => {
  const scene = new Scene([edit('a')]);
  scene.edit({ dropped: ['a'], nodes: [edit('a')] });
  expect(scene.end('a')).toEqual(['started a']);
  expect(scene.node('a').work).toBeUndefined();
});

test('a task that was parked by itself stays so when its group is requeued', () => {
  const scene = new Scene([group('g'), work('a', { parent: 'g' }), work('b', { parent: 'g' })]);
  scene.act({ type: 'park', id: 'a', reason: 'not a' }, { type: 'park', id: 'g', reason: 'not g' });
  scene.end('a b');
  expect(scene.act({ type: 'requeue', id: 'g' })).toEqual(['started b']);
});

test('a group that is parked right after the one around it holds its tasks until it is requeued itself', () => {
  const scene = new Scene([group('outer'), group('inner', { parent: 'outer' }), work('a', { parent: 'inner' })]);
  scene.act({ type: 'park', id: 'outer', reason: 'not outer' }, { type: 'park', id: 'inner', reason: 'not inner' });
  scene.end('a');
  expect(scene.act({ type: 'requeue', id: 'outer' })).toEqual([]);
  expect(scene.act({ type: 'requeue', id: 'inner' })).toEqual(['started a']);
});

test("a pool's new limit counts the attempts under way", () => {
  const scene = new Scene([work('a'), work('b'), work('c')], { jobs: 1 });
  expect(scene.edit({ pools: [{ name: 'jobs', limit: 2 }] })).toEqual(['started b']);
});

test('a mended task is retried with the edit, and one that is not stuck is left alone', () => {
  const scene = new Scene([work('a'), work('b')]);
  scene.end('a', FAILURE);
  const acts = ['a', 'b'].map((id) => ({ type: 'retry', id }) as const);
  expect(scene.edit({ changed: [work('a', claiming('src'))] }, { acts })).toEqual(['started a']);
});

test('a group that failed goes on without an item that is dismissed', async () => {
  const scene = await Scene.of({ tasks: { each: { forEach: ['x', 'y'], do: { run: 'true' } } } });
  const [x, y] = scene.node('each').children.map(({ spec }) => spec.id);
  scene.end(x);
  expect(scene.end(y, FAILURE)).toEqual([`failed ${y}`, 'failed each']);
  expect(scene.act({ type: 'dismiss', id: y, reason: 'dropped' })).toEqual([
    `excused ${y}`,
    'done each',
    `done ${ROOT}`,
  ]);
});

test('a task that is added to a parked group does not wake it', () => {
  const scene = new Scene([group('g'), work('a', { parent: 'g' })]);
  scene.act({ type: 'park', id: 'g', reason: 'not now' });
  scene.end('a');
  expect(scene.edit({ nodes: [work('b', { parent: 'g' })] })).toEqual([]);
  expect(scene.node('g').status).toBe('parked');
});

test.each(['park', 'attest', 'dismiss'])('an edit that drops a task does not also %s it', (type) => {
  const sceneOf = () => new Scene([work('a'), work('b', needing('a'))]);
  const acts = [{ type, id: 'b', reason: 'not now' }];
  const [acted, plain] = [sceneOf(), sceneOf()];
  expect(acted.edit({ dropped: ['b'] }, { acts })).toEqual(plain.edit({ dropped: ['b'] }));
  expect(acted.state.nodes.get('b').status).toBe('cancelled');
});
