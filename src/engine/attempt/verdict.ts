import type { Verdict } from '../../core/events.ts';
import type { Work } from '../../core/state.ts';
import { asReason } from '../../plan/answers/conclusion.ts';
import { spawning } from '../../plan/constructs/nested.ts';
import type { Delivery } from '../../plan/running/delivery.ts';
import { type Action, agentPool } from '../../plan/subject.ts';
import { readFrom } from '../../system/files.ts';
import { jobFiles } from '../../workers/folder.ts';
import type { AttemptReport, Saved } from '../../workers/job.ts';
import { remember } from '../cache/index.ts';
import { suggestReplan } from '../replan/suggestion.ts';
import type { Run } from '../run/index.ts';
import { requestOf } from '../toolbox/requests.ts';
import { failure, invalid, judgeAnswer } from './conclusion.ts';
import { aboutDenials } from './denials.ts';
import { leaveToPerson, waitFor } from './discoveries.ts';
import { isListed, mustAccount, ownStepOf, targetsOf } from './duties.ts';
import { handoffFrom } from './handoff.ts';
import { discoveryIn, neededNoChange, reportedOutcome, requestedSendBack } from './outcome.ts';

const NO_CHANGE = 'the agent changed nothing, and did not report the task as verified or already done, with evidence';
const UNSEEN_CHANGE = 'the agent reported a change, but changed nothing, or only what git ignores';

/** What an attempt's report means for its task. */
export async function judge(run: Run, node: Work, action: Action, report: AttemptReport): Promise<Verdict> {
  const { verdict } = report;
  const { fault: _, ...products } = report.products ?? {};
  const text = report.answer ?? readFrom(jobFiles(run.layout.attempt(node, node.attempts)).answer, 0).toString();
  switch (verdict.type) {
    case 'unavailable':
    case 'unusable':
      return 'agent' in action
        ? poolTrouble(run, verdict, agentPool(action.agent))
        : { type: 'failed', reason: verdict.reason };
    case 'failed':
      return failure(run, node, action, verdict, { text, ...products });
    case 'asked':
      return asking(verdict.question, verdict.options);
    case 'answered':
    case 'sentBack':
      return ownStepOf(node)?.judge(run, node, text) ?? judgeFinished(run, node, action, report, { text, ...products });
    default:
      return verdict;
  }
}

/** For a program that came to its end: first what it asks of the run, then what it says of its task, and then its work. */
async function judgeFinished(
  run: Run,
  node: Work,
  action: Action,
  report: AttemptReport,
  { text, ...products }: Delivery,
): Promise<Verdict> {
  const { verdict, saved } = report;
  const isAgent = 'agent' in action;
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
  if (sendBack) return sendingBack(run, node, action, sendBack, raw);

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
  if (report.products?.fault) return invalid(run, node, action, report.products.fault, raw);
  const judged = await judgeAnswer(run, node, action, raw, saved?.changed);
  if (judged.type !== 'succeeded') return judged;
  const isExcused = saved?.changed || neededNoChange(outcome) || node.spec.landing?.upFront || node.children.length > 0;
  if (isAgent && !isExcused && mustAccount(run, node, action))
    return denial ?? { type: 'failed', reason: outcome?.word === 'changed' ? UNSEEN_CHANGE : NO_CHANGE };
  await remember(run, node, raw, saved);
  return judged;
}

function sendingBack(
  run: Run,
  node: Work,
  action: Action,
  { to, reason }: { to: string; reason: string },
  raw: Delivery,
): Verdict {
  const targets = targetsOf(run, node);
  const target = targets.get(to);
  if (target !== undefined)
    return { type: 'sentBack', to: [target], reason: asReason(reason), output: run.world.keep(raw) };
  const allowed = [...targets.keys()].join(', ') || 'no task';
  return invalid(run, node, action, `it sends work back to ${to}, and may only send it to ${allowed}`, raw);
}

const asking = (question: string, options?: string[]): Verdict => ({
  type: 'asked',
  question,
  choice: options && { options },
});

function whyUnmerged({ marked, overwritten }: Saved, supersedes: boolean): string | undefined {
  if (marked.length > 0) return `conflict markers remain in ${marked.join(', ')}`;
  if (overwritten.length === 0 || supersedes) return undefined;
  return `the conflict in ${overwritten.join(', ')} was settled by throwing away one side's change, with no "OUTCOME: supersedes - why"`;
}

type Trouble = Extract<AttemptReport['verdict'], { type: 'unavailable' | 'unusable' }>;

/** An agent's trouble pauses its pool. A usage limit stops the run too, if that was asked for. */
function poolTrouble({ record }: Run, trouble: Trouble, pool: string): Verdict {
  if (trouble.type === 'unusable') return { ...trouble, pool };
  const { isLimit, ...verdict } = trouble;
  const { reason, until } = verdict;
  // The attempt may have ended long ago, with no coordinator there.
  if (!isLimit || !record.stopAtLimit || (until ?? Infinity) <= Date.now()) return { ...verdict, pool };
  const reset = until
    ? `which resets on ${new Date(until).toLocaleString('en', { dateStyle: 'medium', timeStyle: 'long' })}`
    : 'for which no reset time was given';
  return { type: 'unusable', pool, stops: true, reason: `the run stops at the usage limit, ${reset}. ${reason}` };
}
