import { type NodeSpec, type Patch, ROOT } from './graph.ts';
import { emptyTally } from './join.ts';
import { refresh } from './readiness.ts';
import { type Moment, sequence } from './sequence.ts';
import { type Group, known, type Node, noSpend, type State } from './state.ts';

/** Why the patch cannot be applied, if it cannot. */
export function patchFault(state: State, { nodes, pools = [] }: Patch): string | undefined {
  const added = new Map(nodes.map((spec) => [spec.id, spec]));
  const specOf = (id = '') => added.get(id) ?? state.nodes.get(id)?.spec;
  const hasPool = (name: string) => state.pools.has(name) || pools.some((pool) => pool.name === name);

  for (const spec of nodes) {
    const { id, parent } = spec;
    if (state.nodes.has(id) || added.get(id) !== spec) return `${id} is defined twice`;
    if (id !== ROOT && specOf(parent)?.kind !== 'group') return `${id} is in no group`;
    if (state.nodes.get(parent ?? '')?.settledAt !== undefined) return `${id} is in ${parent}, which has ended`;
    for (const source of [...spec.needs.map((edge) => edge.from), ...(spec.after ?? [])]) {
      if (!specOf(source)) return `${id} needs ${source}, which does not exist`;
      if (!added.has(source) && waitsForEnd(state, source, parent)) return `${id} and ${source} wait for each other`;
    }
    if (spec.kind !== 'work') continue;
    const { pools: wanted, seat } = spec.claim;
    const missing = [...wanted, ...(seat === undefined ? [] : [seat])].find((name) => !hasPool(name));
    if (missing !== undefined) return `${id} claims the pool ${missing}, which does not exist`;
    const owner = specOf(spec.tip);
    if ((spec.tip !== undefined || spec.landing) && !(owner?.kind === 'group' && owner.tip)) return `${id} has no tip`;
  }
  const sorted = new Set(sequence(nodes).flatMap(({ spec, isStart }) => (isStart ? [] : [spec])));
  const caught =
    nodes.find((spec) => !sorted.has(spec) && spec.kind !== 'group') ?? nodes.find((spec) => !sorted.has(spec));
  return caught && `${caught.id} is on a cycle, or behind one`;
}

/** Whether `source` can only end after the group `id` has. */
function waitsForEnd(state: State, source: string, id = ''): boolean {
  const later = new Set([state.nodes.get(id)]);
  const unopened = new Set<Node>();
  for (const node of later) {
    if (!node) continue;
    if (node.spec.id === source) return true;
    const waiting = [...node.dependents.map((edge) => edge.node), ...node.followers];
    for (const next of unopened.has(node) ? [...waiting, ...node.children] : waiting) {
      unopened.add(next);
      later.add(next);
    }
    later.add(node.parent);
  }
  return false;
}

export function applyPatch(state: State, { nodes: specs, pools = [] }: Patch): void {
  for (const { name, limit } of pools) state.pools.set(name, { limit, holders: new Set(), strikes: 0 });
  for (const spec of specs) state.nodes.set(spec.id, newNode(spec, state.nodes.size));
  for (const spec of specs) connect(state, known(state.nodes, spec.id));

  const moments = sequence(specs);
  const distance = new Map<Moment, number>();
  for (const moment of moments.toReversed()) {
    const { spec, isStart, next } = moment;
    const own = isStart && spec.kind === 'work' && !spec.done ? spec.estimate : 0;
    distance.set(moment, own + next.reduce((most, later) => Math.max(most, distance.get(later) ?? 0), 0));
    if (isStart) known(state.nodes, spec.id).rank = distance.get(moment) ?? 0;
  }
  for (const { spec, isStart } of moments) if (isStart) refresh(state, known(state.nodes, spec.id));
}

function newNode(spec: NodeSpec, index: number): Node {
  const node: Node = {
    spec,
    index,
    rank: 0,
    status: spec.done ? 'done' : 'pending',
    children: [],
    dependents: [],
    followers: [],
    needs: emptyTally(),
    members: emptyTally(),
    heldBy: 0,
    outcome: 'open',
    holds: true,
    attempts: 0,
    spend: noSpend(),
  };
  const upFront = spec.kind === 'work' && spec.landing?.upFront;
  return upFront ? Object.assign(node, { offered: true, work: upFront.commit }) : node;
}

function connect(state: State, node: Node): void {
  const { parent, needs, after = [] } = node.spec;
  if (parent !== undefined) {
    node.parent = known(state.nodes, parent) as Group;
    node.parent.children.push(node);
    node.parent.members[node.outcome]++;
  }
  for (const edge of needs) {
    const source = known(state.nodes, edge.from);
    source.dependents.push({ node, if: edge.if });
    node.needs[source.outcome]++;
  }
  for (const id of after) {
    const source = known(state.nodes, id);
    source.followers.push(node);
    if (source.holds) node.heldBy++;
  }
}
