import { countdown } from '../../system/countdown.ts';
import { formatDuration } from '../../system/duration.ts';
import { pulseOf } from '../../system/processes.ts';
import type { AttemptJob, AttemptReport } from '../job.ts';

const PULSE_EVERY = 60_000;

export interface Watchdog {
  /** To be called for each line that the attempt prints. */
  feed(): void;
  /** Gives the verdict, if it had to halt the attempt. */
  end(): AttemptReport['verdict'] | undefined;
}

/** An `idleTimeout` that passes is the task's failure. An agent that outlasts its `patience` has hung, and is started again. */
export function watchOver(
  { action, idleTimeout, patience }: AttemptJob,
  marker: string,
  halt: AbortController,
): Watchdog {
  const limit = idleTimeout ?? patience;
  if (!limit) return { feed: () => {}, end: () => undefined };
  let verdict: AttemptReport['verdict'] | undefined;
  const timer = countdown(limit, () => {
    if (halt.signal.aborted) return;
    verdict = idleTimeout
      ? { type: 'failed', reason: `it printed nothing for ${formatDuration(limit)}` }
      : { type: 'died', reason: `it showed no sign of life for ${formatDuration(limit)}` };
    halt.abort();
  });

  // Many a command prints nothing before its answer.
  let pulse = '';
  const feel = () => {
    const before = pulse;
    pulse = pulseOf(marker);
    if (pulse !== before) timer.restart();
  };
  const feeling =
    !idleTimeout && 'agent' in action && action.agent.type === 'command' ? setInterval(feel, PULSE_EVERY) : undefined;
  return {
    feed: timer.restart,
    end() {
      timer.cancel();
      clearInterval(feeling);
      return verdict;
    },
  };
}
