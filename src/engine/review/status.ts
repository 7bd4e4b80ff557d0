import { ROOT } from '../../core/graph.ts';
import { REVIEW, reviewable, wantsReview, whyNoReview } from '../../plan/lowering/review.ts';
import type { Run } from '../run/index.ts';
import type { TaskStatus } from '../views/types.ts';

export interface Finding {
  task: string;
  reason: string;
}

export interface Findings {
  /** The ticked tasks that no test or check exercises. They fail nothing. */
  unverified: Finding[];
  /** What has to be done again, and could not be sent back because the send-backs are used up. */
  redo: Finding[];
}

export interface ReviewStatus extends Findings {
  /** That of the step `slipway/review`. It is `pending` until the tasks and the final check are through. */
  status: TaskStatus['status'];
  /** The tasks that it has sent back, each with its latest reason. */
  sentBack: Finding[];
}

/** Undefined for a run that has no review. */
export function reviewOf({ state, world }: Run): ReviewStatus | undefined {
  if (!wantsReview(state) || whyNoReview(state)) return undefined;
  const step = state.nodes.get(REVIEW);
  // One that is dropped looked at an earlier branch.
  const node = step?.isDropped ? undefined : step;
  const found = node && (world.load(node.output, node).result as Findings | undefined);
  const tasks = reviewable(state);
  const ids = new Set(tasks.map(({ spec }) => spec.id));
  const inPlan = (findings: Finding[] = []) => findings.filter(({ task }) => ids.has(task));
  return {
    status: node?.status ?? (state.nodes.get(ROOT)?.status === 'done' ? 'skipped' : 'pending'),
    unverified: inPlan(found?.unverified),
    redo: inPlan(found?.redo),
    sentBack: tasks.flatMap(({ spec, feedback }) =>
      feedback?.from === REVIEW ? { task: spec.id, reason: feedback.reason } : [],
    ),
  };
}

/** For the summary of a finished checklist that has had none. Asking for one is an edit, which takes a stored plan. */
export const offersReview = ({ state, record }: Run): boolean =>
  record.landing?.checklist !== undefined &&
  record.planFile !== undefined &&
  !wantsReview(state) &&
  !whyNoReview(state);
