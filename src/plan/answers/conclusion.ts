import { inTime } from '../expressions/cost.ts';
import { evaluate, holds, quoted, type Scope } from '../expressions/expression.ts';
import { render } from '../expressions/template.ts';
import type { Delivery } from '../running/delivery.ts';
import type { Conclusion, Scorer, Scoring, Test } from '../task.ts';
import { lastMarker, ownLines } from './markers.ts';
import { resultIn, violation } from './returns.ts';

const LONGEST_REASON = 4000;

/** The end of a long one, which is where answers and logs come to the point. */
export const asReason = (text: string): string =>
  text.length > LONGEST_REASON ? `…${text.slice(-LONGEST_REASON).trimEnd()}` : text.trim();

/** Why a test does not pass, if it does not. */
export function complaint(test: Test | undefined, scope: Scope): string | undefined {
  if (!test || holds(test.pass, scope)) return undefined;
  return test.reason === undefined ? `${quoted(test.pass)} is false` : asReason(render(test.reason, scope));
}

/** The delivery with the task's own `output` and `result` in place. */
export function reshaped({ output, result }: Conclusion, raw: Delivery, scope: Scope): Delivery {
  return {
    ...raw,
    text: output === undefined ? raw.text : render(output, scope),
    result: result === undefined ? raw.result : evaluate(result, scope),
  };
}

/** Why the gate says no, if it does. */
export function objection({ gate }: Conclusion, scope: Scope): string | undefined {
  if (gate === undefined) return undefined;
  if (gate !== 'agent') return 'scorers' in gate ? lowScore(gate, scope) : complaint(gate, scope);
  const answer = scope.self?.().output ?? '';
  return verdictIn(answer) === 'pass' ? undefined : asReason(answer);
}

/** The last verdict of an answer. A pass that is hedged, or followed by other words about a verdict, is unreadable. */
export function verdictIn(answer: string): 'pass' | 'block' | undefined {
  const marker = lastMarker(answer, 'verdict');
  const stated = marker?.value ?? (resultIn(answer) as { verdict?: unknown } | undefined)?.verdict;
  const text = typeof stated === 'string' ? stated.trim() : '';
  if (/^block\b/i.test(text)) return 'block';
  const isTakenBack = ownLines(answer)
    .slice(marker ? marker.line + 1 : 0)
    .some((line) => /verdict\W+(is\W+)?(block|fail|reject)/i.test(line));
  return /^pass[ *_`]*($|[.!]|[-–—:] )/i.test(text) && !isTakenBack ? 'pass' : undefined;
}

export const HOW_TO_GIVE_A_VERDICT = `End your answer with one of these lines, by itself and without the leading dash:
- VERDICT: pass
- VERDICT: block - what has to change`;

function lowScore({ scorers, of, threshold = 1 }: Scoring, scope: Scope): string | undefined {
  const text = of === undefined ? (scope.self?.().output ?? '') : render(of, scope);
  const weigh = (some: Scorer[]) => some.reduce((sum, { weight = 1 }) => sum + weight, 0);
  const missed = scorers.filter((scorer) => passes(scorer, text, scope) === (scorer.not ?? false));
  const score = 1 - weigh(missed) / weigh(scorers);
  if (score >= threshold - 1e-9) return undefined;
  const wanted = missed.map(({ not, weight: _, ...test }) => `${not ? 'not ' : ''}${JSON.stringify(test)}`);
  return asReason(`the score is ${Number(score.toFixed(3))}, below ${threshold}. Not met: ${wanted.join('; ')}`);
}

function passes({ equals, contains, matches, fits, length, pass }: Scorer, text: string, scope: Scope): boolean {
  if (equals !== undefined) return text.trim() === equals.trim();
  if (contains !== undefined) return text.includes(contains);
  if (matches !== undefined) return inTime(() => new RegExp(matches, 'm').test(text));
  if (fits !== undefined) return violation(fits, text) === undefined;
  if (length !== undefined) return text.length >= (length.min ?? 0) && text.length <= (length.max ?? Infinity);
  return holds(pass ?? 'false', scope);
}
