import { expect, test } from 'vitest';
import { resolveInputs, resolveWith } from '../../src/plan/inputs.ts';
import { matching, read, thrownBy } from './helpers.ts';

const PLAN = `inputs:
  name: { type: string, description: the customer }
  count: { type: integer, default: 3 }
  ratio: { type: number, default: 0.50 }
  dry: { type: boolean, default: false }
  constructor: { type: integer, enum: [1, 2], default: 1 }
tasks:
  a: { run: x }
`;

test('text is converted to the declared type, and defaults fill the rest', async () => {
  const plan = await read(PLAN);
  expect(resolveInputs(plan, { name: '007' })).toEqual({
    name: '007',
    count: 3,
    ratio: 0.5,
    dry: false,
    constructor: 1,
  });
  const given = { name: '', count: '-4', ratio: 2, dry: 'True', constructor: '2' };
  expect(resolveInputs(plan, given)).toEqual({ name: '', count: -4, ratio: 2, dry: true, constructor: 2 });
});

test('every fault is reported at once', async () => {
  const plan = await read(PLAN);
  const given = { count: '1.5', ratio: '', dry: 'yes', constructor: '3', nmae: 'x' };
  expect(await thrownBy(() => resolveInputs(plan, given))).toEqual([
    '1: unknown input "nmae"; did you mean "name"?',
    '2: input "name" (the customer) is required; pass --input name=VALUE',
    '3: input "count" must be a whole number, but it is "1.5"',
    '4: input "ratio" must be a number, but it is ""',
    '5: input "dry" must be true or false, but it is "yes"',
    '6: input "constructor" must be one of 1, 2, but it is "3"',
  ]);
});

test.each(['1,5', '0x10', 'Infinity', '1e999', true])('%j is not a number', async (ratio) => {
  const plan = await read(PLAN);
  expect(await thrownBy(() => resolveInputs(plan, { name: 'x', ratio }))).toEqual(matching(/must be a number/));
});

const OPEN_PLAN = `inputs:
  data: { type: any, required: false }
  size: { type: integer, minimum: 1, maximum: 9, default: 1 }
  tag: { type: string, pattern: ^\\d+$, required: false }
  shape: { type: any, enum: [[1], { a: 1 }], default: [1] }
moreInputs: true
tasks:
  a: { run: x }
`;

test.each([
  ['[1, "a b"]', [1, 'a b']],
  ['null', null],
  ['1.5', 1.5],
  ['1.10', '1.10'],
  ['12345678901234567890', '12345678901234567890'],
  ['plain words', 'plain words'],
  [{ a: [1] }, { a: [1] }],
])('an input of any type takes %j as %j', async (given, value) => {
  const values = resolveInputs(await read(OPEN_PLAN), { data: given, other: given });
  expect(values).toStrictEqual({ data: value, other: value, size: 1, shape: [1] });
});

test('bounds, patterns and lists of values hold', async () => {
  const plan = await read(OPEN_PLAN);
  expect(await thrownBy(() => resolveInputs(plan, { size: '10', tag: 'v1', shape: '{"a":2}' }))).toEqual(
    matching(/must be 9 or less/, /must be text that matches/, /one of \[1\], \{"a":1\}/),
  );
  const inputs =
    'a: { type: string, pattern: "(" }, b: { type: number, minimum: 2, maximum: 1 }, c: { type: string, minimum: 1 }';
  expect(await thrownBy(() => read(`inputs: { ${inputs} }\ntasks: { a: { run: x } }`))).toEqual(
    matching(/does not go with the type string/, /not a JavaScript regular/, /`minimum` is above/),
  );
});

test('values from an outer plan keep their types, unless the input declares another', async () => {
  const values = resolveWith(await read(OPEN_PLAN), { data: '5', size: '2', tag: 7, shape: { a: 1 } });
  expect(values).toStrictEqual({ data: '5', size: 2, tag: '7', shape: { a: 1 } });
});
