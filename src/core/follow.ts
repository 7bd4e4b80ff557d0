import type { Event } from './events.ts';
import type { NodeSpec } from './graph.ts';
import type { Context } from './ports.ts';
import { prospect } from './readiness.ts';
import { type Group, known, type Node, type State } from './state.ts';
import { patchFault } from './validate.ts';

/** The next status of a node that is due. */
export function admit({ state, ports }: Context, node: Node): Event {
  const { spec } = node;
  const { id } = spec;
  const skip = (reason: string): Event => ({ type: 'settled', id, status: 'skipped', reason });
  if (prospect(node) === 'skip') return skip(whySkipped(state, node));
  try {
    if (spec.if !== undefined && !ports.holds(spec.if, state)) return skip(`its condition is false: ${spec.if}`);
    if (spec.kind === 'wait') return { type: 'asked', id, question: ports.render(spec.question, state) };
  } catch (error) {
    return { type: 'settled', id, status: 'failed', reason: (error as Error).message };
  }
  return { type: spec.kind === 'group' ? 'opened' : node.offered ? 'queued' : 'ready', id };
}

function whySkipped(state: State, { spec, parent }: Node): string {
  if (parent && parent.status !== 'running') return `${spec.parent} was ${parent.status}`;
  const cause = spec.needs.find((edge) => known(state.nodes, edge.from).status === 'skipped');
  return cause ? `${cause.from} was skipped` : 'the condition on one of its needs is false';
}

/** What a group's policy wants now. */
export function consult({ state, ports }: Context, group: Group): Event[] {
  const step = group.status === 'running' ? ports.next(group, state) : undefined;
  if (!step) return [];
  if ('finish' in step) return [{ type: 'settled', id: group.spec.id, status: step.finish }];
  const patch = { nodes: step.add };
  const fault = patchFault(state, patch);
  if (fault) throw new Error(`Broken invariant: the policy of ${group.spec.id} made a bad patch. ${fault}`);
  return [{ type: 'patched', patch }];
}

/** Decides the conditions on the edges that leave a node which is done. */
export function testEdgesFrom(context: Context, { spec, dependents }: Node): Event[] {
  const unmet = dependents.filter((edge) => isUnmet(context, edge.if)).map((edge) => edge.node.spec.id);
  return unmet.length > 0 ? [{ type: 'unmet', id: spec.id, dependents: unmet }] : [];
}

/** Decides the conditions on a new node's edges from nodes that are done already. */
export function testEdgesTo(context: Context, { id, needs }: NodeSpec): Event[] {
  return needs
    .filter((edge) => known(context.state.nodes, edge.from).status === 'done' && isUnmet(context, edge.if))
    .map((edge) => ({ type: 'unmet', id: edge.from, dependents: [id] }));
}

/** A condition that cannot be evaluated is false. */
function isUnmet({ state, ports }: Context, condition: string | undefined): boolean {
  try {
    return condition !== undefined && !ports.holds(condition, state);
  } catch {
    return true;
  }
}
