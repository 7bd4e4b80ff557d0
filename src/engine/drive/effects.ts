import type { Effect } from '../../core/effects.ts';
import type { Input } from '../../core/events.ts';
import { advanceBranch } from '../../git/refs.ts';
import { attemptEnding } from '../attempt/index.ts';
import type { Run } from '../run/index.ts';
import { batchFolder, batchResult } from './batch.ts';
import type { Workforce } from './workforce.ts';

/** What the coordinator's work is done with. */
export interface Means {
  workforce: Workforce;
  /** Asked before any agent is paid, when the check is red at the start. Without it, the run goes on. */
  acceptsRedStart?: (evidence: string) => Promise<boolean>;
}

/** Does what the state calls for, and gives the input that tells the core of it. */
export async function carryOut(run: Run, effect: Effect, means: Means): Promise<Input> {
  const input = await inputFrom(run, effect, means);
  means.workforce.tracer?.ended(effect, input);
  return input;
}

async function inputFrom(run: Run, effect: Effect, { workforce, acceptsRedStart }: Means): Promise<Input> {
  switch (effect.type) {
    case 'attempt': {
      const { node } = effect;
      return {
        type: 'attemptEnded',
        id: node.spec.id,
        attempt: node.attempts,
        ending: await attemptEnding(run, node, workforce),
      };
    }
    case 'batch': {
      const { tip, batch } = effect;
      return {
        type: 'batchEnded',
        tip: tip.id,
        batch: tip.batches,
        result: await batchResult(run, tip, batch, workforce, acceptsRedStart),
      };
    }
    case 'publish': {
      const { repository, branch } = run.landing;
      const problem = await advanceBranch(repository, branch, effect.commit).then(
        () => undefined,
        (error: Error) => error.message,
      );
      return { type: 'published', commit: effect.commit, problem };
    }
  }
}

/** That of its job. */
export function folderOf(run: Run, effect: Effect): string | undefined {
  if (effect.type === 'publish') return undefined;
  return effect.type === 'attempt'
    ? run.layout.attempt(effect.node, effect.node.attempts)
    : batchFolder(run, effect.tip);
}
