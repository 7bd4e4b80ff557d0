import type { GroupStep } from '../core/ports.ts';
import type { Group, State } from '../core/state.ts';
import { subjectOf } from './subject.ts';

/**
 * A group is done when each of its children is done or skipped. One with a closing child then adds that: the run's full
 * check, or the landing of an atomic group's tip on its parent's. A failure keeps the group open, for a retry.
 */
export function nextInGroup({ spec, members }: Group, state: State): GroupStep | undefined {
  if (members.open + members.stuck + members.failed > 0) return undefined;
  const { closing } = subjectOf(spec);
  if (!closing || state.nodes.has(closing.id)) return { finish: 'done' };

  const tip = state.tips.get(spec.id);
  if (!tip || !closing.landing || closing.tip === tip.id) return { add: [closing] };
  if (tip.head === tip.start) return { finish: 'done' };
  return { add: [{ ...closing, landing: { ...closing.landing, upFront: { commit: tip.head } } }] };
}
