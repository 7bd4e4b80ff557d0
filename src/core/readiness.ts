import { judge, type Outcome } from './join.ts';
import { isOver, isStuck, lineage, type Motion, type Node, type State } from './state.ts';

/** What a pending node's group and needs make of it. */
export function prospect({ spec, parent, needs }: Node): 'go' | 'wait' | 'stuck' | 'skip' {
  if (parent && isOver(parent)) return 'skip';
  if (parent && parent.status !== 'running' && parent.outcome !== 'open') return 'stuck';
  const verdict = judge(spec.join ?? 'all', needs);
  return verdict !== 'stuck' && parent?.status === 'pending' ? 'wait' : verdict;
}

/** For a node whose own standing has changed, which its children go by. */
export const refresh = (state: State, changed: Node): void => recount(state, changed, changed.children);

/** Brings the counts around `changed` up to date, going only as far as something differs. */
export function recount(state: State, changed: Node, others: Node[] = []): void {
  // The list grows as it is walked.
  const work = [changed, ...others];
  for (const node of work) {
    const before = node.outcome;
    node.outcome = outcomeOf(node);
    if (node.outcome !== before) {
      for (const edge of node.dependents) {
        edge.node.needs[edge.isUnmet ? 'skipped' : before]--;
        edge.node.needs[node.outcome]++;
        edge.isUnmet = undefined;
        work.push(edge.node);
      }
      if (node.parent && !node.isRetired) {
        node.parent.members[before]--;
        node.parent.members[node.outcome]++;
        work.push(node.parent);
      }
      if (node.status === 'pending') for (const child of node.children) work.push(child);
    }

    const motion = motionOf(node);
    if (node.parent && motion !== node.motion) {
      node.parent.motions[node.motion]--;
      node.parent.motions[motion]++;
      work.push(node.parent);
    }
    node.motion = motion;

    keep(state.due, node, isDue(node));
    keep(state.stuck, node, isStuck(node));
    keep(state.troubles, node, isTrouble(node));

    // One that holds nobody itself still passes on the hold of those before it.
    const holds = holdsItself(node) || node.heldBy > 0;
    if (holds === node.holds) continue;
    node.holds = holds;
    for (const follower of node.followers) {
      follower.heldBy += holds ? 1 : -1;
      work.push(follower);
    }
  }
}

export function holdsItself(node: Node): boolean {
  const { holds } = node.spec;
  return (
    node.outcome === 'open' || (holds === 'moving' ? node.motion === 'moving' : holds !== undefined && !isOver(node))
  );
}

function keep(index: Set<Node>, node: Node, belongs: boolean): void {
  if (belongs) index.add(node);
  // Most are empty, and then nothing has to be hashed.
  else if (index.size > 0) index.delete(node);
}

const isTrouble = (node: Node): boolean =>
  isStuck(node) && !isOver(node) && !lineage(node).some(({ spec }) => spec.optional || spec.spare);

/** What is left in a group that is over has to end too, or those who need it would wait for ever. */
const isLeftOver = (node: Node): boolean => node.parent !== undefined && isOver(node.parent) && !isOver(node);

function isDue(node: Node): boolean {
  if (isLeftOver(node)) return true;
  if (node.status !== 'pending' || node.wakeAt !== undefined || node.isRecalled) return false;
  const verdict = prospect(node);
  return verdict === 'skip' || (verdict === 'go' && node.heldBy === 0);
}

function motionOf(node: Node): Motion {
  const { status, motions } = node;
  if (node.isRecalled || motions.moving > 0 || status === 'ready' || status === 'waiting') return 'moving';
  if (status === 'pending') return node.outcome === 'open' ? 'moving' : 'still';
  if (status !== 'running') return status === 'blocked' || status === 'parked' ? 'blocked' : 'still';
  if (node.spec.kind === 'work' && !node.isDelegating) return 'moving';
  return motions.blocked > 0 ? 'blocked' : 'still';
}

function outcomeOf(node: Node): Outcome {
  switch (node.status) {
    case 'pending':
      return prospect(node) === 'stuck' ? 'stuck' : 'open';
    case 'ready':
    case 'running':
      return node.members.stuck + node.members.failed > 0 ? 'stuck' : 'open';
    case 'waiting':
    case 'blocked':
    case 'parked':
      return 'stuck';
    case 'failed':
      return node.spec.optional ? 'done' : node.isExcused ? 'skipped' : 'failed';
    case 'cancelled':
      return 'skipped';
    default:
      return node.status;
  }
}
