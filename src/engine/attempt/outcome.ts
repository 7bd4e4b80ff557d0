import { firstWord, lastMarker } from '../../plan/answers/markers.ts';

export interface Outcome {
  /** `supersedes`: where the task conflicted with another, its own version is right. */
  word: (typeof WORDS)[number];
  evidence: string;
}

/** What only the agent of a list's task is offered. Elsewhere these words are prose. */
export interface Discovery {
  word: 'needs' | 'yours';
  evidence: string;
}

const WORDS = ['changed', 'verified', 'already done', 'cannot do', 'supersedes'] as const;

// Agents like to dress the line in Markdown. A quoted or listed one is an echo of the prompt, and does not count.
const LINE =
  /^[ \t*_`#]*outcome(?: +(?:task +)?[*_`]*([^\s:*`]+))?[ *_`]*:[ *_`]*(changed|verified|already done|cannot do|supersedes|needs|yours)\b[ *_`]*[-–—:.,]?(.*)$/gim;

function linesIn(answer: string) {
  // A status reads every answer, and `matchAll` copies its pattern each time.
  if (answer.search(LINE) < 0) return [];
  return Array.from(answer.matchAll(LINE), ([line, id, word = '', rest = '']) => {
    const evidence = rest.replace(/^[ *_`]+$/, '').trim();
    return { line, id, word: word.toLowerCase(), evidence: evidence.slice(0, LONGEST_EVIDENCE) };
  });
}

const isOutcome = <Line extends { word: string }>(line: Line): line is Line & Pick<Outcome, 'word'> =>
  WORDS.some((word) => word === line.word);

const LONGEST_EVIDENCE = 600;

/** The last outcome that the answer of task `id` reports. Its evidence is the rest of that line, or else of the answer. */
export function reportedOutcome(answer: string, id: string): Outcome | undefined {
  const found = linesIn(answer)
    .filter(isOutcome)
    .findLast((line) => (line.id ?? id) === id);
  const rest = () =>
    answer
      .replace(found?.line ?? '', '')
      .trim()
      .slice(0, LONGEST_EVIDENCE);
  return found && { word: found.word, evidence: found.evidence || rest() };
}

/** That of a rider, which only a line with its id can give. */
export function outcomeFor(answer: string, id: string): Outcome | undefined {
  const found = linesIn(answer).findLast((line) => line.id === id);
  return found && isOutcome(found) ? found : undefined;
}

/** Unless an outcome follows it. */
export function discoveryIn(answer: string, id: string): Discovery | undefined {
  const found = linesIn(answer).findLast((line) => (line.id ?? id) === id);
  return found && !isOutcome(found) ? (found as Discovery) : undefined;
}

export const neededNoChange = (outcome?: Outcome): boolean =>
  (outcome?.word === 'verified' || outcome?.word === 'already done') && outcome.evidence !== '';

export const isFinished = (outcome: Outcome | undefined, changed: boolean): boolean =>
  (changed && outcome?.word === 'changed') || neededNoChange(outcome);

const IN_A_LIST = `
- OUTCOME: needs ID - why, when the task with that id in the list has to be done before this one
- OUTCOME: yours - why, when only a person can do it, as with a trial by hand, an upload or a release`;

export const howToReport = (
  isListed: boolean,
): string => `End your answer with a short report for the tasks that follow, and then one of these lines:
- OUTCOME: changed - what you changed
- OUTCOME: verified - what you checked and how, when the task needed no change
- OUTCOME: already done - where the work already is
- OUTCOME: cannot do - what is in the way${isListed ? IN_A_LIST : ''}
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
