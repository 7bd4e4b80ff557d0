import { accept as acceptRun } from '../../engine/actions/accept.ts';
import { type Cleaned, clean as cleanRun, requireForgettable } from '../../engine/actions/clean.ts';
import { RefusalError } from '../../engine/errors.ts';
import { tallyOf } from '../../engine/views/overview.ts';
import { statusOf } from '../../engine/views/status.ts';
import { allRuns, type Options, openRun } from '../options.ts';
import { uncheckedWork } from '../print/report/index.ts';
import { count, lines, show } from '../print/terminal.ts';
import { progressIn } from '../print/words.ts';
import { whatNext } from '../report.ts';

export async function accept(id: string | undefined, options: Options): Promise<void> {
  const run = await openRun(id);
  const accepted = await acceptRun(run, process.cwd());
  const status = statusOf(run);
  const hasWork = [...status.tasks, ...status.parts, ...status.dropped, ...status.checks].some((task) => task.onBranch);
  show(options, accepted, ({ how, commit, edited }) =>
    lines(
      how === 'nothing new'
        ? `Your branch already has all of ${status.branch}.`
        : `Your branch now has ${status.branch}, by a ${how}, at ${commit.slice(0, 7)}.`,
      how !== 'nothing new' && !hasWork && "No task has landed, so that is only the plan's own files.",
      how === 'merge' && status.check && 'You had commits of your own, so run the check on the result.',
      edited.length > 0 && `Your own edits to ${edited.join(', ')} are still there, uncommitted.`,
      status.status !== 'done' &&
        `The run is not finished: ${progressIn(tallyOf(run))}, and it is ${status.status}. Accept again once more has landed.`,
      uncheckedWork(status),
      status.status !== 'done' && whatNext(run),
    ),
  );
}

export async function clean(id: string | undefined, options: Options & { forget?: boolean }): Promise<void> {
  const { forget } = options;
  if (forget && id === undefined) throw new RefusalError('Name the run to forget. `slipway list` shows them all.');
  const cleaned: Cleaned[] = [];
  for (const run of id === undefined ? await allRuns({ withDrafts: true }) : [await openRun(id)]) {
    if (forget) requireForgettable(run, await allRuns());
    cleaned.push(await cleanRun(run, { evenIfStopped: id !== undefined, forget }));
  }
  show(options, cleaned, (view) => view.flatMap(describeCleaned).filter(Boolean).join('\n') || 'Nothing to remove.');
}

const describeCleaned = ({ run, skipped, worktrees, refs, kept, forgotten }: Cleaned) => [
  skipped && `${run}: left as it is, because ${skipped}`,
  worktrees + refs.length > 0 && `${run}: removed ${count(worktrees, 'worktree')} and ${count(refs.length, 'ref')}`,
  ...kept.map((ref) => `${run}: kept ${ref}, which may hold work that has not landed`),
  forgotten && `${run}: deleted its journal and logs`,
];
