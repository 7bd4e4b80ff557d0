import { firstWord, lastMarker } from '../../plan/markers.ts';

export interface Outcome {
  /** `supersedes`: where the task conflicted with another, its own version is right. */
  word: 'changed' | 'verified' | 'already done' | 'cannot do' | 'supersedes';
  evidence: string;
}

// Agents like to dress the line in Markdown. A quoted or listed one is an echo of the prompt, and does not count.
const LINE =
  /^[ \t*_`#]*outcome[ *_`]*:[ *_`]*(changed|verified|already done|cannot do|supersedes)\b[ *_`]*[-–—:.,]?(.*)$/gim;

/** The last outcome that an answer reports. Its evidence is the rest of that line, or else the rest of the answer. */
export function reportedOutcome(answer: string): Outcome | undefined {
  const [line, word, rest = ''] = [...answer.matchAll(LINE)].at(-1) ?? [];
  if (!line || !word) return undefined;
  const evidence = rest.replace(/^[ *_`]+$/, '').trim() || answer.replace(line, '').trim();
  return { word: word.toLowerCase() as Outcome['word'], evidence: evidence.slice(0, 600) };
}

export const HOW_TO_REPORT = `End your answer with a short report for the tasks that follow, and then one of these lines:
- OUTCOME: changed - what you changed
- OUTCOME: verified - what you checked and how, when the task needed no change
- OUTCOME: already done - where the work already is
- OUTCOME: cannot do - what is in the way
Write that line by itself, without the leading dash.`;

/** The last send-back that an answer asks for. Its reason is all that follows, or else the rest of the answer. */
export function requestedSendBack(answer: string): { to: string; reason: string } | undefined {
  const marker = lastMarker(answer, 'send[ -]?back');
  const [to, rest] = firstWord(marker?.value ?? '');
  if (!marker || /^(|no|none|nothing|n\/a)$/i.test(to)) return undefined;
  const lines = answer.split(/\r?\n/);
  const reason = [rest, ...lines.slice(marker.line + 1)].join('\n').trim();
  return { to, reason: reason || lines.slice(0, marker.line).join('\n').trim() };
}

export const howToSendBack = (targets: string[]): string =>
  `If the work of an earlier task has to be done again, end your answer with this line instead, without the leading dash:
- SEND BACK: ${targets.length === 1 ? targets[0] : 'TASK'} - what has to change${targets.length === 1 ? '' : `\nTASK is one of: ${targets.join(', ')}`}`;
