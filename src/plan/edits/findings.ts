import { type Node, numbered } from '../../core/state.ts';
import { FINDING } from '../subject.ts';
import type { Draft } from './draft.ts';
import { reach } from './tasks.ts';

/** Those that wait for an answer, or were answered with a no. */
export const openFindings = ({ state }: Pick<Draft, 'state'>): Node[] =>
  numbered(state, FINDING).filter(({ status }) => status !== 'done');

/** The unstarted tasks after the one that a finding is about. It holds them as a need, which an early join can do without. */
export function heldBy(draft: Draft, about: string | undefined): { held: string[]; free: string[] } {
  const task = draft.find(about ?? '');
  const inside = task && reach(draft.plan.tasks, task, false);
  const after = task ? [...reach(draft.plan.tasks, task, true)] : [];
  const unstarted = after.filter((id) => !inside?.has(id) && !draft.standing(id).isStarted);
  const waitsForAll = (id: string) => ['all', 'settled'].includes(String(draft.find(id)?.join ?? 'all'));
  return { held: unstarted.filter(waitsForAll), free: unstarted.filter((id) => !waitsForAll(id)) };
}
