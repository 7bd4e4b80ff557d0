import { Heap } from './heap.ts';
import { refresh } from './readiness.ts';
import { isWork, type Node, outranks, type State, type Status, type Work, wantedPools } from './state.ts';

/** The one place that sets a status, and keeps the indexes true to it. */
export function setStatus(state: State, node: Node, status: Status, reason?: string): void {
  if (isWork(node)) moveWork(state, node, status);
  node.status = status;
  node.reason = reason;
  node.wants = undefined;
  refresh(state, node);
}

function moveWork(state: State, node: Work, status: Status): void {
  if (node.status === 'ready') leaveReadyQueue(state, node);
  if (node.status === 'running') leaveLandingQueue(state, node);
  if (state.sleepers.delete(node)) node.wakeAt = undefined;
  node.isDelegating = undefined;
  if (state.attempting.has(node)) node.isRecalled = true;
  else if (status !== 'ready' && status !== 'running') releaseHold(state, node);
  if (status === 'ready') readyQueue(state, node).add(node);
}

const queueKey = (node: Work): string => JSON.stringify(wantedPools(node));

/** An empty one is dropped, as every dispatch looks at them all. */
function leaveReadyQueue(state: State, node: Work): void {
  const queue = readyQueue(state, node);
  queue.delete(node);
  if (queue.size === 0) state.ready.delete(queueKey(node));
}

function readyQueue(state: State, node: Work): Heap<Work> {
  const key = queueKey(node);
  const queue = state.ready.get(key) ?? new Heap<Work>(outranks);
  state.ready.set(key, queue);
  return queue;
}

function leaveLandingQueue(state: State, node: Work): void {
  const tip = state.tips.get(node.spec.tip ?? '');
  if (!tip?.queue.delete(node)) return;
  if (tip.batch?.members.includes(node)) tip.batch.isRecalled = true;
  if (tip.queue.size === 0 && !tip.batch) state.busyTips.delete(tip);
}

export function releaseHold(state: State, node: Work): void {
  state.holding.delete(node);
  state.pools.get(node.spec.claim.seat ?? '')?.holders.delete(node);
  node.seat = undefined;
}
