import { apply } from './apply.ts';
import { decide } from './decide.ts';
import type { Event, Input, Refusal } from './events.ts';
import { admit, consult, testEdgesFrom, testEdgesTo } from './follow.ts';
import type { Context } from './ports.ts';
import { dispatch } from './schedule.ts';
import { type Group, known } from './state.ts';

/**
 * Takes one input, and all that follows from it, through `apply`. The events belong in one transaction, and nothing may
 * act on them before that is stored. A refusal changes nothing.
 */
export function step(context: Context, input: Input): Event[] | Refusal {
  const { state, now } = context;
  const decided = decide(context, input);
  if ('refused' in decided) return decided;

  const events: Event[] = [];
  const toConsult = new Set<Group | undefined>();
  const record = (event: Event): void => {
    apply(state, event, now);
    events.push(event);
    if (event.type === 'opened') toConsult.add(known(state.nodes, event.id) as Group);
    if (event.type === 'settled') {
      const node = known(state.nodes, event.id);
      toConsult.add(node.parent);
      if (node.status === 'done') testEdgesFrom(context, node).forEach(record);
    }
    for (const spec of event.type === 'patched' ? event.patch.nodes : []) {
      if (spec.done) toConsult.add(known(state.nodes, spec.id).parent);
      testEdgesTo(context, spec).forEach(record);
    }
  };

  decided.forEach(record);
  for (let recorded = -1; recorded < events.length; ) {
    recorded = events.length;
    for (const node of state.due) record(admit(context, node));
    for (const group of toConsult) {
      toConsult.delete(group);
      if (group) consult(context, group).forEach(record);
    }
    if (input.type === 'dispatch' && state.due.size === 0) dispatch(context).forEach(record);
  }
  return events;
}
