import { expect, test } from 'vitest';
import { resolveInputs } from '../../src/plan/inputs.ts';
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
