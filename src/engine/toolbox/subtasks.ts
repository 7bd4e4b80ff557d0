import * as z from 'zod';
import { literal } from '../../plan/expressions/template.ts';
import { resolveWith } from '../../plan/inputs.ts';
import type { Plan } from '../../plan/plan.ts';
import { partsOf } from '../../plan/running/scope.ts';
import type { Task } from '../../plan/task.ts';
import { fieldFaults } from '../../plan/validation/fields.ts';
import { shown } from '../../plan/wording.ts';
import { planningLimits } from '../attempt/generated.ts';
import { PlanError, RefusalError } from '../errors.ts';
import { type Caller, promptOf } from './caller.ts';
import { addRequest, requestOf } from './requests.ts';
import { atMost, text } from './sizes.ts';

const MOST_SUBTASKS = 200;
const MOST_LEVELS = 5;
const MOST_IN_A_PLAN = 100;

/** What prompts that were written for other orchestrators call the fields. */
const SYNONYMS = new Map(Object.entries({ task: 'prompt', subflow: 'plan', defaultAgent: 'agent' }));

const respelt = (item: unknown) =>
  item instanceof Object && !Array.isArray(item)
    ? Object.fromEntries(Object.entries(item).map(([name, value]) => [SYNONYMS.get(name) ?? name, value]))
    : item;

const FIELDS = z.strictObject({
  prompt: text(64).optional().describe('All that its agent needs to know.'),
  plan: z
    .unknown()
    .check(atMost(256))
    .optional()
    .describe(
      'In place of a prompt, a plan that runs no commands. In the native format: {"tasks": {"a": {"prompt": "..."}, "b": {"needs": ["a"], "prompt": "... ${{ tasks.a.output }}"}}}',
    ),
  format: z.string().optional().describe("The plan's format. By default that of the run's own plan."),
  agent: z.string().optional().describe("One of the run's agents or roles. By default your own."),
  title: text(1).optional(),
  readonly: z.boolean().optional().describe('It only answers, and changes no file.'),
  paths: z
    .array(text(1))
    .max(256)
    .optional()
    .describe('The files, folders or globs that it will change. Sub-tasks whose paths overlap take turns.'),
});

export const SUBTASK = z.preprocess(respelt, FIELDS);

type Item = z.output<typeof FIELDS>;

/** Adds all of them to the caller's request, or none. Gives their ids. */
export async function addSubtasks(caller: Caller, items: Item[]): Promise<string[]> {
  const { run, node } = caller;
  const queued = requestOf(run, node).spawn ?? [];
  const before = partsOf(node).length + queued.length;
  if (planningLimits(run, node).depth > MOST_LEVELS)
    throw new RefusalError(`Sub-tasks go ${MOST_LEVELS} levels deep at most. Do this work yourself.`);
  if (before + items.length > MOST_SUBTASKS)
    throw new RefusalError(
      `A task can spawn ${MOST_SUBTASKS} sub-tasks, and this one has spawned ${before}. Give each more to do.`,
    );

  const tasks = [...queued];
  const faults: string[] = [];
  for (const [index, item] of items.entries()) {
    // When no agent is left to bring their work together, each has to be able to build on the one before.
    const needs = promptOf(node).afterSpawn === 'finish' ? tasks.slice(-1).map(({ id }) => ({ id })) : [];
    try {
      tasks.push({ ...(await taskOf(caller, item, String(before + index + 1))), needs });
    } catch (error) {
      faults.push(...faultsIn(error).map((fault) => `tasks[${index}]: ${fault}`));
    }
  }
  if (faults.length > 0)
    throw new RefusalError(`Nothing was spawned. Mend these, and call again with all the tasks:\n${faults.join('\n')}`);
  addRequest(caller, 'spawn', tasks);
  return tasks.slice(queued.length).map(({ id }) => id);
}

function faultsIn(error: unknown): string[] {
  if (error instanceof PlanError) return error.problems.map(({ line, message }) => `line ${line}: ${message}`);
  if (error instanceof RefusalError) return [error.message];
  throw error;
}

async function taskOf(caller: Caller, item: Item, id: string): Promise<Task> {
  const { prompt, plan, format, agent, title, readonly, paths } = item;
  const { agents } = planningLimits(caller.run, caller.node);
  if (agent !== undefined && !agents.includes(agent))
    throw new RefusalError(`unknown agent ${shown(agent)}; leave \`agent\` out, or use one of ${agents.join(', ')}`);
  const common = { id, title: literal(title ?? prompt?.trim().split('\n', 1)[0] ?? 'A plan'), needs: [] };

  if (prompt !== undefined && (plan ?? format) === undefined) {
    const [fault] = fieldFaults({ ...common, kind: 'prompt', prompt, paths: paths ?? [] }, true);
    if (fault) throw new RefusalError(fault.message);
    return { ...common, kind: 'prompt', prompt: literal(prompt), agent, readonly, paths: paths?.map(literal) ?? [] };
  }
  if (plan !== undefined && (prompt ?? readonly ?? paths) === undefined)
    return { ...common, kind: 'plan', plan: await planOf(caller, item) };
  throw new RefusalError('give either a `prompt` (with `readonly` or `paths`) or a `plan` (with `format`)');
}

async function planOf({ run, node }: Caller, { plan: given, format, agent }: Item): Promise<Plan> {
  const [{ readGenerated }, { generatedFormat, generatedReader }] = await Promise.all([
    import('../../formats/generated/index.ts'),
    import('../../formats/foreign/index.ts'),
  ]);
  const written = typeof given === 'string' ? given : JSON.stringify(given, null, 2);
  const plan = await readGenerated(written, {
    ...planningLimits(run, node),
    format:
      format ?? (await generatedFormat(written)) ?? ((await generatedReader(run.record.format)) && run.record.format),
    formatOptions: { agent },
    maxTasks: MOST_IN_A_PLAN,
  });
  // Nothing could give it an input that has no default.
  resolveWith(plan, {});
  return { ...plan, settings: { ...plan.settings, agent: plan.settings.agent ?? agent } };
}
