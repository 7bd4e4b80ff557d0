import type { WorkSpec } from '../../core/graph.ts';
import type { GroupStep } from '../../core/ports.ts';
import type { Node, Tip } from '../../core/state.ts';
import { reviewToAdd } from '../lowering/review.ts';
import type { Surroundings } from '../running/delivery.ts';
import { closingId, subjectOf } from '../subject.ts';
import { end, lastDelivery, standing } from './ending.ts';

/**
 * A group is done when each of its children is done or skipped. One with a closing child then adds that: a full check, or
 * the landing of an atomic group's tip on its parent's.
 */
export function nextInGroup(world: Surroundings, group: Node): GroupStep | undefined {
  const through = standing(group);
  if (!through) return undefined;
  const { frame, conclusion, authored } = subjectOf(group.spec);
  const delivers = frame !== undefined || (conclusion !== undefined && (authored || conclusion.output !== undefined));
  const delivery = delivers ? lastDelivery(world, group) : undefined;
  const closing = closingOf(world, group) ?? (group.parent ? undefined : reviewToAdd(world.state));
  return end(world, group, { ...through, delivery, closing });
}

function closingOf({ state }: Surroundings, group: Node): WorkSpec | undefined {
  const { closing } = subjectOf(group.spec);
  const id = closingId(group);
  if (!closing || !id || (state.nodes.has(id) && !state.nodes.get(id)?.isDropped)) return undefined;
  const tip = state.tips.get(group.spec.id);
  return !tip || !closing.landing || closing.tip === tip.id ? { ...closing, id } : offering({ ...closing, id }, tip);
}

/** The landing, with the tip's work. Undefined when there is none. */
export function offering(spec: WorkSpec, { head, start }: Pick<Tip, 'head' | 'start'>): WorkSpec | undefined {
  return head === start
    ? undefined
    : { ...spec, landing: spec.landing && { ...spec.landing, upFront: { commit: head } } };
}
