import { recordLanding } from './arrivals.ts';
import type { Event } from './events.ts';
import { type Group, known, type State, type Work } from './state.ts';

// The part of `apply` that changes a tip and its landing queue. What to land is decided in landing.ts.

export function openTip(state: State, { spec: { id, tip } }: Group): void {
  if (!tip) return;
  const { head, green, red } =
    'tip' in tip.start ? known(state.tips, tip.start.tip) : { head: tip.start.commit, green: undefined, red: [] };
  const { checkAt } = tip;
  // A later generation goes on counting batches, and the last one may still be ending.
  const earlier = state.tips.get(id) ?? { id, checkAt, queue: new Set<Work>(), batches: 0 };
  const fresh = { start: head, head, green, red: new Set(red), unproven: new Set<string>(), landings: [], suspects: 0 };
  state.tips.set(id, Object.assign(earlier, fresh));
}

export function joinLandingQueue(state: State, node: Work): void {
  const tip = known(state.tips, node.spec.tip);
  tip.queue.add(node);
  state.busyTips.add(tip);
}

export function leaveLandingQueue(state: State, node: Work): void {
  const tip = state.tips.get(node.spec.tip ?? '');
  if (!tip?.queue.delete(node)) return;
  if (tip.batch?.members.includes(node)) tip.batch.isRecalled = true;
  if (tip.queue.size === 0 && !tip.batch) state.busyTips.delete(tip);
}

export function applyToTip(state: State, event: Extract<Event, { tip: string }>, at: number): void {
  const tip = known(state.tips, event.tip);
  switch (event.type) {
    case 'batched':
      tip.batch = { members: event.ids.map((id) => known(state.nodes, id) as Work), checked: event.checked, at };
      tip.batches++;
      break;
    case 'unbatched':
      tip.batch = undefined;
      tip.suspects = event.suspects;
      if (tip.queue.size === 0) state.busyTips.delete(tip);
      break;
    case 'landed':
      tip.head = event.head;
      if (event.flaky) state.flakes.push({ ids: event.merged.map(({ id }) => id), log: event.flaky });
      for (const { id, commit, with: leader } of event.merged) {
        const node = known(state.nodes, id) as Work;
        node.doneWith = leader;
        node.startedAt ??= leader === undefined ? undefined : known(state.nodes, leader).startedAt;
        const { red, checkpoint } = node.spec.landing ?? {};
        recordLanding(state, node, { by: id, tip: tip.id, commit, memo: node.isAttested ? undefined : node.memo });
        tip.unproven.add(id);
        if (red) tip.red.add(id);
        for (const covered of checkpoint?.covers ?? []) tip.red.delete(covered);
      }
      if (event.passed) {
        tip.green = event.head;
        tip.red.clear();
        tip.unproven.clear();
      }
  }
}
