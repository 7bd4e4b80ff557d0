import { expect, test } from 'vitest';
import { Heap } from '../../src/core/heap.ts';
import { seeded } from './support/random.ts';

test('a heap agrees with a sorted list through random additions and deletions', () => {
  for (let seed = 0; seed < 40; seed++) {
    const random = seeded(seed);
    const heap = new Heap<number>((a, b) => a < b);
    let list: number[] = [];
    for (let move = 0; move < 200; move++) {
      const item = random.between(0, 2 * seed);
      if (list.includes(item) || random.chance(0.2)) {
        expect(heap.delete(item)).toBe(list.includes(item));
        list = list.filter((other) => other !== item);
      } else {
        heap.add(item);
        list = [...list, item].sort((a, b) => a - b);
      }
      expect([heap.size, heap.first, ...heap].join(), `seed ${seed}`).toBe([list.length, list[0], ...list].join());
    }
  }
});
