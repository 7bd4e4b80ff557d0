import { ROOT } from '../../core/graph.ts';
import { isPassedOver, isStuck, known, type Node, type State } from '../../core/state.ts';
import { subjectOf } from '../../plan/subject.ts';

export interface Progress {
  /** Also those that the run has gone on without. */
  done: number;
  stuck: number;
  total: number;
}

/** The tasks that a run has to do. Wherever a person is told how far it is, these are what is counted. */
export function workOf({ nodes }: State): Node[] {
  const work: Node[] = [];
  const open = new Set([known(nodes, ROOT)]);
  for (const node of open) {
    if (node.isDropped || node.isRetired || node.spec.done) continue;
    const { authored, aside } = subjectOf(node.spec);
    if (standsForItsTasks(node)) for (const child of node.children) open.add(child);
    else if (authored && (!aside || node.status === 'done')) work.push(node);
  }
  return work;
}

/** A loop, a contest and a branch of its own are one piece of work each, however many tries are in them. */
function standsForItsTasks({ spec, children }: Node): boolean {
  const { construct } = subjectOf(spec);
  if (spec.kind !== 'group' || !construct) return spec.kind === 'group';
  const isOne = ['loop', 'race', 'tournament'].includes(construct.kind) || ('repo' in construct && construct.repo);
  return children.length > 0 && !isOne;
}

export function progressOf(state: State): Progress {
  const work = workOf(state);
  const done = work.filter(isPassedOver).length;
  return { total: work.length, done, stuck: work.filter((node) => isStuck(node) && !isPassedOver(node)).length };
}
