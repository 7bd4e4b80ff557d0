import { retryAll } from '../../engine/actions/people.ts';
import * as coordinator from '../../engine/drive/coordinator.ts';
import { detach } from '../../engine/drive/detach.ts';
import { RefusalError } from '../../engine/errors.ts';
import { hasPullRequest, sightingOf } from '../../engine/outside/github.ts';
import { requestReview } from '../../engine/review/request.ts';
import type { Run } from '../../engine/run/index.ts';
import { keyNotes } from '../../engine/start/cast.ts';
import { steerByFile } from '../../engine/text-edits/file.ts';
import { statusOf } from '../../engine/views/status.ts';
import type { RunStatus } from '../../engine/views/types.ts';
import type { Lock } from '../../system/lock.ts';
import { EXIT } from '../exit.ts';
import { type Options, openRun } from '../options.ts';
import { describeSteered } from '../print/edits.ts';
import { listSteps } from '../print/report/next.ts';
import { type Paint, painterFor, plain, say, show, warn } from '../print/terminal.ts';
import { joined } from '../print/words.ts';
import { reportRun } from '../report.ts';
import { mentionChanges } from '../start/earlier.ts';
import { driveAndWatch } from '../watch.ts';

export interface DriveOptions extends Options {
  detach?: boolean;
  watch?: boolean;
  yes?: boolean;
  pr?: boolean;
  /** For this drive alone. */
  jobs?: number;
}

export async function begin({ run, charge }: { run: Run; charge: Lock }, options: DriveOptions): Promise<void> {
  introduce(run, 'Run');
  for (const note of run.record.notes) say(`  ${plain(note)}`);
  // A new run has taken `--jobs` as its own, as far as `maxJobs` lets it.
  await drive(run, charge, { ...options, jobs: undefined });
}

export async function resume(id: string | undefined, options: DriveOptions & { retry?: boolean }): Promise<void> {
  const run = await openRun(id);
  const { jobs = run.record.jobs } = options;
  if (!(Number.isInteger(jobs) && jobs >= 1)) throw new RefusalError('--jobs is a whole number, 1 or more.');
  if (jobs > run.record.jobs)
    throw new RefusalError(
      `Run ${run.record.id} started with --jobs ${run.record.jobs}, and can only go on with that many or fewer. For more, start a new run.`,
    );
  if ((await gainsPullRequest(run, options)) && run.isDriven) return showGoingOn(statusOf(run), options);
  // Before anything starts to the old text. If the file is refused, the watch says why.
  const steered =
    options.watch &&
    !run.record.epic &&
    !run.isDriven &&
    (await steerByFile(run, { isMeant: false }).catch(() => undefined));
  if (steered && steered.changes.length + steered.notes.length > 0) say(plain(describeSteered(steered)));
  if (!options.watch) await mentionChanges(run);
  if (options.retry) await retryAll(run);
  const charge = await coordinator.takeCharge(run);
  introduce(run, 'Resuming', jobs);
  for (const note of run.record.temporal ? [] : keyNotes(run.agents)) say(`  ${note}`);
  await drive(run, charge, options);
}

export async function stop(id: string | undefined, options: Options): Promise<void> {
  const run = await openRun(id);
  await coordinator.stop(run);
  await reportRun(run, options, 'summary');
}

export async function review(id: string | undefined, options: DriveOptions): Promise<void> {
  const run = await openRun(id);
  await requestReview(run);
  if (!run.isDriven) return resume(run.record.id, options);
  show(options, statusOf(run), (status) => `Run ${status.run} is under way, and will end with a review.`);
}

export async function gainsPullRequest(run: Run, { pr }: DriveOptions): Promise<boolean> {
  if (!pr || !(await (await import('../../github/pulls/destination.ts')).addPullRequest(run, warn))) return false;
  say(`Run ${run.record.id} gets a pull request when it comes to rest.`);
  return true;
}

function introduce({ record }: Run, verb: string, jobs = record.jobs): void {
  const { id, plan, agents, check, landing, pullRequest, epic } = record;
  const cast = agents.length > 0 && `agent: ${agents.map(({ name }) => name).join(', ')}`;
  const facts = joined(
    cast,
    `jobs: ${jobs}`,
    landing?.setup && `setup: ${landing.setup.command}`,
    check && `check: ${check}`,
    pullRequest && `pull request: ${pullRequest.repo}`,
    record.sandbox && 'in a sandbox',
    record.temporal && `on the workers of ${record.temporal.address}`,
    epic?.eachStory && 'a pull request for each story',
    epic?.verify && 'Verify commands run',
  );
  say(
    `${painterFor(process.stderr)('bold', `${verb} ${id}`)}${plain(`: ${plan}${landing && !epic?.eachStory ? ` → ${landing.branch}` : ''}\n  ${facts}`)}`,
  );
}

async function drive(run: Run, charge: Lock, options: DriveOptions): Promise<void> {
  // Nobody waits for the end of a run in the background, so an epic's stays for what people do on GitHub.
  const watch = options.watch || run.record.epic !== undefined;
  await (options.detach ? detach(run, charge, { watch, jobs: options.jobs }) : driveAndWatch(run, charge, options));
  say('');
  const now = options.detach ? statusOf(run) : undefined;
  if (now?.status === 'running') return showGoingOn(now, options);
  // An epic's follower has published it already.
  if (hasPullRequest(run) && !options.detach && !run.record.epic)
    await (await import('../../github/pulls/publish.ts')).publish(run, warn);
  const { status, pullRequest } = await reportRun(run, options, 'summary');
  const { problem } = sightingOf(run);
  const isDone = status === 'done' && !pullRequest?.problem && !problem;
  process.exitCode = isDone ? EXIT.done : status === 'waiting' && !problem ? EXIT.waiting : EXIT.notDone;
}

export function showGoingOn(now: RunStatus, options: Options): void {
  const steps = (paint: Paint) =>
    listSteps(
      [
        [`status ${now.run}`, 'see how far it is'],
        [`stop ${now.run}`, 'stop it'],
      ],
      paint,
    );
  show(options, now, (_, paint) => `Run ${now.run} goes on in the background.\n\n${steps(paint)}`);
}
