import { describe, expect, test } from 'vitest';
import { effects } from '../../src/core/effects.ts';
import { ROOT } from '../../src/core/graph.ts';
import { BLOCK, FAILURE, Scene } from './support/scene.ts';
import { claiming, edit, group, needing, work } from './support/specs.ts';

const expendable = { expendable: true };
const firstOf = (...ids: string[]) => ({ ...needing(...ids), join: 'any' as const });

test.for([
  // The sources, then: all, any, a quorum of two, settled.
  ['cancelled', 'skipped skipped skipped running'],
  ['excused', 'skipped skipped skipped running'],
  ['optional', 'running running running running'],
  ['done cancelled', 'skipped running skipped running'],
  ['done excused', 'skipped running skipped running'],
  ['done optional', 'running running running running'],
  ['cancelled optional', 'skipped running skipped running'],
  ['cancelled failed', 'skipped pending skipped running'],
  ['optional failed', 'pending running pending running'],
  ['optional running', 'pending running pending pending'],
  ['cancelled running', 'skipped pending skipped pending'],
  ['optional optional cancelled', 'skipped running running running'],
])('after sources that are [%s], the joins are: %s', ([fates, statuses]) => {
  const sources = fates.split(' ').map((fate, at) => ({ fate, id: `s${at}` }));
  const having = (...some: string[]) => sources.flatMap(({ fate, id }) => (some.includes(fate) ? id : []));
  const dropped = having('cancelled', 'excused');
  const scene = new Scene([
    ...sources.map(({ id, fate }) => work(id, { optional: fate === 'optional', expendable: dropped.includes(id) })),
    work('quick'),
    work('first', firstOf('quick', ...dropped)),
  ]);
  for (const id of having('excused', 'optional', 'failed')) scene.end(id, FAILURE);
  for (const id of [...having('done'), 'quick']) scene.end(id);
  const joins = ['all', 'any', { quorum: 2 }, 'settled'] as const;
  const nodes = joins.map((join, at) => work(`j${at}`, { ...needing(...sources.map(({ id }) => id)), join }));
  scene.send({ type: 'patch', patch: { nodes } });
  expect(nodes.map(({ id }) => scene.node(id).status).join(' ')).toBe(statuses);
});

describe('a source that nobody needs any more', () => {
  test('is recalled, and keeps its slot and paths until its attempt has ended', () => {
    const nodes = [work('a'), edit('b', { ...expendable, ...claiming('x') }), work('c', firstOf('a', 'b'))];
    const scene = new Scene([...nodes, work('d', { ...needing('a'), ...claiming('x') })], { jobs: 2 });
    expect(scene.end('a')).toEqual(['done a', 'cancelled b', 'started c']);
    expect(effects(scene.state).filter(({ mustEnd }) => mustEnd)).toMatchObject([{ node: scene.node('b') }]);
    expect(scene.end('c')).toEqual(['done c']);
    expect(scene.end('b')).toEqual(['started d']);
    expect(scene.tip.queue.size).toBe(0);
  });

  test('takes its batch with it, and the others in that are checked again', () => {
    const scene = new Scene([work('a'), edit('b', expendable), edit('other'), work('c', firstOf('a', 'b'))]);
    expect(scene.end('b other')).toEqual(['check b other']);
    expect(scene.end('a')).toEqual(['done a', 'cancelled b', 'started c']);
    expect(scene.check()).toEqual(['check other']);
    expect(scene.check()).toEqual(['green head-2', 'done other']);
  });

  test('stays failed, but no longer holds the run', () => {
    const scene = new Scene([work('a'), work('b', expendable), work('c', firstOf('a', 'b'))]);
    scene.end('b', FAILURE);
    expect(scene.end('a')).toEqual(['done a', 'excused b', 'started c']);
    expect(scene.retry('b')).toEqual([expect.stringMatching(/gone on without b\..*slipway add/)]);
    expect(scene.end('c')).toEqual(['done c', `done ${ROOT}`]);
  });

  test('holds its group until its attempt has ended', () => {
    const scene = new Scene([work('a'), work('b', expendable), work('c', firstOf('a', 'b'))]);
    scene.end('a');
    expect(scene.end('c')).toEqual(['done c']);
    expect(scene.end('b')).toEqual([`done ${ROOT}`]);
  });
});

describe('a source goes on', () => {
  const first = work('c', firstOf('a', 'b'));

  test('while another task needs it', () => {
    const scene = new Scene([work('a'), work('b', expendable), first, work('d', needing('b'))]);
    expect(scene.end('a')).toEqual(['done a', 'started c']);
  });

  test('while another task needs something in it', () => {
    const b = [group('b', expendable), work('in', { parent: 'b' })];
    expect(new Scene([work('a'), ...b, first, work('d', needing('in'))]).end('a')).toEqual(['done a', 'started c']);
  });

  test('when its dependent has only failed on a faulty condition', () => {
    const faulty = { ...first, needs: [{ from: 'a', if: 'no value' }, { from: 'b' }] };
    expect(new Scene([work('a'), work('b', expendable), faulty]).end('a')).toEqual(['done a', 'failed c']);
  });
});

describe('optional', () => {
  const optional = group('g', { optional: true });

  test('a task fails where another would be blocked, and the run goes on', () => {
    const scene = new Scene([work('a', { optional: true }), work('b', needing('a'))]);
    expect(scene.end('a', BLOCK)).toEqual(['failed a', 'started b']);
  });

  test('so does a task in an optional group', () => {
    const scene = new Scene([optional, work('a', { parent: 'g' }), work('b', needing('g'))]);
    expect(scene.end('a', BLOCK)).toEqual(['failed a', 'failed g', 'excused a', 'started b']);
  });

  test('what needs a task that failed with its group is skipped, as no retry can reach that', () => {
    const scene = new Scene([optional, work('a', { parent: 'g' }), work('b', needing('a'))]);
    expect(scene.end('a', FAILURE)).toEqual(['failed a', 'failed g', 'excused a', 'skipped b', `done ${ROOT}`]);
  });

  test('nothing starts in a group that has failed', () => {
    const inner = [group('inner', { parent: 'g' }), work('b', { parent: 'inner', ...needing('x') })];
    const scene = new Scene([work('x'), optional, work('a', { parent: 'g' }), ...inner]);
    scene.end('x', FAILURE);
    expect(scene.end('a', FAILURE)).toEqual(['failed a', 'failed g', 'excused a', 'cancelled inner', 'skipped b']);
    scene.retry('x');
    expect(scene.end('x')).toEqual(['done x', `done ${ROOT}`]);
  });
});

test('failFast starts nothing while a task that matters is stuck', async () => {
  const run = { run: 'true' };
  const tasks = { minor: { ...run, optional: true }, major: run, last: run };
  const scene = await Scene.of({ failFast: true, jobs: 1, tasks });
  expect(scene.end('minor', FAILURE)).toEqual(['failed minor', 'started major']);
  expect(scene.end('major', FAILURE)).toEqual(['failed major']);
  expect(scene.retry('major')).toEqual(['started major']);
  expect(scene.end('major')).toEqual(['done major', 'started last']);
});

test('with `failFast: needed`, a failure holds nothing once its dependents have gone on without it', async () => {
  const run = { run: 'true' };
  const first = { ...run, needs: ['a', 'early', 'late'], join: 'any' };
  const scene = await Scene.of({ failFast: 'needed', tasks: { a: run, early: run, late: run, first } });
  expect(scene.end('early', FAILURE)).toEqual(['failed early']);
  expect(scene.end('a')).toEqual(['done a', 'excused early', 'started first']);
  expect(scene.end('late', BLOCK)).toEqual(['blocked late: cannot do', 'cancelled late']);
  expect(scene.end('first', FAILURE)).toEqual(['failed first']);
});

test('an expendable task goes on if those that would have read it were all skipped', () => {
  const scene = new Scene([work('a', expendable), work('gate', { if: 'false' }), work('b', needing('a', 'gate'))]);
  expect(scene.opening).toEqual(['started a']);
  expect(scene.node('b').status).toBe('skipped');
});
