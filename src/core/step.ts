import { apply } from './apply.ts';
import { decide } from './decide.ts';
import type { Event, Input, Refusal } from './events.ts';
import { admit, consult, testEdges } from './follow.ts';
import type { Context } from './ports.ts';
import { dispatch } from './schedule.ts';
import { type Group, isGroup, known } from './state.ts';

/**
 * Takes one input, and all that follows from it, through `apply`. The events belong in one transaction, and nothing may
 * act on them before that is stored. A refusal changes nothing.
 */
export function step(context: Context, input: Input): Event[] | Refusal {
  const { state, now } = context;
  const decided = decide(context, input);
  if ('refused' in decided) return decided;

  const events: Event[] = [];
  const toConsult = new Set<Group>();
  const record = (event: Event): void => {
    apply(state, event, now);
    events.push(event);
    if (event.type !== 'opened' && event.type !== 'settled') return;
    const node = known(state.nodes, event.id);
    const group = event.type === 'opened' && isGroup(node) ? node : node.parent;
    if (group) toConsult.add(group);
    if (node.status === 'done') testEdges(context, event.id).forEach(record);
  };

  decided.forEach(record);
  for (let recorded = -1; recorded < events.length; ) {
    recorded = events.length;
    for (const node of state.due) record(admit(context, node));
    for (const group of toConsult) {
      toConsult.delete(group);
      consult(context, group).forEach(record);
    }
    if (input.type === 'dispatch' && state.due.size === 0) dispatch(context).forEach(record);
  }
  return events;
}
