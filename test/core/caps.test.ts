import { expect, test } from 'vitest';
import { Scene } from './support/scene.ts';
import { work } from './support/specs.ts';

const paid = (id) => work(id, { claim: { pools: ['jobs', 'agent'], paths: [] } });
const free = (id, more) => work(id, { claim: { pools: ['jobs'], paths: [] }, ...more });
const costing = (usd, tokens = 0) => ({
  type: 'succeeded',
  output: { text: '' },
  lands: false,
  usage: { usd, inputTokens: tokens, outputTokens: tokens },
});
const grant = (amounts) => ({ type: 'grant', pool: 'agent', amounts });

test('a cap on calls is exact, keeps parallelism, and counts attempts that end badly', () => {
  const scene = new Scene(['a', 'b', 'c'].map(paid), { caps: { calls: 2 } });
  expect(scene.opening).toEqual(['started a', 'started b']);
  expect(scene.end('a', { type: 'died', reason: 'killed' })).toEqual([]);
  expect(scene.send({ type: 'resume' })).toEqual([]);
  expect(scene.send(grant({ calls: 1 }))).toEqual(['started a']);
});

test('an attempt for which nothing was started is no call', () => {
  const scene = new Scene(['a', 'b'].map(paid), { caps: { calls: 1 } });
  expect(scene.end('a', { ...costing(0), free: true })).toEqual(['done a', 'started b']);
});

test('money stops new agents and nothing else, and a grant is that much more from what was used', () => {
  const scene = new Scene([...['a', 'b', 'c', 'd'].map(paid), free('e', { needs: [{ from: 'a' }] })], {
    jobs: 1,
    caps: { usd: 1 },
  });
  expect(scene.end('a', costing(3))).toEqual(['done a', 'started e']);
  expect(scene.end('e', costing(0))).toEqual(['done e']);
  expect(scene.send(grant({ usd: 1 }))).toEqual(['started b']);
  expect(scene.end('b', costing(0.5))).toEqual(['done b', 'started c']);
  expect(scene.end('c', costing(0.5))).toEqual(['done c']);
});

test('tokens count in and out, and the last task may pass the cap', () => {
  const scene = new Scene(['a', 'b'].map(paid), { jobs: 1, caps: { tokens: 100 } });
  expect(scene.end('a', costing(null, 50))).toEqual(['done a']);
  scene.send(grant({ tokens: 1 }));
  expect(scene.end('b', costing(null, 500))).toEqual(['done b', 'done (run)']);
});

test.each([[{ tokens: 5 }], [{ usd: 0 }], [{ usd: null }], [{ usd: 1, calls: 1 }]])(
  'the grant %j is refused whole',
  (amounts) => {
    const scene = new Scene([paid('a')], { caps: { usd: 1 } });
    expect(scene.send(grant(amounts))).toEqual([expect.stringMatching(/^refused/)]);
    expect(scene.state.pools.get('agent').caps).toEqual({ usd: 1 });
  },
);
