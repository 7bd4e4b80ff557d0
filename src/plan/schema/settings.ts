import * as z from 'zod';
import { LABEL, MOST_LABELS, PRESETS } from '../plan.ts';
import * as v from './values.ts';

export const TOOLS = ['ask', 'notes', 'report', 'spawn'] as const;
const tool = v.oneOf(...TOOLS);

export const agentChoice = {
  agent: v.text.describe(
    '`claude`, `codex`, `gemini`, `opencode`, or a name from `agents`. By default the one that is installed.',
  ),
  model: v.text.describe("The model, as the agent's program names it."),
  effort: v.text.describe("The reasoning effort, as the agent's program names it."),
  tier: z
    .literal([1, 2, 3, 4, 5], { error: 'a whole number from 1 to 5' })
    .describe('How hard the task is, from 1 (a trivial edit) to 5 (new architecture). It chooses model and effort.'),
  fresh: v.flag.describe("It starts a new conversation, and never goes on with another task's."),
  handoff: v.flag.describe('Its agent is asked for a handoff packet, which the tasks that need it are given.'),
  permissions: v
    .oneOf('edit', 'full')
    .describe('With `edit`, the default, an agent edits its workspace, and runs setup, check and `allow`.'),
  allow: v.texts.describe('Commands that an agent may run besides setup and check.'),
  verbatim: v.flag.describe(
    'Nothing is added to the prompt, each attempt is a new conversation, and `OUTCOME:` means nothing.',
  ),
  tools: z
    .union([v.flag, tool, z.array(tool)], { error: `true, or a list of some of ${TOOLS.join(', ')}` })
    .describe("Slipway's tools that the agent gets: `true` for all, or some of ask, notes, report and spawn."),
};

const FINGERPRINT = 'git:REF, glob:PATTERN, file:PATH or env:NAME';
const fingerprint = z.string({ error: FINGERPRINT }).regex(/^(git:[^-\s]|glob:\S|file:\S|env:[^\s=]+$)/);
const CACHE = 'true, false, or a mapping such as { ttl: 24h, fingerprint: ["git:HEAD"] }';
const cacheOptions = {
  ttl: v.age.describe('How long a cached answer is good for, such as `24h`.'),
  fingerprint: v.oneOrMore(fingerprint, `a list of ${FINGERPRINT}`).describe(`What it depends on: ${FINGERPRINT}.`),
};

const LABELS = `a label of letters, digits, "_", "-" and ".", or a list of up to ${MOST_LABELS}`;
const label = z.string({ error: LABELS }).regex(LABEL);

export const limits = {
  retries: v.count(0).describe('Further attempts after a failed one. By default 0.'),
  backoff: v.wait.describe('The wait before the first retry, by default `5s`. Later ones grow, up to `5m`.'),
  backoffFactor: z
    .number({ error: 'a number, 1 or more' })
    .min(1)
    .describe('What each further retry multiplies the wait by. By default 2.'),
  timeout: v.timeLimit.describe('The time limit of one attempt. By default `1h`.'),
  idleTimeout: v.timeLimit.describe(
    'The longest that an attempt may print nothing before it fails. It replaces the rule for a silent program.',
  ),
  labels: z
    .union([label, z.array(label).max(MOST_LABELS)], { error: LABELS })
    .describe('With `--temporal`: the labels that its worker has to have.'),
  slots: v.count(1).describe("With `--temporal`: how many of its worker's slots an attempt takes. By default 1."),
  repairs: v
    .count(0)
    .describe('How often a conflict, a red check or a bad result goes back to the agent. By default 2.'),
  cache: z
    .union([v.flag, v.mapping(cacheOptions, CACHE).partial()], { error: CACHE })
    .meta({ id: 'cache', description: "Takes an earlier run's answer when nothing that it depends on has changed." }),
};

export const workspace = v
  .oneOf('worktree', 'here', 'temp')
  .describe(
    'Where work happens: a git worktree, your own folder, or an empty one. By default `worktree` in a git repository, and `here` elsewhere.',
  );
export const checkAt = v
  .oneOf('landing', 'checkpoints')
  .describe('The check runs as each task lands (the default), or only at checkpoints and at the end.');
export const sendBacks = v.count(0).describe('How often one task may send another back. By default 3.');
export const instructions = v.text.describe("Added to the agent's system prompt, as it is written.");

const TIERS = 'a mapping of tiers to a model and an effort, such as { 1: { model: haiku, effort: low } }';
const tier = v
  .mapping({ model: agentChoice.model, effort: agentChoice.effort }, TIERS)
  .partial()
  .describe('What a task of this tier gets.');
const anyAgent = v.fields({
  instructions,
  jobs: v.count(1).describe('How many of its tasks work at once.'),
  tiers: v
    .mapping({ 1: tier, 2: tier, 3: tier, 4: tier, 5: tier }, TIERS)
    .partial()
    .meta({ id: 'tiers', description: 'The model and effort for the tasks of each tier.' }),
});
const role = anyAgent.extend(v.fields({ model: agentChoice.model, effort: agentChoice.effort }).shape);

export const commandAgentSchema = anyAgent.extend({
  command: v.text.describe('A shell line that gets the prompt on stdin and answers on stdout.'),
});

export const adapterAgentSchema = role.extend({
  use: v
    .oneOf(...PRESETS, 'acp')
    .describe('The adapter that drives the program. `acp` is for any that speaks the Agent Client Protocol.'),
  program: v.text.describe('The program to start in place of the one on PATH.').optional(),
  args: z.array(z.string(), { error: 'a list of texts' }).describe("The program's first arguments.").optional(),
});

export const section = z.int({ error: 'a whole number' });

const planning = {
  order: v
    .oneOf('sections', 'needs')
    .describe(
      '`sections`, the default, keeps sections in order and tests last. `needs` keeps only stated needs and shared paths.',
    ),
  redSection: section.describe('The first section, when its tests are written before the code that they test.'),
  solo: z
    .literal([true, false, 'auto'], { error: 'true, false or auto' })
    .describe('One agent does all tasks, on the model of tier 5. `auto`: if there are at most 20.'),
  tasksPerAgent: v.count(1).describe('The most tasks that one conversation takes, where its tier would allow more.'),
  boxesPerTurn: v
    .count(1)
    .describe(
      "The most tiny boxes of a checklist that share one agent's turn. By default 8, and 1 for a command or a function.",
    ),
  maxJobs: v.count(1).describe('A higher `jobs` is cut to this, with a warning.'),
  maxCheckpoints: v.count(0).describe('The most checks between sections.'),
  maxFailures: v.count(0).describe('Nothing more starts while more tasks than this are failed or blocked.'),
  replans: v.count(0).describe('How often sections that have not started may be planned anew. By default 2.'),
};

/** `slipway.yaml`, and the top of a plan. */
export const settingsSchema = v.fields({
  $schema: z.string({ error: 'text' }).describe('The JSON Schema of this file, for editors.'),
  name: v.text.describe("The plan's name."),
  ...agentChoice,
  agents: z
    .record(z.string(), z.union([commandAgentSchema, adapterAgentSchema, role]))
    .describe("Agents by name: a command, a program that Slipway has an adapter for, or a role for the run's agent."),
  jobs: v.count(1).describe('How many tasks run at once. By default 4.'),
  pools: z
    .record(z.string(), v.count(1), { error: 'a mapping of names to sizes, such as { database: 1 }' })
    .describe(
      'How many tasks may use each named resource at once, as in `{ database: 1 }`. A task names them in `uses`.',
    ),
  repos: z
    .record(z.string(), v.text, { error: 'a mapping of names to paths, such as { api: ../api }' })
    .describe(
      'Where each other repository is checked out, as in `{ api: ../api }`: from the folder of `slipway.yaml`, or a full path.',
    ),
  priority: v
    .oneOf('path', 'written')
    .describe(
      'Which ready task goes first: the one with the longest way to the end (the default), or the first written.',
    ),
  failFast: z
    .literal([true, false, 'needed'], { error: 'true, false or needed' })
    .describe(
      'Nothing more starts while a task is failed or blocked. With `needed`, one that its dependents have all gone on without holds nothing.',
    ),
  budget: v.budget.describe('What the whole run may use. By default only send-backs are capped, at 20.'),
  stopAtLimit: v.flag.describe("The run stops at an agent's first usage limit, and does not wait for its end."),
  fallback: v.text.describe('The agent that takes over while another is at a rate or usage limit, or down.'),
  sendBacks,
  workspace,
  setup: v.shellLineOrNone.describe('A shell line that prepares a worktree, or `false` for none.'),
  setupInputs: v.texts.describe(
    'Globs of the files whose change makes `setup` run again. By default common manifests and lock files, and the files that the `setup` line names.',
  ),
  copy: v.texts.describe('Ignored files to copy from the checkout into each worktree, such as `.env`.'),
  check: v.shellLineOrNone.describe('A shell line that must pass before work lands, or `false` for none.'),
  checkAt,
  checkTimeout: v.timeLimit.describe('The time limit of one setup or check. By default `30m`.'),
  rechecks: v
    .count(0)
    .describe('How often a red check runs again, in case it is flaky, before a task is blamed. By default 1.'),
  sign: v.flag.describe("Whether the branch's commits are signed. By default as git's `commit.gpgSign` says."),
  sandbox: v.flag.describe('Agents, commands, setup and checks can write only to their workspace.'),
  writable: v.texts.describe(
    'Further files and folders that can be written in the sandbox: from the folder of `slipway.yaml`, from `~`, or full paths.',
  ),
  protect: v.texts.describe('Globs of files that no task changes without approval, besides the plan and slipway.yaml.'),
  notify: v.shellLineOrNone.describe(
    'A shell line that gets an event as JSON when the run needs a person or ends, or `false` for none.',
  ),
  newProject: v.flag.describe('The plan creates the project, so setup and check need not work at the start.'),
  review: v.flag.describe('When the tasks are done, a fresh agent reviews the branch, and may send work back.'),
  ...planning,
  ...limits,
});
