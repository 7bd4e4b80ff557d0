import { isStart, type Moment, Sequence } from '../../core/sequence.ts';
import type { FullSettings } from '../../plan/defaults.ts';
import { lower } from '../../plan/lowering/index.ts';
import type { Plan } from '../../plan/plan.ts';
import { allTasks } from '../../plan/task.ts';

/** The most open tasks that have to run one after another, by needs and by paths, however many agents there are. */
export function longestChain(plan: Plan, settings: FullSettings): number {
  const { nodes } = lower(plan, settings);
  const counts = new Set(
    allTasks(plan.tasks).flatMap(({ id, kind, done }) => (done || ['group', 'checkpoint'].includes(kind) ? [] : id)),
  );
  const before = new Map<Moment, number>();
  let longest = 0;
  const sequence = new Sequence(nodes, new Map(nodes.map(({ id, after = [] }) => [id, after])));
  for (const moment of sequence.moments) {
    const spec = sequence.specOf(moment);
    const length = spec.done
      ? 0
      : (before.get(moment) ?? 0) + Number(isStart(moment) && counts.has(spec.id) && !spec.aside);
    for (const later of sequence.after(moment)) before.set(later, Math.max(before.get(later) ?? 0, length));
    longest = Math.max(longest, length);
  }
  return longest;
}
