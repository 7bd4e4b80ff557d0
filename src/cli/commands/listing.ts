import { keptOverview, type Overview, overviewOf } from '../../engine/views/overview.ts';
import { allRuns, type Options, openRun } from '../options.ts';
import { show, widest } from '../print/terminal.ts';
import { cost, joined, progressIn } from '../print/words.ts';

const rowOf = ({ done, total, usage, ...rest }: Overview) => ({
  ...rest,
  progress: progressIn({ done, total }),
  usage,
});

function line({ run, status, startedAt, progress, usage, plan }: ReturnType<typeof rowOf>, width = 0): string {
  const when = new Date(startedAt).toLocaleString('sv', { dateStyle: 'short', timeStyle: 'short' });
  return `${run.padEnd(width)}  ${status.padEnd(7)}  ${when}  ${joined(progress, cost(usage), plan)}`;
}

export async function list(options: Options): Promise<void> {
  const runs = (
    await Promise.all((await allRuns({ read: (run) => keptOverview(run) ?? run.state })).map(overviewOf))
  ).map(rowOf);
  const width = widest(runs.map(({ run }) => run));
  show(
    options,
    runs,
    (rows) =>
      rows.map((row) => line(row, width)).join('\n') || 'There is no run here yet. Start one with `slipway run PLAN`.',
  );
}

export async function summary(id: string | undefined, options: Options): Promise<void> {
  show(options, rowOf(await overviewOf(await openRun(id))), (row) => line(row));
}
