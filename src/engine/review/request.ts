import { whyNoReview } from '../../plan/lowering/review.ts';
import { applyCommands } from '../edits/index.ts';
import { RefusalError } from '../errors.ts';
import type { Run } from '../run/index.ts';

/** Has the run end on a review. One that has ended goes on for it, and one that has had a review gets another. */
export async function requestReview(run: Run): Promise<void> {
  const obstacle = whyNoReview(run.state);
  if (obstacle)
    throw new RefusalError(
      `Run ${run.record.id} has nothing to review: ${obstacle}. \`slipway logs TASK\` shows what a task did.`,
    );
  await applyCommands(run, 'planner', async () => [{ op: 'review' }]);
}
