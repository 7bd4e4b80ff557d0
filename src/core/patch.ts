import { type NodeSpec, type Patch, ROOT } from './graph.ts';
import { emptyTally } from './join.ts';
import { recount, refresh } from './readiness.ts';
import { isStart, type Moment, placeOf, Sequence } from './sequence.ts';
import { grown, known, NONE, type Node, needsOf, noSpend, type State, type Status, subtree } from './state.ts';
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
  const formerParents: Node[] = [];
  for (const id of dropped) drop(state, known(state.nodes, id));
  const nodes = specs.map((spec) => {
    const earlier = state.nodes.get(spec.id);
    const node = earlier ?? newNode(spec, state.nodes.size);
    if (earlier?.parent) formerParents.push(earlier.parent);
    if (earlier) bringBack(state, earlier, spec);
    else state.nodes.set(spec.id, node);
    return node;
  });
  for (const node of nodes) {
    enter(state, node, by);
    connect(state, node);
  }
  for (const spec of changed) respecify(state, known(state.nodes, spec.id), spec);

  const sequence = new Sequence(specs);
  rank(nodes, sequence);
  for (const start of sequence.moments.filter(isStart)) {
    const node = nodes[placeOf(start)] as Node;
    node.depth = node.parent ? node.parent.depth + 1 : 0;
    refresh(state, node);
  }
  for (const { id } of changed) refresh(state, known(state.nodes, id));
  for (const parent of formerParents) recount(state, parent);
}

/** Nodes from earlier patches keep their ranks. */
function rank(nodes: Node[], { moments, needed }: Sequence): void {
  const distance = (moment: Moment) => (nodes[placeOf(moment)] as Node)[isStart(moment) ? 'rank' : 'tail'];
  for (const moment of moments.toReversed()) {
    const node = nodes[placeOf(moment)] as Node;
    const { spec, parent } = node;
    const own = isStart(moment) && spec.kind === 'work' && !spec.done ? spec.estimate : 0;
    const rest = needed.from(moment).reduce((most, later) => Math.max(most, distance(later)), parent?.tail ?? 0);
    node[isStart(moment) ? 'rank' : 'tail'] = own + rest;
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
    answers: NONE,
    landings: NONE,
    generation: 1,
    children: NONE,
    dependents: NONE,
    followers: NONE,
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
  recount(state, node.parent ?? node);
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
  recount(state, parent);
}

function enter(state: State, node: Node, by: string | undefined): void {
  const { parent } = node.spec;
  if (parent === undefined) return;
  node.parent = known(state.nodes, parent);
  if (parent === by) node.isAdded = true;
  if (parent === by && by === ROOT) {
    state.closing.delete(node);
    state.closing.add(node);
  }
  node.parent.children = grown(node.parent.children, node);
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
    source.dependents = grown(source.dependents, { node, if: edge.if, redo: edge.redo });
    node.needs[source.outcome]++;
  }
  for (const id of after) {
    const source = known(state.nodes, id);
    source.followers = grown(source.followers, node);
    if (source.holds) node.heldBy++;
  }
}
