import type { Work } from '../../core/state.ts';
import { nextReplanner, suggestionsIn } from '../../plan/edits/replanners.ts';
import { canBeReplanned, replansAllowed, replansUsed } from '../../plan/edits/replans.ts';
import type { Prompt } from '../../plan/subject.ts';
import { applyCommands } from '../edits/index.ts';
import { livePlan } from '../edits/plans.ts';
import { RefusalError } from '../errors.ts';
import type { Run } from '../run/index.ts';

export const canReplan = (run: Run): boolean =>
  replansUsed(run.state) < replansAllowed(run.state) && canBeReplanned(livePlan(run));

/**
 * Holds the open sections for a replanner. A suggestion that nothing can come of is let be, and so is one that
 * was made before a crash.
 */
export async function suggestReplan(run: Run, node: Work, { agent }: Prompt, message: string): Promise<void> {
  const { spec, generation } = node;
  const isKnown = suggestionsIn(run.state).some((one) => one.id === spec.id && one.generation === generation);
  if (isKnown || !canReplan(run)) return;
  await applyCommands(run, 'agent', async () => [
    { op: 'suggest', id: spec.id, generation, agent, message, to: nextReplanner(run.state) },
  ]).catch((error) => {
    if (!(error instanceof RefusalError)) throw error;
  });
}
