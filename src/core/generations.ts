import { block } from './block.ts';
import { cancel } from './cancel.ts';
import type { Event, Feedback, SendBack } from './events.ts';
import { type BudgetName, ROOT } from './graph.ts';
import { drawn, type Group, isOver, isStuck, isWork, known, lineage, type Node, type State } from './state.ts';

/** Has the targets, and all that comes after them, done again. Over budget, the sender waits for a grant. */
export function sendBack(state: State, sender: Node, request: SendBack): Event[] {
  const { id, sendBack: rules } = sender.spec;
  const stranger = request.to.find((target) => !rules?.closes && !rules?.to.includes(target));
  if (stranger !== undefined) return [block(sender, `it may not send work back to ${stranger}`, request.output)];
  const [spent] = spentAllowances(state, sender, request);
  if (!spent) return carryOut(state, sender, request);
  const whose = spent.id === id ? `its send-backs${spent.to ? ` to ${spent.to}` : ''}` : "the run's send-backs";
  const reason = `${whose} are used up, and it still objects: ${request.reason}`;
  return [block(sender, reason, request.output, { allowance: 'sendBacks', request })];
}

/** Those that leave no room for the request: a pair's, or the run's. */
export function spentAllowances(state: State, sender: Node, { to }: SendBack): { id: string; to?: string }[] {
  const root = known(state.nodes, ROOT) as Group;
  const { id, sendBack: rules } = sender.spec;
  const pairs = (rules?.closes ? [undefined] : to).filter(
    (target) => drawn(state, sender, 'sendBacks', target) >= (rules?.limit ?? 0),
  );
  const isRunSpent = drawn(state, root, 'sendBacks') >= (root.spec.sendBacks ?? Infinity);
  return [...pairs.map((target) => ({ id, to: target })), ...(isRunSpent ? [{ id: ROOT }] : [])];
}

export function carryOut(state: State, sender: Node, request: SendBack): Event[] {
  if (sender.spec.sendBack?.closes) return closeLater(state, sender, request);
  const { to, reason, output } = request;
  const from = sender.spec.id;
  const targets = to.map((id) => known(state.nodes, id));
  return [
    ...to.map((target): Event => ({ type: 'spent', id: from, budget: 'sendBacks', to: target, amount: 1 })),
    { type: 'spent', id: from, budget: 'sendBacks', amount: 1 },
    { type: 'spent', id: ROOT, budget: 'sendBacks', amount: 1 },
    ...startOver(
      state,
      [...targets, ...targets.flatMap(groupsAround).filter(isGivenUp), sender],
      always,
      redoneAfter,
      (node) => (targets.includes(node) ? { from, reason, output } : undefined),
    ),
  ];
}

/** Nothing after the targets is done again. The run's closing steps go, and its policy brings them back in their turn. */
function closeLater(state: State, sender: Node, { to, reason, reasons, output }: SendBack): Event[] {
  const from = sender.spec.id;
  const root = known(state.nodes, ROOT);
  const closing = root.children.filter(({ isAdded }) => isAdded);
  const told = new Map(to.map((id, index) => [known(state.nodes, id), { from, reason: reasons?.[index] ?? reason }]));
  // An edit may have taken one away while the sender waited for a grant.
  const targets = [...told.keys()].filter(({ isDropped }) => !isDropped);
  return [
    ...[from, ROOT].map((id): Event => ({ type: 'spent', id, budget: 'sendBacks', amount: 1 })),
    { type: 'settled', id: from, status: 'done', output },
    ...closing.flatMap((node) => refill(state, node)),
    { type: 'patched', patch: { nodes: [], dropped: closing.map(({ spec }) => spec.id) } },
    ...startOver(
      state,
      targets,
      (node) => node !== root,
      () => [],
      (node) => told.get(node),
    ),
  ];
}

const always = () => true;

/** One that is only ready has yet to read its needs, so it goes back to waiting for them. */
const redoneAfter = ({ dependents }: Node): Node[] =>
  dependents.flatMap(({ node, redo = true }) =>
    redo || (node.status === 'ready' && node.startedAt === undefined) ? node : [],
  );

/** After a failure is reopened, what was skipped because of it gets its turn again. */
export const revive = (state: State, reopened: Node[]): Event[] => reviveSkipped(state, reopened.flatMap(dependentsOf));

/** Those of `nodes` that were skipped, and what was skipped after them. */
export function reviveSkipped(state: State, nodes: Node[]): Event[] {
  const isSkipped = (node: Node) => node.status === 'skipped' && !groupsAround(node).some(isSealed);
  return startOver(state, nodes.filter(isSkipped), isSkipped, dependentsOf, () => undefined);
}

const dependentsOf = ({ dependents }: Node): Node[] => dependents.map(({ node }) => node);

const groupsAround = (node: Node): Node[] => lineage(node).slice(1);

const isGivenUp = (group: Node): boolean => isOver(group) && group.status !== 'done';

/** It cannot go on from where it stopped: it has given up what was left in it, or has begun to hand over its tip. */
export function isSealed(group: Node): boolean {
  const { spec, children, wasOpened } = group;
  const isHandingOver = spec.kind === 'group' && spec.tip && children.at(-1)?.isAdded;
  return Boolean(wasOpened && (isGivenUp(group) || isHandingOver));
}

/**
 * Supersedes `first`, and as much after it as `spreadsTo` allows. A group that had ended around them goes on, or starts
 * over if it cannot.
 */
function startOver(
  state: State,
  first: Node[],
  spreadsTo: (node: Node) => boolean,
  after: (node: Node) => Node[],
  feedbackFor: (node: Node) => Feedback | undefined,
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

  const hasMoved = (node: Node) => node.status !== 'pending' || node.startedAt !== undefined || feedbackFor(node);
  return [
    ...[...around].filter((group) => !reached.has(group)).map(({ spec: { id } }): Event => ({ type: 'reopened', id })),
    ...[...reached]
      .filter(hasMoved)
      .flatMap((node): Event[] => [
        ...node.children.flatMap((child) => (child.isAdded ? cancel(child, `${node.spec.id} starts over`) : [])),
        ...refill(state, node),
        { type: 'superseded', id: node.spec.id, feedback: feedbackFor(node) },
      ]),
  ];
}

/** Gives a node its retries, repairs and restarts anew. */
export function refill(state: State, node: Node): Event[] {
  if (!isWork(node)) return [];
  return (Object.keys(node.spec.budgets) as BudgetName[]).flatMap((budget): Event[] => {
    const amount = drawn(state, node, budget);
    return amount > 0 ? [{ type: 'granted', id: node.spec.id, budget, amount }] : [];
  });
}
