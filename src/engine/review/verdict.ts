import type { Verdict } from '../../core/events.ts';
import type { Work } from '../../core/state.ts';
import { asReason } from '../../plan/answers/conclusion.ts';
import { resultIn, violation } from '../../plan/answers/returns.ts';
import { someOf } from '../../plan/lists.ts';
import { REVIEW_RESULT, tickedTasks } from '../../plan/lowering/review.ts';
import type { Run } from '../run/index.ts';
import type { Finding, Findings } from './status.ts';

const MOST_NAMED = 10;

const named = (findings: Finding[]): string =>
  someOf(
    findings.map(({ task }) => task.slice(0, 100)),
    MOST_NAMED,
  );

const invalid = (reason: string): Verdict => ({ type: 'objected', objection: { type: 'invalid', reason } });

/** What the reviewer's answer comes to. One that cannot be acted on goes back to it. */
export function judgeReview({ state, world }: Run, _: Work, text: string): Verdict {
  const misfit = violation(REVIEW_RESULT, text);
  if (misfit) return invalid(`its answer is not the JSON that was asked for: ${misfit}`);
  const given = resultIn(text) as Findings;
  const ticked = new Map(tickedTasks(state).map((node) => [node.spec.id, node]));
  const strangers = [...given.unverified, ...given.redo].filter(({ task }) => !ticked.has(task));
  if (strangers.length > 0) return invalid(`it names what is not among the ticked tasks: ${named(strangers)}`);
  const attested = given.redo.filter(({ task }) => ticked.get(task)?.isAttested);
  if (attested.length > 0) return invalid(`it sends back what a person vouched for: ${named(attested)}`);

  // In the plan's order, and each task once.
  const tidied = (findings: Finding[]): Finding[] =>
    [...ticked.keys()].flatMap((task) => {
      const reasons = new Set(findings.filter((one) => one.task === task).map(({ reason }) => reason.trim()));
      return reasons.size > 0 ? { task, reason: asReason([...reasons].join('\n')) } : [];
    });
  const result: Findings = { unverified: tidied(given.unverified), redo: tidied(given.redo) };
  const output = world.keep({ text, result });
  const { redo } = result;
  if (redo.length === 0) return { type: 'succeeded', output, lands: false };
  return {
    type: 'sentBack',
    to: redo.map(({ task }) => task),
    reasons: redo.map(({ reason }) => reason),
    reason: `${named(redo)} ${redo.length === 1 ? 'has' : 'have'} to be done again`,
    output,
  };
}
