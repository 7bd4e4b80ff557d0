import * as z from 'zod';
import * as v from './values.ts';

const TEST = 'a condition, or a mapping of `pass` and `reason`';
const test = v.mapping(
  {
    pass: v.text.describe('A bare CEL expression that has to be true.'),
    reason: v.textOrEmpty.describe('What is said when it is not. It may hold `${{ }}`.').optional(),
  },
  TEST,
);

const bound = z.number({ error: 'a number, 0 or more' }).min(0);
const length = { min: bound.describe('The least length.'), max: bound.describe('The greatest length.') };

export const scorerTests = {
  equals: v.textOrEmpty.describe('The text is exactly this.'),
  contains: v.textOrEmpty.describe('The text holds this.'),
  matches: v.textOrEmpty.describe('The text matches this regular expression.'),
  fits: v.jsonSchema.describe('The JSON in the text fits this JSON Schema.'),
  length: v.mapping(length, 'a mapping of min and max').partial().describe('The length of the text is in this range.'),
  pass: v.text.describe('This bare CEL expression is true.'),
};

const scorer = v
  .mapping(
    {
      ...scorerTests,
      not: v.flag.describe('It passes when its test does not.'),
      weight: v.positive.describe('How much it counts. By default 1.'),
    },
    'a scorer, such as { contains: PASS }',
  )
  .partial();

const scoring = v.mapping(
  {
    scorers: z.array(scorer, { error: 'a list of one or more scorers' }).min(1).describe('Each has exactly one test.'),
    of: v.textOrEmpty.describe("The text to score. It may hold `${{ }}`. By default the task's output.").optional(),
    threshold: z
      .number({ error: 'a number from 0 to 1' })
      .min(0)
      .max(1)
      .describe('The share of the weights that has to pass. By default all.')
      .optional(),
  },
  'a mapping with `scorers`',
);

export const gate = z
  .union([v.text, test, scoring], { error: 'agent, a condition, or a mapping with `pass` or `scorers`' })
  .meta({ id: 'gate', description: 'Decides whether work goes on: `agent`, a condition, or scorers.' });

export const conclusionSchema = v.fields({
  expect: z
    .union([v.text, test], { error: TEST })
    .meta({ id: 'expect', description: 'A condition on `self`. An answer that does not pass is no answer.' }),
  output: v.textOrEmpty.describe('Text that replaces its output. It may hold `${{ }}`, and read `self`.'),
  result: v.text.describe('A bare CEL expression whose value replaces its result. It may read `self`.'),
  gate,
});
