import { describe, expect, test } from 'vitest';
import { ROOT } from '../../src/core/graph.ts';
import { canMove, nextWake } from '../../src/core/schedule.ts';
import { step } from '../../src/core/step.ts';
import { FAILURE, PORTS, Scene } from './support/scene.ts';
import { claiming, edit, group, needing, work } from './support/specs.ts';

describe('the next to start', () => {
  test('has the longest way to go, and is otherwise the first written', () => {
    const chain = [work('head'), work('tail', { ...needing('head'), estimate: 5 })];
    const scene = new Scene([work('a'), work('b'), work('long', { estimate: 4 }), ...chain]);
    expect(scene.opening).toEqual(['started head', 'started long', 'started a', 'started b']);
  });

  test('counts what follows its group, even when it was added later', () => {
    const others = [work('busy', { estimate: 20 }), work('other', { estimate: 5 })];
    const scene = new Scene(
      [group('g'), work('a', { parent: 'g' }), work('z', { ...needing('g'), estimate: 9 }), ...others],
      { jobs: 2 },
    );
    scene.send({ type: 'patch', patch: { nodes: [work('late', { parent: 'g' })] } });
    expect(scene.end('a')).toEqual(['done a', 'started late']);
  });

  test('is not held up by one whose paths are taken until they land', () => {
    const scene = new Scene([edit('a', claiming('src')), edit('b', claiming('src/b.ts')), work('c')], { jobs: 1 });
    expect(scene.end('a')).toEqual(['check a', 'started c']);
    expect(scene.end('c')).toEqual(['done c']);
    expect(scene.check()).toEqual(['green head-1', 'done a', 'started b']);
  });

  test('waits while the coordinator has as many attempts as it wants', () => {
    const scene = new Scene([work('a'), work('b'), work('c'), work('d')]);
    scene.send({ type: 'stop' });
    scene.end('a b c d', { type: 'interrupted' });
    const context = { state: scene.state, ports: PORTS, now: 0 };
    step(context, { type: 'resume' });
    step(context, { type: 'dispatch', most: 2 });
    expect([...scene.state.attempting].map(({ spec }) => spec.id)).toEqual(['a', 'b']);
  });

  test('overtakes one that is stuck, but not those before that', () => {
    const scene = new Scene([
      work('x'),
      work('a'),
      work('b', { ...needing('x'), after: ['a'] }),
      work('c', { after: ['b'] }),
    ]);
    expect(scene.end('x', FAILURE)).toEqual(['failed x']);
    expect(scene.end('a')).toEqual(['done a', 'started c']);
  });
});

describe('retries', () => {
  const flaky = (retries, backoff) => work('a', { backoff, budgets: { retries, repairs: 0, restarts: 1 } });

  test('wait twice as long each time, and a person grants them all again', () => {
    const scene = new Scene([flaky(2, 1000)]);
    expect(scene.end('a', FAILURE)).toEqual(['postponed a until 1000']);
    expect(nextWake(scene.state)).toBe(1000);
    expect(scene.at(999)).toEqual([]);
    expect(scene.at(1000)).toEqual(['started a']);
    expect(scene.end('a', FAILURE)).toEqual(['postponed a until 3000']);
    expect(scene.at(3000)).toEqual(['started a']);
    expect(scene.end('a', FAILURE)).toEqual(['failed a']);
    expect(scene.send({ type: 'retry', id: 'a' })).toEqual(['started a']);
    expect(scene.end('a', FAILURE)).toEqual(['postponed a until 4000']);
  });

  test.for([
    [200_000, 300_000],
    [900_000, 900_000],
  ])('after a wait of %i ms, wait %i ms', ([first, second]) => {
    const scene = new Scene([flaky(2, first)]);
    scene.end('a', FAILURE);
    scene.at(first);
    expect(scene.end('a', FAILURE)).toEqual([`postponed a until ${first + second}`]);
  });

  test('are not spent on a failure that none would mend', () => {
    expect(new Scene([flaky(2, 1000)]).end('a', { type: 'failed', reason: '', final: true })).toContain('failed a');
  });

  test('are not spent on a death, which has a budget of its own', () => {
    const scene = new Scene([flaky(0, 1000)]);
    expect(scene.end('a', { type: 'died', reason: '' })).toEqual(['started a']);
    expect(scene.end('a', { type: 'died', reason: '' })).toEqual(['failed a']);
  });
});

describe('pauses', () => {
  const prompt = (id) => work(id, { claim: { pools: ['jobs', 'agent'], paths: [] } });
  const limit = (until?) => ({ type: 'unavailable', pool: 'agent', reason: 'rate limit', until }) as const;

  test('a rate limit pauses its agent once, and others take the slots', () => {
    const scene = new Scene([prompt('a'), prompt('b'), work('c')], { jobs: 2 });
    expect(scene.end('a b', limit())).toEqual(['paused agent until 15000', 'started c']);
    expect(scene.at(15_000)).toEqual(['started a']);
  });

  test('a pause lasts to the latest reset that is known', () => {
    const scene = new Scene([prompt('a'), prompt('b'), prompt('c')]);
    expect(scene.end('a b c', limit(4000))).toEqual(['paused agent until 4000']);
    scene.at(4000);
    expect(scene.end('a', limit(9000))).toEqual(['paused agent until 9000']);
    expect(scene.end('b', limit(8000))).toEqual([]);
    expect(scene.end('c', limit(9500))).toEqual(['paused agent until 9500']);
  });

  test('pauses grow until an attempt gets through', () => {
    const scene = new Scene([prompt('a'), prompt('b')], { jobs: 1 });
    scene.end('a', limit());
    scene.at(15_000);
    expect(scene.end('a', limit())).toEqual(['paused agent until 45000']);
    scene.at(45_000);
    scene.end('a');
    expect(scene.end('b', limit())).toEqual(['paused agent until 60000']);
  });

  test('an outage of some six hours is left to a person', () => {
    const scene = new Scene([prompt('a')]);
    const pauses = Array.from({ length: 31 }, () => [
      ...scene.at(nextWake(scene.state) ?? 0),
      ...scene.end('a', limit()),
    ]);
    expect(pauses.at(-1)).toEqual(['started a', 'paused agent until resumed']);
    expect(Math.round(scene.now / 3_600_000)).toBe(6);
    expect(scene.send({ type: 'resume' })).toEqual(['started a']);
    expect(scene.end('a', limit())).toEqual([`paused agent until ${scene.now + 15_000}`]);
  });

  test('a fallback works for as long as the outage lasts, and nothing waits for a pause that no task minds', () => {
    const fallback = { from: 'agent', pools: ['jobs'] };
    const scene = new Scene([{ ...prompt('a'), fallback }]);
    const onFallback = Array.from({ length: 31 }, () => {
      scene.end('a', limit());
      const { isOnFallback } = scene.state.nodes.get('a');
      expect(nextWake(scene.state)).toBeUndefined();
      scene.at(scene.now + 3_600_000);
      scene.end('a', { type: 'interrupted' });
      return isOnFallback;
    });
    expect([onFallback.every(Boolean), scene.state.pools.get('agent').pause]).toEqual([true, { reason: 'rate limit' }]);
    expect(scene.end('a')).toContain('done a');
  });

  test("a task with a fallback takes its own agent's place until there is an outage", () => {
    const scene = new Scene([{ ...prompt('a'), fallback: { from: 'agent', pools: ['jobs'] } }]);
    expect(scene.node('a').held.pools).toContain('agent');
    scene.end('a', limit());
    expect(scene.node('a').held.pools).toEqual(['jobs']);
  });

  test('a task with a fallback does not wait behind one without', () => {
    const scene = new Scene([prompt('a'), { ...prompt('b'), fallback: { from: 'agent', pools: ['jobs'] } }]);
    expect(scene.end('a b', limit())).toEqual(['paused agent until 15000', 'started b']);
  });

  test('a missing login blocks once, until the run is resumed', () => {
    const scene = new Scene([prompt('a'), prompt('b')]);
    expect(scene.end('a b', { type: 'unusable', pool: 'agent', reason: 'log in' })).toEqual([
      'paused agent until resumed',
    ]);
    expect(canMove(scene.state, PORTS)).toBe(false);
    expect(scene.send({ type: 'resume' })).toEqual(['started a', 'started b']);
  });

  test('a stopped run takes results in, and starts nothing', () => {
    const scene = new Scene([work('a'), work('b'), work('c', needing('a'))]);
    scene.send({ type: 'stop' });
    expect(scene.end('a')).toEqual(['done a']);
    expect(scene.end('b', { type: 'interrupted' })).toEqual([]);
    expect(scene.send({ type: 'resume' })).toEqual(['started b', 'started c']);
    expect(scene.end('b c')).toEqual(['done b', 'done c', `done ${ROOT}`]);
  });
});
