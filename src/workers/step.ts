import { stripVTControlCharacters } from 'node:util';
import { formatDuration } from '../system/duration.ts';
import type { Bench } from './job.ts';
import { runProcess, type Shift, shellLine, withDeadline } from './process.ts';

/** A setup or check that did not pass. */
export interface Failure {
  step: 'setup' | 'check';
  command: string;
  code: number | null;
  reason: string;
  /** The end of what it printed. */
  output: string;
}

const EVIDENCE_KEPT = 12_000;
const KILLED = 137;

export async function runStep(
  shift: Shift,
  bench: Bench,
  step: Failure['step'],
  command: string,
  mayRepeat = true,
): Promise<Failure | undefined> {
  shift.log({ type: 'tool', text: `${step}: ${command}` });
  let output = '';
  const take = (text: string) => {
    output = `${output}${stripVTControlCharacters(text.slice(-EVIDENCE_KEPT))}\n`.slice(-EVIDENCE_KEPT);
    shift.log({ type: 'output', text });
  };
  const { result: exit, expired } = await withDeadline(shift, bench.timeout, ({ signal }) =>
    runProcess(shift, {
      argv: shellLine(command),
      cwd: bench.path,
      writable: [bench.path],
      signal,
      onStdout: take,
      onStderr: take,
    }),
  );
  if (exit.code === 0) return undefined;
  shift.stop.throwIfAborted();
  const ending = exit.signal ? `was ended by ${exit.signal}` : `exited ${exit.code}`;
  const reason = `the ${step} (${command}) ${expired ? `was still running after ${formatDuration(bench.timeout)}` : ending}`;
  shift.log({ type: 'notice', text: reason });
  // Killed once, as when the machine runs short of memory, it says nothing about the work.
  if (mayRepeat && !expired && (exit.signal || exit.code === KILLED))
    return runStep(shift, bench, step, command, false);
  return { step, command, code: expired ? null : exit.code, reason, output: output.trimEnd() };
}

/** A failure in a few lines. Some tools name the cause first, some last, and some in a stack trace between. */
export function inBrief({ reason, output }: Pick<Failure, 'reason' | 'output'>): string {
  const lines = output
    .split('\n')
    .filter((line) => line.trim())
    .map((line) => `  ${line.slice(0, 200)}`);
  if (lines.length <= 10) return [reason, ...lines].join('\n');
  const error = lines.slice(4, -5).find((line) => /Error\b/.test(line));
  return [reason, ...lines.slice(0, 4), '  …', ...(error ? [error, '  …'] : []), ...lines.slice(-5)].join('\n');
}
