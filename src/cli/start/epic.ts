import { RefusalError } from '../../engine/errors.ts';
import type { Project } from '../../engine/project/home.ts';
import type { Run } from '../../engine/run/index.ts';
import type { IssueName } from '../../formats/mandrel/references.ts';
import {
  type EpicTerms,
  makeReady,
  type Prepared,
  prepare,
  unfinishedRun,
  unmergedRun,
} from '../../github/delivery/start.ts';
import type { EpicOptions } from '../options.ts';
import { warn } from '../print/terminal.ts';

export { remember } from '../../github/delivery/memory.ts';

function termsOf({ verify, prEach, autoMerge, checkIdle = 30 }: EpicOptions): EpicTerms {
  if (!(checkIdle > 0 && checkIdle < Infinity)) throw new RefusalError('--check-idle is a number of minutes, above 0.');
  if (autoMerge && !prEach) throw new RefusalError('--auto-merge goes with --pr-each. Add that, or leave it out.');
  return { verify, eachStory: prEach ? (autoMerge ? 'auto' : 'wait') : undefined, idleMinutes: checkIdle };
}

export const readEpic = (project: Project, name: IssueName, options: EpicOptions): Promise<Prepared> =>
  prepare(project, name, termsOf(options), warn);

/** The run that goes on with the epic, or all that a new one needs. */
export async function openEpic(
  project: Project,
  name: IssueName,
  options: EpicOptions & { id?: string },
): Promise<{ earlier: Run } | Prepared> {
  const isMeant = (run: Run | undefined) => run && (options.id ?? run.record.id) === run.record.id && run;
  const unfinished = isMeant(unfinishedRun(project, name));
  if (unfinished) return { earlier: unfinished };
  const prepared = await readEpic(project, name, options);
  const unmerged = isMeant(await unmergedRun(project, prepared.epic));
  return unmerged ? { earlier: unmerged } : makeReady(project, prepared, warn);
}
