import { text as textOf } from 'node:stream/consumers';
import { type Edited, editRun } from '../../engine/edits/index.ts';
import { fieldsFromWords } from '../../engine/edits/nodes.ts';
import { livePlan } from '../../engine/edits/plans.ts';
import { sectionsIn } from '../../engine/edits/revisions.ts';
import { RefusalError } from '../../engine/errors.ts';
import type { Run } from '../../engine/run/index.ts';
import { readValue } from '../../formats/read.ts';
import { type Options, openRun } from '../options.ts';
import { describeEdited } from '../print/edits.ts';
import { lines, show } from '../print/terminal.ts';
import { whatNext } from '../report.ts';

interface EditOptions extends Options {
  author?: string;
  dryRun?: boolean;
  inAnyOrder?: boolean;
}

const valueIn = async (file: string) => readValue(file, file === '-' ? await textOf(process.stdin) : undefined);

export async function edit(id: string | undefined, options: EditOptions & { file?: string }): Promise<void> {
  const run = await openRun(id ?? options.run);
  if (options.file === undefined) {
    if (options.author === 'monitor')
      throw new RefusalError('A monitor cannot rewrite the plan. Give an envelope with --file.');
    return (await import('./rewriting.ts')).editInEditor(run, options);
  }
  const envelope = await valueIn(options.file);
  const signed = options.author ? { ...(envelope as object), author: options.author } : envelope;
  showEdited(run, await editRun(run, signed, options), options);
}

/** What a verb of its own stands for, as one envelope. */
export async function send(commands: object[], options: EditOptions): Promise<void> {
  const run = await openRun(options.run);
  showEdited(run, await editRun(run, { version: 1, author: options.author, commands }, options), options);
}

interface AddOptions extends EditOptions {
  file?: string;
  needs?: string[];
  group?: string;
}

export async function add(id: string, prompt: string | undefined, options: AddOptions): Promise<void> {
  const { file, needs, group } = options;
  if ((file === undefined) === (prompt === undefined))
    throw new RefusalError(
      'Give either a prompt or --file after the new id, as in: slipway add lint "Mend the lint errors."',
    );
  const fields = file === undefined ? {} : ((await valueIn(file)) as object);
  const words = await fieldsFromWords(await openRun(options.run), prompt, needs);
  await send([{ op: 'add', node: { ...fields, id, ...words }, group }], options);
}

export const replace = async (id: string, options: EditOptions & { as: string }): Promise<void> =>
  send([{ op: 'retry', id, node: await valueIn(options.as) }], options);

export async function drop(ids: string[], options: EditOptions & { withDependents?: boolean }): Promise<void> {
  const dependents = options.withDependents ? 'drop' : 'detach';
  await send(
    ids.map((id) => ({ op: 'drop', id, dependents })),
    { ...options, inAnyOrder: true },
  );
}

export async function requeue(ids: string[], options: EditOptions & { amend?: string }): Promise<void> {
  const amend = options.amend && (await valueIn(options.amend));
  await send(
    ids.map((id) => ({ op: 'requeue', id, amend })),
    options,
  );
}

export async function replan(file: string, options: EditOptions): Promise<void> {
  const run = await openRun(options.run);
  const text = file === '-' ? await textOf(process.stdin) : undefined;
  if (run.record.landing?.checklist && !run.record.landing.checklist.status)
    return (await import('./rewriting.ts')).replanChecklist(run, file, text, options);
  await send([{ op: 'replan', sections: await sectionsIn(file, text, run.record, livePlan(run)) }], options);
}

function showEdited(run: Run, edited: Edited, options: Options): void {
  show(options, edited, (view) => lines(describeEdited(view), view.state !== 'dry run' && whatNext(run)));
}
