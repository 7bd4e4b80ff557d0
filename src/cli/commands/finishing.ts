import { accept as acceptRun } from '../../engine/actions/accept.ts';
import { type Cleaned, clean as cleanRun } from '../../engine/actions/clean.ts';
import { statusOf } from '../../engine/views/status.ts';
import { allRuns, type Options, openRun } from '../options.ts';
import { progressOf, uncheckedWork } from '../print/report.ts';
import { count, show } from '../print/terminal.ts';

export async function accept(id: string | undefined, options: Options): Promise<void> {
  const run = await openRun(id);
  const accepted = await acceptRun(run, process.cwd());
  const status = statusOf(run);
  show(options, accepted, ({ how, commit, edited }) =>
    [
      how === 'nothing new'
        ? `Your branch already has all of ${status.branch}.`
        : `Your branch now has ${status.branch}, by a ${how}, at ${commit.slice(0, 7)}.`,
      how === 'merge' && status.check && 'You had commits of your own, so run the check on the result.',
      edited.length > 0 && `Your own edits to ${edited.join(', ')} are still there, uncommitted.`,
      status.status !== 'done' && `The run is not finished: ${progressOf(status)}.`,
      uncheckedWork(status),
    ]
      .filter(Boolean)
      .join('\n'),
  );
}

export async function clean(id: string | undefined, options: Options): Promise<void> {
  const cleaned: Cleaned[] = [];
  for (const run of id === undefined ? await allRuns(true) : [await openRun(id)])
    cleaned.push(await cleanRun(run, id !== undefined));
  show(options, cleaned, (view) => {
    const lines = view.flatMap(({ run, skipped, worktrees, refs, kept }) => [
      ...(skipped ? [`${run}: left as it is, because ${skipped}`] : []),
      ...(worktrees + refs.length > 0
        ? [`${run}: removed ${count(worktrees, 'worktree')} and ${count(refs.length, 'ref')}`]
        : []),
      ...kept.map((ref) => `${run}: kept ${ref}, whose work has not landed`),
    ]);
    return lines.join('\n') || 'Nothing to remove.';
  });
}
