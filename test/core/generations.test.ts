import { describe, expect, test } from 'vitest';
import { ROOT } from '../../src/core/graph.ts';
import { backTo, FAILURE, Scene, saying } from './support/scene.ts';
import { checkpoint, claiming, edit, group, needing, wait, work } from './support/specs.ts';

const returning = (target: string, limit = 3) => ({ ...needing(target), sendBack: { to: [target], limit } });
const approval = { question: 'May it?', choice: { options: ['yes', 'no'], approving: ['yes'], approvers: ['ada'] } };
const says = (id: string, text: string, more = {}) => ({ type: 'answer', id, text, by: 'ada', ...more }) as const;

describe('a send-back', () => {
  test('starts the target and all after it over, and nothing else', () => {
    const scene = new Scene([work('a'), work('b', needing('a')), work('other'), work('review', returning('a'))]);
    scene.end('a other', saying('first'));
    scene.end('b');
    expect(scene.end('review', backTo('a'))).toEqual([
      'superseded a',
      'superseded review',
      'superseded b',
      'started a',
    ]);
    expect(scene.node('a')).toMatchObject({
      generation: 2,
      feedback: { from: 'review', reason: 'not yet' },
      earlier: { output: { text: 'first' } },
    });
  });

  test('recalls an attempt, whose late result is ignored, and which ends before the next starts', () => {
    const scene = new Scene([work('a'), edit('b', needing('a')), work('review', returning('a'))]);
    scene.end('a');
    scene.end('review', backTo('a'));
    expect(scene.end('a')).toEqual(['done a', 'started review']);
    expect(scene.end('b')).toEqual(['started b']);
  });

  test('recalls a batch', () => {
    const scene = new Scene([work('a'), edit('b', needing('a')), work('review', returning('a'))]);
    scene.end('a');
    expect(scene.end('b')).toEqual(['check b']);
    scene.end('review', backTo('a'));
    expect(scene.check()).toEqual([]);
  });

  test("drops a checkpoint's repair, which no attempt would look at again", () => {
    const nodes = [work('a'), checkpoint('point', {}, needing('a')), work('review', returning('a'))];
    const scene = new Scene(nodes, { isGreen: false });
    scene.end('a');
    expect(scene.check({ culprit: 'point' })).toEqual(['red point', 'started point']);
    scene.end('review', backTo('a'));
    scene.end('point');
    expect(scene.end('a')).toEqual(['done a', 'check point', 'started review']);
    expect(scene.node('point').work).toBeUndefined();
  });

  test('gives the target its retries anew', () => {
    const scene = new Scene([
      work('a', { budgets: { retries: 1, repairs: 0, restarts: 0 } }),
      work('review', returning('a')),
    ]);
    scene.end('a', FAILURE);
    scene.at(1000);
    scene.end('a');
    scene.end('review', backTo('a'));
    expect(scene.end('a', FAILURE)).toEqual(['postponed a until 2000']);
  });

  test('spares what was done before the run began', () => {
    const scene = new Scene([work('a'), work('b', { ...needing('a'), done: true }), work('review', returning('a'))]);
    scene.end('a');
    expect(scene.end('review', backTo('a'))).toEqual(['superseded a', 'superseded review', 'started a']);
  });

  test('keeps work that has not landed for the next attempt, and not work that has', () => {
    const scene = new Scene([edit('a'), edit('b', needing('a')), work('review', returning('a'))]);
    scene.end('a');
    scene.check();
    scene.end('b', FAILURE);
    scene.end('review', backTo('a'));
    expect([scene.node('a').work, scene.node('b').work]).toEqual([undefined, 'work-b']);
  });

  test('makes a task wait again that was only ready, even with `redo: false`', () => {
    const late = work('late', { needs: [{ from: 'a', redo: false }] });
    const scene = new Scene([work('a'), work('review', returning('a')), late], { jobs: 1 });
    expect(scene.end('a')).toEqual(['done a', 'started review']);
    scene.end('review', backTo('a'));
    expect(scene.node('late').status).toBe('pending');
  });

  test('with `asksAgain` is not carried out by a grant: the sender has another attempt', () => {
    const scene = new Scene([
      work('a'),
      work('review', { ...needing('a'), sendBack: { to: ['a'], limit: 0, asksAgain: true } }),
    ]);
    scene.end('a');
    scene.end('review', backTo('a'));
    expect(scene.send({ type: 'extend', id: 'review', amount: 1 })).toEqual(['started review']);
  });

  test('of a closing step leaves out a target that was dropped while it waited for a grant', () => {
    const scene = new Scene([work('a'), work('b'), work('review', { sendBack: { to: [], limit: 0, closes: true } })]);
    scene.end('a b');
    scene.end('review', backTo('a', 'b'));
    scene.edit({ dropped: ['a'] });
    expect(scene.send({ type: 'extend', id: 'review', amount: 1 })).toEqual([
      'done review',
      'superseded b',
      'started b',
    ]);
  });

  test('blocks over its limit, and a grant carries it out', () => {
    const scene = new Scene([work('a'), work('review', returning('a', 0))]);
    scene.end('a');
    expect(scene.end('review', backTo('a'))).toEqual([
      'blocked review: its send-backs to a are used up, and it still objects: not yet',
    ]);
    expect(scene.send({ type: 'extend', id: 'review', amount: 1 })).toEqual([
      'superseded a',
      'superseded review',
      'started a',
    ]);
  });

  test('into a group that is done reopens it, and leaves its other tasks', () => {
    const inside = [work('a', { parent: 'g' }), work('b', { parent: 'g' })];
    const scene = new Scene([group('g'), ...inside, work('review', { ...returning('a'), ...needing('g') })]);
    scene.end('a b');
    expect(scene.end('review', backTo('a'))).toEqual(['superseded a', 'superseded review', 'started a']);
    expect(scene.end('a')).toEqual(['done a', 'done g', 'started review']);
  });

  test('into an optional group that failed starts all of that over', () => {
    const inside = [work('a', { parent: 'g' }), work('b', { parent: 'g' })];
    const scene = new Scene([group('g', { optional: true }), ...inside, work('review', returning('a'))]);
    scene.end('a');
    scene.end('b', FAILURE);
    expect(scene.end('review', backTo('a')).slice(-3)).toEqual(['opened g', 'started a', 'started b']);
  });

  test('that reaches a task in an optional group that failed does so too', () => {
    const inside = [work('b', { parent: 'g', ...needing('a') }), work('c', { parent: 'g' })];
    const scene = new Scene([work('a'), group('g', { optional: true }), ...inside, work('review', returning('a'))]);
    scene.end('a');
    scene.end('b');
    scene.end('c', FAILURE);
    expect(scene.end('review', backTo('a')).slice(-3)).toEqual(['opened g', 'started a', 'started c']);
  });

  test('into a group that never opened gives that another turn', () => {
    const g = [group('g', { optional: true, approval }), work('a', { parent: 'g' })];
    const scene = new Scene([...g, work('review', { ...returning('a'), ...needing('g') })]);
    expect(scene.send(says('g', 'no'))).toEqual(['failed g', 'skipped a', 'started review']);
    expect(scene.end('review', backTo('a')).at(-1)).toBe('asked g');
  });

  test('is what a rejected question does', () => {
    const scene = new Scene([work('a'), wait('ok', returning('a'))]);
    scene.end('a');
    expect(scene.send({ type: 'reject', id: 'ok', reason: 'no' })).toEqual([
      'superseded a',
      'superseded ok',
      'started a',
    ]);
  });
});

describe('an approval', () => {
  test('takes one of its options from one of its approvers, and holds through a retry', () => {
    const scene = new Scene([work('a', { approval })]);
    expect(scene.send(says('a', 'yes', { by: 'eve' }))).toEqual([
      expect.stringMatching(/Only ada can answer a, and you are eve.*--as/),
    ]);
    expect(scene.send(says('a', 'maybe'))).toEqual(['refused: a takes one of these answers: yes, no.']);
    expect(scene.send(says('a', 'YES'))).toEqual(['started a']);
    scene.end('a', FAILURE);
    expect(scene.retry('a')).toEqual(['started a']);
  });

  test('holds for one generation, and an answer to an earlier one is refused', () => {
    const scene = new Scene([work('a', { approval }), work('review', returning('a'))]);
    scene.send(says('a', 'yes'));
    scene.end('a');
    expect(scene.end('review', backTo('a')).at(-1)).toBe('asked a');
    expect(scene.send(says('a', 'yes', { generation: 1 }))).toEqual([expect.stringContaining('out of date')]);
  });
});

describe('an attempt gives up its slot and its paths', () => {
  const nodes = () => [work('a', claiming('x')), work('b', claiming('x'))];

  test('while it asks', () => {
    const scene = new Scene(nodes(), { jobs: 1 });
    expect(scene.end('a', { type: 'asked', question: 'Which?' })).toEqual(['asked a', 'started b']);
    expect(scene.send(says('a', 'this'))).toEqual([]);
    expect(scene.end('b')).toEqual(['done b', 'started a']);
  });

  test('to the tasks that it delegates to', () => {
    const scene = new Scene(nodes().slice(0, 1), { jobs: 1 });
    const patch = { nodes: [work('part', { parent: 'a', optional: true, ...claiming('x') })] };
    expect(scene.end('a', { type: 'delegated', patch, output: { text: '' } })).toEqual(['started part']);
    expect(scene.end('part', FAILURE)).toEqual(['failed part', 'started a']);
  });
});

describe('a retry', () => {
  const ifDone = { needs: 'a', join: 'settled', if: 'tasks.a.status == "done"', prompt: 'Go on.' };

  test('revives what was skipped because of the failure', async () => {
    const scene = await Scene.of({ tasks: { a: { run: 'x' }, b: ifDone, c: { needs: 'b', run: 'x' } } });
    expect(scene.end('a', FAILURE)).toEqual(['failed a', 'skipped b', 'skipped c']);
    expect(scene.retry('a')).toEqual(['superseded b', 'superseded c', 'started a']);
    expect(scene.end('a')).toEqual(['done a', 'started b']);
  });

  test('revives nothing in an atomic group that has landed, as that work never could', async () => {
    const g = { atomic: true, needs: 'a', join: 'settled', tasks: { b: ifDone, c: { prompt: 'Edit.' } } };
    const scene = await Scene.of({ workspace: 'worktree', tasks: { a: { run: 'x' }, g } });
    scene.end('a', FAILURE);
    scene.end('c');
    scene.check({ tip: 'g' });
    expect(scene.check()).toEqual(['green head-1', 'done g/land', 'done g']);
    expect(scene.retry('a')).toEqual(['started a']);
  });

  test('of a landing keeps the answer of the attempt', () => {
    const scene = new Scene([edit('a')]);
    scene.end('a', saying('the answer'));
    scene.send({ type: 'batchEnded', tip: ROOT, batch: 1, result: { type: 'blocked', reason: 'no setup' } });
    expect(scene.retry('a')).toEqual(['check a']);
    scene.check();
    expect(scene.node('a')).toMatchObject({ status: 'done', output: { text: 'the answer' } });
  });
});
