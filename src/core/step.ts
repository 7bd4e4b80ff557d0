import { apply } from './apply.ts';
import { cancel, unneeded } from './cancel.ts';
import { decide } from './decide.ts';
import type { Event, Input, Refusal } from './events.ts';
import { admit, consult, testEdgesFrom, testEdgesTo } from './follow.ts';
import { Heap } from './heap.ts';
import type { Context } from './ports.ts';
import { dispatch } from './schedule.ts';
import { known, lineage, type Node } from './state.ts';

/** After these, the groups around the node may have something to decide. */
const NEWS_FOR_GROUPS = new Set<Event['type']>([
  'opened',
  'reopened',
  'ended',
  'blocked',
  'parked',
  'settled',
  'excused',
]);

/**
 * Takes one input, and all that follows from it, through `apply`. The events belong in one transaction, and nothing may
 * act on them before that is stored. A refusal changes nothing.
 */
export function step(context: Context, input: Input): Event[] | Refusal {
  const { state, now } = context;
  const decided = decide(context, input);
  if ('refused' in decided) return decided;

  const events: Event[] = [];
  const [added, moved] = [new Set<Node>(), new Set<Node>()];
  // The innermost first, so that a group which seems to be at rest has had its say.
  const toConsult = new Heap<Node>((a, b) => (b.depth - a.depth || a.index - b.index) < 0);
  const tell = (node: Node): void => {
    for (const group of lineage(node)) if (!toConsult.has(group)) toConsult.add(group);
  };
  const record = (event: Event): void => {
    apply(state, event, now);
    events.push(event);
    if (event.type === 'patched') {
      const { nodes, changed = [], dropped = [] } = event.patch;
      for (const { id } of [...nodes, ...changed]) added.add(known(state.nodes, id));
      for (const id of [...dropped, ...changed.map((spec) => spec.id)]) tell(known(state.nodes, id));
    }
    if (!('id' in event)) return;
    const node = known(state.nodes, event.id);
    if (event.type === 'reopened' || event.type === 'superseded') added.add(node);
    if (NEWS_FOR_GROUPS.has(event.type)) tell(node);
    if (event.type === 'settled' && node.outcome === 'done') testEdgesFrom(context, node).forEach(record);
    if (node.status !== 'pending') moved.add(node);
  };

  for (const event of decided) record(event);
  for (let recorded = -1; recorded < events.length; ) {
    recorded = events.length;
    for (const node of drain(added)) {
      if (node.spec.done && node.parent) tell(node.parent);
      if (!node.isDropped) testEdgesTo(context, node).forEach(record);
    }
    for (const node of state.due) record(admit(context, node));
    for (const node of drain(moved)) {
      for (const source of unneeded(state, node)) cancel(source, 'nothing needs it any more').forEach(record);
    }
    for (let group = toConsult.first; group && recorded === events.length; group = toConsult.first) {
      toConsult.delete(group);
      consult(context, group).forEach(record);
    }
    if (input.type === 'dispatch' && recorded === events.length) dispatch(context, input.most).forEach(record);
  }
  return events;
}

/** Empties a set, including what is added meanwhile. */
function* drain(nodes: Set<Node>): Generator<Node> {
  for (const node of nodes) {
    nodes.delete(node);
    yield node;
  }
}
