import { cancel, dismissal } from './cancel.ts';
import type { Event } from './events.ts';
import type { Question } from './graph.ts';
import type { Context, GroupStep } from './ports.ts';
import { prospect } from './readiness.ts';
import { sendBack } from './send-backs.ts';
import { block, fail } from './setbacks.ts';
import { type Group, known, type Node, needsOf, type State } from './state.ts';
import { patchFault } from './validate.ts';

const failure = (node: Node, error: unknown): Event => fail(node, (error as Error).message);

const clipped = (text: string): string => (text.length > 120 ? `${text.slice(0, 119)}…` : text);

/** The next status of a node that is due. */
export function admit({ state, ports }: Context, node: Node): Event {
  const { spec } = node;
  const { id } = spec;
  const skip = (reason: string): Event => ({ type: 'settled', id, status: 'skipped', reason });
  const ask = ({ question, choice }: Question, about?: 'approval'): Event => ({
    type: 'asked',
    id,
    about,
    question: ports.render(question, state, node),
    choice,
  });
  if (node.status !== 'pending') return dismissal(node, whySkipped(state, node));
  if (prospect(node) === 'skip') return skip(whySkipped(state, node));
  try {
    if (spec.if !== undefined && !ports.holds(spec.if, state, node))
      return skip(`its condition is false: ${clipped(spec.if)}`);
    if (spec.aside) return spec.aside.asks ? ask(spec.aside.asks) : skip(spec.aside.reason);
    if (spec.approval && !node.answers.some(({ about }) => about === 'approval')) return ask(spec.approval, 'approval');
    if (spec.kind === 'wait') return ask(spec);
  } catch (error) {
    return failure(node, error);
  }
  return { type: spec.kind === 'group' ? 'opened' : node.offered ? 'queued' : 'ready', id };
}

function whySkipped(state: State, node: Node): string {
  const { spec, parent } = node;
  if (parent && parent.status !== 'running') return `${spec.parent} was ${parent.status}`;
  const cause = needsOf(state, node).find(({ outcome }) => outcome === 'skipped');
  return cause ? `${cause.spec.id} was ${cause.status}` : 'the condition on one of its needs is false';
}

/** What a node with children wants now. A group asks its policy; a task that delegated goes on when they have ended. */
export function consult({ state, ports }: Context, node: Node): Event[] {
  const { open, stuck, failed } = node.members;
  if (node.isDelegating) return open + stuck + failed === 0 ? [{ type: 'ready', id: node.spec.id }] : [];
  if (node.spec.kind !== 'group' || node.status !== 'running') return [];
  try {
    const step = ports.next(node as Group, state);
    return step ? eventsOf(state, node, step) : [];
  } catch (error) {
    return [...node.children.flatMap((child) => cancel(child, `${node.spec.id} failed`)), failure(node, error)];
  }
}

function eventsOf(state: State, group: Node, step: GroupStep): Event[] {
  const { id } = group.spec;
  if ('cancel' in step) return step.cancel.flatMap((child) => cancel(child, step.reason));
  if ('add' in step) {
    const patch = { nodes: step.add, pools: step.pools, by: id };
    const fault = patchFault(state, patch);
    if (fault) throw new Error(fault);
    return [{ type: 'patched', patch }];
  }
  // A cancelled attempt may still be changing a folder that the next task works in.
  if (group.motions.moving > 0) return [];
  const { output } = step;
  switch (step.finish) {
    case 'done':
      return [{ type: 'settled', id, status: 'done', output }];
    case 'failed':
      return [fail(group, step.reason, output)];
    case 'blocked':
      return [block(group, step.reason, output, step.wants)];
    case 'sentBack':
      return sendBack(state, group, { to: step.to, reason: step.reason, output });
  }
}

/** Decides the conditions on the edges that leave a node which counts as done. */
export function testEdgesFrom(context: Context, source: Node): Event[] {
  return testEdges(context, source, source.dependents);
}

/** Decides the conditions on a new or reopened node's edges from nodes that are done already. */
export function testEdgesTo(context: Context, node: Node): Event[] {
  return node.spec.needs.flatMap((need) => {
    const source = known(context.state.nodes, need.from);
    if (need.if === undefined || source.outcome !== 'done') return [];
    return testEdges(
      context,
      source,
      source.dependents.filter((edge) => edge.node === node && !edge.isUnmet),
    );
  });
}

/** A condition that cannot be evaluated fails the dependent, if that still waits. */
function testEdges({ state, ports }: Context, source: Node, edges: Node['dependents']): Event[] {
  const failures: Event[] = [];
  const unmet = edges.flatMap(({ node, if: condition }) => {
    try {
      return condition === undefined || ports.holds(condition, state, node) ? [] : node.spec.id;
    } catch (error) {
      if (node.status === 'pending' && prospect(node) !== 'skip') failures.push(failure(node, error));
      return [];
    }
  });
  return unmet.length > 0 ? [{ type: 'unmet', id: source.spec.id, dependents: unmet }, ...failures] : failures;
}
