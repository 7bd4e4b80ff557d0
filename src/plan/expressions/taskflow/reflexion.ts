import { MISFIT } from './contract.ts';
import { bareError, isDone, type Step } from './steps.ts';

const LONGEST = { summary: 2000, line: 200, error: 400 };
const HEAD_SHARE = 0.65;
const GAP = '\n[…]\n';

/** What a loop's call is told of the one before it. */
export function reflexion(before: Step, round: number, until: string): string {
  if (round === 1) return '(This is the first iteration, so there is no feedback.)';
  const summary = `## Feedback on iteration ${round - 1}\n${outcome(before, until)}\nPut that right this time.`;
  if (!before.output) return summary;
  const quoting = (reply: string) => `${summary} The reply was:\n\`\`\`\n${reply}\n\`\`\``;
  return quoting(withoutMiddle(before.output, LONGEST.summary - quoting('').length));
}

function outcome(before: Step, until: string): string {
  if (isDone(before)) return `It left this condition unmet: \`${until.slice(0, LONGEST.line)}\``;
  if (!before.error.startsWith(MISFIT)) return `It failed: ${bareError(before).slice(0, LONGEST.error)}`;
  return before.error
    .split('\n')
    .map((line) => line.slice(0, LONGEST.line))
    .join('\n');
}

function withoutMiddle(text: string, length: number): string {
  if (text.length <= length) return text;
  const kept = Math.max(0, length - GAP.length);
  const head = Math.floor(kept * HEAD_SHARE);
  return text.slice(0, head) + GAP + text.slice(text.length - (kept - head));
}
