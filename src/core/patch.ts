import type { NodeSpec, Patch } from './graph.ts';
import { emptyTally } from './join.ts';
import { refresh } from './readiness.ts';
import { type Moment, sequence } from './sequence.ts';
import { known, type Node, needsOf, noSpend, type State, type Status, subtree } from './state.ts';
import { startOver } from './status.ts';

export function applyPatch(state: State, { nodes: specs, pools = [], by, changed = [], dropped = [] }: Patch): void {
  for (const { name, limit, caps } of pools) {
    const pool = state.pools.get(name);
    if (pool) pool.limit = limit;
    else
      state.pools.set(name, {
        limit,
        holders: new Set(),
        caps: { ...caps },
        used: { usd: 0, tokens: 0, calls: 0 },
        strikes: 0,
      });
  }
  const formerParents = specs.flatMap(({ id }) => state.nodes.get(id)?.parent ?? []);
  for (const id of dropped) drop(state, known(state.nodes, id));
  for (const spec of specs) {
    const earlier = state.nodes.get(spec.id);
    if (earlier) bringBack(state, earlier, spec);
    else state.nodes.set(spec.id, newNode(spec, state.nodes.size));
  }
  for (const spec of specs) {
    enter(state, known(state.nodes, spec.id), by);
    connect(state, known(state.nodes, spec.id));
  }
  for (const spec of changed) respecify(state, known(state.nodes, spec.id), spec);

  const moments = sequence(specs);
  rank(state, moments);
  for (const { spec } of moments.filter(({ isStart }) => isStart)) {
    const node = known(state.nodes, spec.id);
    node.depth = node.parent ? node.parent.depth + 1 : 0;
    refresh(state, node);
  }
  for (const node of [...changed.map(({ id }) => known(state.nodes, id)), ...formerParents]) refresh(state, node);
}

/** Nodes from earlier patches keep their ranks. */
function rank(state: State, moments: Moment[]): void {
  const distance = ({ spec, isStart }: Moment) => known(state.nodes, spec.id)[isStart ? 'rank' : 'tail'];
  for (const { spec, isStart, next } of moments.toReversed()) {
    const node = known(state.nodes, spec.id);
    const own = isStart && spec.kind === 'work' && !spec.done ? spec.estimate : 0;
    const rest = next.reduce((most, later) => Math.max(most, distance(later)), node.parent?.tail ?? 0);
    node[isStart ? 'rank' : 'tail'] = own + rest;
  }
}

function newNode(spec: NodeSpec, index: number): Node {
  const node: Node = {
    spec,
    index,
    depth: 0,
    rank: 0,
    tail: 0,
    status: firstStatus(spec),
    answers: [],
    landings: [],
    generation: 1,
    children: [],
    dependents: [],
    followers: [],
    needs: emptyTally(),
    members: emptyTally(),
    motions: { moving: 0, blocked: 0, still: 0 },
    heldBy: 0,
    outcome: 'open',
    motion: 'still',
    holds: true,
    attempts: 0,
    spend: noSpend(),
    // Nearly every node comes to have these. Named at once, they give all nodes one shape, which is smaller and quicker.
    parent: undefined,
    reason: undefined,
    wants: undefined,
    output: undefined,
    startedAt: undefined,
    settledAt: undefined,
    wasRejected: undefined,
    attemptAt: undefined,
    ending: undefined,
    objection: undefined,
    isDelegating: undefined,
    isDisowned: undefined,
    isOnFallback: undefined,
    held: undefined,
    share: undefined,
    seat: undefined,
    lane: undefined,
    work: undefined,
    memo: undefined,
  };
  return offerUpFront(node);
}

const firstStatus = ({ done, parked }: NodeSpec): Status => (done ? 'done' : parked ? 'parked' : 'pending');

function offerUpFront(node: Node): Node {
  const upFront = node.spec.kind === 'work' && node.spec.landing?.upFront;
  return upFront ? Object.assign(node, { offered: true, work: upFront.commit }) : node;
}

/** It has been cancelled. Like any retired node, it still tells its group when its attempt has ended. */
function drop(state: State, node: Node): void {
  disconnect(state, node);
  node.isDropped = true;
  node.isRetired = true;
  leave(node);
  refresh(state, node.parent ?? node);
}

/** It begins anew, with nothing of the work that was dropped. */
function bringBack(state: State, node: Node, spec: NodeSpec): void {
  if (node.parent) node.parent.motions[node.motion]--;
  startOver(node, undefined);
  for (const field of GONE_WITH_DROP) node[field] = undefined;
  node.spec = spec;
  node.status = firstStatus(spec);
  node.isDisowned = node.isRecalled;
  offerUpFront(node);
  state.stuck.delete(node);
}

const GONE_WITH_DROP = [
  'isDropped',
  'isRetired',
  'isAdded',
  'earlier',
  'feedback',
  'reason',
  'offered',
  'work',
  'memo',
  'lane',
] as const;

function respecify(state: State, node: Node, spec: NodeSpec): void {
  const { parent, spec: before } = node;
  const edgesOf = ({ needs, after }: NodeSpec) => JSON.stringify([needs, after]);
  const isRewired = edgesOf(before) !== edgesOf(spec);
  if (isRewired) disconnect(state, node);
  node.spec = spec;
  if (node.startedAt === undefined && node.attempts === 0) offerUpFront(Object.assign(node, { offered: undefined }));
  if (isRewired) connect(state, node);
  if (!parent || parent.spec.id === spec.parent) return;
  leave(node);
  parent.motions[node.motion]--;
  enter(state, node, undefined);
  for (const one of subtree(node)) one.depth = (one.parent?.depth ?? 0) + 1;
  refresh(state, parent);
}

function enter(state: State, node: Node, by: string | undefined): void {
  const { parent } = node.spec;
  if (parent === undefined) return;
  node.parent = known(state.nodes, parent);
  if (parent === by) node.isAdded = true;
  node.parent.children.push(node);
  node.parent.members[node.outcome]++;
  node.parent.motions[node.motion]++;
}

function leave(node: Node): void {
  const { parent } = node;
  if (!parent) return;
  parent.children.splice(parent.children.indexOf(node), 1);
  parent.members[node.outcome]--;
}

function disconnect(state: State, node: Node): void {
  const { after = [] } = node.spec;
  for (const { dependents } of needsOf(state, node)) {
    dependents.splice(
      dependents.findIndex((edge) => edge.node === node),
      1,
    );
  }
  for (const { followers } of after.map((id) => known(state.nodes, id))) followers.splice(followers.indexOf(node), 1);
  Object.assign(node.needs, emptyTally());
  node.heldBy = 0;
}

function connect(state: State, node: Node): void {
  const { needs, after = [] } = node.spec;
  for (const edge of needs) {
    const source = known(state.nodes, edge.from);
    source.dependents.push({ node, if: edge.if, redo: edge.redo });
    node.needs[source.outcome]++;
  }
  for (const id of after) {
    const source = known(state.nodes, id);
    source.followers.push(node);
    if (source.holds) node.heldBy++;
  }
}
