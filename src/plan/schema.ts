import * as z from 'zod';
import { conclusionSchema } from './schema/conclusion.ts';
import { forEach, group, loop, nesting, parallel, planner, race, reduce, tournament } from './schema/containers.ts';
import { inputs } from './schema/inputs.ts';
import { settingsSchema } from './schema/settings.ts';
import { askTask, checkpointTask, gateTask, promptTask, runTask, valueTask } from './schema/tasks.ts';
import * as v from './schema/values.ts';

const anyTask: z.ZodType<unknown, TaskDocument> = z
  .lazy(() => z.union([...Object.values(taskSchemas), gateTask]))
  .meta({ id: 'task' });
const anyPlan: z.ZodType<unknown, PlanDocument> = z.lazy(() => planSchema);

const task = (description: string) => anyTask.describe(description);
const tasks = (description: string, minProperties = 1) =>
  z.record(z.string().regex(v.TASK_ID), anyTask).meta({ description, minProperties });
const body = task('The task for each `item`, or in a `reduce` for each batch of `items`.');

/** Each kind of task, under the field that makes it one. */
export const taskSchemas = {
  prompt: promptTask,
  run: runTask,
  ask: askTask,
  value: valueTask,
  tasks: group.extend({ tasks: tasks("The group's tasks, by id.") }),
  checkpoint: checkpointTask,
  forEach: forEach.extend({ do: body }),
  reduce: reduce.extend({ do: body }),
  parallel: parallel.extend({ parallel: tasks('Branches, by ids of their own.') }),
  loop: loop.extend({ loop: tasks('The tasks of a round, by id. They can read `round` and `previous.ID`.') }),
  race: race.extend({ race: tasks('Competitors, by id. The first to be done wins.', 2) }),
  tournament: tournament.extend({
    tournament: tasks('Competitors, by id. All run, and a judge picks one.', 2),
    judge: task('The task that picks the winner. It can read `entries`.').optional(),
  }),
  plan: nesting.extend({
    plan: z
      .union([z.string().regex(/\S/), anyPlan])
      .describe("A plan to run as one task: a file's path, or the plan itself."),
  }),
  planner: planner.extend({ planner: task('A prompt, a command or a value whose answer is a plan to run.') }),
};

const planHead = settingsSchema.extend({
  inputs: inputs.optional(),
  moreInputs: v.flag.describe('Inputs that are not declared are taken too.').optional(),
  ...conclusionSchema.shape,
});

export const planSchema = planHead
  .extend({ tasks: tasks('Tasks by id. An id is unique in the plan, groups included.') })
  .meta({ title: 'Slipway plan' });

/** The JSON Schema of a plan file, for editors. */
export function planJsonSchema(): Record<string, unknown> {
  return z.toJSONSchema(planSchema, { io: 'input' });
}

/** A plan as it is written, in a file or in code. */
export interface PlanDocument extends z.input<typeof planHead> {
  tasks: Tasks;
}

type TaskDocument =
  | z.input<typeof promptTask | typeof runTask | typeof askTask | typeof checkpointTask>
  | z.input<typeof valueTask | typeof gateTask>
  | (z.input<typeof group> & { tasks: Tasks })
  | (z.input<typeof forEach | typeof reduce> & { do: TaskDocument })
  | (z.input<typeof parallel> & { parallel: Tasks })
  | (z.input<typeof loop> & { loop: Tasks })
  | (z.input<typeof race> & { race: Tasks })
  | (z.input<typeof tournament> & { tournament: Tasks; judge?: TaskDocument })
  | (z.input<typeof nesting> & { plan: string | PlanDocument })
  | (z.input<typeof planner> & { planner: TaskDocument });

type Tasks = { [id: string]: TaskDocument };
