import fc from 'fast-check';
import { expect, test } from 'vitest';
import { planFromObject } from '../../src/formats/read.ts';
import { TaskGraph } from '../../src/plan/graph.ts';
import { matching, thrownBy } from './helpers.ts';

function reachable(task, byId) {
  const seen = new Set(task.needs.map(({ id }) => byId.get(id)));
  for (const { needs } of seen) for (const { id } of needs) seen.add(byId.get(id));
  return seen;
}

const graphs = fc.integer({ min: 1, max: 80 }).chain((length) => {
  const needs = fc.array(fc.nat(length - 1), { maxLength: 2 });
  return fc.tuple(fc.array(needs, { minLength: length, maxLength: length }), fc.boolean());
});

test('order and cycles agree with a plain search', () => {
  fc.assert(
    fc.property(graphs, ([lists, acyclic]) => {
      const tasks = lists.map((needs, index) => ({
        kind: 'ask',
        id: `t${index}`,
        needs: needs.filter((need) => !acyclic || need > index).map((need) => ({ id: `t${need}` })),
      }));
      const byId = new Map(tasks.map((task) => [task.id, task]));
      const before = new Map(tasks.map((task) => [task, reachable(task, byId)]));
      const graph = new TaskGraph(tasks, byId);

      const pairs = tasks.flatMap((task) => tasks.map((other) => ({ task, other })));
      const names = (list) =>
        list
          .map(({ task, other }) => task.id + other.id)
          .sort()
          .join();
      expect(names(graph.unordered(pairs))).toBe(
        names(pairs.filter(({ task, other }) => !before.get(task).has(other))),
      );

      const cycles = graph.cycles();
      for (const cycle of cycles) {
        for (const [index, { needs }] of cycle.entries()) {
          expect(needs).toContainEqual({ id: cycle[(index + 1) % cycle.length].id });
        }
      }
      for (const task of tasks) {
        const own = cycles.filter(([first]) => before.get(task).has(first) && before.get(first).has(task));
        expect(own).toHaveLength(before.get(task).has(task) ? 1 : 0);
      }
    }),
  );
});

test('a chain of 100,000 tasks is read, and so is its cycle', async () => {
  const length = 100_000;
  const tasks = Object.fromEntries(Array.from({ length }, (_, n) => [`t${n}`, { run: 'x', needs: `t${n + 1}` }]));
  tasks.t0.if = `tasks.t${length}.output == ""`;
  expect((await planFromObject({ tasks: { ...tasks, [`t${length}`]: { run: 'x' } } })).tasks).toHaveLength(length + 1);
  expect(
    await thrownBy(() => planFromObject({ tasks: { ...tasks, [`t${length}`]: { run: 'x', needs: 't0' } } })),
  ).toEqual(matching(/cycle: t0 -> t1 -> .* -> \(99962 more\) -> .* -> t100000 -> t0 /));
});
