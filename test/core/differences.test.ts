import { expect, test } from 'vitest';
import { differencesOf, sharing, specsFrom } from '../../src/core/differences.ts';
import { seeded } from './support/random.ts';
import { needing, work } from './support/specs.ts';

const SCALARS = ['', 'a', 0, 1, true, null, undefined, Infinity, () => {}, new Date(0), new Map()];

/** Of few parts, so that two are often alike in some. */
function someValue(random, depth) {
  if (depth === 0 || random.chance(0.3)) return random.pick(SCALARS);
  const inner = () => someValue(random, depth - 1);
  if (random.chance(0.3)) return Array.from({ length: random.between(0, 2) }, inner);
  const fields = random.some(['a', '__proto__', '0'], 0.8);
  return Object.fromEntries((random.chance(0.1) ? fields.reverse() : fields).map((field) => [field, inner()]));
}

test('nodes that are stored as differences, or share their parts, are written out just as they were', () => {
  for (let seed = 0; seed < 300; seed++) {
    const random = seeded(seed);
    const specs = Array.from({ length: 20 }, () => work(random.pick(['a', 'b']), { task: someValue(random, 3) }));
    const written = JSON.stringify(specs);
    const stored = JSON.parse(JSON.stringify(differencesOf(specs)));
    expect(JSON.stringify(specsFrom(stored)), `seed ${seed}`).toBe(written);
    expect(JSON.stringify(sharing(specs, (spec) => [spec])), `seed ${seed}`).toBe(written);
  }
});

test('of a node that is like the one before, only the rest is stored, and only the rest takes memory', () => {
  const specs = [work('a'), work('b', needing('a'))];
  expect(differencesOf(specs)[1]).toEqual({ id: 'b', needs: [[{ from: 'a' }]] });
  for (const [a, b] of [specsFrom(differencesOf(specs)), sharing(specs, (spec) => [structuredClone(spec)])])
    expect(b.claim).toBe(a.claim);
});

test('a node that is just like the one before is still one of its own', () => {
  const [first, second] = sharing([work('a'), work('a')], (spec) => [spec]);
  expect([second, second === first]).toEqual([first, false]);
});
