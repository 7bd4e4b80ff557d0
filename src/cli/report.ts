import { findProject, type Project } from '../engine/project/home.ts';
import { offersReview } from '../engine/review/status.ts';
import { Run } from '../engine/run/index.ts';
import { neverStarted } from '../engine/run/standing.ts';
import { tallyOf } from '../engine/views/overview.ts';
import { briefStatusOf, ownTrouble, statusOf } from '../engine/views/status.ts';
import type { RunStatus } from '../engine/views/types.ts';
import { ownReason } from '../engine/views/why.ts';
import type { Options } from './options.ts';
import { describeReport, type Report } from './print/report/index.ts';
import type { Detail } from './print/report/section.ts';
import { printJson, show } from './print/terminal.ts';

export async function reportRun(run: Run, options: Options, detail: Detail): Promise<RunStatus> {
  let project: Project | undefined;
  const status = statusOf(run);
  if (status.status === 'running') {
    const { timeLeftReader } = await import('../engine/forecast/time-left.ts');
    project = await findProject(process.cwd());
    status.secondsLeft = timeLeftReader(project, run)();
  }
  if (options.json) {
    printJson(status);
    return status;
  }
  const unfinished = [...status.tasks, ...status.parts, ...status.checks].filter((task) => task.status !== 'done');
  const report: Report = {
    ...status,
    tally: tallyOf(run),
    reasons: unfinished.map(({ id }) => [id, ownReason(run, run.task(id))]),
    showsOutput:
      run.hasOwnOutput ||
      (status.status === 'done' && !status.epic && !status.tasks.concat(status.parts).some((task) => task.commit)),
    isFaultOfPlan: ownTrouble(run.state) !== undefined,
    neverStarted: neverStarted(run),
    offersReview: status.status === 'done' && offersReview(run),
    stillWorking:
      status.status === 'stopped'
        ? [...run.state.attempting].filter((node) => run.isAttempting(node) || run.isAway(node)).length
        : 0,
    isLatest: !run.isDraft && Run.open(project ?? (await findProject(process.cwd()))).record.id === status.run,
  };
  show(options, report, (view, paint) => describeReport(view, { paint, detail }));
  return status;
}

/** The one line after an answer or an edit. */
export function whatNext(run: Run): string {
  const { status, run: id } = briefStatusOf(run);
  return status === 'stopped' || status === 'waiting'
    ? `Go on with: slipway resume ${id}`
    : `See the run with: slipway status ${id}`;
}
