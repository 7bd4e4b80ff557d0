import { findProject, type Project } from '../../engine/project/home.ts';
import { planFor } from '../../engine/project/settings.ts';
import type { Run } from '../../engine/run/index.ts';
import { createRun, type Request } from '../../engine/start/create.ts';
import { steerByFile } from '../../engine/text-edits/file.ts';
import { statusOf } from '../../engine/views/status.ts';
import {
  epicNamed,
  flagSettings,
  fleetWishOf,
  givenInputs,
  type PlanOptions,
  standInOf,
  validatorOf,
} from '../options.ts';
import { describeSteered } from '../print/edits.ts';
import { plain, say, warn } from '../print/terminal.ts';
import { confirmRepeat, runToContinue } from '../start/earlier.ts';
import { settle } from '../start/settle.ts';
import { begin, type DriveOptions, gainsPullRequest, resume, showGoingOn } from './driving.ts';

interface RunOptions extends PlanOptions, DriveOptions {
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
    const { openEpic, remember } = await import('../start/epic.ts');
    const opened = await openEpic(project, name, options);
    if ('earlier' in opened) return goOn(opened.earlier, options);
    const created = await create(project, { plan: opened.plan, isFile: false, epic: opened.record }, options);
    remember(created.run, opened.memory);
    return begin(created, options);
  }
  const plan = await planFor(project, file, flagSettings(options), givenInputs(options));
  const earlier = await runToContinue(project, plan, options, givenInputs(options));
  if (earlier) return goOn(earlier, options);
  if (options.id === undefined) await confirmRepeat(project, plan, options, givenInputs(options));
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

async function goOn(run: Run, options: RunOptions): Promise<void> {
  const { id } = run.record;
  // Fewer jobs can be had for one drive. More are ignored like any other setting.
  const jobs = !run.isDriven && (options.jobs ?? Infinity) <= run.record.jobs ? options.jobs : undefined;
  const flags = {
    ...flagSettings(options),
    ...(jobs && { jobs: undefined }),
    agentCommand: options.agentCommand,
    validator: options.nodeValidator,
    prEach: run.record.taskPullRequests ? undefined : options.prEach,
    verify: run.record.epic?.verify ? undefined : options.verify,
  };
  if (Object.values(flags).some((value) => value !== undefined) || options.cache === false)
    say(`Run ${id} keeps the settings that it started with, whatever the flags say.`);
  if (flags.prEach) say('--pr can still be added, for one pull request of the whole run.');
  if (run.record.epic) return resume(id, { ...options, jobs });
  const steered = await steerByFile(run, { isMeant: true });
  say(plain(describeSteered(steered)));
  if (!run.isDriven) return resume(id, { ...options, jobs });
  await gainsPullRequest(run, options);
  if (options.watch)
    warn(`another process drives run ${id}, so --watch has no effect. To watch the file, stop and resume it.`);
  showGoingOn(statusOf(run), options);
}
