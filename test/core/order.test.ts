import picomatch from 'picomatch';
import { describe, expect, test } from 'vitest';
import { pathOrder } from '../../src/plan/lowering/order.ts';
import { overlap } from '../../src/plan/overlap.ts';
import { overlappingPairs, PATHS, pairsAsWritten, precedence } from './support/naive-order.ts';
import { seeded } from './support/random.ts';
import { claiming, group, needing, work } from './support/specs.ts';

describe('overlap', () => {
  test.for([
    ['src/a.ts', './SRC//a.ts', true],
    ['src', 'src/ui/a.ts', true],
    ['.', 'src/a.ts', true],
    ['src/*', 'src/ui/a.ts', true],
    ['src/**/*.ts', 'src/ui', true],
    ['app/[id]/page.tsx', 'app/[id]/page.tsx', true],
    ['app/[id]/page.tsx', './app/[id]/Page.tsx', true],
    ['src/a.ts', 'src/a.tsx', false],
    ['src/ui', 'src/uix/a.ts', false],
    ['src/**/*.ts', 'src/notes.md', false],
    ['src/*.ts', 'docs/*.ts', false],
  ] as const)('of %s and %s is %s', ([one, other, expected]) => {
    expect([overlap(one, other), overlap(other, one)]).toEqual([expected, expected]);
  });

  test('is never missed where a file matches both, and never imagined between plain paths', () => {
    const folders = ['', 'a/', 'b/', 'a/a/', 'a/b/', 'a/v1.2/', 'a/.cache/'];
    const files = folders.flatMap((folder) => ['x.ts', 'y.ts', 'x.md'].map((name) => folder + name));
    const plain = [...files, ...folders.slice(1), 'a', 'a/b', 'a/.cache'];
    const globs = folders.flatMap((folder) =>
      ['*', '**', '*.ts', '**/*.md', '*/x.ts', '{x,y}.ts'].map((glob) => folder + glob),
    );
    const named = new Map(
      [...plain, ...globs].map((pattern) => {
        const matches = picomatch([pattern, `${pattern.replace(/\/$/, '')}/*/**`, `${pattern.replace(/\/$/, '')}/*`], {
          dot: true,
        });
        return [pattern, files.filter((file) => matches(file))];
      }),
    );
    for (const [one, its] of named) {
      for (const [other, theirs] of named) {
        const isShared = its.some((file) => theirs.includes(file));
        if (isShared || (plain.includes(one) && plain.includes(other))) {
          expect(overlap(one, other), `${one} and ${other}`).toBe(isShared);
        }
      }
    }
  });
});

describe('pathOrder', () => {
  const on = (id, path, ...needs) => work(id, { ...claiming(path), ...needing(...needs) });
  const orderOf = (...specs) => Object.fromEntries(pathOrder(specs));

  test('names only the last task on each path', () => {
    expect(orderOf(on('a', 'x'), on('b', 'y'), on('c', 'x'), on('d', '.'))).toEqual({ c: ['a'], d: ['c', 'b'] });
  });

  test('gives way to a need, and only where the need is', () => {
    const order = orderOf(on('a', 'x', 'd'), on('b', 'x'), on('c', 'y', 'd'), on('d', 'y'));
    expect(order).toEqual({ b: ['a'], c: ['d'] });
  });

  test('grows with the plan, not with its square', () => {
    const specs = Array.from({ length: 1000 }, (_, at) => on(`t${at}`, at % 2 ? 'src' : `src/${at}.ts`));
    expect([...pathOrder(specs).values()].flat().length).toBeLessThan(2000);
  });

  test('orders every overlapping pair, makes no cycle, and keeps to what is written where there is none', () => {
    let reversed = 0;
    for (let seed = 0; seed < 500; seed++) {
      const { between, chance, shuffled, some } = seeded(seed);
      const made = [];
      const task = (more = {}) =>
        work(`t${made.length}`, {
          ...claiming(...some(PATHS, 0.2)),
          ...needing(...some(made, 0.15).map(({ id }) => id)),
          ...more,
        });
      for (let count = between(2, 8); count > 0; count--) {
        if (chance(0.8)) made.push(task());
        else {
          const holder = group(`g${made.length}`, { needs: task().needs });
          for (const _ of [1, 2]) made.push(task({ parent: holder.id }));
          made.push(holder);
        }
      }
      const specs = shuffled(made);
      const edges = [...pathOrder(specs)].flatMap(([then, firsts]) => firsts.map((first) => [first, then]));
      const precedes = precedence(specs, edges);
      const pairs = overlappingPairs(specs);
      const faults = {
        cyclic: specs.filter(({ id }) => precedes(id, id)),
        unordered: pairs.filter(([a, b]) => !precedes(a, b) && !precedes(b, a)),
        needless: edges.filter((edge) => !pairs.some((pair) => pair.every((id) => edge.includes(id)))),
        notAsWritten: pairsAsWritten(specs).filter(([a, b]) => !precedes(a, b)),
      };
      expect(faults, `seed ${seed}`).toEqual({ cyclic: [], unordered: [], needless: [], notAsWritten: [] });
      reversed += pairs.filter(([a, b]) => precedes(b, a)).length;
    }
    expect(reversed).toBeGreaterThan(100);
  });
});
