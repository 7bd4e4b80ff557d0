import type { Verdict } from '../../core/events.ts';
import { known, type Work } from '../../core/state.ts';
import { REPLANNER } from '../../plan/edits/replanners.ts';
import { REVIEW } from '../../plan/lowering/review.ts';
import { type Prompt, subjectOf } from '../../plan/subject.ts';
import { replanningGuide } from '../replan/guide.ts';
import { judgeReplan } from '../replan/verdict.ts';
import { reviewGuide } from '../review/guide.ts';
import { judgeReview } from '../review/verdict.ts';
import type { Run } from '../run/index.ts';

// What a prompt asks of an agent, and its verdict then holds it to.

/** A step that Slipway adds to a run, with a prompt and a verdict of its own. */
interface OwnStep {
  guide(run: Run, node: Work): string;
  judge(run: Run, node: Work, answer: string): Verdict | Promise<Verdict>;
}

export function ownStepOf({ spec: { id } }: Work): OwnStep | undefined {
  if (id === REVIEW) return { guide: reviewGuide, judge: judgeReview };
  return id.startsWith(REPLANNER) ? { guide: replanningGuide, judge: judgeReplan } : undefined;
}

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
