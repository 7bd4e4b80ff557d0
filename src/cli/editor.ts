import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isNo } from '../engine/actions/people.ts';
import { PlanError, RefusalError } from '../engine/errors.ts';
import type { Run } from '../engine/run/index.ts';
import { liveText, steerByText } from '../engine/text-edits/editor.ts';
import { planFile } from '../engine/text-edits/list.ts';
import type { Steered } from '../engine/text-edits/steer.ts';
import { readText } from '../formats/syntax/text.ts';
import { ask, isAttended } from './ask.ts';
import { whatNext } from './commands/answering.ts';
import type { Options } from './options.ts';
import { describeSteered } from './print/steered.ts';
import { plain, say, show } from './print/terminal.ts';

/** Opens the live plan in the user's editor, and applies the difference. Whatever was typed and is not applied is kept. */
export async function editInEditor(run: Run, options: Options & { dryRun?: boolean }): Promise<void> {
  const editor = process.env.VISUAL || process.env.EDITOR || (isAttended() && 'vi');
  if (!editor)
    throw new RefusalError('There is no editor to open. Set VISUAL or EDITOR, or give the edit with --file.');
  const { text, extension } = await liveText(run);
  const drafts = join(run.layout.folder, 'drafts');
  mkdirSync(drafts, { recursive: true });
  const draft = join(mkdtempSync(join(drafts, 'edit-')), run.record.id + extension);
  writeFileSync(draft, text);

  let steered: Steered | undefined;
  try {
    while (!steered) {
      await open(editor, draft);
      const typed = (await readText(draft, { keepsBom: true })) ?? '';
      steered = await steerByText(run, text, typed, options.dryRun).catch((error) =>
        offerAgain(inFile(error, run, draft)),
      );
    }
    const next = steered.state === 'applied' ? `\n${whatNext(run)}` : '';
    show(options, steered, (view) => describeSteered(view) + next);
  } finally {
    const isSpent = steered && steered.state !== 'dry run' && steered.notes.length === 0;
    const isUntouched = (await readText(draft, { keepsBom: true }).catch(() => undefined)) === text;
    if (isSpent || isUntouched) rmSync(dirname(draft), { recursive: true, force: true });
    else say(plain(`What you typed is kept in ${draft}`));
  }
}

/** As for git, the editor is a shell line. The path stays an argument of its own. */
async function open(editor: string, file: string): Promise<void> {
  // Ctrl-C is the editor's to deal with. With --json, stdout is not for it.
  const ignore = () => {};
  process.on('SIGINT', ignore);
  const child = spawn('sh', ['-c', `${editor} "$@"`, 'sh', file], { stdio: ['inherit', 2, 'inherit'] });
  const [code, signal] = await once(child, 'exit').finally(() => process.off('SIGINT', ignore));
  if (code !== 0)
    throw new RefusalError(`The editor (${editor}) ended with ${signal ?? `status ${code}`}, so nothing was changed.`);
}

/** The text is read in the plan file's place, so that its paths hold, but its lines are the draft's. */
export function inFile(error: Error, run: Run, draft: string): Error {
  if (!(error instanceof PlanError)) return error;
  return new PlanError(error.problems.map((one) => (one.file === planFile(run) ? { ...one, file: draft } : one)));
}

async function offerAgain(error: Error): Promise<undefined> {
  if (!isAttended() || !(error instanceof PlanError || error instanceof RefusalError)) throw error;
  const reply = await ask(`${plain(error.message)}\nOpen it again? [Y/n] `);
  if (reply === undefined || isNo(reply)) throw new RefusalError('Nothing was changed.');
}
