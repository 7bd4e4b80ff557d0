import { type Contract, violations } from './contract.ts';
import { fencedBlocks, fieldsIn } from './json.ts';
import { bareError, isDone, type Step } from './steps.ts';
import { markedVerdict, marker, NUMBER, reasonIn, statedVerdict, verdictIn } from './verdicts.ts';

/** What can run long or needs a program is tested outside, and only its outcome comes in. */
type Scorer = { name?: string } & (
  | { type: 'exact-match' | 'contains'; value: string }
  | { type: 'json-schema'; schema: Contract }
  | { type: 'length-range'; min?: number; max?: number }
  | { type: 'regex'; pattern: string; negate?: boolean; matched: boolean | null }
  | { type: 'code-compiles'; error: string }
);

interface Rules {
  scorers: Scorer[];
  combine?: 'all' | 'any' | 'weighted';
  weights?: number[];
  threshold?: number;
  judge?: boolean;
}

interface Scores {
  /** No agent needs to be asked. */
  decided: boolean;
  report: string;
  results: { name: string; type: string; passed: boolean; score: number; detail?: string }[];
  combined: number;
  threshold?: number;
  /** The share of a weighted score that is the judge's to give. Absent without a judge. */
  judgeShare?: number;
}

/** Why the target does not pass, if it does not. */
function objection(target: string, scorer: Scorer): string | false {
  switch (scorer.type) {
    case 'exact-match':
      return target !== scorer.value && `target is not exactly ${JSON.stringify(scorer.value)}`;
    case 'contains':
      return !target.includes(scorer.value) && `target does not contain ${JSON.stringify(scorer.value)}`;
    case 'json-schema':
      return violations(target, scorer.schema).join('; ');
    case 'length-range': {
      const { min = 0, max = Infinity } = scorer;
      const bound = target.length < min ? `under ${min}` : target.length > max && `over ${max}`;
      return bound && `target has ${target.length} characters, which is ${bound}`;
    }
    case 'regex': {
      const { pattern, negate = false, matched } = scorer;
      if (matched === null) return `/${pattern}/ is no regular expression`;
      return matched === negate && `target ${matched ? 'matches' : 'does not match'} /${pattern}/`;
    }
    case 'code-compiles':
      return scorer.error;
  }
}

const sum = (numbers: number[]) => numbers.reduce((total, number) => total + number, 0);

/** A target that did not resolve is null. */
export function score(target: string | null, { scorers, combine, weights = [], judge, ...rules }: Rules): Scores {
  const results = (target === null ? [] : scorers).map((scorer, index) => {
    const detail = objection(target ?? '', scorer);
    const outcome = detail ? { passed: false, score: 0, detail } : { passed: true, score: 1 };
    return { name: scorer.name ?? `${scorer.type}-${index}`, type: scorer.type, ...outcome };
  });
  const threshold = combine === 'weighted' ? (rules.threshold ?? 0.5) : undefined;
  const passes = results.filter(({ passed }) => passed).length;
  const combined =
    threshold === undefined
      ? Number(passes >= (combine === 'any' ? 1 : scorers.length))
      : sum(results.map((result, index) => result.score * (weights[index] ?? 0))) / sum(weights);
  const lines = results.map((result) =>
    'detail' in result ? `- [FAIL] ${result.name}: ${result.detail}` : `- [PASS] ${result.name}`,
  );
  const total = `Together they score ${combined.toFixed(3)}, and ${threshold ?? 1} passes.`;
  const body = target === null ? ['They did not run, because their target does not resolve.'] : [...lines, total];
  const judgeShare = threshold === undefined || target === null ? 1 : (weights.at(-1) ?? 0) / sum(weights);
  return {
    decided: threshold === undefined ? combined === 1 && !judge : combined >= threshold,
    report: ['## What the scorers found', ...body].join('\n'),
    results,
    combined,
    ...(threshold !== undefined && { threshold }),
    ...(judge && { judgeShare }),
  };
}

function judgement(reply: string): { pass: boolean; score: number; reason?: string } {
  const fields = fieldsIn(reply);
  const stated = [statedVerdict(fields), typeof fields.score === 'number' ? fields.score : undefined] as const;
  const marked = marker(reply, 'SCORE', NUMBER);
  const [pass, given] = stated.some((part) => part !== undefined)
    ? stated
    : [markedVerdict(reply), marked === undefined ? undefined : Number(marked)];
  const score = Math.min(1, Math.max(0, given ?? Number(pass ?? false)));
  const reason = reasonIn(fields);
  return { pass: pass ?? score >= 0.5, score, ...(reason && { reason }) };
}

/** A scored gate's output and structured value. `call` is its judge's or its task's, if it has either. */
export function decide(scores: Scores | null, call: Step | null): { output: string; json: unknown } {
  if (call?.status === 'failed' || !scores) return { output: call ? bareError(call) : '', json: null };
  const { results, threshold, judgeShare } = scores;
  const outcome = (output: string, pass: boolean, combined = scores.combined, judge?: object) => ({
    output,
    json: {
      verdict: pass ? 'pass' : 'block',
      combined,
      results,
      ...(threshold !== undefined && { threshold }),
      ...(judge && { judge }),
    },
  });
  if (scores.decided) return outcome('PASS (the scorers are satisfied)', true);
  if (!call || !isDone(call)) {
    if (results.length === 0) return outcome('PASS (there was nothing to score)', true);
    return outcome(`BLOCK (the scorers are not satisfied)\n\n${scores.report}`, false);
  }
  if (judgeShare === undefined) return outcome(call.output, verdictIn(call.output).pass);
  const { pass, ...judge } = judgement(call.output);
  if (threshold === undefined) return outcome(call.output, pass, judge.score, judge);
  const combined = scores.combined + judge.score * judgeShare;
  return outcome(call.output, combined >= threshold, combined, judge);
}

/** What `code-compiles` checks. */
export function codeIn(target: string): string {
  const [only, second] = fencedBlocks(target);
  return only && !second ? only.body : target;
}
