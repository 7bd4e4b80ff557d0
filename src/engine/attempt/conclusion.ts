import type { Verdict } from '../../core/events.ts';
import { canSpend, known, type Work } from '../../core/state.ts';
import { asReason, complaint, objection, reshaped, verdictIn } from '../../plan/answers/conclusion.ts';
import { violation } from '../../plan/answers/returns.ts';
import { pickOf } from '../../plan/constructs/contest.ts';
import { holds } from '../../plan/expressions/expression.ts';
import type { Delivery } from '../../plan/running/delivery.ts';
import { type Failure, factsOf, scopeOf } from '../../plan/running/scope.ts';
import { type Action, subjectOf } from '../../plan/subject.ts';
import type { Run } from '../run/index.ts';
import { planIn } from './generated.ts';

/** Takes an answer through all that the plan asks of it. */
export async function judgeAnswer(
  run: Run,
  node: Work,
  action: Action,
  raw: Delivery,
  changed = false,
): Promise<Verdict> {
  const { world } = run;
  const { conclusion = {}, plans, judges, ticks, verify } = subjectOf(node.spec);
  const seeing = (delivery: Delivery) => ({ ...scopeOf(world, node), self: () => factsOf(world, node, delivery) });
  const lands = changed || Boolean(node.spec.landing?.upFront ?? ticks ?? verify);
  if (!(subjectOf(node.spec).conclusion ?? action.returns ?? plans ?? judges))
    return { type: 'succeeded', output: world.keep(raw), lands };
  const misfit =
    action.returns && violation(action.returns, raw.result === undefined ? raw.text : JSON.stringify(raw.result));
  const unexpected = misfit
    ? `its result does not fit \`returns\`: ${misfit}`
    : complaint(conclusion.expect, seeing(raw));
  if (unexpected !== undefined) return invalid(run, node, action, unexpected, raw);

  const delivery = reshaped(conclusion, raw, seeing(raw));
  const scope = seeing(delivery);
  const plan = plans && (await planIn(run, node, delivery.text));
  const entries = judges?.entries.map((id) => factsOf(world, known(world.state.nodes, id))) ?? [];
  const unreadable =
    (typeof plan === 'string' && asReason(plan)) ||
    (conclusion.gate === 'agent' &&
      !verdictIn(delivery.text) &&
      'its answer has no line "VERDICT: pass" or "VERDICT: block"') ||
    (judges?.picks &&
      pickOf(scope.self(), entries) === undefined &&
      ('agent' in action
        ? 'its answer has no line "WINNER: ID" that names an entry'
        : 'its answer is not the id or number of an entry that finished'));
  if (unreadable) return invalid(run, node, action, unreadable, raw);

  const output = world.keep({ ...delivery, plan: typeof plan === 'object' ? plan : undefined });
  const reason = objection(conclusion, scope);
  const { sendBack } = node.spec;
  if (reason === undefined) return { type: 'succeeded', output, lands };
  return sendBack
    ? { type: 'sentBack', to: sendBack.to, reason, output }
    : { type: 'blocked', reason: `its gate says no: ${reason}`, output };
}

/** An agent is told what is wrong, unless its prompt has to stay as written. */
export function invalid(run: Run, node: Work, action: Action, reason: string, raw: Delivery): Verdict {
  return 'agent' in action && (!action.verbatim || action.protocol !== undefined)
    ? { type: 'objected', objection: { type: 'invalid', reason } }
    : failure(run, node, action, { reason }, raw);
}

/** A command that may send work back does so when it has no retry left. */
export function failure({ world }: Run, node: Work, action: Action, how: Failure, printed: Delivery): Verdict {
  const { reason, timedOut } = how;
  const scope = () => ({ ...scopeOf(world, node), self: () => factsOf(world, node, printed, how) });
  const final =
    !canSpend(world.state, node, 'retries') || (action.retryIf !== undefined && !holds(action.retryIf, scope()));
  const output = printed.text === '' && !printed.files && !printed.handoff ? undefined : world.keep(printed);
  const { sendBack } = node.spec;
  return final && sendBack && 'run' in action
    ? { type: 'sentBack', to: sendBack.to, reason: asReason(reason), output }
    : { type: 'failed', reason, output, final, timedOut };
}
