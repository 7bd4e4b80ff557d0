import { RefusalError } from '../../engine/errors.ts';
import type { Run } from '../../engine/run/index.ts';
import { replanList } from '../../engine/text-edits/replan.ts';
import { requireText } from '../../formats/syntax/text.ts';
import { inFile } from '../editor.ts';
import type { Options } from '../options.ts';
import { describeSteered } from '../print/steered.ts';
import { show } from '../print/terminal.ts';
import { whatNext } from './answering.ts';

/** `file`, or `given` in its name, is the whole list as it is to be. */
export async function replanChecklist(
  run: Run,
  file: string,
  given: string | undefined,
  options: Options & { author?: string; dryRun?: boolean },
): Promise<void> {
  if (options.author === 'monitor') throw new RefusalError('A monitor cannot replan.');
  const text = given ?? (await requireText(file, { keepsBom: true }));
  const steered = await replanList(run, () => text, { dryRun: options.dryRun }).catch((error) => {
    throw inFile(error, run, file);
  });
  const next = steered.state === 'applied' ? `\n${whatNext(run)}` : '';
  show(options, steered, (view) => describeSteered(view) + next);
}
