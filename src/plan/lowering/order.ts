import type { NodeSpec } from '../../core/graph.ts';
import { isStart, type Moment, Sequence } from '../../core/sequence.ts';
import { fileUnder, firstToReach } from '../lists.ts';
import { overlap, stemOf } from '../overlap.ts';
import { subjectOf } from '../subject.ts';

/**
 * For each task, those that go before it because their paths overlap. Two tasks go as written, unless needs and the
 * written order tie both into one cycle.
 */
export function pathOrder(specs: NodeSpec[]): Map<string, string[]> {
  const asWritten = lastBefore(specs);
  if (asWritten.size === 0) return asWritten;
  const possible = new Sequence(specs, asWritten);
  const knots = knotsOf(possible);
  const starts = possible.moments.filter(isStart).sort((a, b) => (knots.get(a) ?? 0) - (knots.get(b) ?? 0));
  return lastBefore(starts.map((start) => possible.specOf(start)));
}

/** Moments on one cycle share a number; otherwise the earlier has the lower. This is Kosaraju's algorithm. */
function knotsOf(sequence: Sequence): Map<Moment, number> {
  const earlier = new Map<Moment, Moment[]>();
  const finished: Moment[] = [];
  const seen = new Set<Moment>();
  const stack = sequence.moments.map((moment) => ({ moment, isLeaving: false }));
  for (let top = stack.pop(); top; top = stack.pop()) {
    const { moment, isLeaving } = top;
    if (isLeaving) finished.push(moment);
    if (seen.has(moment)) continue;
    seen.add(moment);
    stack.push({ moment, isLeaving: true });
    for (const later of sequence.after(moment)) {
      fileUnder(earlier, later, moment);
      if (!seen.has(later)) stack.push({ moment: later, isLeaving: false });
    }
  }

  const numbers = new Map(finished.reverse().map((moment, number) => [moment, number]));
  return new Map(Array.from(firstToReach(finished, earlier), ([moment, first]) => [moment, numbers.get(first) ?? 0]));
}

/** The last task on each overlapping path is enough, because that one comes after the others. */
function lastBefore(specs: NodeSpec[]): Map<string, string[]> {
  const before = new Map<string, string[]>();
  // `passed`: how many of the uses below that path the task already comes after.
  const lastOn = new Map<string, { id: string; passed: number }>();
  const patternsAt = new Map<string, string[]>();
  const usesBelow = new Map<string, string[]>();

  for (const spec of specs) {
    const earlier = new Set<string>();
    for (const path of pathsOf(spec)) {
      const stem = stemOf(path);
      const whole = stem.join('/');
      const above = stem.map((_, depth) => stem.slice(0, depth).join('/'));
      const below = usesBelow.get(whole) ?? [];
      const near = [
        ...[...above, whole].flatMap((folder) => patternsAt.get(folder) ?? []),
        ...below.slice(lastOn.get(path)?.passed),
      ];
      for (const pattern of near) if (overlap(path, pattern)) earlier.add(lastOn.get(pattern)?.id ?? spec.id);
      if (!lastOn.has(path)) fileUnder(patternsAt, whole, path);
      for (const folder of above) fileUnder(usesBelow, folder, path);
      lastOn.set(path, { id: spec.id, passed: below.length });
    }
    earlier.delete(spec.id);
    if (earlier.size > 0) before.set(spec.id, [...earlier]);
  }
  return before;
}

/** Tasks on one branch of another repository take turns, as if that were a path. */
function pathsOf(spec: NodeSpec): string[] {
  if (spec.kind === 'work') return spec.done || spec.aside ? [] : spec.claim.paths;
  const { construct } = subjectOf(spec);
  if (construct?.kind !== 'parallel' || spec.done) return [];
  const { repo, body } = construct;
  if (repo?.own) return body.flatMap((task) => ('paths' in task ? task.paths : []));
  return repo?.branch ? [`.git/${Buffer.from(`${repo.name} ${repo.branch}`).toString('hex')}`] : [];
}
