import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { evaluate, holds } from '../../src/plan/expressions/expression.ts';
import { literal, render } from '../../src/plan/expressions/template.ts';

const done = (output, result = null) => ({ status: 'done', output, result });
const tasks = new Map([
  ['review', done('{}', { risk: 'high', score: 4, files: ['a.ts', 'b.ts'], constructor: 'odd' })],
  ['a-b', done('dashed')],
  ['__proto__', done('proto')],
  ['constructor', done('built')],
  ['echo', done('${{ inputs.n }}')],
]);
const scope = { inputs: { n: 5, one: 1, ratio: 0.5, name: 'EUR', dry: true }, task: (id) => tasks.get(id) };

describe('expressions', () => {
  test.each([
    ['inputs.n + 1', 6],
    ['1 + inputs.ratio', 1.5],
    ['inputs.n / 2', 2.5],
    ['inputs.n % 2 == 1', true],
    ['inputs.n + 1 == 6 && 7 != inputs.n + 1', true],
    ['inputs.n == 5 && inputs.n in [4, 5]', true],
    ['size(tasks.review.result.files) * inputs.n', 10],
    ['size(tasks.review.result.files) + 1 == 3', true],
    ['tasks.review.result.score + 1', 5],
    ['tasks.review.result.files[inputs.one]', 'b.ts'],
    ['tasks.review.result.files.map(f, f + inputs.name)', ['a.tsEUR', 'b.tsEUR']],
    ['tasks.review.result.constructor', 'odd'],
    ['tasks.review.result.?absent.orValue("none")', 'none'],
    ['has(tasks.review.result.absent)', false],
    ['tasks.review.result != null && tasks.echo.result == null', true],
    ['tasks["a-b"].output', 'dashed'],
    ['tasks["__proto__"].output + tasks.constructor.output', 'protobuilt'],
    ['tasks.review.status', 'done'],
    ['"n" + string(inputs.n)', 'n5'],
    ['{"a": [1, "x"]}', { a: [1, 'x'] }],
  ])('%s', (expression, value) => {
    expect(evaluate(expression, scope)).toEqual(value);
  });

  test('only the tasks named are looked up, once each', () => {
    const asked = [];
    const task = (id) => {
      asked.push(id);
      return tasks.get(id);
    };
    evaluate('tasks.review.output + tasks["a-b"].output + tasks.review.status', { inputs: {}, task });
    expect(asked).toEqual(['review', 'a-b']);
  });

  test.each(['1 +\n+', 'nothing', 'tasks.gone.output', 'inputs.toString', 'tasks.echo.result.risk', 'b"x"'])(
    '%j fails in one line',
    (expression) => {
      expect(() => evaluate(expression, scope)).toThrow(/^cannot evaluate `.+`: .+$/);
    },
  );

  test('a condition must be a boolean', () => {
    expect(holds('inputs.dry', scope)).toBe(true);
    expect(holds('tasks.review.result.risk == "low"', scope)).toBe(false);
    expect(() => holds('inputs.name', scope)).toThrow('`inputs.name` must be true or false, but it is "EUR"');
  });
});

describe('templates', () => {
  test.each([
    ['plain }} ${ {{', 'plain }} ${ {{'],
    ['${{inputs.n}} in ${{ inputs.name }}', '5 in EUR'],
    ['${{ tasks.echo.output }}', '${{ inputs.n }}'],
    [`\${{ "}}" + '\\'}}' + """a"}}""" }}!`, `}}'}}a"}}!`],
    ['${{ {"a": {"b": 1}}}}', '{"a":{"b":1}}'],
    ['${{ tasks.review.result.files }} ${{ tasks.echo.result }}', '["a.ts","b.ts"] null'],
  ])('%s', (template, text) => {
    expect(render(template, scope)).toBe(text);
  });

  test('an open placeholder is an error', () => {
    expect(() => render('a ${{ inputs.n', scope)).toThrow('never closed');
  });

  test('a literal renders to its text', () => {
    const piece = fc.oneof(fc.constantFrom('${{', '}}', '$', '{', '}', '"', "'", '\\', '\n', '$&'), fc.string());
    const text = fc.array(piece).map((pieces) => pieces.join(''));
    fc.assert(
      fc.property(text, (value) => render(literal(value), scope) === value),
      { numRuns: 2000 },
    );
  });
});
