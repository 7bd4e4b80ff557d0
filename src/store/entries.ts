import { type Difference, differencesOf, specsFrom } from '../core/differences.ts';
import type { Event } from '../core/events.ts';
import type { Patch } from '../core/graph.ts';

/** From format 7 on, a patch has these in place of its nodes. */
interface Condensed {
  type: 'patched';
  patch: Omit<Patch, 'nodes'> & { differences: Difference[] };
}

export const encoded = (events: Event[]): string => JSON.stringify(events.map(condensed));

export const decoded = (text: string): Event[] => JSON.parse(text).map(expanded);

function condensed(event: Event): Event | Condensed {
  if (event.type !== 'patched') return event;
  const { nodes, ...rest } = event.patch;
  return { ...event, patch: { ...rest, differences: differencesOf(nodes) } };
}

function expanded(event: Event | Condensed): Event {
  if (event.type !== 'patched' || !('differences' in event.patch)) return event as Event;
  const { differences, ...rest } = event.patch;
  return { ...event, patch: { ...rest, nodes: specsFrom(differences) } };
}
