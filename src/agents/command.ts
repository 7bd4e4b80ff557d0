import type { Exit, Transcript, Verdict } from './agent.ts';

const LONGEST_OUTPUT = 1 << 20;
const KILLED = ['SIGKILL', 'SIGTERM', 'SIGHUP'];
/** How a shell reports a command that it cannot start, and one that was killed. */
const CANNOT_START = [126, 127];
const WAS_KILLED = [137, 143];
/** EX_TEMPFAIL of sysexits.h. */
const TRY_LATER = 75;

/** Any program: its stdout is the answer, and exit 0 is success. What an agent of this kind costs is not known. */
export function commandTranscript(role: 'agent' | 'command'): Transcript {
  let output = '';
  let errors = '';
  return {
    read(line) {
      output += `${line}\n`;
      if (output.length > 2 * LONGEST_OUTPUT) output = output.slice(-LONGEST_OUTPUT - 1);
      return [{ type: 'output', text: line }];
    },
    readStderr(line) {
      errors += `${line}\n`;
      if (errors.length > 2 * LONGEST_OUTPUT) errors = errors.slice(-LONGEST_OUTPUT);
      return [{ type: 'output', text: line }];
    },
    hopeless: () => false,
    end(exit) {
      const kept = output.length > LONGEST_OUTPUT ? `[the start was cut]\n${output.slice(-LONGEST_OUTPUT)}` : output;
      const usage = { inputTokens: 0, outputTokens: 0, usd: role === 'agent' ? null : 0 };
      const verdict = judge(role, exit, kept.replace(/(?<![\r\n])[\r\n]+$/, ''));
      if (verdict.type !== 'failed') return { verdict, usage };
      const printed = role === 'command' && kept !== '' ? kept : undefined;
      return { verdict: { ...verdict, printed, log: errors.slice(-LONGEST_OUTPUT) + kept }, usage };
    },
  };
}

function judge(role: 'agent' | 'command', { code, signal, stderr }: Exit, answer: string): Verdict {
  if (code === 0) return { type: 'answered', answer };
  const lastWords = (stderr.trim() || answer.trim()).split('\n').slice(-5).join('\n').slice(-600);
  const reason = `the ${role} ${signal ? `was ended by ${signal}` : `exited ${code}`}${lastWords && `: ${lastWords}`}`;
  if (signal ? KILLED.includes(signal) : role === 'agent' && WAS_KILLED.includes(code ?? 0))
    return { type: 'died', reason };
  const seconds =
    role === 'agent' && code === TRY_LATER && /^Retry-After: *(\d{1,8})\s*$/im.exec(`${stderr}\n${answer}`)?.[1];
  if (seconds) return { type: 'unavailable', reason, until: Date.now() + Number(seconds) * 1000, isLimit: true };
  if (role === 'agent' && CANNOT_START.includes(code ?? 0)) {
    return {
      type: 'unusable',
      reason: `${reason}. It starts in the task's workspace, so name its program by a full path.`,
    };
  }
  return { type: 'failed', reason };
}
