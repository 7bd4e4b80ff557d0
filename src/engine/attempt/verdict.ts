import type { Verdict } from '../../core/events.ts';
import { canSpend, known, type Work } from '../../core/state.ts';
import { asReason, complaint, objection, reshaped, verdictIn } from '../../plan/answers/conclusion.ts';
import { violation } from '../../plan/answers/returns.ts';
import { pickOf } from '../../plan/constructs/contest.ts';
import { spawning } from '../../plan/constructs/nested.ts';
import { REPLANNER } from '../../plan/edits/replanners.ts';
import { holds } from '../../plan/expressions/expression.ts';
import { REVIEW } from '../../plan/lowering/review.ts';
import type { Delivery } from '../../plan/running/delivery.ts';
import { type Failure, factsOf, scopeOf } from '../../plan/running/scope.ts';
import { type Action, agentPool, type Prompt, subjectOf } from '../../plan/subject.ts';
import { readFrom } from '../../system/files.ts';
import { jobFiles } from '../../workers/folder.ts';
import type { AttemptReport, Saved } from '../../workers/job.ts';
import { remember } from '../cache/index.ts';
import { judgeReview } from '../review/verdict.ts';
import type { Run } from '../run/index.ts';
import { requestOf } from '../toolbox/requests.ts';
import { aboutDenials } from './denials.ts';
import { leaveToPerson, waitFor } from './discoveries.ts';
import { planIn } from './generated.ts';
import { handoffFrom } from './handoff.ts';
import { poolTrouble } from './limit.ts';
import { discoveryIn, neededNoChange, reportedOutcome, requestedSendBack } from './outcome.ts';
import { judgeReplan, suggestReplan } from './replanner.ts';

/** Whether ending with no change takes a reported outcome. Outside a checklist, a command's exit status is its word. */
export function mustAccount(run: Run, node: Work, { agent, verbatim }: Prompt): boolean {
  return (
    node.spec.landing !== undefined &&
    !verbatim &&
    subjectOf(node.spec).conclusion?.gate !== 'agent' &&
    ((run.record.landing?.checklist ?? run.record.epic) !== undefined || run.agent(agent).agent.type === 'adapter')
  );
}

/** Whether it is a task of the run's own list, whose agent can read the other tasks there. */
export const isListed = (run: Run, node: Work, action: Prompt): boolean =>
  run.record.landing?.checklist !== undefined && subjectOf(node.spec).authored && mustAccount(run, node, action);

/** The tasks that it may send work back to, by the ids that its author wrote. */
export function targetsOf({ state }: Run, { spec }: Work): Map<string, string> {
  return new Map(spec.sendBack?.to.map((id) => [subjectOf(known(state.nodes, id).spec).name ?? id, id]));
}

/** What an attempt's report means for its task. */
export async function judge(run: Run, node: Work, action: Action, report: AttemptReport): Promise<Verdict> {
  const { verdict, saved } = report;
  const { fault, ...products } = report.products ?? {};
  const isAgent = 'agent' in action;
  const text = report.answer ?? readFrom(jobFiles(run.layout.attempt(node, node.attempts)).answer, 0).toString();
  switch (verdict.type) {
    case 'unavailable':
    case 'unusable':
      return isAgent ? poolTrouble(run, verdict, agentPool(action.agent)) : { type: 'failed', reason: verdict.reason };
    case 'failed':
      return failure(run, node, action, verdict, { text, ...products });
    case 'asked':
      return asking(verdict.question, verdict.options);
    case 'answered':
    case 'sentBack':
      break;
    default:
      return verdict;
  }

  if (node.spec.id === REVIEW) return judgeReview(run, text);
  if (node.spec.id.startsWith(REPLANNER)) return judgeReplan(run, node, text);
  if (isAgent && report.handoff?.replan) await suggestReplan(run, node, action, report.handoff.replan);
  const request = isAgent ? requestOf(run, node) : {};
  if (request.question) return asking(request.question.ask, request.question.options);
  const raw: Delivery = {
    text,
    result: verdict.type === 'answered' ? verdict.result : undefined,
    ...request.report,
    ...products,
    handoff: await handoffFrom(run, node, report),
  };
  if (request.spawn)
    return { type: 'delegated', patch: spawning(run.world, node, request.spawn), output: run.world.keep(raw) };

  const isHeeded = isAgent && !action.verbatim;
  const written = isHeeded && node.spec.sendBack ? requestedSendBack(text) : undefined;
  const sendBack = verdict.type === 'sentBack' ? verdict : (request.sendBack ?? written);
  if (sendBack) {
    const targets = targetsOf(run, node);
    const to = targets.get(sendBack.to);
    if (to !== undefined)
      return { type: 'sentBack', to: [to], reason: asReason(sendBack.reason), output: run.world.keep(raw) };
    const allowed = [...targets.keys()].join(', ') || 'no task';
    return invalid(run, node, action, `it sends work back to ${sendBack.to}, and may only send it to ${allowed}`, raw);
  }

  const { failure: error, blocker } = report.handoff ?? {};
  if (error !== undefined)
    return failure(run, node, action, { reason: `the agent says that it failed: ${error}` }, raw);
  const outcome = isAgent ? reportedOutcome(text, node.spec.id) : undefined;
  const denial = isHeeded ? aboutDenials(run, node, report) : undefined;
  const discovery = isAgent && isListed(run, node, action) ? discoveryIn(text, node.spec.id) : undefined;
  if (denial && (blocker !== undefined || outcome?.word === 'cannot do' || discovery?.word === 'yours')) return denial;
  if (blocker !== undefined)
    return { type: 'blocked', reason: `the agent did not finish: ${blocker}`, output: run.world.keep(raw) };
  if (isHeeded && outcome?.word === 'cannot do')
    return { type: 'blocked', reason: `the agent cannot do it: ${outcome.evidence}` };
  if (discovery) return (discovery.word === 'needs' ? waitFor : leaveToPerson)(run, node, discovery.evidence);
  const unmerged = saved && whyUnmerged(saved, outcome?.word === 'supersedes');
  if (unmerged) return { type: 'objected', objection: { type: 'conflict', reason: unmerged } };
  if (fault) return invalid(run, node, action, fault, raw);

  const judged = await judgeAnswer(run, node, action, raw, saved?.changed);
  const isExcused = saved?.changed || neededNoChange(outcome) || node.spec.landing?.upFront || node.children.length > 0;
  if (judged.type !== 'succeeded') return judged;
  if (isAgent && !isExcused && mustAccount(run, node, action)) {
    const reason = 'the agent changed nothing, and did not report the task as verified or already done, with evidence';
    return denial ?? { type: 'failed', reason };
  }
  await remember(run, node, raw, saved);
  return judged;
}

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
  const seeing = (delivery: Delivery) => ({ ...scopeOf(world, node), self: factsOf(world, node, delivery) });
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
      pickOf(scope.self, entries) === undefined &&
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

const asking = (question: string, options?: string[]): Verdict => ({
  type: 'asked',
  question,
  choice: options && { options },
});

/** An agent is told what is wrong, unless its prompt has to stay as written. */
function invalid(run: Run, node: Work, action: Action, reason: string, raw: Delivery): Verdict {
  return 'agent' in action && (!action.verbatim || action.protocol !== undefined)
    ? { type: 'objected', objection: { type: 'invalid', reason } }
    : failure(run, node, action, { reason }, raw);
}

/** A command that may send work back does so when it has no retry left. */
function failure({ world }: Run, node: Work, action: Action, how: Failure, printed: Delivery): Verdict {
  const { reason, timedOut } = how;
  const scope = () => ({ ...scopeOf(world, node), self: factsOf(world, node, printed, how) });
  const final =
    !canSpend(world.state, node, 'retries') || (action.retryIf !== undefined && !holds(action.retryIf, scope()));
  const output = printed.text === '' && !printed.files && !printed.handoff ? undefined : world.keep(printed);
  const { sendBack } = node.spec;
  return final && sendBack && 'run' in action
    ? { type: 'sentBack', to: sendBack.to, reason: asReason(reason), output }
    : { type: 'failed', reason, output, final, timedOut };
}

function whyUnmerged({ marked, overwritten }: Saved, supersedes: boolean): string | undefined {
  if (marked.length > 0) return `conflict markers remain in ${marked.join(', ')}`;
  if (overwritten.length === 0 || supersedes) return undefined;
  return `the conflict in ${overwritten.join(', ')} was settled by throwing away one side's change, with no "OUTCOME: supersedes - why"`;
}
