import { cancel } from './cancel.ts';
import type { Event, Feedback } from './events.ts';
import { refill } from './setbacks.ts';
import { groupsAround, isOver, isStuck, type Node, type State } from './state.ts';

interface Spread {
  /** The nodes that start over because this one does. */
  after(node: Node): Node[];
  spreadsTo?(node: Node): boolean;
  feedbackFor?(node: Node): Feedback | undefined;
}

/** Starts `first` over, and what follows from that. A group that had ended around them goes on, or starts over if it cannot. */
export function supersede(
  state: State,
  first: Node[],
  { after, spreadsTo = () => true, feedbackFor }: Spread,
): Event[] {
  const reached = new Set(first);
  const around = new Set<Node>();
  const reach = (nodes: Node[]) => {
    for (const node of nodes) if (spreadsTo(node) && !node.spec.done) reached.add(node);
  };
  for (const node of reached) {
    reach(after(node));
    reach(node.children.filter(({ isAdded }) => !isAdded));
    reach(groupsAround(node).filter(isSealed));
    for (const group of groupsAround(node)) {
      if (around.has(group) || !group.wasOpened || !(group.status === 'done' || isStuck(group))) continue;
      around.add(group);
      reach(after(group));
    }
  }

  const hasMoved = (node: Node) => node.status !== 'pending' || node.startedAt !== undefined || feedbackFor?.(node);
  return [
    ...[...around].filter((group) => !reached.has(group)).map(({ spec: { id } }): Event => ({ type: 'reopened', id })),
    ...[...reached]
      .filter(hasMoved)
      .flatMap((node): Event[] => [
        ...node.children.flatMap((child) => (child.isAdded ? cancel(child, `${node.spec.id} starts over`) : [])),
        ...refill(state, node),
        { type: 'superseded', id: node.spec.id, feedback: feedbackFor?.(node) },
      ]),
  ];
}

/** After a failure is reopened, what was skipped because of it gets its turn again. */
export const revive = (state: State, reopened: Node[]): Event[] => reviveSkipped(state, reopened.flatMap(dependentsOf));

/** Those of `nodes` that were skipped, and what was skipped after them. */
export function reviveSkipped(state: State, nodes: Node[]): Event[] {
  const isSkipped = (node: Node) => node.status === 'skipped' && !groupsAround(node).some(isSealed);
  return supersede(state, nodes.filter(isSkipped), { after: dependentsOf, spreadsTo: isSkipped });
}

const dependentsOf = ({ dependents }: Node): Node[] => dependents.map(({ node }) => node);

export const isGivenUp = (group: Node): boolean => isOver(group) && group.status !== 'done';

/** It cannot go on from where it stopped: it has given up what was left in it, or has begun to hand over its tip. */
export function isSealed(group: Node): boolean {
  const { spec, children, wasOpened } = group;
  const isHandingOver = spec.kind === 'group' && spec.tip && children.at(-1)?.isAdded;
  return Boolean(wasOpened && (isGivenUp(group) || isHandingOver));
}
