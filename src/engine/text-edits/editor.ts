import { convertPlan } from '../../formats/convert.ts';
import { markerOf } from '../../git/marker.ts';
import { livePlan } from '../edits/plans.ts';
import { RefusalError } from '../errors.ts';
import type { Run } from '../run/index.ts';
import { listedBoxes } from './boxes.ts';
import { isListed, listChange, readAs, statusFieldOf } from './list.ts';
import { differenceOf, type Steered, steer } from './steer.ts';

/** The live plan as a text to edit. */
export async function liveText(run: Run): Promise<{ text: string; extension: string }> {
  if (!isListed(run)) return { text: convertPlan(livePlan(run), 'yaml').text, extension: '.yaml' };
  const { plan, id } = run.record;
  if (statusFieldOf(run)) {
    throw new RefusalError(
      `The tasks of run ${id} are kept in ${plan}. Change them there, and apply that with \`slipway run ${plan} --continue --id ${id}\`.`,
    );
  }
  const { text, finished } = await listedBoxes(run);
  return { text: markerOf(undefined).mark(Buffer.from(text), finished).toString(), extension: '.md' };
}

/** Applies what the user has changed from `shown`, which `liveText` gave, to `typed`. */
export function steerByText(run: Run, shown: string, typed: string, dryRun?: boolean): Promise<Steered> {
  return steer(run, { dryRun }, async (live) => {
    if (isListed(run)) return listChange(run, live, shown, typed);
    const [base, next] = [await readAs(run, shown, false), await readAs(run, typed, false)];
    return { ...differenceOf(run, base, next, live), readings: {} };
  });
}
