import type { Event } from './events.ts';
import { patchFault } from './patch.ts';
import type { Context } from './ports.ts';
import { prospect } from './readiness.ts';
import { type Group, known, type Node } from './state.ts';

/** The next status of a node that is due. */
export function admit({ state, ports }: Context, node: Node): Event {
  const { spec } = node;
  const { id } = spec;
  const skip = (reason: string): Event => ({ type: 'settled', id, status: 'skipped', reason });
  if (prospect(node) === 'skip') {
    const cause = [spec.parent, ...spec.needs.map((edge) => edge.from)].find(
      (source) => state.nodes.get(source ?? '')?.status === 'skipped',
    );
    return skip(cause ? `${cause} was skipped` : 'the condition on one of its needs is false');
  }
  try {
    if (spec.if !== undefined && !ports.holds(spec.if, state)) return skip(`its condition is false: ${spec.if}`);
    if (spec.kind === 'wait') return { type: 'asked', id, question: ports.render(spec.question, state) };
  } catch (error) {
    return { type: 'settled', id, status: 'failed', reason: (error as Error).message };
  }
  return { type: spec.kind === 'group' ? 'opened' : node.offered ? 'queued' : 'ready', id };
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

/** Decides the conditions on the edges that leave a node which is done. One that cannot be evaluated is false. */
export function testEdges({ state, ports }: Context, id: string): Event[] {
  const isMet = (condition: string) => {
    try {
      return ports.holds(condition, state);
    } catch {
      return false;
    }
  };
  const unmet = known(state.nodes, id).dependents.filter((edge) => edge.if !== undefined && !isMet(edge.if));
  return unmet.length > 0 ? [{ type: 'unmet', id, dependents: unmet.map((edge) => edge.node.spec.id) }] : [];
}
