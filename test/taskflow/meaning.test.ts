import { describe, expect, test } from 'vitest';
import { constant } from '../../src/formats/foreign/cel.ts';
import { translateCondition } from '../../src/formats/taskflow/conditions.ts';
import { TTL } from '../../src/formats/taskflow/schema.ts';
import { firstWord, lastMarker } from '../../src/plan/answers/markers.ts';
import { resultIn } from '../../src/plan/answers/returns.ts';
import { evaluate } from '../../src/plan/expressions/expression.ts';
import { TASKFLOW_FUNCTIONS } from '../../src/plan/expressions/taskflow/index.ts';

const call = (name, ...values) => TASKFLOW_FUNCTIONS[`taskflow${name}`].call(...values);
const done = (output, more = {}) => ({ status: 'done', output, result: null, error: '', agent: 'scout', ...more });
const failed = (error, more = {}) => done('', { status: 'failed', error: `the agent exited 1: ${error}`, ...more });

describe('conditions', () => {
  const inputs = { n: '12', word: 'ship it', none: null, list: [1, [2, null]], odd: { toString: 1 }, blank: ' ' };
  const outcome = (text) => {
    const cel = translateCondition(text, (path) => `taskflowValue(inputs, ${constant(path)})`);
    return cel && evaluate(cel, { inputs, task: () => undefined });
  };

  test.each([
    ['', true],
    ['{args.n} > 9 && { args.n } <= 1.2e1', true],
    ['{args.n} < 9', false],
    ['b >= b && b > a && a != b', true],
    ["{args.word} == 'ship\\ it'", true],
    ['{args.blank} == 0', false],
    ['{args.blank} || {args.none} || No', false],
    ['{args.none} == ""', true],
    ['{args.list} == 1,2,', undefined],
    ['{args.list} == "1,2,"', true],
    ['{args.odd} == "[object Object]"', true],
    ['{args.word.length}', false],
    ['({args.n}) == 12', true],
    ['({args.n} || 0) == true', true],
    ['!!{args.n} && !({args.n} == 1 || off)', true],
    ['({args.n} || {args.none}) && {args.none}', false],
    ['1e30 > 99999999999999999999', true],
    ['a == b == c', undefined],
    ['a & b', undefined],
    ['"open', undefined],
    ['(a', undefined],
    ['{args.n', undefined],
    ['('.repeat(100_000), undefined],
  ])('%.50s is %s', (text, expected) => expect(outcome(text)).toBe(expected));
});

test.each([[{ constructor: { type: 'string' } }], ['é\n"\\\u0001😀'], [[1e21, -0.5, null]], [Array(2500).fill(1)]])(
  'a JSON value survives as an expression (%#)',
  (value) => expect(evaluate(constant(value), { inputs: {}, task: () => undefined })).toEqual(value),
);

test.each([
  ['verdict = `halt`, on second thought VERDICT:ok', true],
  ['**Verdict:** PASS', true],
  ['__VERDICT__: fail', false],
  ['VERDICT: BLOCK\n**Verdict**: pass, once it is mended', false],
  ['**Verdict**: passes only once it is mended', false],
  ['**Verdict**: __pass__', true],
  ['```json\n{"pass": false, "verdict": "pass"}\n```', false],
  ['{"verdict": "Rejected"}', false],
  ['{"verdict": "no"}', true],
  ['{"note": 1} VERDICT: PASS', true],
  ['Looks good to me.', false],
  ['', false],
])('the reply %j passes a gate: %s', (reply, passes) => expect(call('Passed', [done(reply)])).toBe(passes));

test('a gate that failed or was skipped does not block', () => {
  expect(call('Passed', [failed('down'), done('', { status: 'skipped' })])).toBe(true);
});

test.each([
  ['approved', '(approve)', true],
  [' with tabs ', 'with tabs', true],
  ['{"verdict":"block"}', '{"verdict":"block"}', true],
  ['rejected: ideas go last', 'rejected: ideas go last', true],
  ['rejected', '(reject)', false],
  ['rejected: too\nsoon', 'too\nsoon', false],
])('the answer %j is the approval %j', (answer, output, passes) => {
  const approval = call('Approval', done(answer, { rejected: !passes }));
  expect([approval.output, call('Passed', [approval])]).toEqual([output, passes]);
});

test('a contract lists eight violations at most, each with its path', () => {
  const contract = { required: ['id'], properties: { tags: { items: { enum: [{ a: 1 }] } } } };
  expect(call('Misfit', '{"id": 1, "more": 2, "tags": [{"a": 1}]}', contract)).toBe('');
  const lines = call('Misfit', JSON.stringify({ tags: Array(20).fill(0) }), contract).split('\n');
  expect(lines.slice(1).map((line) => line.split(':')[0])).toEqual([
    '- $.id',
    ...[0, 1, 2, 3, 4, 5, 6].map((index) => `- $.tags[${index}]`),
  ]);
  expect(call('Misfit', '[]', contract)).toContain('$: it must be of type object, not array');
});

test.each([
  ['all', 'SCORE: 0.49', 'block', 0.49],
  ['all', '{"score": 7, "verdict": "fail"}', 'block', 1],
  ['any', 'VERDICT: PASS', 'pass', 1],
  ['any', 'no idea', 'block', 0],
  ['weighted', 'SCORE: 0.25 VERDICT: PASS', 'block', 0.4375],
  ['weighted', 'SCORE: **0.5** VERDICT: BLOCK', 'pass', 0.625],
])('under %s, a judge who says %j gives %s', (combine, reply, verdict, combined) => {
  const scorers = [{ type: 'length-range', min: 1, max: 3 }];
  const scores = call('Score', 'abc', { scorers, combine, weights: [1, 3], judge: true });
  expect([scores.decided, call('Decide', scores, done(reply)).json]).toMatchObject([false, { verdict, combined }]);
});

test('weighted scorers that reach the threshold alone spare the judge', () => {
  const scorers = [{ type: 'exact-match', value: 'a' }];
  expect(call('Score', 'a', { scorers, combine: 'weighted', weights: [1, 1], judge: true }).decided).toBe(true);
});

test.each([
  ['{"best": 2.9}', 2],
  ['{"winner": "the second"} WINNER: #3', 3],
  ['WINNER: 0', 2],
  ['{"choice": 40}', 3],
])('the judgement %j picks variant %i', (reply, pick) => {
  expect(call('Winner', reply, [failed('x'), done('b'), done('c')])).toBe(pick);
});

test('feedback on a long reply keeps its two ends, within 2000 characters', () => {
  const feedback = call('Reflexion', done(`START${'x'.repeat(5000)}END`), 3, '{steps.l.json.ok}');
  expect(feedback).toMatch(/iteration 2\n.*steps.l.json.ok[\s\S]*STARTx+\n\[…\]\nx+END\n```$/);
  expect(feedback).toHaveLength(2000);
});

test.each([
  [failed('Socket hang up', { attempt: 3 }), 0, true],
  [failed('Socket hang up', { attempt: 4 }), 0, false],
  [failed('no such file', { attempt: 1 }), 0, false],
  [failed('no such file', { attempt: 5 }), 5, true],
  [failed('', { attempt: 1, timedOut: true }), 5, false],
  [failed('at frame', { attempt: 1, log: '429\nat frame' }), 0, true],
])('retrying (%#)', (facts, most, expected) => expect(call('Retry', facts, most)).toBe(expected));

// Each of these took minutes when its pattern was tried again at every character.
test('a long run of one character is read in one pass', () => {
  const run = (character) => character.repeat(1_000_000);
  expect(call('Passed', [done(`\`\`\`${run('a')} VERDICT:${run(' ')}VERDICT: PASS`)])).toBe(true);
  expect(TTL.test(`1${run(' ')}x`)).toBe(false);
  expect(firstWord(`${run('.')}a. - why`)).toEqual([`${run('.')}a`, 'why']);
  expect(lastMarker(`verdict:${run(' ')}\rpass`, 'verdict').value.trim()).toBe('pass');
  expect(resultIn(`\`\`\`${run('a')}\n${run(' ')}[1]`)).toEqual([1]);
});
