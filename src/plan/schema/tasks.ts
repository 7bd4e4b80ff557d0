import * as z from 'zod';
import { conclusionSchema, gate } from './conclusion.ts';
import { agentChoice, instructions, limits, section, sendBacks, workspace } from './settings.ts';
import * as v from './values.ts';

const need = v.mapping(
  {
    task: v.text.describe('The id of the task that is needed.'),
    if: v.text.describe('A bare CEL expression. When it is false, that task counts as skipped here.').optional(),
    redo: v.flag.describe('`false`: this task is not done again when a send-back has that one done again.').optional(),
  },
  'a mapping of `task`, `if` and `redo`',
);
const NEED = 'an id, or a mapping of `task`, `if` and `redo`';

const JOIN = 'all, any, settled, or a mapping such as { quorum: 2 }';
const quorum = v.mapping({ quorum: v.count(1).describe('How many of its needs have to be done.') }, JOIN);

const question = {
  ask: v.text.describe('A question for a person. It may hold `${{ }}`.'),
  options: v.texts.describe('The answers to choose from. By default any text.').optional(),
  approving: v.texts.describe('The options that say yes. Any other rejects.').optional(),
  approvers: v.texts.describe('Who may answer. By default anyone.').optional(),
};
const APPROVAL = 'a question, or a mapping with `ask`';

const common = v.fields({
  title: v.text.describe(
    'One line that names the task. By default the first line of its `prompt`, `run` or `ask`, or else its id.',
  ),
  needs: v.oneOrMore(z.union([v.text, need], { error: NEED }), 'an id, or a list of ids').meta({
    id: 'needs',
    description: 'The tasks that must be done first. One that fails leaves this one pending, until it is retried.',
  }),
  section: section.describe('Tasks of a lower section go first.'),
  test: v.flag.describe('It writes tests, so it goes after all sections, unless it is `red`.'),
  waitsFor: v.texts.describe('Tasks of other runs that must be done first, each as RUN#TASK.'),
  join: z
    .union([v.oneOf('all', 'any', 'settled'), quorum], { error: JOIN })
    .meta({ id: 'join', description: 'How many of its needs it waits for. By default all.' }),
  cancelUnneeded: v.textsOrAll.describe(
    'When it starts, unfinished tasks before it that nothing else needs are cancelled: all, or these.',
  ),
  if: v.text.describe('A bare CEL expression. When it is false the task is skipped, with the tasks that need it.'),
  optional: v.flag.describe('Its failure holds nothing up.'),
  approval: z
    .union([v.text, v.mapping(question, APPROVAL)], { error: APPROVAL })
    .meta({ id: 'approval', description: 'What a person has to consent to before it starts.' }),
  sendBack: v.texts.describe('The earlier tasks that it may have done again.'),
  sendBacks,
  parked: v.flag.describe('It is held back until `slipway requeue`.'),
  amendment: v.text.describe('A ruling that is added to its prompt, and overrides it.'),
  context: v.text.describe('Something to know, for its next attempt alone.'),
});

const concluded = common.extend(conclusionSchema.shape);

const TAKE = 'an id, or a mapping with `from`';
const take = v.mapping(
  {
    from: v.text.describe('The id of the task that made the products.'),
    name: v.text.describe('Only the product of this name.').optional(),
    path: v.text.describe('Only the product at this path.').optional(),
    previous: v.flag.describe("From the loop's round before.").optional(),
    outer: v.flag.describe('From the task outside this body, where one inside has the same id.').optional(),
    manifest: v.flag.describe('The list of its products, in place of the files.').optional(),
  },
  TAKE,
);

const work = v.fields({
  ...concluded.shape,
  paths: v.texts.describe('Files, folders or globs that it changes. Tasks whose paths overlap do not run together.'),
  workspace,
  folder: v.text.describe(
    'The folder to start in, relative to the workspace. It has to exist, unless it is under `run.temp` or `run.data`. It may hold `${{ }}`.',
  ),
  readonly: v.flag.describe('Nothing that it changes lands.'),
  scratch: v.flag.describe('It may edit its worktree, and nothing lands.'),
  red: v.flag.describe('It writes tests that cannot pass until later tasks have landed.'),
  returns: v.jsonSchema.describe('A JSON Schema for its result. A result that does not fit goes back to the agent.'),
  env: v.variables.describe('Environment variables. Values may hold `${{ }}`.'),
  uses: v.texts.describe('The `pools` that it takes a place in while it works.'),
  produces: v.textsOrAll.describe('It leaves files as products: `true` for any, or the names that it has to leave.'),
  takes: v
    .oneOrMore(z.union([v.text, take], { error: TAKE }), 'an id, or a list of ids')
    .meta({ id: 'takes', description: 'The earlier tasks whose products it is given.' }),
  retryIf: v.text.describe('A bare CEL expression on `self`. A failure is retried only when it is true.'),
  ...limits,
});

export const promptTask = work.extend({
  prompt: v.text.describe("What an agent is asked to do. It may hold `${{ }}`. Its answer is the task's output."),
  ...v.fields({
    ...agentChoice,
    instructions,
    afterSpawn: v
      .oneOf('continue', 'finish')
      .describe('When its sub-tasks have ended, the agent goes on (the default), or its answer stands.'),
    protocol: v.oneOf('botmux').describe('The worker contract that its agent is held to.'),
  }).shape,
});

export const runTask = work.extend({
  run: v.command.describe(
    "A shell line, or a list of a program and its arguments, which runs with no shell and may hold `${{ }}`. Its stdout, without trailing newlines, is the task's output.",
  ),
  stdin: v.textOrEmpty.describe('What the command reads. It may hold `${{ }}`.').optional(),
});

export const valueTask = concluded.extend({
  value: v.textOrEmpty.describe(
    'Text that is its output, with no process. It may hold `${{ }}`. A task with only a `gate` has an empty one.',
  ),
});

/** Short for one whose `value` is empty. */
export const gateTask = concluded.extend({ gate });

export const askTask = common.extend({
  ...question,
  onReject: v
    .oneOf('fail', 'continue')
    .describe('A rejection fails the task (the default), or is an answer like any other.')
    .optional(),
});

export const checkpointTask = common.extend({
  checkpoint: z.literal(true, { error: 'true' }).describe('Runs the check here, and has a failure repaired.'),
});

/** What a group and every construct have. */
export const container = concluded.extend({
  jobs: v.count(1).describe('How many of the tasks in it work at once.').optional(),
});
