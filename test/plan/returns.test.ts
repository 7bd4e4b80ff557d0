import { expect, test } from 'vitest';
import { resultIn, violation } from '../../src/plan/answers/returns.ts';

const fence = (text) => `\`\`\`json\n${text}\n\`\`\``;

test.each([
  ['{"a":1}', { a: 1 }],
  [' null\n', null],
  ['false', false],
  [`First ${'\n'}${fence('{"a":1}')}\nthen, corrected:\n${fence('{"a":2}')}\nOUTCOME: changed - [it]`, { a: 2 }],
  [`${fence('[1]')}\n\`\`\`sh\nnpm test\n\`\`\``.replaceAll('\n', '\r\n'), [1]],
  ['See [1]: {"list":[1,2]} is it.', { list: [1, 2] }],
  ['These: [{"a":1}].', [{ a: 1 }]],
  ['The risk is low.', undefined],
  ['', undefined],
])('the result in %j is %j', (answer, result) => {
  expect(resultIn(answer)).toEqual(result);
});

test('a violation names each place, and what would fit', () => {
  const schema = {
    required: ['why'],
    properties: { risk: { enum: ['low', 'high'] }, due: { format: 'date' } },
    additionalProperties: false,
  };
  const said = violation(schema, '{"risk":"none","due":"soon","extra":1}');
  for (const part of [
    "'why'",
    '/risk must be equal to one of the allowed values (["low","high"])',
    '/due must match format',
    '("extra")',
  ]) {
    expect(said).toContain(part);
  }
  expect(violation({ type: 'array', items: { $ref: '#' } }, '[[[1]]]')).toBe('/0/0/0 must be array');
  const named = { $id: 'result', $schema: 'http://json-schema.org/draft-07/schema#', type: 'string' };
  expect([violation(named, '1'), violation(named, '"a"')]).toEqual(['it must be string', undefined]);
  expect(violation({ type: 'null' }, 'null')).toBeUndefined();
  expect(violation({ $async: true, type: 'string' }, '1')).toBe('it must be string');
});
