import { cancel } from './cancel.ts';
import type { Act, Edit, Event, Refusal } from './events.ts';
import { isSealed, reviveSkipped } from './generations.ts';
import { type NodeSpec, ROOT } from './graph.ts';
import { reopen, tryAgain } from './retry.ts';
import { refill } from './setbacks.ts';
import {
  closingSteps,
  groupsAround,
  isOver,
  isPassedOver,
  isStuck,
  isWork,
  known,
  lineage,
  type Node,
  type State,
  subtree,
} from './state.ts';
import { patchFault } from './validate.ts';

/** The edit was worked out from a state that is gone. Its author works it out again. */
export const OUT_OF_DATE = 'The run has moved on since this edit was made.';

/** All of an edit, or none. Its events are made one by one, each after the one before has been applied. */
export function edit(state: State, change: Edit): Iterable<Event> | Refusal {
  const { base, saw, patch } = change;
  const isAsSeen = saw.every(({ id, status, attempts }) => {
    const node = state.nodes.get(id);
    return node?.status === status && node.attempts === attempts;
  });
  if (base !== state.edits.length || !isAsSeen) return { refused: OUT_OF_DATE };
  const hosts = groupsOf(state, patch.nodes);
  const sealed = hosts.find((group) => group.spec.id !== ROOT && (isSealed(group) || group.outcome === 'skipped'));
  const fault = sealed
    ? `${sealed.spec.id} has ended, and can take no more tasks; add them outside it`
    : patchFault(state, patch, true);
  return fault ? { refused: fault } : eventsOf(state, change, hosts);
}

/** The existing groups around new nodes. */
function groupsOf(state: State, specs: NodeSpec[]): Node[] {
  const isNew = new Set(specs.map(({ id }) => id));
  const parents = specs.flatMap(({ parent = '' }) => (!isNew.has(parent) && state.nodes.get(parent)) || []);
  return [...new Set(parents.flatMap(lineage))];
}

function* eventsOf(state: State, { patch, acts, record }: Edit, hosts: Node[]): Generator<Event> {
  const nodeOf = (id: string) => known(state.nodes, id);
  const { nodes, changed = [], dropped = [] } = patch;
  const waitsOtherwise = ({ id, needs, join, if: condition, aside }: NodeSpec) => {
    const { spec } = nodeOf(id);
    return (
      JSON.stringify([needs, join, condition, aside]) !== JSON.stringify([spec.needs, spec.join, spec.if, spec.aside])
    );
  };
  const rewired = changed.filter(waitsOtherwise).map(({ id }) => nodeOf(id));
  const revived = rewired.filter(({ status }) => status === 'skipped');
  // One that is set aside, or no longer is, stops whatever it was doing and is admitted anew.
  const turned = changed.flatMap(({ id, aside }) => {
    const node = nodeOf(id);
    const isUnderWay = !isOver(node) && !node.isAttested && !['pending', 'ready', 'parked'].includes(node.status);
    return isUnderWay && JSON.stringify(aside) !== JSON.stringify(node.spec.aside) ? node : [];
  });

  // The final check has to come after whatever is new.
  const closing = nodes.length + revived.length > 0 ? closingSteps(state) : [];
  const gone = [...dropped.map(nodeOf), ...closing];
  yield { type: 'edited', ...record };
  // One that comes back, as the final check does, has its budgets anew.
  for (const node of gone) yield* [...cancel(node, 'it was dropped'), ...refill(state, node)];
  for (const { id } of changed) if (nodeOf(id).status === 'ready') yield { type: 'reopened', id };
  for (const node of turned) {
    for (const child of node.children) yield* cancel(child, `${node.spec.id} was set aside`);
    yield { type: 'reopened', id: node.spec.id };
  }
  const goingOn = new Set([
    ...hosts.filter((group) => group.wasOpened && group.status === 'done'),
    ...[...hosts, ...[...gone, ...rewired].flatMap(groupsAround)].filter(
      (group) => group.wasOpened && isStuck(group) && !isOver(group),
    ),
  ]);
  for (const { spec } of [...goingOn].sort((a, b) => a.depth - b.depth)) yield { type: 'reopened', id: spec.id };
  yield { type: 'patched', patch: { ...patch, dropped: gone.map(({ spec }) => spec.id) } };
  yield* reviveSkipped(state, revived);
  // A later command may have dropped what an earlier one acted on.
  for (const act of acts) if (!nodeOf(act.id).isDropped) yield* carryOut(state, nodeOf(act.id), act);
}

function* carryOut(state: State, node: Node, act: Act): Generator<Event> {
  const { id } = node.spec;
  switch (act.type) {
    case 'park': {
      const reason = act.reason;
      if (node.spec.kind === 'work') for (const child of node.children) yield* cancel(child, reason);
      const isActive = ({ status, wakeAt }: Node) => ['ready', 'running', 'waiting'].includes(status) || wakeAt;
      // If a group around it was parked first, what that stopped in it now waits for this one.
      const isHeld = (part: Node) => node.status === 'parked' && isParkedWith(node, part);
      for (const one of subtree(node).filter((part) => part === node || isActive(part) || isHeld(part))) {
        yield { type: 'parked', id: one.spec.id, reason };
      }
      break;
    }
    case 'requeue': {
      // A task inside that was parked by itself stays so.
      const parked = subtree(node).filter((part) => isParkedWith(node, part));
      yield* parked.flatMap((one) => refill(state, one));
      yield* reopen(state, node, parked);
      break;
    }
    case 'attest':
      for (const child of node.children) yield* cancel(child, `${id} was attested`);
      if (node.status !== 'waiting') yield* reopen(state, node, [node]);
      yield { type: 'attested', id };
      yield act.lands ? { type: 'queued', id } : { type: 'settled', id, status: 'done', output: act.output };
      break;
    case 'retry':
      if (isStuck(node) && !isPassedOver(node)) yield* tryAgain(state, node);
      break;
    case 'dismiss':
      if (isPassedOver(node)) break;
      yield* reopen(state, node, []);
      yield* cancel(node, act.reason);
      break;
    case 'approve':
      yield { type: 'answered', id, text: act.text };
      break;
    case 'reopen':
      if (node.status === 'done') yield { type: 'reopened', id };
      break;
    case 'interrupt':
      if (isWork(node) && state.attempting.has(node) && !node.isRecalled) yield { type: 'reopened', id };
      else if (waitsToLand(node)) {
        yield { type: 'objected', id, objection: { type: 'invalid', reason: 'it was changed before its work landed' } };
        if (node.status === 'running') yield { type: 'reopened', id };
      }
  }
}

const isParkedWith = (node: Node, { status, reason }: Node): boolean => status === 'parked' && reason === node.reason;

/** An attempt's result is in the queue, or goes back there as it is when the node is retried. */
export const waitsToLand = (node: Node): boolean =>
  isWork(node) && node.offered === true && !node.spec.landing?.upFront && !node.isAttested && !isOver(node);
