import type { NodeSpec, Patch } from './graph.ts';
import { emptyTally } from './join.ts';
import { refresh } from './readiness.ts';
import { type Moment, sequence } from './sequence.ts';
import { known, type Node, noSpend, type State } from './state.ts';

export function applyPatch(state: State, { nodes: specs, pools = [], by }: Patch): void {
  for (const { name, limit, caps } of pools) {
    state.pools.set(name, {
      limit,
      holders: new Set(),
      caps: { ...caps },
      used: { usd: 0, tokens: 0, calls: 0 },
      strikes: 0,
    });
  }
  for (const spec of specs) state.nodes.set(spec.id, newNode(spec, state.nodes.size));
  for (const spec of specs) connect(state, known(state.nodes, spec.id), by);

  const moments = sequence(specs);
  rank(state, moments);
  for (const { spec } of moments.filter(({ isStart }) => isStart)) {
    const node = known(state.nodes, spec.id);
    node.depth = node.parent ? node.parent.depth + 1 : 0;
    refresh(state, node);
  }
}

/** Nodes from earlier patches keep their ranks. */
function rank(state: State, moments: Moment[]): void {
  const distance = new Map<Moment, number>();
  for (const moment of moments.toReversed()) {
    const { spec, isStart, next } = moment;
    const node = known(state.nodes, spec.id);
    const own = isStart && spec.kind === 'work' && !spec.done ? spec.estimate : 0;
    const rest = next.reduce((most, later) => Math.max(most, distance.get(later) ?? 0), node.parent?.tail ?? 0);
    distance.set(moment, own + rest);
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
    status: spec.done ? 'done' : 'pending',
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
  };
  const upFront = spec.kind === 'work' && spec.landing?.upFront;
  return upFront ? Object.assign(node, { offered: true, work: upFront.commit }) : node;
}

function connect(state: State, node: Node, by: string | undefined): void {
  const { parent, needs, after = [] } = node.spec;
  if (parent !== undefined) {
    node.parent = known(state.nodes, parent);
    if (parent === by) node.isAdded = true;
    node.parent.children.push(node);
    node.parent.members[node.outcome]++;
    node.parent.motions[node.motion]++;
  }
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
