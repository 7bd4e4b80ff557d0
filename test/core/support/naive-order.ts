import type { NodeSpec } from '../../../src/core/graph.ts';

/** Paths whose overlap is plain to see: one is the other, or a folder around it. */
export const PATHS = ['src', 'src/a.ts', 'src/b.ts', 'src/ui', 'src/ui/c.ts', 'docs/d.md', 'e.json'];

export const nests = (a: string, b: string) => `${a}/`.startsWith(`${b}/`) || `${b}/`.startsWith(`${a}/`);

const pathsOf = (spec: NodeSpec) => (spec.kind === 'work' && !spec.done ? spec.claim.paths : []);

export const sharePaths = (a: NodeSpec, b: NodeSpec) =>
  pathsOf(a).some((path) => pathsOf(b).some((other) => nests(path, other)));

/** Each in the order written. */
export const overlappingPairs = (specs: NodeSpec[]) =>
  specs.flatMap((a, at) => specs.slice(at + 1).flatMap((b) => (sharePaths(a, b) ? [[a.id, b.id]] : [])));

/** Whether one node has to end before another can start, given needs, groups and further `[first, then]` pairs. */
export function precedence(specs: NodeSpec[], pairs: string[][]) {
  const links = [
    ...pairs.map(([first, then]) => [`end ${first}`, `start ${then}`]),
    ...specs.flatMap(({ id, parent, needs }) => [
      [`start ${id}`, `end ${id}`],
      [`start ${parent}`, `start ${id}`],
      [`end ${id}`, `end ${parent}`],
      ...needs.map(({ from }) => [`end ${from}`, `start ${id}`]),
    ]),
  ];
  return (first: string, then: string) => {
    const reached = new Set([`end ${first}`]);
    for (const moment of reached) for (const [from, to] of links) if (from === moment) reached.add(to);
    return reached.has(`start ${then}`);
  };
}

/** The overlapping pairs that lie on no cycle, and so have no excuse for leaving the written order. */
export function pairsAsWritten(specs: NodeSpec[]) {
  const pairs = overlappingPairs(specs);
  const precedes = precedence(specs, pairs);
  return pairs.filter(([first, then]) => !precedes(then, first));
}
