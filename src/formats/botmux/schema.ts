import * as z from 'zod';
import { mapping, oneOf } from '../../plan/schema/values.ts';
import { type Fields, filled } from '../foreign/fields.ts';

// The shape of each field of dag.json. Each `error` finishes the sentence "`field` must be …".

const isDistinct = (items: unknown[]) => new Set(items).size === items.length;

function distinct(item: z.ZodString, error: string, least = 0, most = Number.POSITIVE_INFINITY) {
  return z.array(item, { error }).min(least).max(most).refine(isDistinct, { error });
}

const id = z.string({ error: 'made of letters, digits, ".", "_" and "-"' }).regex(/^[\w.-]+$/);
const reference = z.string({ error: "a node's id" });
const nodes = z.array(z.unknown(), { error: 'a list of one or more nodes' }).min(1);

export const OPERATORS = { equals: '==', notEquals: '!=', gt: '>', gte: '>=', lt: '<', lte: '<=' };

const operand = z.union([z.string(), z.number(), z.boolean()], { error: 'text, a number, true or false' }).optional();
const bound = z.number({ error: 'a number' }).optional();
const PREDICATE = `an object with \`path\` and exactly one of ${Object.keys(OPERATORS).join(', ')}`;
const predicate = mapping(
  {
    path: z.string({ error: '"result.KEY", with a KEY of letters, digits, "_" and "-"' }).regex(/^result\.[\w-]+$/),
    ...{ equals: operand, notEquals: operand, gt: bound, gte: bound, lt: bound, lte: bound },
  },
  PREDICATE,
)
  .refine((fields) => Object.keys(fields).length === 2, { error: PREDICATE })
  .transform(({ path, ...test }) => {
    const [operator, value] = Object.entries(test)[0] as [keyof typeof OPERATORS, string | number | boolean];
    return { key: path.slice('result.'.length), operator, value };
  });

const edge = z.preprocess(
  (item) => (typeof item === 'string' ? { from: item } : item),
  mapping({ from: reference, when: predicate.optional() }, 'an id, or { "from": ID, "when": … }'),
);

const SELECTOR = 'an object with exactly one of `name` and `path`';
const selector = mapping({ name: filled.optional(), path: filled.optional() }, SELECTOR).refine(
  (fields) => Object.keys(fields).length === 1,
  { error: SELECTOR },
);
const input = mapping({ from: reference, select: selector.optional() }, '{ "from": ID }');

const triggerRule = z.union(
  [z.enum(['all_success', 'one_success']), mapping({ quorum: z.int({ error: 'a whole number' }) }, 'an object')],
  {
    error: '"all_success", "one_success" or { "quorum": N }',
  },
);

const option = z.string({ error: 'text that is not blank, of up to 32 characters' }).regex(/\S/).max(32);
const humanGate = z.object(
  {
    prompt: filled,
    options: distinct(option, 'a list of 1 to 8 different texts', 1, 8).default(['approve', 'reject']),
    approveOptions: distinct(option, 'a list of one or more different options', 1).optional(),
    approvers: distinct(filled, 'a list of different names').default([]),
  },
  { error: 'an object with a `prompt`' },
);

const enumValue = z.string({ error: 'text of 1 to 64 characters' }).min(1).max(64);
const property = mapping(
  {
    type: oneOf('string', 'number', 'boolean', 'array', 'object'),
    enum: distinct(enumValue, 'a list of 1 to 16 different texts', 1, 16).optional(),
  },
  'an object with a `type`',
).refine((fields) => !fields.enum || fields.type === 'string', {
  error: '"string" to have an `enum`',
  path: ['type'],
});

const PROPERTIES = 'an object with 1 to 32 properties';
const resultSchema = mapping(
  {
    type: z.literal('object', { error: '"object"' }),
    properties: z
      .record(z.string(), property, { error: PROPERTIES })
      .refine((all) => Object.keys(all).length >= 1 && Object.keys(all).length <= 32, { error: PROPERTIES }),
    required: distinct(z.string({ error: "a property's name" }), 'a list of different names').optional(),
  },
  'an object with `type` and `properties`',
).refine((schema) => Buffer.byteLength(JSON.stringify(schema)) <= 4096, { error: 'at most 4096 bytes of JSON' });

const OVERRIDE = 'an object with one or more of model, permissionMode and systemPromptAppend';
const override = mapping(
  {
    model: z.string({ error: 'text that is not blank, of up to 64 characters' }).trim().min(1).max(64),
    permissionMode: z.enum(['inherit', 'restricted'], { error: '"inherit" or "restricted"' }),
    systemPromptAppend: filled.refine((value) => Buffer.byteLength(value) <= 8000, { error: 'at most 8000 bytes' }),
  },
  OVERRIDE,
)
  .partial()
  .refine((fields) => Object.keys(fields).length > 0, { error: OVERRIDE });

const absent = (where: string) => z.undefined({ error: `left out ${where}` });
const nullOrAbsent = (where: string) => z.null({ error: `left out ${where}` }).optional();

export const ROOT = { runId: id, nodes };

export const ANY_NODE = {
  id,
  type: z.enum(['goal', 'loop'], { error: '"goal" or "loop"' }),
  bot: filled.optional().catch(undefined),
  depends: z.array(edge, { error: 'a list of edges' }).default([]),
  inputs: z.array(input, { error: 'a list of { "from": ID }' }).default([]),
  triggerRule: triggerRule.optional(),
};

export const GOAL = {
  ...ANY_NODE,
  goal: filled,
  timeoutSec: z.number({ error: 'a number of seconds above 0, at most 14400' }).positive().max(14_400).optional(),
  humanGate: humanGate.nullish(),
  resultSchema: resultSchema.nullish(),
  override: override.nullish(),
  revisitTo: distinct(reference, 'a list of different ids').default([]),
};

export const BODY_GOAL = {
  ...GOAL,
  type: z.literal('goal', { error: `"goal" in a loop's body` }),
  triggerRule: absent("in a loop's body"),
  humanGate: nullOrAbsent("in a loop's body"),
  revisitTo: z.unknown().transform((): string[] => []),
};

const feedback = z.string({ error: '"ID.result", "ID.files" or "ID.manifest"' }).regex(/^.+\.(result|files|manifest)$/);

export const LOOP = {
  ...ANY_NODE,
  maxIterations: z.int({ error: 'a whole number from 1 to 20' }).min(1).max(20),
  body: z.object({ nodes }, { error: 'an object with `nodes`' }),
  exit: z.object({ node: reference, when: predicate }, { error: 'an object with `node` and `when`' }),
  feedback: distinct(feedback, 'a list of different texts')
    .default([])
    .transform((all) =>
      all.map((one) => ({ from: one.slice(0, one.lastIndexOf('.')), part: one.slice(one.lastIndexOf('.') + 1) })),
    ),
  output: z.object({ from: reference }, { error: '{ "from": ID }' }).optional(),
  onExhausted: z.literal('blocked', { error: '"blocked"' }).optional(),
  sessionPolicy: z.literal('fresh', { error: '"fresh"' }).optional(),
  timeoutSec: absent('on a loop (set it on the nodes of its body)'),
  resultSchema: absent('on a loop (set it on the nodes of its body)'),
  override: absent('on a loop (set it on the nodes of its body)'),
  humanGate: nullOrAbsent('on a loop (put the gate on a node before it)'),
};

export type Predicate = z.output<typeof predicate>;
export type Goal = Fields<typeof GOAL> & { type: 'goal' };
export type Loop = Fields<typeof LOOP> & { type: 'loop'; nodes: Goal[] };
export type DagNode = Goal | Loop;
