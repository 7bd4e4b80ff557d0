import * as z from 'zod';
import * as v from './values.ts';

/** A mapping whose fields are all optional, and which takes no others. */
function fields<Shape extends z.ZodRawShape>(shape: Shape) {
  return z.strictObject(shape).partial();
}

const agentChoice = {
  agent: v.text.describe('`claude`, `codex`, or a name from `agents`.'),
  model: v.text.describe("The model, as the agent's program names it."),
  effort: v.text.describe("The reasoning effort, as the agent's program names it."),
  permissions: v.oneOf('edit', 'full').describe('`edit`: edit the workspace, and run setup, check and `allow`.'),
  allow: v.texts.describe('Commands that an agent may run besides setup and check.'),
};

const limits = {
  retries: v.count(0).describe('Further attempts after a failed one.'),
  backoff: v.wait.describe('The wait before the first retry, such as `5s`. It doubles with each further one.'),
  timeout: v.timeLimit.describe('The time limit of one attempt, such as `20m`.'),
  repairs: v.count(0).describe('How often a conflict, a red check or a bad result goes back to the agent.'),
};

const workspace = v
  .oneOf('worktree', 'here', 'temp')
  .describe('Where work happens: a git worktree, the current folder, or an empty temporary one.');
const checkAt = v.oneOf('landing', 'checkpoints').describe('Check as each task lands, or only at checkpoints.');

export const commandAgentSchema = z.strictObject({
  command: v.text.describe('A shell line that gets the prompt on stdin and answers on stdout.'),
});

export const adapterAgentSchema = z.strictObject({
  use: v.oneOf('claude', 'codex').describe('The adapter that drives the program.'),
  program: v.text.describe('The program to start in place of the one on PATH.').optional(),
  model: agentChoice.model.optional(),
  effort: agentChoice.effort.optional(),
});

/** `slipway.yaml`, and the top of a plan. */
export const settingsSchema = fields({
  $schema: z.string({ error: 'text' }).describe('The JSON Schema of this file, for editors.'),
  name: v.text.describe("The plan's name."),
  ...agentChoice,
  agents: z
    .record(z.string(), z.union([commandAgentSchema, adapterAgentSchema]))
    .describe('Agents by name: a command, or a program that Slipway has an adapter for.'),
  jobs: v.count(1).describe('How many tasks run at once.'),
  budget: v.budget.describe("What all the run's agents together may use: `usd`, `tokens` or `calls`."),
  workspace,
  setup: v.shellLineOrNone.describe('A shell line that prepares a worktree, or `false` for none.'),
  setupInputs: v.texts.describe('Globs of the files whose change makes `setup` run again.'),
  copy: v.texts.describe('Ignored files to copy from the checkout into each worktree.'),
  check: v.shellLineOrNone.describe('A shell line that must pass before work lands, or `false` for none.'),
  checkAt,
  checkTimeout: v.timeLimit.describe('The time limit of one setup or check.'),
  newProject: v.flag.describe('The plan creates the project, so setup and check need not work at the start.'),
  ...limits,
});

function input<const Type extends string, Value extends z.ZodType>(type: z.ZodType<Type, Type>, value: Value) {
  const error = 'a list of one or more values';
  return z.strictObject({
    type: type.describe('`string`, `number`, `integer` or `boolean`.'),
    description: v.text.describe('What the input is for.').optional(),
    default: value.describe('An input without a default is required.').optional(),
    enum: z.array(value, { error }).min(1).describe('The values allowed.').optional(),
  });
}

export const inputSchemas = {
  string: input(z.literal('string'), v.inputValues.string),
  number: input(z.literal('number'), v.inputValues.number),
  integer: input(z.literal('integer'), v.inputValues.integer),
  boolean: input(z.literal('boolean'), v.inputValues.boolean),
};

/** For an input whose type is missing or wrong, so that its other fields are still checked. */
export const untypedInputSchema = input(v.oneOf('string', 'number', 'integer', 'boolean'), z.unknown());

const common = fields({
  title: v.text.describe('One line that names the task. By default, the first line of what it does.'),
  needs: v.texts.describe('The ids of the tasks that must be done first.'),
  if: v.text.describe('A bare CEL expression. When it is false the task is skipped, with the tasks that need it.'),
});

const work = fields({
  ...common.shape,
  paths: v.texts.describe('Files, folders or globs that it changes. Tasks whose paths overlap do not run together.'),
  workspace,
  readonly: v.flag.describe('Nothing that it changes lands.'),
  red: v.flag.describe('It writes tests that cannot pass until later tasks have landed.'),
  returns: v.jsonSchema.describe('A JSON Schema for its result. A result that does not fit goes back to the agent.'),
  env: v.variables.describe('Environment variables. Values may hold `${{ }}`.'),
  ...limits,
});

const tasks: z.ZodType<unknown, Tasks> = z
  .record(
    z.string().regex(v.TASK_ID),
    z.lazy(() => z.union(Object.values(taskSchemas))),
  )
  .meta({ id: 'tasks', description: 'Tasks by id. An id is unique in the whole plan.', minProperties: 1 });

const promptTask = work.extend({
  prompt: v.text.describe('What an agent is asked to do. It may hold `${{ }}`.'),
  ...fields(agentChoice).shape,
});
const runTask = work.extend({
  run: v.command.describe('A shell line, or a list of a program and its arguments. Only the list may hold `${{ }}`.'),
});
const askTask = common.extend({ ask: v.text.describe('A question for a person. It may hold `${{ }}`.') });
const checkpointTask = common.extend({
  checkpoint: z.literal(true, { error: 'true' }).describe('Runs the check here, and has a failure repaired.'),
});
const group = common.extend({
  atomic: v.flag.describe("The group's tasks land together as one commit, or not at all.").optional(),
  checkAt: checkAt.optional(),
});

/** Each kind of task, under the field that makes it one. */
export const taskSchemas = {
  prompt: promptTask,
  run: runTask,
  ask: askTask,
  tasks: group.extend({ tasks }),
  checkpoint: checkpointTask,
};

const inputs = z
  .record(z.string().regex(v.INPUT_NAME), z.union(Object.values(inputSchemas)))
  .describe('Values given with `--input NAME=VALUE`, and read as `inputs.NAME`.');

export const planSchema = settingsSchema.extend({ inputs: inputs.optional(), tasks });

/** The JSON Schema of a plan file, for editors. */
export function planJsonSchema(): Record<string, unknown> {
  return z.toJSONSchema(planSchema.meta({ title: 'Slipway plan' }), { io: 'input' });
}

/** A plan as it is written, in a file or in code. */
export interface PlanDocument extends z.input<typeof settingsSchema> {
  inputs?: z.input<typeof inputs>;
  tasks: Tasks;
}

type TaskDocument =
  z.input<typeof promptTask | typeof runTask | typeof askTask | typeof checkpointTask> | GroupDocument;

interface GroupDocument extends z.input<typeof group> {
  tasks: Tasks;
}

type Tasks = { [id: string]: TaskDocument };
