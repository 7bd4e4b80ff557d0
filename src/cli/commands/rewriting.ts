import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { PlanError, RefusalError } from '../../engine/errors.ts';
import type { Run } from '../../engine/run/index.ts';
import { liveText, steerByText } from '../../engine/text-edits/editor.ts';
import { planFile } from '../../engine/text-edits/list.ts';
import { replanList } from '../../engine/text-edits/replan.ts';
import type { Steered } from '../../engine/text-edits/steer.ts';
import { readText, requireText } from '../../formats/syntax/text.ts';
import { confirm, isAttended } from '../ask.ts';
import type { Options } from '../options.ts';
import { describeSteered } from '../print/edits.ts';
import { lines, plain, say, show } from '../print/terminal.ts';
import { whatNext } from '../report.ts';

// Edits that are given as a changed text, and not as commands.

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
    showSteered(run, steered, options);
  } finally {
    const isSpent = steered && steered.state !== 'dry run' && steered.notes.length === 0;
    const isUntouched = (await readText(draft, { keepsBom: true }).catch(() => undefined)) === text;
    if (isSpent || isUntouched) rmSync(dirname(draft), { recursive: true, force: true });
    else say(plain(`What you typed is kept in ${draft}`));
  }
}

/** `file`, or `given` in its name, is the whole list as it is to be. */
export async function replanChecklist(
  run: Run,
  file: string,
  given: string | undefined,
  options: Options & { author?: string; dryRun?: boolean },
): Promise<void> {
  if (options.author === 'monitor') throw new RefusalError('A monitor cannot replan. Raise it with `slipway finding`.');
  const text = given ?? (await requireText(file, { keepsBom: true }));
  const steered = await replanList(run, () => text, { dryRun: options.dryRun }).catch((error) => {
    throw inFile(error, run, file);
  });
  showSteered(run, steered, options);
}

function showSteered(run: Run, steered: Steered, options: Options): void {
  show(options, steered, (view) => lines(describeSteered(view), view.state === 'applied' && whatNext(run)));
}

/** As for git, the editor is a shell line. The path stays an argument of its own. */
async function open(editor: string, file: string): Promise<void> {
  // Ctrl-C is the editor's to deal with. With --json, stdout is not for it.
  const ignore = () => {};
  process.on('SIGINT', ignore);
  const child = spawn('sh', ['-c', `${editor} "$@"`, 'sh', file], { stdio: ['inherit', 2, 'inherit'] });
  const [code, signal] = await once(child, 'exit').finally(() => process.off('SIGINT', ignore));
  if (code !== 0)
    throw new RefusalError(
      `The editor (${editor}) ended with ${signal ?? `status ${code}`}, so nothing was changed. To use another, set VISUAL.`,
    );
}

/** The text is read in the plan file's place, so that its paths hold, but its lines are the draft's. */
function inFile(error: Error, run: Run, draft: string): Error {
  if (!(error instanceof PlanError)) return error;
  return new PlanError(error.problems.map((one) => (one.file === planFile(run) ? { ...one, file: draft } : one)));
}

async function offerAgain(error: Error): Promise<undefined> {
  if (!isAttended() || !(error instanceof PlanError || error instanceof RefusalError)) throw error;
  if (!(await confirm(`${error.message}\nOpen it again?`, true))) throw new RefusalError('Nothing was changed.');
}
