import type { BatchResult, Event, Merged, Rider } from './events.ts';
import { afterObjection } from './outcomes.ts';
import { block, spend } from './setbacks.ts';
import { type Batch, canSpend, known, type State, type Tip, type Work } from './state.ts';

const LARGEST_BATCH = 32;

/** Takes the next batch from an idle tip's queue: those that wait together and are checked alike. */
export function nextBatch(tip: Tip): Event[] {
  const [first] = tip.queue;
  if (!first) return [];
  const checked = isChecked(tip, first);
  const { id, landing } = first.spec;
  if (landing?.checkpoint) {
    const hasNothingToDo = first.work === undefined && (!checked || tip.green === tip.head);
    return hasNothingToDo
      ? land(tip, tip.head, [{ id }], checked)
      : [{ type: 'batched', tip: tip.id, ids: [id], checked }];
  }

  const size = tip.suspects > 0 ? Math.ceil(tip.suspects / 2) : LARGEST_BATCH;
  const ids: string[] = [];
  for (const node of tip.queue) {
    if (ids.length === size || node.spec.landing?.checkpoint || isChecked(tip, node) !== checked) break;
    ids.push(node.spec.id);
  }
  return [{ type: 'batched', tip: tip.id, ids, checked }];
}

/** While the tip is not known to be green, only a checkpoint is checked, so that no innocent task is blamed. */
function isChecked(tip: Tip, { spec: { landing } }: Work): boolean {
  if (!landing?.checkpoint) return tip.checkAt === 'landing' && tip.green === tip.head && !landing?.red;
  const { covers } = landing.checkpoint;
  return !covers || covers.filter((id) => tip.red.has(id)).length === tip.red.size;
}

export function afterBatch(state: State, tip: Tip, batch: Batch, result: BatchResult): Event[] {
  const { members, checked } = batch;
  const unbatch = (suspects: number): Event => ({ type: 'unbatched', tip: tip.id, suspects });
  if (batch.isRecalled) return [unbatch(0)];
  if (result.type === 'interrupted') return [unbatch(tip.suspects)];
  if (result.type !== 'merged') {
    const setBack = (node: Work): Event =>
      result.type === 'died' && canSpend(state, node, 'restarts')
        ? spend(node, 'restarts')
        : block(node, result.reason);
    return [unbatch(0), ...members.map(setBack)];
  }

  const { head, merged, conflicts, red, flaky } = result;
  const nodeOf = (id: string) => known(state.nodes, id) as Work;
  const riders = result.riders?.filter(({ id }) => nodeOf(id).status === 'pending');
  const [culprit, another] = merged;
  if (!red || !culprit) {
    return [
      unbatch(Math.max(0, tip.suspects - members.length)),
      ...(culprit ? land(tip, head, merged, checked, riders, flaky) : []),
      ...conflicts.flatMap(({ id, objection }) => afterObjection(state, nodeOf(id), objection)),
    ];
  }

  // Nothing lands from a red batch, so a conflict with one of its members is none: those stay in the queue.
  if (another) return [unbatch(members.length)];
  const node = nodeOf(culprit.id);
  const { lenient, advisory } = node.spec.landing?.checkpoint ?? {};
  if (advisory || (lenient && tip.green === undefined)) {
    return [unbatch(0), { type: 'objected', id: culprit.id, objection: red }, ...land(tip, head, merged, false)];
  }
  return [unbatch(0), ...afterObjection(state, node, red)];
}

/** Once this is journaled there is no way back: the branch follows. */
function land(tip: Tip, head: string, nodes: Merged[], passed: boolean, riders: Rider[] = [], flaky?: string): Event[] {
  const merged = nodes.flatMap(({ id, commit }) => [
    { id, commit },
    ...riders.flatMap((rider) => (rider.with === id ? { id: rider.id, commit, with: id } : [])),
  ]);
  const outputOf = (id: string) => riders.find((rider) => rider.id === id)?.output;
  return [
    { type: 'landed', tip: tip.id, head, passed, merged, ...(flaky && { flaky }) },
    ...merged.map(({ id }): Event => ({ type: 'settled', id, status: 'done', output: outputOf(id) })),
  ];
}
