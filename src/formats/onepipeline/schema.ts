import * as z from 'zod';

// The shape of each field of a plan. Each `error` finishes the sentence "`field` must be …".

/** Null says as much as leaving it out. */
const optional = <Schema extends z.ZodType>(schema: Schema) =>
  schema.nullish().transform((value) => value ?? undefined);
const oneOf = <const Name extends string>(...names: [Name, ...Name[]]) =>
  z.enum(names, { error: `one of ${names.join(', ')}` });

const text = z.string({ error: 'text' });
const filled = z.string({ error: 'text that is not blank' }).regex(/\S/);
const ids = z.array(text, { error: 'a list of ids' }).default([]);
const count = z.int({ error: 'a whole number, 1 or more' }).min(1);
const flag = z.boolean({ error: 'true or false' }).default(false);

export const STEP = {
  id: filled,
  kind: oneOf('agent', 'human').default('agent'),
  task: optional(text),
  persona: optional(filled),
  deps: ids,
  max_turns: optional(count),
  expects_no_diff: flag,
  executor: optional(text),
  agent_graph: optional(text),
};

export const NODE = {
  ...STEP,
  context: optional(text),
  amendment: optional(filled),
  parked: flag,
  repo: optional(filled),
  repo_type: optional(oneOf('single-owner', 'team')),
  workflow: optional(oneOf('local', 'remote')),
  merge_policy: optional(oneOf('local-direct', 'change-open', 'change-auto', 'change-direct')),
  base_branch: optional(filled),
  branch: optional(filled),
  title: optional(text),
  body: optional(text),
  execution_checkout: optional(text),
  steps: optional(z.array(z.unknown(), { error: 'a list of one or more steps' }).min(1)),
  resume: optional(
    z.strictObject(
      { branch: filled, checkpoint: optional(filled), completed_steps: ids },
      { error: 'an object with a `branch`' },
    ),
  ),
  adoption: optional(oneOf('fast', 'published')),
  consumes: optional(z.record(z.string(), filled, { error: "an object from a dep's id to a release target" })),
};

export const PLAN = {
  schema_version: z.literal([1, 2, 3], { error: '1, 2 or 3' }),
  name: optional(text),
  goal: optional(z.strictObject({ text: filled }, { error: 'an object with a `text`' })),
  concurrency: optional(count),
  tasks: z.array(z.unknown(), { error: 'a list of one or more nodes' }).min(1),
};

export type Fields<Shape extends Record<string, z.ZodType>> = { [Field in keyof Shape]: z.output<Shape[Field]> };
export type Step = Fields<typeof STEP>;
export type PlanNode = Omit<Fields<typeof NODE>, 'steps'> & { steps?: Step[] };
