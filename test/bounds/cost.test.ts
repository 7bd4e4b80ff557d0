import { Script } from 'node:vm';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { resultIn, violation } from '../../src/plan/answers/returns.ts';
import { evaluate } from '../../src/plan/expressions/expression.ts';
import { render } from '../../src/plan/expressions/template.ts';
import { faultsOf, matching } from '../plan/helpers.ts';
import { byTask, makeWorld } from '../support/world.ts';

const upTo = (length) => Array.from({ length }, (_, index) => index);
const inputs = { list: upTo(1000), many: upTo(100_000), long: 'x'.repeat(1_000_000), trap: `${'a'.repeat(60)}b` };
const scope = { inputs, task: () => undefined };
const planFaults = (task, more) => faultsOf(JSON.stringify({ ...more, tasks: { a: task } }));

describe('an expression', () => {
  test.each([
    ['nested comprehensions', 'inputs.list.exists(a, inputs.list.exists(b, inputs.list.exists(c, c < 0)))'],
    ['a text that doubles', `["x"]${'.map(a, a + a)'.repeat(40)}`],
    ['bytes that double', `[b"x"]${'.map(a, a + a)'.repeat(40)}`],
    ['a list that doubles', `[[1]]${'.map(a, a + a)'.repeat(40)}`],
    ['a sum of texts', Array(100).fill('inputs.long').join(' + ')],
  ])('runs out of steps on %s', (_, expression) => {
    expect(() => evaluate(expression, scope)).toThrow(/over 20,000,000 steps/);
  });

  test('may work through the longest list that a for-each takes', () => {
    expect(evaluate('inputs.many.filter(n, n % 2 == 0).map(n, "src/" + string(n) + ".ts")', scope)).toHaveLength(
      50_000,
    );
  });

  test('cannot give a value that is too large, nor can a template', () => {
    expect(() => evaluate(`[inputs.long]${'.map(a, [a, a])'.repeat(30)}`, scope)).toThrow(/100,000,000 characters/);
    expect(() =>
      render('${{ self.output }}'.repeat(101), { ...scope, inputs: {}, self: () => ({ output: inputs.long }) }),
    ).toThrow(/100,000,000 characters/);
  });

  test.each([
    [`${'('.repeat(251)}true${')'.repeat(251)}`, /maxDepth \(250\)/],
    [`[${upTo(1001)}] == []`, /maxListElements \(1000\)/],
    [`[${Array(101).fill(`[${upTo(1000)}]`)}] == []`, /maxAstNodes \(100000\)/],
    [`${upTo(40_000).join(' + ')} > 0`, /too long or nests too deep/],
  ])('is refused when it is written too large (%#)', async (condition, pattern) => {
    expect(await planFaults({ run: 'x', if: condition })).toEqual(matching(pattern));
  });
});

describe('what would never end is interrupted', () => {
  /** The real interruption, without the wait. */
  function hurry() {
    const { runInContext } = Script.prototype;
    const spy = vi.spyOn(Script.prototype, 'runInContext').mockImplementation(function (context, { timeout }) {
      return runInContext.call(this, context, { timeout: timeout / 50 });
    });
    onTestFinished(() => spy.mockRestore());
  }
  const pattern = '^(a+)+$';
  const TOO_LONG = /over 5 seconds/;

  test.each([`inputs.trap.matches("${pattern}")`, 'inputs.many.all(a, inputs.many.all(b, !(-1.0 in inputs.many)))'])(
    'in %s',
    (expression) => {
      hurry();
      expect(() => evaluate(expression, scope)).toThrow(TOO_LONG);
    },
  );

  test('in checking the types of an expression', async () => {
    hurry();
    const condition = `[1]${'.map(a, {a: a})'.repeat(40)}.size() > 0`;
    expect(await planFaults({ run: 'x', if: condition })).toEqual(matching(TOO_LONG));
  });

  test("in an input's pattern", async () => {
    hurry();
    const declared = { inputs: { name: { type: 'string', pattern, default: inputs.trap } } };
    expect(await planFaults({ run: 'x' }, declared)).toEqual(matching(TOO_LONG));
  });

  test('in a schema', () => {
    hurry();
    expect(violation({ type: 'string', pattern }, JSON.stringify(inputs.trap))).toMatch(TOO_LONG);
    const ref = (level) => ({ $ref: `#/$defs/${level}` });
    const $defs = { ...upTo(50).map((level) => ({ allOf: [ref(level + 1), ref(level + 1)] })), 50: { type: 'object' } };
    expect(violation({ $defs, ...ref(0) }, '{}')).toMatch(TOO_LONG);
  });
});

test('a schema that is too long is refused', async () => {
  const returns = { enum: upTo(50_000) };
  expect(await planFaults({ prompt: 'x', returns })).toEqual(matching(/^1: .*over 200,000 characters/));
});

test('JSON that nests too deep is no result', () => {
  const nested = (depth) => '['.repeat(depth) + ']'.repeat(depth);
  expect([violation({}, nested(1000)), resultIn(nested(1000))]).toEqual([undefined, expect.any(Array)]);
  expect([violation({}, nested(1001)), resultIn(nested(100_000))]).toEqual([
    'it nests over 1,000 levels deep',
    undefined,
  ]);
});

describe('a for-each', () => {
  const each = (items, body = { value: 'x' }) => ({ forEach: items, do: body });

  test('whose written lists multiply past the limit is refused before it runs', async () => {
    expect(await planFaults(each(upTo(300), each(upTo(1000))))).toEqual([]);
    const faults = await planFaults(each([1, 2], each(upTo(500), each(upTo(1000)))));
    expect(faults).toEqual(matching(/^1: task "a\/do": its items come to over 500,000 tasks/));
  });

  test('whose computed list is too long fails, and adds nothing', async () => {
    const computed = (length) => `"${'x'.repeat(length)}".split("")`;
    const tasks = { long: each(computed(100_001)), nested: each(computed(2000), each(upTo(1000))) };
    const world = makeWorld({ plan: JSON.stringify({ workspace: 'here', tasks }) }, { git: false });
    const { json } = await world.slipway('run', 'plan', '--json');
    expect(byTask(json, 'reason')).toEqual({
      long: expect.stringMatching(/has 100001 items, and the most is 100000/),
      nested: expect.stringMatching(/the run would grow to over 500,000 tasks/),
    });
    expect(json.parts).toEqual([]);
  });
});
