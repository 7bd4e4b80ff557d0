import * as z from 'zod';
import { INPUT_NAME } from '../input-types.ts';
import * as v from './values.ts';

function input<const Type extends string, Value extends z.ZodType>(type: z.ZodType<Type, Type>, value: Value) {
  const error = 'a list of one or more values';
  return z.strictObject({
    type: type.describe('`any` takes any JSON value. A `boolean` is given as `true` or `false`.'),
    description: v.text.describe('What the input is for.').optional(),
    default: value.describe('Its value when none is given. An input without one is required.').optional(),
    required: v.flag
      .describe('With `false`, an input without a default may be left out. Test for it with `has(inputs.NAME)`.')
      .optional(),
    enum: z.array(value, { error }).min(1).describe('The values allowed.').optional(),
  });
}

const range = v.fields({
  minimum: v.inputValues.number.describe('The least value allowed.'),
  maximum: v.inputValues.number.describe('The greatest value allowed.'),
}).shape;
const pattern = v.fields({
  pattern: v.textOrEmpty.describe('A JavaScript regular expression that the text has to match somewhere.'),
}).shape;

export const inputSchemas = {
  string: input(z.literal('string'), v.inputValues.string).extend(pattern),
  number: input(z.literal('number'), v.inputValues.number).extend(range),
  integer: input(z.literal('integer'), v.inputValues.integer).extend(range),
  boolean: input(z.literal('boolean'), v.inputValues.boolean),
  any: input(z.literal('any'), v.inputValues.any),
};

/** For an input whose type is missing or wrong, so that its other fields are still checked. */
export const untypedInputSchema = input(v.oneOf('string', 'number', 'integer', 'boolean', 'any'), z.unknown()).extend({
  ...range,
  ...pattern,
});

export const inputs = z
  .record(z.string().regex(INPUT_NAME), z.union(Object.values(inputSchemas)))
  .describe('Values given with `--input NAME=VALUE`, or under `with`, and read as `inputs.NAME`.');
