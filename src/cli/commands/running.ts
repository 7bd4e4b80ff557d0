import { isYes, retryAll } from '../../engine/actions/people.ts';
import * as coordinator from '../../engine/drive/coordinator.ts';
import { detach } from '../../engine/drive/detach.ts';
import { RefusalError } from '../../engine/errors.ts';
import { hasPullRequest, sightingOf } from '../../engine/outside/github.ts';
import { findProject, type Project } from '../../engine/project/home.ts';
import { planFor, settingsFor, vet } from '../../engine/project/settings.ts';
import type { Run } from '../../engine/run/index.ts';
import { keyNotes } from '../../engine/start/cast.ts';
import { createRun, type Request } from '../../engine/start/create.ts';
import { earlierRun } from '../../engine/start/earlier.ts';
import { type Intent, type Terms, termsOf } from '../../engine/start/terms.ts';
import { steerByFile } from '../../engine/text-edits/file.ts';
import { statusOf } from '../../engine/views/status.ts';
import type { RunStatus } from '../../engine/views/types.ts';
import type { FullSettings } from '../../plan/defaults.ts';
import type { Settings } from '../../plan/plan.ts';
import type { Lock } from '../../system/lock.ts';
import { ask, isAttended } from '../ask.ts';
import { runToContinue } from '../continuing.ts';
import { EXIT } from '../exit.ts';
import {
  epicNamed,
  flagSettings,
  fleetWishOf,
  givenInputs,
  type Options,
  openRun,
  type PlanOptions,
  standInOf,
  validatorOf,
} from '../options.ts';
import { listSteps } from '../print/next.ts';
import { describeSteered } from '../print/steered.ts';
import { type Paint, painterFor, plain, say, show, warn } from '../print/terminal.ts';
import { joined } from '../print/words.ts';
import { reportRun } from '../report.ts';
import { driveAndWatch } from '../watch.ts';

interface DriveOptions extends Options {
  detach?: boolean;
  watch?: boolean;
  yes?: boolean;
  pr?: boolean;
}

export interface RunOptions extends PlanOptions, DriveOptions {
  id?: string;
  cache?: boolean;
  nodeValidator?: string;
  nodeValidatorTimeout?: number;
  continue?: boolean;
  remote?: string;
  workerTimeout?: number;
  trace?: boolean;
}

export async function run(file: string, options: RunOptions): Promise<void> {
  const project = await findProject(process.cwd());
  const name = epicNamed(file, options);
  if (name) {
    const { openEpic, remember } = await import('./epic.ts');
    const opened = await openEpic(project, name, options);
    if ('earlier' in opened) return goOn(opened.earlier, options);
    const created = await create(project, { plan: opened.plan, isFile: false, epic: opened.record }, options);
    remember(created.run, opened.memory);
    return begin(created, options);
  }
  const plan = await planFor(project, file, flagSettings(options), givenInputs(options));
  const earlier = await runToContinue(project, plan, options);
  if (earlier) return goOn(earlier, options);
  if (options.id === undefined) await confirmRepeat(earlierRun(project, plan), options);
  await begin(await create(project, { plan, isFile: true }, options), options);
}

async function create(project: Project, source: Pick<Request, 'plan' | 'isFile' | 'epic'>, options: RunOptions) {
  const [{ plan }, flags, inputs, standIn] = [source, flagSettings(options), givenInputs(options), standInOf(options)];
  const temporal = fleetWishOf(options);
  const destinations =
    (options.pr || options.prEach) &&
    (await (await import('../../github/pulls/destination.ts')).findDestinations(project, plan, flags, warn));
  return createRun(project, {
    ...source,
    ...destinations,
    settings: await settle({ project, plan, flags, standIn }, inputs, options),
    inputs,
    id: options.id,
    standIn,
    validator: validatorOf(options),
    temporal,
    isTraced: options.trace,
    ignoresCache: options.cache === false || undefined,
  });
}

async function begin({ run, charge }: { run: Run; charge: Lock }, options: RunOptions): Promise<void> {
  introduce(run, 'Run');
  for (const note of run.record.notes) say(`  ${plain(note)}`);
  await drive(run, charge, options);
}

export async function resume(id: string | undefined, options: DriveOptions & { retry?: boolean }): Promise<void> {
  const run = await openRun(id);
  if ((await gainsPullRequest(run, options)) && run.isDriven) return showGoingOn(statusOf(run), options);
  // Before anything starts to the old text. If the file is refused, the watch says why.
  const steered =
    options.watch &&
    !run.record.epic &&
    !run.isDriven &&
    (await steerByFile(run, { isMeant: false }).catch(() => undefined));
  if (steered && steered.changes.length + steered.notes.length > 0) say(plain(describeSteered(steered)));
  if (options.retry) await retryAll(run);
  const charge = await coordinator.takeCharge(run);
  introduce(run, 'Resuming');
  for (const note of run.record.temporal ? [] : keyNotes(run.agents)) say(`  ${note}`);
  await drive(run, charge, options);
}

export async function stop(id: string | undefined, options: Options): Promise<void> {
  const run = await openRun(id);
  await coordinator.stop(run);
  await reportRun(run, options, 'summary');
}

async function gainsPullRequest(run: Run, { pr }: DriveOptions): Promise<boolean> {
  if (!pr || !(await (await import('../../github/pulls/destination.ts')).addPullRequest(run, warn))) return false;
  say(`Run ${run.record.id} gets a pull request when it comes to rest.`);
  return true;
}

async function goOn(run: Run, options: RunOptions): Promise<void> {
  const { id } = run.record;
  const flags = {
    ...flagSettings(options),
    agentCommand: options.agentCommand,
    input: options.input,
    validator: options.nodeValidator,
    prEach: run.record.taskPullRequests ? undefined : options.prEach,
    verify: run.record.epic?.verify ? undefined : options.verify,
  };
  if (Object.values(flags).some((value) => value !== undefined) || options.cache === false)
    say(`Run ${id} keeps the settings and inputs that it started with, whatever the flags say.`);
  if (run.record.epic) return resume(id, options);
  const steered = await steerByFile(run, { isMeant: true });
  say(plain(describeSteered(steered)));
  if (!run.isDriven) return resume(id, options);
  await gainsPullRequest(run, options);
  if (options.watch) say(`Warning: another process drives run ${id}, so --watch has no effect here.`);
  showGoingOn(statusOf(run), options);
}

async function confirmRepeat(earlier: ReturnType<typeof earlierRun>, { yes }: RunOptions): Promise<void> {
  if (!earlier) return;
  const { isLive, advice } = earlier;
  if (!isLive && (yes || !isAttended())) return say(`Warning: this run does every open task again. ${advice}`);
  if (!isLive && isYes((await ask(`${advice}\nDo every open task again, in a new run? [y/N] `)) ?? '')) return;
  throw new RefusalError(
    `${isLive ? advice : 'Nothing was started.'} For a second run all the same, name it with --id.`,
  );
}

/** Nothing that is proposed is taken without a person's word. */
async function settle(intent: Intent, inputs: Record<string, string>, { yes }: RunOptions): Promise<FullSettings> {
  const given = await settingsFor(intent.project, intent.plan, intent.flags);
  // Every fault is told at once, and before any question.
  vet(intent.plan, given, inputs, intent.standIn !== undefined);
  const terms = await termsOf(intent);
  const { allow = [] } = terms.proposed;
  if (yes) {
    if (allow.length > 0) say(plain(`Agents may also run: ${allow.join(', ')}`));
    return terms.settings;
  }
  if (isAttended() && terms.agents.length > 0) return (await import('../screen.ts')).agreeOn(intent, terms, inputs);
  if (isAttended()) return { ...given, ...(await offer(terms.proposed)) };
  if (allow.length > 0) {
    const some = `${allow.slice(0, 2).join(', ')}${allow.length > 2 ? ` and ${allow.length - 2} more` : ''}`;
    say(plain(`No command is allowed besides setup and check. --yes allows ${some}; --allow names your own.`));
  }
  return given;
}

/** For a plan that pays no agent. */
async function offer(obvious: Terms['proposed']): Promise<Settings> {
  const chosen: Settings = {};
  for (const step of ['setup', 'check'] as const) {
    const command = obvious[step];
    if (!command) continue;
    const reply = await ask(`No ${step} was given. Use "${command}"? [Y/n] `);
    chosen[step] = reply === '' || (reply !== undefined && isYes(reply)) ? command : false;
  }
  return chosen;
}

function introduce({ record }: Run, verb: string): void {
  const { id, plan, agents, jobs, check, landing, pullRequest, epic } = record;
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
  await (options.detach ? detach(run, charge, { watch }) : driveAndWatch(run, charge, options));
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

function showGoingOn(now: RunStatus, options: Options): void {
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
