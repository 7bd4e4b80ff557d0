import type { WorkSpec } from '../../core/graph.ts';
import type { GroupStep } from '../../core/ports.ts';
import type { Node } from '../../core/state.ts';
import { asReason, complaint, objection, reshaped } from '../answers/conclusion.ts';
import type { Delivery, Surroundings } from '../running/delivery.ts';
import { factsOf, isDone, resultOf, scopeOf } from '../running/scope.ts';
import { subjectOf } from '../subject.ts';

/** What a group has come to, before its own `expect`, `output`, `result` and `gate` have had their say. */
export interface Summary {
  delivery?: Delivery;
  failure?: string;
  /** The child whose tasks those expressions see. By default the group's own. */
  viewpoint?: Node;
  /** Work that has to land, or a check that has to pass, before the group is done. */
  closing?: WorkSpec;
}

export function end(world: Surroundings, group: Node, { delivery, failure, viewpoint, closing }: Summary): GroupStep {
  const { conclusion = {} } = subjectOf(group.spec);
  const seeing = (given: Delivery = { text: '' }) => ({
    ...scopeOf(world, viewpoint ?? group),
    self: () => factsOf(world, group, given, failure === undefined ? undefined : { reason: failure }),
  });
  // In a group that failed, they may read what was never made.
  const tried = <T>(evaluate: () => T): T | undefined => {
    try {
      return evaluate();
    } catch (error) {
      if (failure === undefined) throw error;
      return undefined;
    }
  };

  const reason = failure ?? complaint(conclusion.expect, seeing(delivery));
  const isReshaped = (conclusion.output ?? conclusion.result) !== undefined;
  const final =
    (isReshaped && tried(() => reshaped(conclusion, delivery ?? { text: '' }, seeing(delivery)))) || delivery;
  const refusal = tried(() => objection(conclusion, seeing(final)));
  if (refusal === undefined && reason === undefined && closing) return { add: [closing] };

  const output = final && world.keep(final);
  const { sendBack } = group.spec;
  if (refusal !== undefined && !sendBack) return { finish: 'blocked', reason: refusal, output };
  if (reason !== undefined) return { finish: 'failed', reason, output };
  return refusal !== undefined && sendBack
    ? { finish: 'sentBack', to: sendBack.to, reason: refusal, output }
    : { finish: 'done', output };
}

/** A plain group stays open around a failure, as its other tasks may need what is outside it. */
function mayFail({ spec }: Node): boolean {
  const { construct, frame, conclusion, wraps } = subjectOf(spec);
  return spec.kind === 'group' && Boolean(construct ?? frame ?? conclusion ?? wraps ?? spec.optional);
}

/** Undefined while the group's children are not through. Then `failure` tells of the first that failed, if any did. */
export function standing(group: Node): { failure?: string } | undefined {
  const { open, stuck, failed } = group.members;
  if (open + stuck + failed === 0) return {};
  if (group.motion !== 'still' || !mayFail(group)) return undefined;
  const [first, ...others] = failuresIn(group);
  if (!first) return undefined;
  const more = others.length > 0 ? ` (and ${others.length} more)` : '';
  return {
    failure: first.children.length > 0 ? first.reason : asReason(`${first.spec.id} failed${more}: ${first.reason}`),
  };
}

const failuresIn = ({ children }: Node): Node[] =>
  children.flatMap((child) =>
    child.outcome === 'failed' ? [child] : child.status === 'running' ? failuresIn(child) : [],
  );

/** What a child delivered, as its group's own. */
export function passedOn(world: Surroundings, child: Node): Delivery {
  const [wrapped] = subjectOf(child.spec).wraps ? child.children : [];
  const node = wrapped ?? child;
  const delivery = world.load(node.output, node);
  return { ...delivery, result: resultOf(node, delivery) ?? undefined };
}

/** That of the last task in it that is done, in the order written. */
export function lastDelivery(world: Surroundings, { children }: Node): Delivery | undefined {
  for (const child of children.toReversed()) {
    if (!subjectOf(child.spec).authored || !isDone(child)) continue;
    const delivery = child.output ? passedOn(world, child) : lastDelivery(world, child);
    if (delivery) return delivery;
  }
  return undefined;
}
