import * as z from 'zod';
import { checkAt } from './settings.ts';
import { container } from './tasks.ts';
import * as v from './values.ts';

// The fields that hold tasks are added in ../schema.ts, where the schema refers to itself.

const containerWith = <Shape extends z.ZodRawShape>(options: Shape) => container.extend(v.fields(options).shape);

const items = z.union([v.text, z.array(z.unknown())], { error: 'a list, or a bare CEL expression that gives one' });

export const group = containerWith({
  atomic: v.flag.describe("The group's tasks land together as one commit, or not at all."),
  checkAt,
});

export const forEach = containerWith({
  as: v.text.describe('The variable that holds the item. By default `item`.'),
}).extend({ forEach: items.describe('A list, or a bare CEL expression that gives one. `do` runs for each item.') });

export const reduce = containerWith({
  batch: v.count(2).describe('Makes it a tree, with this many items in a call.'),
}).extend({ reduce: items.describe('A list, or a bare CEL expression that gives one. `do` gets it as `items`.') });

const REPO = 'a mapping with `name`, such as { name: api, base: main }';
const repo = {
  name: v.text.describe('A name from `repos`.'),
  base: v.text.describe("The branch that the work starts from. By default the repository's main one.").optional(),
  branch: v.text.describe('The branch for the work. One that exists is continued.').optional(),
  resume: z
    .union([v.flag, v.text], { error: 'true, or a commit' })
    .describe('The branch has to exist, and to hold this commit if one is given.')
    .optional(),
  merge: v.flag.describe('The work is merged into the base at the end.').optional(),
  pullRequest: v
    .oneOf('open', 'wait', 'auto', 'direct')
    .describe(
      'With --pr, the branch becomes a pull request. It is left open, waited for, merged when green, or at once.',
    )
    .optional(),
  description: v.text.describe('What stands at the top of that pull request.').optional(),
};

export const parallel = containerWith({
  repo: v.mapping(repo, REPO).describe('Its tasks work on a branch of another repository.'),
});

export const loop = containerWith({
  until: v.text.describe('A bare CEL expression. The loop ends after a round in which it is true.'),
  rounds: v.count(1).describe('The most rounds. By default 5.'),
  converge: v.flag.describe("It also ends when a round's output is that of the round before."),
  atLimit: v
    .oneOf('block', 'done', 'fail')
    .describe('What it does after its last round. By default `block`, or `done` with neither `until` nor `converge`.'),
});

export const race = containerWith({
  cancelLosers: v.flag.describe('With `false`, the other competitors go on after one has won.'),
});

export const tournament = containerWith({
  combine: v.flag.describe("The judge's own answer and work are the outcome."),
});

export const nesting = containerWith({
  with: v.anyMapping.describe("The inner plan's inputs. Text may hold `${{ }}`."),
  listAs: v.textOrEmpty.describe("Lists the inner plan's tasks among the run's own, with this in front of their ids."),
});

export const planner = nesting.extend(
  v.fields({
    maxTasks: z
      .int({ error: 'a whole number from 1 to 100' })
      .min(1)
      .max(100)
      .describe('The most tasks that the written plan may have. By default 50.'),
    format: v.text.describe('The format that the plan is written in. By default the native one.'),
    formatOptions: v.anyMapping.describe("For that format's reader."),
  }).shape,
);
