import { expect, test } from 'vitest';
import { ROOT } from '../../src/core/graph.ts';
import { pathOrder } from '../../src/plan/lowering/order.ts';
import { backTo, FAILURE, Scene } from './support/scene.ts';
import { claiming, needing, work } from './support/specs.ts';

const SIZE = 50_000;
const ids = Array.from({ length: SIZE }, (_, at) => `t${at}`);
const chain = () => ids.map((id, at) => work(id, at === 0 ? {} : needing(ids[at - 1])));

test.for([
  { shape: 'chain', nodes: chain },
  { shape: 'fan', nodes: () => [work('t'), ...ids.map((id) => work(id, needing('t'))), work('end', needing(...ids))] },
])('a $shape of 50,000 nodes is stranded by a failure, and finishes after a retry', ({ nodes }) => {
  const scene = new Scene(nodes());
  const [{ spec: first }] = scene.state.attempting;
  scene.end(first.id, FAILURE);
  expect(scene.node(ROOT).members.open).toBe(0);
  scene.send({ type: 'retry', id: first.id });
  for (const { spec } of scene.state.attempting) scene.end(spec.id);
  expect(scene.node(ROOT).status).toBe('done');
});

test('a send-back runs down a chain of 50,000 nodes', () => {
  const review = work('review', { ...needing(ids[SIZE - 1]), sendBack: { to: ['t0'], limit: 1 } });
  const scene = new Scene([...chain(), review]);
  for (const id of ids) scene.end(id);
  expect(scene.end('review', backTo('t0')).length).toBe(SIZE + 2);
  expect(scene.node(ROOT).members.open).toBe(SIZE + 1);
});

test('a for-each of 50,000 groups fails with half of them, and finishes after a retry', async () => {
  // In a loop, so that a group around it is asked at every step too.
  const each = { forEach: ids, do: { tasks: { a: { run: 'true' } } } };
  const scene = await Scene.of({ tasks: { loop: { rounds: 1, loop: { each } } } });
  let count = 0;
  for (const { spec } of scene.state.attempting) scene.end(spec.id, count++ % 2 ? undefined : FAILURE);
  expect(scene.node('loop').status).toBe('failed');
  scene.retry('loop');
  for (const { spec } of scene.state.attempting) scene.end(spec.id);
  expect(scene.node('loop').output.result).toHaveLength(SIZE);
});

test('a skip runs down a chain of 50,000 nodes', () => {
  const [first, ...rest] = chain();
  expect(new Scene([{ ...first, if: 'false' }, ...rest]).node(ROOT).members.skipped).toBe(SIZE);
});

test('50,000 tasks on one path are put in a line', () => {
  const order = pathOrder(ids.map((id) => work(id, claiming('src/main.ts'))));
  expect([order.size, order.get(ids[SIZE - 1])]).toEqual([SIZE - 1, [ids[SIZE - 2]]]);
});
