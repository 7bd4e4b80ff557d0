import { requestReview } from '../../engine/review/request.ts';
import { statusOf } from '../../engine/views/status.ts';
import { type Options, openRun } from '../options.ts';
import { show } from '../print/terminal.ts';
import { resume } from './running.ts';

export async function review(id: string | undefined, options: Options & { detach?: boolean }): Promise<void> {
  const run = await openRun(id);
  await requestReview(run);
  if (!run.isDriven) return resume(run.record.id, options);
  show(options, statusOf(run), (status) => `Run ${status.run} is under way, and will end with a review.`);
}
