import { type NodeSpec, sourcesOf } from './graph.ts';
import { Heap } from './heap.ts';

/** A node's start or its end. They differ for a group, whose children lie between the two. */
export interface Moment {
  readonly spec: NodeSpec;
  readonly isStart: boolean;
  readonly next: Moment[];
  readonly preferredNext: Moment[];
}

interface Sortable extends Moment {
  readonly index: number;
  readonly next: Sortable[];
  readonly preferredNext: Sortable[];
  waits: number;
  prefersToWait: number;
}

/**
 * Every moment of `specs`, each after those that it waits for, and otherwise as written. Moments on a cycle, or behind
 * one, are left out. `preferred` names further nodes to go first, as far as that makes no cycle.
 */
export function sequence(specs: NodeSpec[], preferred?: ReadonlyMap<string, string[]>): Moment[] {
  const spans = new Map(
    specs.map((spec, at) => [spec.id, { start: moment(spec, 2 * at), end: moment(spec, 2 * at + 1) }]),
  );
  for (const { start, end } of spans.values()) {
    const { id, parent = '' } = start.spec;
    link(start, end);
    for (const source of sourcesOf(start.spec)) link(spans.get(source)?.end, start);
    link(spans.get(parent)?.start, start);
    link(end, spans.get(parent)?.end);
    for (const source of preferred?.get(id) ?? []) {
      spans.get(source)?.end.preferredNext.push(start);
      start.prefersToWait++;
    }
  }

  const free = new Heap<Sortable>(
    (a, b) => (Math.sign(a.prefersToWait) - Math.sign(b.prefersToWait) || a.index - b.index) < 0,
  );
  for (const { start } of spans.values()) if (start.waits === 0) free.add(start);
  const sorted: Moment[] = [];
  for (let current = free.first; current; current = free.first) {
    free.delete(current);
    sorted.push(current);
    for (const later of current.preferredNext) {
      const wasFree = free.delete(later);
      later.prefersToWait--;
      if (wasFree) free.add(later);
    }
    for (const later of current.next) if (--later.waits === 0) free.add(later);
  }
  return sorted;
}

function moment(spec: NodeSpec, index: number): Sortable {
  return { spec, index, isStart: index % 2 === 0, next: [], preferredNext: [], waits: 0, prefersToWait: 0 };
}

function link(from: Sortable | undefined, to: Sortable | undefined): void {
  if (!from || !to) return;
  from.next.push(to);
  to.waits++;
}
