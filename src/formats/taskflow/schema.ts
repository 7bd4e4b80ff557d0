import * as z from 'zod';
import type { Contract } from '../../plan/expressions/taskflow/contract.ts';
import { isObject } from '../../plan/expressions/taskflow/json.ts';
import { flag, mapping, oneOf } from '../../plan/schema/values.ts';
import { text } from '../foreign/fields.ts';

// Each `error` finishes the sentence "`field` must be …".

const filled = z.string({ error: 'text that is not empty' }).min(1);
const number = z.number({ error: 'a number' });
const list = <Item extends z.ZodType>(item: Item, least = 0) =>
  z.array(item, { error: least ? 'a list that is not empty' : 'a list' }).min(least);
const atLeast = (least: number) => z.number({ error: `a number, ${least} or more` }).min(least);
const between = (least: number, most: number) =>
  z
    .number({ error: `a number from ${least} to ${most}` })
    .min(least)
    .max(most);
const named = <Item extends z.ZodType>(item: Item) => z.record(z.string(), item, { error: 'an object' });

const object = <Shape extends z.ZodRawShape>(shape: Shape) => mapping(shape, 'an object');

const byType = (types: string) => ({
  error: ({ input }: { input: unknown }) => (isObject(input) ? `one of ${types}` : 'an object'),
});

const optional = <Shape extends z.ZodRawShape>(shape: Shape) => z.object(shape).partial().shape;

// An input's pattern has no flags.
const DEVICE = '[cC][oO][nN]|[pP][rR][nN]|[aA][uU][xX]|[nN][uU][lL]|([cC][oO][mM]|[lL][pP][tT])[1-9]';
const SEGMENT = String.raw`(?!(${DEVICE})([./]|$))[^/\\<>:"|?*\x00-\x1f\x7f]+(?<![. ])`;
/** A path that stays inside its root and means the same on every system. */
export const RELATIVE_PATH = `^(${SEGMENT}(/(?!$)|$))+$`;

const relativePath = z.string({ error: 'a relative path such as src/app' }).regex(new RegExp(RELATIVE_PATH));
const member = z.union([text, number], { error: 'text or a number' });
const about = optional({ description: text, required: flag });

const argument = z.discriminatedUnion(
  'type',
  [
    object({ type: z.undefined().optional(), default: z.unknown().optional(), ...about }),
    object({ type: z.literal('string'), default: text.optional(), ...about }),
    object({ type: z.literal('boolean'), default: flag.optional(), ...about }),
    object({ type: z.literal('relative-path'), default: relativePath.optional(), ...about }),
    object({ type: z.literal('number'), ...optional({ default: number, minimum: number, maximum: number }), ...about }),
    object({ type: z.literal('enum'), values: list(member, 1), default: member.optional(), ...about }),
  ],
  byType('string, boolean, number, enum, relative-path'),
);

const contract: z.ZodType<Contract> = z.lazy(() =>
  object(
    optional({
      type: oneOf('object', 'array', 'string', 'number', 'integer', 'boolean', 'null'),
      properties: named(contract),
      required: list(text),
      items: contract,
      enum: list(z.unknown(), 1),
    }),
  ),
);

const name = text.optional();
const scorer = z.discriminatedUnion(
  'type',
  [
    object({ type: z.literal(['exact-match', 'contains']), name, value: text }),
    object({ type: z.literal('regex'), name, pattern: text, negate: flag.optional() }),
    object({ type: z.literal('json-schema'), name, schema: contract }),
    object({ type: z.literal('length-range'), name, ...optional({ min: atLeast(0), max: atLeast(0) }) }),
    object({ type: z.literal('code-compiles'), name, language: oneOf('javascript', 'typescript') }),
  ],
  byType('exact-match, contains, regex, json-schema, length-range, code-compiles'),
);

const score = object({
  scorers: list(scorer, 1),
  ...optional({
    target: text,
    combine: oneOf('all', 'any', 'weighted'),
    weights: list(z.number({ error: 'a number above zero' }).positive()),
    threshold: z.number({ error: 'a number above 0, and at most 1' }).positive().max(1),
    judge: object({
      task: z.string({ error: 'text that is not blank' }).regex(/\S/),
      agent: z
        .string({ error: 'a name without _' })
        .regex(/^[^_]*$/)
        .optional(),
    }),
  }),
});

export const TTL = /^\s*(?=[\d.]*[1-9])(\d+(?:\.\d+)?)(?:\s*(ms|s|m|h|d))?\s*$/i;
const FINGERPRINT = 'git:REF, glob:PATTERN, glob!:PATTERN, file:PATH or env:NAME';

const cache = object(
  optional({
    scope: oneOf('run-only', 'cross-run', 'off'),
    ttl: z.string({ error: 'a time above zero, such as "90s", "1.5h" or "7d"' }).regex(TTL),
    fingerprint: list(z.string({ error: FINGERPRINT }).regex(/^(git|glob!?|file|env):./s)),
  }),
);

const phase = object({
  id: z.string({ error: 'text without _ (use - in its place)' }).regex(/^[^_]+$/),
  type: oneOf(
    'agent',
    'parallel',
    'map',
    'reduce',
    'gate',
    'approval',
    'loop',
    'tournament',
    'race',
    'script',
    'flow',
    'expand',
  ).default('agent'),
  ...optional({
    task: text,
    agent: z.string({ error: 'a name of small letters, digits and -' }).regex(/^[a-z][a-z0-9-]*$/),
    model: text,
    thinking: oneOf('off', 'none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max', 'ultra'),
    tools: list(text),
    dependsOn: list(text),
    from: list(text),
    join: oneOf('all', 'any'),
    when: text,
    optional: flag,
    final: flag,
    output: oneOf('text', 'json'),
    expect: contract,
    retry: object({ max: between(0, 20), ...optional({ backoffMs: between(0, 60_000), factor: between(1, 10) }) }),
    timeout: atLeast(1000),
    idleTimeout: number,
    idempotent: flag,
    concurrency: number,
    context: list(text),
    contextLimit: number,
    cwd: text,
    cache,
    shareContext: flag,
    branches: list(object({ task: text, ...optional({ agent: text, cwd: text }) })),
    over: text,
    as: text,
    reduceStrategy: oneOf('one-shot', 'tree'),
    batchSize: number,
    eval: list(text),
    score,
    onBlock: oneOf('halt', 'retry'),
    until: text,
    maxIterations: number,
    convergence: flag,
    reflexion: flag,
    variants: number,
    judge: text,
    judgeAgent: text,
    mode: oneOf('best', 'aggregate'),
    cancelLosers: flag,
    run: z.union([text, list(text)], { error: 'a shell line, or a list of a program and its arguments' }),
    input: text,
    use: text,
    def: z.unknown(),
    with: named(z.unknown()),
    expandMode: oneOf('nested', 'graft'),
    maxNodes: number,
  }),
});

export const flowSchema = object({
  name: filled,
  phases: list(phase, 1),
  ...optional({
    description: text,
    version: number,
    args: named(argument),
    concurrency: number,
    budget: object(optional({ maxUSD: atLeast(0), maxTokens: atLeast(0) })),
    agentScope: oneOf('user', 'project', 'both'),
    idleTimeout: number,
    strictInterpolation: flag,
    contextSharing: flag,
    incremental: flag,
  }),
});

export type Flow = z.output<typeof flowSchema>;
export type Phase = z.output<typeof phase>;
export type Argument = z.output<typeof argument>;
export type Score = z.output<typeof score>;
