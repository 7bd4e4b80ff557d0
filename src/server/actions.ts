import * as z from 'zod';
import * as people from '../engine/actions/people.ts';
import { requireCard } from '../engine/board/cards.ts';
import { folderFor } from '../engine/board/whereabouts.ts';
import { stop } from '../engine/drive/coordinator.ts';
import { goOn } from '../engine/drive/detach.ts';
import { editRun } from '../engine/edits/index.ts';
import { fieldsFromWords } from '../engine/edits/nodes.ts';
import { RefusalError } from '../engine/errors.ts';
import type { Run } from '../engine/run/index.ts';
import { readValue } from '../formats/read.ts';

const text = z.string().regex(/\S/, 'may not be empty');
const amount = z.number().positive().optional();
const words = z.strictObject({ id: text, prompt: text.optional(), needs: z.array(text).optional() });

function action<Shape extends z.ZodRawShape>(
  shape: Shape,
  act: (run: Run, body: z.output<z.ZodObject<Shape>>) => Promise<unknown>,
) {
  return async (run: Run, body: unknown): Promise<unknown> => {
    const { data, error } = z.strictObject(shape).safeParse(body);
    if (error) throw new RefusalError(z.prettifyError(error));
    return (await act(run, data)) ?? {};
  };
}

/** A run at rest would only store what it is told, so it is set going. One that was told to stop stays so. */
async function tell<Reply>(run: Run, say: () => Promise<Reply>): Promise<Reply> {
  const folder = await folderFor(run);
  const reply = await say();
  if (!run.state.stopped) await goOn(run, folder);
  return reply;
}

/** What a page can do to a run, by the last part of its route. */
export const actions = {
  answer: action(
    {
      stamp: text,
      text: z.string().optional(),
      decision: z.enum(['approve', 'reject']).optional(),
      as: text.optional(),
    },
    (run, { stamp, text, decision, as }) =>
      tell(run, async () => {
        const { task = '' } = requireCard(run, stamp);
        await people.respond(run, task, { text, decision }, { by: as, generation: run.task(task).generation });
      }),
  ),

  retry: action({ task: text, stamp: text.optional() }, (run, { task, stamp }) =>
    tell(run, async () => {
      if (stamp) requireCard(run, stamp);
      await people.retry(run, task);
    }),
  ),

  grant: action(
    {
      stamp: text.optional(),
      task: text.optional(),
      usd: amount,
      tokens: amount,
      calls: amount,
      rounds: amount,
      sendBacks: amount,
    },
    (run, { stamp, ...grant }) =>
      tell(run, async () => {
        if (stamp) requireCard(run, stamp);
        await people.grant(run, grant);
      }),
  ),

  edit: action(
    {
      commands: z.array(z.looseObject({ words: words.optional() })),
      dryRun: z.boolean().optional(),
      stamp: text.optional(),
    },
    async (run, { commands, dryRun, stamp }) => {
      if (stamp) requireCard(run, stamp);
      const written = await Promise.all(commands.map((command) => spelledOut(run, command)));
      const edit = () => editRun(run, { version: 1, commands: written }, { dryRun });
      return dryRun ? edit() : tell(run, edit);
    },
  ),

  stop: action({}, (run) => stop(run)),

  resume: action({}, async (run) => {
    if (run.isDriven) return;
    run.refresh();
    const { version } = run;
    await goOn(run, await folderFor(run));
    if (run.version === version && !run.isDriven)
      throw new RefusalError('The run cannot be resumed from here. Go on from the program that started it.');
  }),
};

/** A form gives a task as `words`, and further fields as YAML. */
async function spelledOut(
  run: Run,
  { words: given, ...command }: { words?: z.output<typeof words>; [field: string]: unknown },
) {
  for (const field of ['node', 'amend', 'sections']) {
    const value = command[field];
    if (typeof value === 'string') command[field] = value.trim() ? await readValue(field, value) : undefined;
  }
  if (!given) return command;
  if (!z.looseObject({}).nullish().safeParse(command.node).success)
    throw new RefusalError("A task's further fields are a mapping, such as `retries: 2`.");
  return {
    ...command,
    node: { ...(command.node as object), id: given.id, ...(await fieldsFromWords(run, given.prompt, given.needs)) },
  };
}
