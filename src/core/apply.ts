import type { Ending, Event, Usage } from './events.ts';
import { enterLane, leaveLane } from './lanes.ts';
import { applyPatch } from './patch.ts';
import { refresh } from './readiness.ts';
import {
  budgetKey,
  claimOf,
  type Group,
  grown,
  isWork,
  known,
  type Node,
  type Spend,
  type State,
  type Work,
  wantedPools,
} from './state.ts';
import { releaseHold, setStatus, startOver } from './status.ts';
import { applyToTip, joinLandingQueue, openTip } from './tips.ts';

/** The only function that changes a state, live and in replay. `at` is the time of the event's transaction. */
export function apply(state: State, event: Event, at: number): void {
  if ('id' in event) applyToNode(state, known(state.nodes, event.id), event, at);
  else if ('tip' in event) applyToTip(state, event, at);
  else applyToRun(state, event, at);
}

function applyToNode(state: State, node: Node, event: Extract<Event, { id: string }>, at: number): void {
  const work = node as Work;
  switch (event.type) {
    case 'opened':
      openTip(state, node as Group);
      node.wasOpened = true;
      node.startedAt = at;
      setStatus(state, node, 'running');
      break;
    case 'asked':
      node.question = event.question;
      node.choice = event.choice;
      node.about = event.about;
      node.startedAt = event.about === 'work' ? node.startedAt : at;
      setStatus(state, node, 'waiting');
      break;
    case 'answered': {
      const { about, question = '', attempts } = node;
      const commands = node.choice?.commands;
      if (commands) state.rulings.push({ id: event.id, commands, text: event.text });
      else node.answers = grown(node.answers, { about, question, text: event.text, by: event.by, attempt: attempts });
      if (about) setStatus(state, node, 'pending');
      break;
    }
    case 'delegated':
      node.isDelegating = true;
      releaseHold(state, work);
      refresh(state, node);
      break;
    case 'ready':
      setStatus(state, node, 'ready');
      break;
    case 'started':
      setStatus(state, node, 'running');
      node.held = claimOf(work, event.fallback);
      node.isOnFallback = event.fallback;
      node.share = event.share;
      for (const pool of wantedPools(work, event.fallback)) known(state.pools, pool).holders.add(work);
      for (const pool of node.held.pools) known(state.pools, pool).used.calls++;
      state.attempting.add(work);
      state.holding.add(work);
      node.seat = event.seat;
      enterLane(state, work, event);
      node.attempts++;
      node.attemptAt = at;
      node.startedAt ??= at;
      break;
    case 'ended':
      endAttempt(state, work, event.ending);
      break;
    case 'postponed':
      setStatus(state, node, 'pending');
      node.wakeAt = event.until;
      state.sleepers.add(work);
      refresh(state, node);
      break;
    case 'woke':
      setStatus(state, node, 'pending');
      break;
    case 'queued':
      node.startedAt ??= at;
      node.offered = true;
      setStatus(state, node, 'running');
      joinLandingQueue(state, work);
      break;
    case 'objected':
      node.objection = event.objection;
      node.offered = false;
      break;
    case 'blocked':
      node.output = event.output ?? node.output;
      setStatus(state, node, 'blocked', event.reason);
      node.wants = event.wants;
      break;
    case 'settled':
      node.output = event.output ?? node.output;
      node.settledAt = at;
      node.wasRejected = event.rejected;
      setStatus(state, node, event.status, event.reason);
      if (event.status === 'done') leaveLane(state, work);
      break;
    case 'unmet': {
      const unmet = new Set(event.dependents);
      for (const edge of node.dependents.filter((one) => unmet.has(one.node.spec.id))) {
        edge.isUnmet = true;
        edge.node.needs.done--;
        edge.node.needs.skipped++;
        refresh(state, edge.node);
      }
      break;
    }
    case 'reopened':
      node.settledAt = undefined;
      // Work that only has to land gets no further attempt, so its answer stands.
      if (!node.offered) node.output = undefined;
      if (isWork(node) && node.spec.landing?.upFront && node.attempts === 0) node.offered = true;
      setStatus(state, node, node.wasOpened ? 'running' : 'pending');
      break;
    case 'parked':
      // What it has done so far is where its next attempt starts, and does not land as it is.
      if (isWork(node) && !node.spec.landing?.upFront) node.offered = false;
      if (!node.wasOpened) node.startedAt = undefined;
      setStatus(state, node, 'parked', event.reason);
      break;
    case 'attested':
      node.isAttested = true;
      break;
    case 'superseded':
      startOver(node, event.feedback);
      setStatus(state, node, 'pending');
      break;
    case 'excused':
      node.isExcused = true;
      refresh(state, node);
      break;
    case 'spent':
    case 'granted': {
      const key = budgetKey(event.id, event.budget, event.to);
      const budget = state.budgets.get(key) ?? { spent: 0, granted: 0 };
      budget[event.type] += event.amount;
      state.budgets.set(key, budget);
    }
  }
}

function applyToRun(state: State, event: Exclude<Event, { id: string } | { tip: string }>, at: number): void {
  switch (event.type) {
    case 'edited': {
      const { type: _, ...record } = event;
      state.edits.push({ ...record, at });
      break;
    }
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

function endAttempt(state: State, node: Work, ending: Ending): void {
  state.attempting.delete(node);
  for (const name of node.held?.pools ?? []) {
    const pool = known(state.pools, name);
    pool.holders.delete(node);
    pool.used.usd += ending.usage?.usd ?? 0;
    pool.used.tokens += ending.usage ? ending.usage.inputTokens + ending.usage.outputTokens : 0;
    if (ending.free) pool.used.calls--;
    else if (ending.type === 'succeeded') pool.strikes = 0;
  }
  if (ending.usage) for (const spend of [node.spend, state.spend]) addUsage(spend, ending.usage);
  if (!node.offered && !node.isDisowned) node.work = ending.work ?? node.work;
  if (!node.isDisowned) node.memo = ending.memo ?? node.memo;
  if (node.lane) node.lane.memo = ending.memo ?? node.lane.memo;
  node.isDisowned = undefined;
  if (node.isRecalled) {
    node.isRecalled = undefined;
    releaseHold(state, node);
    refresh(state, node);
    return;
  }
  node.ending = ending;
  if (ending.type !== 'succeeded' && ending.type !== 'sentBack') return;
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
