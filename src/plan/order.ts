import type { NodeSpec } from '../core/graph.ts';
import { sequence } from '../core/sequence.ts';
import { overlap, stemOf } from './overlap.ts';

/** For each task, those that go before it because their paths overlap: as written, as far as `needs` allows. */
export function pathOrder(specs: NodeSpec[]): Map<string, string[]> {
  const possible = sequence(specs, lastBefore(specs));
  return lastBefore(possible.flatMap(({ spec, isStart }) => (isStart ? spec : [])));
}

/** The last task on each overlapping path is enough, because that one comes after the others. */
function lastBefore(specs: NodeSpec[]): Map<string, string[]> {
  const before = new Map<string, string[]>();
  const lastOn = new Map<string, string>();
  const patternsAt = new Map<string, string[]>();
  const patternsBelow = new Map<string, string[]>();
  const file = (index: Map<string, string[]>, folder: string, pattern: string) =>
    index.get(folder)?.push(pattern) ?? index.set(folder, [pattern]);

  for (const spec of specs) {
    const paths = spec.kind === 'work' && !spec.done ? spec.claim.paths : [];
    const earlier = new Set<string>();
    for (const path of paths) {
      const stem = stemOf(path);
      const whole = stem.join('/');
      const above = stem.map((_, depth) => stem.slice(0, depth).join('/'));
      const near = [
        ...[...above, whole].flatMap((folder) => patternsAt.get(folder) ?? []),
        ...(patternsBelow.get(whole) ?? []),
      ];
      for (const pattern of near) if (overlap(path, pattern)) earlier.add(lastOn.get(pattern) ?? spec.id);
      if (!lastOn.has(path)) {
        file(patternsAt, whole, path);
        for (const folder of above) file(patternsBelow, folder, path);
        lastOn.set(path, spec.id);
      }
    }
    for (const path of paths) lastOn.set(path, spec.id);
    earlier.delete(spec.id);
    if (earlier.size > 0) before.set(spec.id, [...earlier]);
  }
  return before;
}
