import * as z from 'zod';
import { duration, LONGEST_TIMER, milliseconds } from '../duration.ts';
import { INPUT_TYPES } from '../input-types.ts';

// Each `error` finishes the sentence "`field` must be …".

// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what an id must not hold
export const TASK_ID = /^[^(/\s\x00-\x1f\x7f-\x9f][^/\s\x00-\x1f\x7f-\x9f]*$/;

/** YAML reads `8080` and `true` as other types, though the author means the text. */
function textLike(error: string, string = z.string().regex(/\S/, { error, abort: true })) {
  return z.union([string, z.number().transform(String), z.boolean().transform(String)], { error });
}

export const text = textLike('text');
export const textOrEmpty = textLike('text', z.string());
export const flag = z.boolean({ error: 'true or false' });

export const texts = z.union([text, z.array(text)], { error: 'text, or a list of texts' });

/** A list, whose only item may stand bare. */
export function oneOrMore<Item extends z.ZodType>(item: Item, error: string) {
  // The list goes first, as it is far cheaper to find that something is no list than that it is no item.
  return z.union([z.array(item), item], { error });
}

export const textsOrAll = z.union([flag, text, z.array(text)], { error: 'true, or a list of texts' });

/** It takes no other fields. The issue for one that it does not know lists those that it does. */
export function mapping<Shape extends z.ZodRawShape>(shape: Shape, wanted: string) {
  return z.strictObject(shape, {
    error: ({ code }) => (code === 'unrecognized_keys' ? Object.keys(shape).join(' ') : wanted),
  });
}

/** A mapping whose fields are all optional, and which takes no others. */
export function fields<Shape extends z.ZodRawShape>(shape: Shape) {
  return z.strictObject(shape).partial();
}

const LINE_OR_NONE = 'a shell line, or false for none';
export const shellLineOrNone = z.union([z.literal(false), textLike(LINE_OR_NONE)], { error: LINE_OR_NONE });

const LINE_OR_ARGV = 'a shell line, or a list of a program and its arguments';
export const command = z.union([textLike(LINE_OR_ARGV), z.array(textOrEmpty).min(1, { error: LINE_OR_ARGV })], {
  error: LINE_OR_ARGV,
});

export const variables = z.record(z.string().regex(/^[A-Za-z_]\w*$/), textOrEmpty, {
  error: ({ code }) =>
    code === 'invalid_key' ? 'named with letters, digits and _, no digit first' : 'a mapping of names to text',
});

export function count(least: number) {
  return z.int({ error: `a whole number, ${least} or more` }).min(least);
}

export const positive = z.number({ error: 'a number above zero' }).positive();

const BUDGET = 'a mapping of one or more of usd, tokens, calls and sendBacks, such as { usd: 20 }';
export const budget = mapping(
  {
    usd: positive.describe('Dollars, as the agents report them.'),
    tokens: count(1).describe('Input and output together.'),
    calls: count(1).describe('Attempts by agents.'),
    sendBacks: count(0).describe('How often work may be sent back in the whole run.'),
  },
  BUDGET,
)
  .partial()
  .refine((caps) => Object.keys(caps).length > 0, { error: BUDGET, when: ({ issues }) => issues.length === 0 })
  .meta({ minProperties: 1 });

export const jsonSchema = z.record(z.string(), z.unknown(), { error: 'a JSON Schema, such as { type: object }' });

export const anyMapping = z.record(z.string(), z.unknown(), { error: 'a mapping of names to values' });

export function oneOf<const T extends string>(...names: [T, ...T[]]) {
  return z.enum(names, { error: `one of ${names.join(', ')}` });
}

const AMOUNT = String.raw`\d+(\.\d+)?`;
const DURATION = `(${AMOUNT}|(${AMOUNT} ?(h|ms|m|s) ?)+)$`;

function span(error: string, pattern: string, seconds: z.ZodNumber) {
  return z.union([z.string().regex(new RegExp(pattern), { error }), seconds], { error }).transform(milliseconds);
}

function forTimer(time: ReturnType<typeof span>) {
  return time.refine((value) => value <= LONGEST_TIMER, { error: `at most ${duration(LONGEST_TIMER)}` });
}

const EXAMPLES = 'such as 30s, 20m or 1h30m, or a number of seconds';
const WAIT = `a duration ${EXAMPLES}`;
const LIMIT = `a duration above zero, ${EXAMPLES}`;
export const wait = forTimer(span(WAIT, `^${DURATION}`, z.number({ error: WAIT }).nonnegative()));
export const age = span(LIMIT, `^(?=.*[1-9])${DURATION}`, z.number({ error: LIMIT }).positive());
export const timeLimit = forTimer(age);

export const inputValues = {
  string: z.string({ error: INPUT_TYPES.string.wanted }),
  number: z.number({ error: INPUT_TYPES.number.wanted }),
  integer: z.int({ error: INPUT_TYPES.integer.wanted }),
  boolean: flag,
  any: z.unknown(),
};
