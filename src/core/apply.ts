import type { Ending, Event, Usage } from './events.ts';
import { Heap } from './heap.ts';
import { applyPatch } from './patch.ts';
import { refresh } from './readiness.ts';
import {
  budgetKey,
  type Group,
  isWork,
  known,
  type Node,
  outranks,
  type Spend,
  type State,
  type Status,
  type Work,
  wantedPools,
} from './state.ts';

/** The only function that changes a state, live and in replay. `at` is the time of the event's transaction. */
export function apply(state: State, event: Event, at: number): void {
  if ('id' in event) applyToNode(state, known(state.nodes, event.id), event, at);
  else if ('tip' in event) applyToTip(state, event, at);
  else applyToRun(state, event);
}

function applyToNode(state: State, node: Node, event: Extract<Event, { id: string }>, at: number): void {
  const work = node as Work;
  switch (event.type) {
    case 'opened':
      openTip(state, node as Group);
      node.startedAt = at;
      setStatus(state, node, 'running');
      break;
    case 'asked':
      node.question = event.question;
      node.startedAt = at;
      setStatus(state, node, 'waiting');
      break;
    case 'ready':
      setStatus(state, node, 'ready');
      break;
    case 'started':
      setStatus(state, node, 'running');
      for (const pool of wantedPools(work)) known(state.pools, pool).holders.add(work);
      for (const pool of work.spec.claim.pools) known(state.pools, pool).used.calls++;
      state.attempting.add(work);
      state.holding.add(work);
      node.seat = event.seat;
      node.attempts++;
      node.attemptAt = at;
      node.startedAt ??= at;
      break;
    case 'ended':
      endAttempt(state, work, event.ending);
      break;
    case 'postponed':
      node.wakeAt = event.until;
      state.sleepers.add(work);
      setStatus(state, node, 'pending');
      break;
    case 'woke':
      state.sleepers.delete(work);
      node.wakeAt = undefined;
      refresh(state, node);
      break;
    case 'queued': {
      node.startedAt ??= at;
      node.offered = true;
      setStatus(state, node, 'running');
      const tip = known(state.tips, work.spec.tip);
      tip.queue.add(work);
      state.busyTips.add(tip);
      break;
    }
    case 'objected':
      node.objection = event.objection;
      node.offered = false;
      break;
    case 'blocked':
      setStatus(state, node, 'blocked', event.reason);
      break;
    case 'settled':
      node.output = event.output ?? node.output;
      node.settledAt = at;
      setStatus(state, node, event.status, event.reason);
      break;
    case 'unmet':
      for (const id of event.dependents) {
        const dependent = known(state.nodes, id);
        dependent.needs.done--;
        dependent.needs.skipped++;
        refresh(state, dependent);
      }
      break;
    case 'reopened':
      node.settledAt = undefined;
      if (isWork(node) && node.spec.landing?.upFront && node.attempts === 0) node.offered = true;
      setStatus(state, node, 'pending');
      break;
    case 'spent':
    case 'granted': {
      const key = budgetKey(event.id, event.budget);
      const budget = state.budgets.get(key) ?? { spent: 0, granted: 0 };
      budget[event.type] += event.amount;
      state.budgets.set(key, budget);
    }
  }
}

function applyToTip(state: State, event: Extract<Event, { tip: string }>, at: number): void {
  const tip = known(state.tips, event.tip);
  switch (event.type) {
    case 'batched':
      tip.batch = { members: event.ids.map((id) => known(state.nodes, id) as Work), checked: event.checked, at };
      tip.batches++;
      break;
    case 'unbatched':
      tip.batch = undefined;
      tip.suspects = event.suspects;
      break;
    case 'landed':
      tip.head = event.head;
      for (const { id, commit } of event.merged) {
        const node = known(state.nodes, id) as Work;
        const { red, checkpoint } = node.spec.landing ?? {};
        node.landedAs = commit;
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

function applyToRun(state: State, event: Exclude<Event, { id: string } | { tip: string }>): void {
  switch (event.type) {
    case 'patched':
      applyPatch(state, event.patch);
      break;
    case 'paused': {
      const pool = known(state.pools, event.pool);
      if (!pool.pause) pool.strikes++;
      pool.pause = { reason: event.reason, until: event.until };
      break;
    }
    case 'unpaused': {
      const pool = known(state.pools, event.pool);
      if (pool.pause?.until === undefined) pool.strikes = 0;
      pool.pause = undefined;
      break;
    }
    case 'capped':
      Object.assign(known(state.pools, event.pool).caps, event.caps);
      break;
    case 'published':
      state.published = { commit: event.commit, problem: event.problem };
      break;
    case 'stopped':
      state.stopped = true;
      break;
    case 'resumed':
      state.stopped = false;
      if (state.published?.problem) state.published = undefined;
  }
}

/** The one place that sets a status, and keeps the indexes true to it. */
function setStatus(state: State, node: Node, status: Status, reason?: string): void {
  if (isWork(node)) {
    if (node.status === 'ready') readyQueue(state, node).delete(node);
    if (node.status === 'running') leaveLandingQueue(state, node);
    if (status !== 'ready' && status !== 'running') releaseHold(state, node);
    if (status === 'ready') readyQueue(state, node).add(node);
  }
  node.status = status;
  node.reason = reason;
  refresh(state, node);
}

function readyQueue(state: State, node: Work): Heap<Work> {
  const key = JSON.stringify(wantedPools(node));
  const queue = state.ready.get(key) ?? new Heap<Work>(outranks);
  state.ready.set(key, queue);
  return queue;
}

function leaveLandingQueue(state: State, node: Work): void {
  const tip = state.tips.get(node.spec.tip ?? '');
  if (tip?.queue.delete(node) && tip.queue.size === 0) state.busyTips.delete(tip);
}

function releaseHold(state: State, node: Work): void {
  state.holding.delete(node);
  state.pools.get(node.spec.claim.seat ?? '')?.holders.delete(node);
  node.seat = undefined;
}

function endAttempt(state: State, node: Work, ending: Ending): void {
  state.attempting.delete(node);
  for (const name of node.spec.claim.pools) {
    const pool = known(state.pools, name);
    pool.holders.delete(node);
    pool.used.usd += ending.usage?.usd ?? 0;
    pool.used.tokens += ending.usage ? ending.usage.inputTokens + ending.usage.outputTokens : 0;
    if (ending.type === 'succeeded') pool.strikes = 0;
  }
  if (ending.usage) for (const spend of [node.spend, state.spend]) addUsage(spend, ending.usage);
  node.ending = ending;
  node.work = ending.work ?? node.work;
  node.memo = ending.memo ?? node.memo;
  if (ending.type !== 'succeeded') return;
  node.output = ending.output;
  node.objection = undefined;
}

function addUsage(spend: Spend, usage: Usage): void {
  spend.inputTokens += usage.inputTokens;
  spend.outputTokens += usage.outputTokens;
  if (usage.usd === null) spend.unpriced++;
  else spend.usd += usage.usd;
  spend.unpriced -= usage.settles ?? 0;
}

function openTip(state: State, { spec: { id, tip } }: Group): void {
  if (!tip) return;
  const { head, green, red } =
    'tip' in tip.start ? known(state.tips, tip.start.tip) : { head: tip.start.commit, green: undefined, red: [] };
  const { checkAt } = tip;
  state.tips.set(id, {
    id,
    checkAt,
    start: head,
    head,
    green,
    red: new Set(red),
    unproven: new Set(),
    queue: new Set(),
    batches: 0,
    suspects: 0,
  });
}
