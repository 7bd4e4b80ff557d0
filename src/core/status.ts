import type { Feedback } from './events.ts';
import { Heap } from './heap.ts';
import { refresh } from './readiness.ts';
import { isWork, type Node, outranks, type State, type Status, type Work, wantedPools } from './state.ts';
import { leaveLandingQueue } from './tips.ts';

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

/** Nodes that are alike share their list of pools. */
const keys = new WeakMap<string[], string>();

function queueKey(node: Work): string {
  const [pools, { fallback }] = [wantedPools(node), node.spec];
  const key = keys.get(pools) ?? pools.join('\0');
  if (pools === node.spec.claim.pools) keys.set(pools, key);
  return fallback ? key + JSON.stringify(fallback) : key;
}

/** An empty one is dropped, as every dispatch looks at them all. */
function leaveReadyQueue(state: State, node: Work): void {
  const key = queueKey(node);
  const queue = state.ready.get(key);
  queue?.delete(node);
  if (queue?.size === 0) state.ready.delete(key);
}

function readyQueue(state: State, node: Work): Heap<Work> {
  const key = queueKey(node);
  const queue = state.ready.get(key) ?? new Heap<Work>(outranks);
  state.ready.set(key, queue);
  return queue;
}

export function releaseHold(state: State, node: Work): void {
  state.holding.delete(node);
  state.pools.get(node.held?.seat ?? '')?.holders.delete(node);
  node.seat = undefined;
}

/** Takes a node to its next generation, if it had begun this one. */
export function startOver(node: Node, feedback: Feedback | undefined): void {
  if (node.startedAt !== undefined) {
    node.generation++;
    node.earlier = { output: node.output, attempts: node.attempts, landedAs: node.landedAs };
  }
  node.offered = isWork(node) && node.spec.landing?.upFront !== undefined;
  // Work that has not landed was paid for, so the next attempt starts from it. With no attempt, it would land as it is.
  if (node.status === 'done' || node.offered) node.work = undefined;
  node.feedback = feedback ?? (node.status === 'done' ? undefined : node.feedback);
  node.answers = [];
  for (const field of PER_GENERATION) node[field] = undefined;
  for (const child of node.children.filter(({ isAdded }) => isAdded)) {
    child.isRetired = true;
    node.members[child.outcome]--;
  }
  node.children = node.children.filter(({ isAdded }) => !isAdded);
}

const PER_GENERATION = [
  'output',
  'ending',
  'objection',
  'landedAs',
  'doneWith',
  'startedAt',
  'settledAt',
  'wasOpened',
  'isExcused',
  'isAttested',
] as const;
