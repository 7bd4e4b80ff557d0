import * as z from 'zod';
import { count, flag, mapping, oneOf } from '../../plan/schema/values.ts';
import { type Fields, filled, text } from '../foreign/fields.ts';

// The shape of each field of a plan. Each `error` finishes the sentence "`field` must be …".

/** Null says as much as leaving it out. */
const optional = <Schema extends z.ZodType>(schema: Schema) =>
  schema.nullish().transform((value) => value ?? undefined);

const ids = z.array(text, { error: 'a list of ids' }).default([]);

export const STEP = {
  id: filled,
  kind: oneOf('agent', 'human').default('agent'),
  task: optional(text),
  persona: optional(filled),
  deps: ids,
  max_turns: optional(count(1)),
  expects_no_diff: flag.default(false),
  executor: optional(text),
  agent_graph: optional(text),
};

export const NODE = {
  ...STEP,
  context: optional(text),
  amendment: optional(filled),
  parked: flag.default(false),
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
    mapping({ branch: filled, checkpoint: optional(filled), completed_steps: ids }, 'an object with a `branch`'),
  ),
  adoption: optional(oneOf('fast', 'published')),
  consumes: optional(z.record(z.string(), filled, { error: "an object from a dep's id to a release target" })),
};

export const PLAN = {
  schema_version: z.literal([1, 2, 3], { error: '1, 2 or 3' }),
  name: optional(text),
  goal: optional(mapping({ text: filled }, 'an object with a `text`')),
  concurrency: optional(count(1)),
  tasks: z.array(z.unknown(), { error: 'a list of one or more nodes' }).min(1),
};

export type Step = Fields<typeof STEP>;
export type PlanNode = Omit<Fields<typeof NODE>, 'steps'> & { steps?: Step[] };
