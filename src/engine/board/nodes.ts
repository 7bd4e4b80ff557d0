import { ROOT, sourcesOf } from '../../core/graph.ts';
import { budgetKey, isWork, known, lineage, type Node, type State } from '../../core/state.ts';
import { REVIEW } from '../../plan/lowering/review.ts';
import { closingId, shownStatus, subjectOf } from '../../plan/subject.ts';
import type { Attempt, BoardNode } from './types.ts';

export const nodesOf = (state: State): BoardNode[] =>
  [...state.nodes.values()].flatMap((node) => (node.spec.id === ROOT ? [] : nodeOf(state, node)));

function nodeOf(state: State, node: Node): BoardNode {
  const { spec, parent } = node;
  const { id, after, sendBack } = spec;
  const { title, authored, construct, judges, action } = subjectOf(spec);
  const timesTo = (to: string) => state.budgets.get(budgetKey(id, 'sendBacks', to))?.spent ?? 0;
  const followsOthers =
    parent && (closingId(parent) === id || id === REVIEW || judges || (node.isAdded && !authored && isWork(node)));
  return {
    id,
    title,
    status: shownStatus(node),
    kind: spec.kind === 'group' ? 'group' : 'task',
    construct: construct?.kind,
    generation: node.generation > 1 ? node.generation : undefined,
    parent: spec.parent === ROOT ? undefined : spec.parent,
    needs: [...new Set([...sourcesOf(spec), ...roundBefore(node)])],
    onlyAfter: after?.length ? after : undefined,
    isLast: Boolean(followsOthers) || undefined,
    isOwn: !authored || undefined,
    isGone: lineage(node).some((one) => one.isRetired) || undefined,
    isDropped: node.isDropped || undefined,
    hasNoAgent: (spec.kind !== 'group' && !(action && 'prompt' in action)) || undefined,
    sendsBack: sendBack?.to
      .map((to) => ({ to, times: timesTo(to) }))
      .filter(({ times }) => times > 0 || !sendBack.closes),
    phase: phaseOf(state, node),
    attempts: node.attempts,
    usd: node.spend.usd || undefined,
  };
}

/** A loop adds each round when the one before has ended, so no need says that. */
function roundBefore(node: Node): string[] {
  const { parent } = node;
  if (!parent || subjectOf(parent.spec).construct?.kind !== 'loop') return [];
  const before = parent.children[parent.children.indexOf(node) - 1];
  return before ? [before.spec.id] : [];
}

function phaseOf(state: State, node: Node): BoardNode['phase'] {
  if (!isWork(node) || node.status !== 'running' || node.isDelegating) return undefined;
  if (state.attempting.has(node)) return node.objection ? 'repairing' : 'working';
  return state.tips.get(node.spec.tip ?? '')?.batch?.members.includes(node) ? 'checking' : 'queued';
}

/** The longest chain of tasks: by the time that they took, and for those that are not done by their estimates. */
export function criticalPath({ nodes }: State, attempts: Map<string, Attempt[]>): string[] {
  const lengthOf = (node: Node): number => {
    if (!isWork(node) || node.spec.done || node.status === 'skipped') return 0;
    const took = (attempts.get(node.spec.id) ?? []).reduce((sum, { start, end = start }) => sum + end - start, 0);
    return node.status === 'done' ? took : Math.max(took, node.spec.estimate * 1000);
  };

  const earlierThan = (node: Node): Node[] => {
    const earlier: Node[] = [];
    for (let one: Node | undefined = node; one; one = one.parent)
      for (const id of sourcesOf(one.spec).concat(roundBefore(one))) earlier.push(known(nodes, id));
    return earlier.concat(node.children);
  };

  // With a stack of its own, as a chain may be longer than the call stack.
  const chains = new Map<Node, { earlier: Node[]; length?: number; before?: Node }>();
  const lengthTo = (node?: Node) => (node && chains.get(node)?.length) ?? -1;
  const root = known(nodes, ROOT);
  for (const stack = [root]; stack.length > 0; ) {
    const node = stack.at(-1) as Node;
    const chain = chains.get(node);
    if (!chain) {
      const earlier = earlierThan(node);
      chains.set(node, { earlier });
      for (const other of earlier) if (!chains.has(other)) stack.push(other);
      continue;
    }
    stack.pop();
    if (chain.length !== undefined) continue;
    for (const other of chain.earlier) if (lengthTo(other) > lengthTo(chain.before)) chain.before = other;
    chain.length = Math.max(0, lengthTo(chain.before)) + lengthOf(node);
  }
  const path: string[] = [];
  for (let node = chains.get(root)?.before; node; node = chains.get(node)?.before) path.push(node.spec.id);
  return path.reverse();
}
