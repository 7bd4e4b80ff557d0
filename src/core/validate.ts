import { type NodeSpec, type Patch, ROOT, sourcesOf } from './graph.ts';
import { isStart, placeOf, Sequence } from './sequence.ts';
import { closingSteps, isOver, known, lineage, type Node, rootOf, type State } from './state.ts';

type Lookup = (id: string | undefined) => NodeSpec | undefined;

/** For what no plan can say, so that only a mistake in lowering leads to it. */
const ours = (fault: string): string => `${fault}; this is a fault in Slipway, so please report it with the plan`;

/** Why the patch cannot be applied, if it cannot. */
export function patchFault(state: State, patch: Patch, isEdit = false): string | undefined {
  const { nodes: fresh, changed = [], pools = [], by } = patch;
  const dropped = new Set(patch.dropped);
  const live = (id: string) => (state.nodes.get(id)?.isDropped ? undefined : state.nodes.get(id));
  const standing = (id: string) => (dropped.has(id) ? undefined : live(id));
  const newPools = new Set<string>();
  const isPool = (name: string) => state.pools.has(name) || newPools.has(name);
  for (const { name, limit } of pools) {
    if (isPool(name) && !isEdit) return ours(`the pool ${name} is defined twice`);
    if (!(limit >= 1)) return ours(`the pool ${name} has no room`);
    newPools.add(name);
  }

  const added = new Map<string, NodeSpec>();
  for (const spec of fresh) {
    if (standing(spec.id) || added.has(spec.id)) return `${spec.id} is defined twice; give one of them another id`;
    added.set(spec.id, spec);
  }

  const stranger = [...changed.map(({ id }) => id), ...dropped].find((id) => !live(id));
  if (stranger !== undefined) return `${stranger} is not in the run; \`slipway status\` lists what is`;
  for (const spec of changed) added.set(spec.id, spec);

  const specOf: Lookup = (id = '') => added.get(id) ?? standing(id)?.spec;
  // An edit may take away what any node relies on, and reopens the groups that it adds to.
  const stays = (node: Node) => lineage(node).every(({ spec, isRetired }) => !isRetired && !dropped.has(spec.id));
  const untouched = (isEdit ? affectedBy(state, patch) : []).filter((node) => !added.has(node.spec.id) && stays(node));
  const nodes = [...added.values(), ...untouched.map(({ spec }) => spec)];
  for (const spec of nodes) {
    const { id, parent } = spec;
    const isDelegated = (parent === by || isEdit) && specOf(parent)?.kind === 'work';
    if (id !== ROOT && specOf(parent)?.kind !== 'group' && !isDelegated) return ours(`${id} is in no group`);
    const group = state.nodes.get(parent ?? '');
    if (group && isOver(group) && !isEdit) return `${id} is in ${parent}, which has ended; add it outside that`;
    const source = sourcesOf(spec).find((name) => !specOf(name));
    if (source !== undefined) return `${id} needs ${source}, which does not exist; remove that need`;
    const target = spec.sendBack?.to.find((name) => !specOf(name));
    if (target !== undefined)
      return `${id} sends back to ${target}, which does not exist; take that out of its \`sendBack\``;
    const claimed = spec.kind === 'work' ? [...spec.claim.pools, ...(spec.fallback?.pools ?? []), spec.claim.seat] : [];
    const pool = claimed.find((name) => name !== undefined && !isPool(name));
    if (pool !== undefined) return ours(`${id} claims the pool ${pool}, which does not exist`);
  }

  const ends = nodes.map(() => false);
  for (const moment of new Sequence(isEdit ? nodes : withUpstream(state, nodes)).moments)
    if (!isStart(moment)) ends[placeOf(moment)] = true;
  const endless = nodes.filter((_, place) => !ends[place]);
  const caught = endless.find((spec) => spec.kind !== 'group') ?? endless[0];
  if (caught) return `${caught.id} is on a cycle, or behind one; remove one of the needs that lead to it`;

  const adrift = nodes.find((spec) => lacksTip(spec, specOf));
  return adrift && ours(`${adrift.id} has no tip`);
}

/** The nodes for which an edit can change something. If it only adds to the root, drops from it or changes needs, they are those near it and after it. */
function affectedBy(state: State, { nodes, changed = [], dropped = [] }: Patch): Node[] {
  const gone = dropped.map((id) => known(state.nodes, id));
  const isOnTop = (specs: NodeSpec[]) => {
    const ids = new Set([ROOT, ...specs.map(({ id }) => id)]);
    return specs.every(({ parent = '' }) => ids.has(parent));
  };
  const changedIn = (part: (spec: NodeSpec) => unknown) =>
    changed.flatMap((spec) => {
      const node = known(state.nodes, spec.id);
      return JSON.stringify(part(spec)) === JSON.stringify(part(node.spec)) ? [] : node;
    });
  const moved = changedIn((spec) => [spec.kind, spec.parent, spec.kind === 'wait' ? null : spec.tip]);
  const replaces = nodes.some(({ id }) => state.nodes.has(id) && !state.nodes.get(id)?.isDropped);
  if (replaces || !isOnTop(nodes) || !isOnTop(gone.map(({ spec }) => spec)) || moved.length > 0)
    return [...state.nodes.values()];
  const later = withDownstream(changedIn(sourcesOf));
  return [...new Set([rootOf(state), ...gone.flatMap(nextAfter), ...later, ...closingSteps(state)])];
}

const nextAfter = ({ dependents, followers }: Node): Node[] => [...dependents.map(({ node }) => node), ...followers];

/** These nodes, and all that may wait for them. Any cycle that a new need of theirs closes lies among these and the new nodes. */
function withDownstream(first: Node[]): Set<Node> {
  const nodes = new Set(first);
  for (const node of nodes) {
    for (const next of [...nextAfter(node), ...node.children]) nodes.add(next);
    if (node.parent?.parent) nodes.add(node.parent);
  }
  return nodes;
}

/** The new nodes, and then all that they may yet wait for. Any cycle that they close lies among these. */
function withUpstream(state: State, nodes: NodeSpec[]): NodeSpec[] {
  const specs = new Set(nodes);
  const awaited = new Set<Node>();
  for (const spec of specs) {
    const group = state.nodes.get(spec.parent ?? '');
    if (group) specs.add(group.spec);
    const sources = sourcesOf(spec).flatMap((id) => state.nodes.get(id) ?? []);
    for (const source of sources) {
      // One that is over still passes on the hold of those before it.
      if (awaited.has(source) || (isOver(source) && !source.spec.after?.length)) continue;
      awaited.add(source);
      specs.add(source.spec);
      for (const child of source.children) sources.push(child);
    }
  }
  return [...specs];
}

/** Only the tip of a group around a node is sure to be open when the node starts. */
function lacksTip(spec: NodeSpec, specOf: Lookup): boolean {
  const start = spec.kind === 'group' ? spec.tip?.start : undefined;
  const tip = spec.kind === 'work' ? spec.tip : start && 'tip' in start ? start.tip : undefined;
  if (tip === undefined) return spec.kind === 'work' && spec.landing !== undefined;
  let owner = specOf(spec.parent);
  while (owner && owner.id !== tip) owner = specOf(owner.parent);
  return !(owner?.kind === 'group' && owner.tip);
}
