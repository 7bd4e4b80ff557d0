import type { Event, SendBack } from './events.ts';
import { isGivenUp, supersede } from './generations.ts';
import { ROOT } from './graph.ts';
import { block, refill } from './setbacks.ts';
import { closingSteps, drawn, groupsAround, known, type Node, rootOf, type State } from './state.ts';

/** Has the targets, and all that comes after them, done again. Over budget, the sender waits for a grant. */
export function sendBack(state: State, sender: Node, request: SendBack): Event[] {
  const { id, sendBack: rules } = sender.spec;
  const stranger = request.to.find((target) => !rules?.closes && !rules?.to.includes(target));
  if (stranger !== undefined)
    return [
      block(sender, `it may not send work back to ${stranger}, which its \`sendBack\` does not name`, request.output),
    ];
  const [spent] = spentAllowances(state, sender, request);
  if (!spent) return redo(state, sender, request);
  const whose = spent.id === id ? `its send-backs${spent.to ? ` to ${spent.to}` : ''}` : "the run's send-backs";
  const reason = `${whose} are used up, and it still objects: ${request.reason}`;
  return [block(sender, reason, request.output, { allowance: 'sendBacks', request })];
}

/** Those that leave no room for the request: a pair's, or the run's. */
export function spentAllowances(state: State, sender: Node, { to }: SendBack): { id: string; to?: string }[] {
  const root = rootOf(state);
  const { id, sendBack: rules } = sender.spec;
  const pairs = (rules?.closes ? [undefined] : to).filter(
    (target) => drawn(state, sender, 'sendBacks', target) >= (rules?.limit ?? 0),
  );
  const isRunSpent = drawn(state, root, 'sendBacks') >= (root.spec.sendBacks ?? Infinity);
  return [...pairs.map((target) => ({ id, to: target })), ...(isRunSpent ? [{ id: ROOT }] : [])];
}

/** Carries out a send-back that is allowed. */
export function redo(state: State, sender: Node, request: SendBack): Event[] {
  const { id, sendBack: rules } = sender.spec;
  const spent = (owner: string, to?: string): Event => ({
    type: 'spent',
    id: owner,
    budget: 'sendBacks',
    to,
    amount: 1,
  });
  return rules?.closes
    ? [spent(id), spent(ROOT), ...redoAlone(state, sender, request)]
    : [...request.to.map((to) => spent(id, to)), spent(id), spent(ROOT), ...redoOnwards(state, sender, request)];
}

function redoOnwards(state: State, sender: Node, { to, reason, output }: SendBack): Event[] {
  const targets = to.map((id) => known(state.nodes, id));
  return supersede(state, [...targets, ...targets.flatMap(groupsAround).filter(isGivenUp), sender], {
    after: redoneAfter,
    feedbackFor: (node) => (targets.includes(node) ? { from: sender.spec.id, reason, output } : undefined),
  });
}

/** One that is only ready has yet to read its needs, so it goes back to waiting for them. */
const redoneAfter = ({ dependents }: Node): Node[] =>
  dependents.flatMap(({ node, redo = true }) =>
    redo || (node.status === 'ready' && node.startedAt === undefined) ? node : [],
  );

/** Nothing after the targets is done again. The run's closing steps go, and its policy brings them back in their turn. */
function redoAlone(state: State, sender: Node, { to, reason, reasons, output }: SendBack): Event[] {
  const from = sender.spec.id;
  const closing = closingSteps(state);
  const told = new Map(to.map((id, index) => [known(state.nodes, id), { from, reason: reasons?.[index] ?? reason }]));
  // An edit may have taken one away while the sender waited for a grant.
  const targets = [...told.keys()].filter(({ isDropped }) => !isDropped);
  return [
    { type: 'settled', id: from, status: 'done', output },
    ...closing.flatMap((node) => refill(state, node)),
    { type: 'patched', patch: { nodes: [], dropped: closing.map(({ spec }) => spec.id) } },
    ...supersede(state, targets, {
      after: () => [],
      spreadsTo: ({ spec }) => spec.id !== ROOT,
      feedbackFor: (node) => told.get(node),
    }),
  ];
}
