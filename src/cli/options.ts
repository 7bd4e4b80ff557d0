import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { PlanError, RefusalError } from '../engine/errors.ts';
import type { FleetWish } from '../engine/machines/terms.ts';
import { findProject, type Project, runIds } from '../engine/project/home.ts';
import { ifReadable, Run } from '../engine/run/index.ts';
import { type IssueName, parseIssueName } from '../formats/mandrel/references.ts';
import type { Settings } from '../plan/plan.ts';
import { parseBudget } from './budget.ts';
import { shellWord, warn } from './print/terminal.ts';

export interface Options {
  json?: boolean;
  run?: string;
}

/** The flags that are settings by the same name. */
const SETTINGS = [
  ...(['agent', 'model', 'effort', 'setup', 'check', 'copy', 'allow', 'newProject', 'jobs', 'notify'] as const),
  ...(['order', 'redSection', 'solo', 'tasksPerAgent', 'boxesPerTurn', 'maxFailures', 'review'] as const),
  ...(['stopAtLimit', 'fallback', 'sandbox', 'protect', 'sign'] as const),
  ...(['only', 'skip', 'until', 'optional', 'pause'] as const),
];

/** The flags that only an epic takes. */
export interface EpicOptions {
  verify?: boolean;
  prEach?: boolean;
  autoMerge?: boolean;
  checkIdle?: number;
}

const NO_EPIC = 'there is no such file; for an epic, write OWNER/REPO#NUMBER or its address';

/** The epic that a PLAN names, unless a file has that name. */
export function epicNamed(
  argument: string,
  { verify, prEach, autoMerge, checkIdle }: EpicOptions,
): IssueName | undefined {
  const name = existsSync(argument) ? undefined : parseIssueName(argument);
  if (!name && !existsSync(argument) && /#|(^|\/)\d+$/.test(argument))
    throw new PlanError([{ file: argument, line: 1, message: NO_EPIC }]);
  if (!name && (verify ?? prEach ?? autoMerge ?? checkIdle) !== undefined)
    throw new RefusalError('--verify, --pr-each, --auto-merge and --check-idle go with an epic, as in OWNER/REPO#100.');
  return name;
}

export interface PlanOptions extends Options, EpicOptions, Pick<Settings, (typeof SETTINGS)[number]> {
  agentCommand?: string;
  temporal?: string;
  budget?: string[];
  fullPermissions?: boolean;
  input?: string[];
}

export async function openRun(id: string | undefined): Promise<Run> {
  const project = await findProject(process.cwd());
  if (id !== undefined && !runIds(project).includes(id)) refuseOtherName(project, id);
  return Run.open(project, id);
}

/** A plan's path and a task's id are easily given in a run's place. */
function refuseOtherName(project: Project, name: string): void {
  const runs = Run.all(project);
  const { id } = runs.find(({ record }) => resolve(record.cwd, record.plan) === resolve(name))?.record ?? {};
  if (id) throw new RefusalError(`${name} is a plan, not a run. Name its latest run, ${id}, in its place.`);
  if (ifReadable(() => runs[0]?.state.nodes.has(name)))
    throw new RefusalError(`${name} is a task, not a run. Leave it out, or see \`slipway why ${shellWord(name)}\`.`);
}

/** The repository's runs. One that `read` finds unreadable gets a warning. */
export async function allRuns({ withDrafts = false, read = (run: Run): unknown => run.state } = {}): Promise<Run[]> {
  const skips = (error: Error) => warn(error.message);
  return Run.all(await findProject(process.cwd()), { withDrafts, skips }).filter((run) =>
    ifReadable(() => read(run), skips),
  );
}

export function flagSettings(options: PlanOptions): Settings {
  // An unset shell variable must not turn the check off, or an agent into one that does nothing.
  const empty = (['agent', 'agentCommand', 'setup', 'check', 'notify'] as const).find(
    (name) => String(options[name]).trim() === '',
  );
  const blank = (['only', 'skip', 'until'] as const).find((name) => options[name]?.includes(''));
  if (blank) throw new RefusalError(`--${blank} has an empty name. Give an id, a range, a section or a story.`);
  if (empty)
    throw new RefusalError(`--${empty.replace('Command', '-command')} is empty. Give it a value, or leave it out.`);
  return {
    ...Object.fromEntries(SETTINGS.map((name) => [name, options[name]])),
    budget: options.budget && parseBudget(options.budget),
    onWorkers: options.temporal === undefined ? undefined : true,
    permissions: options.fullPermissions ? 'full' : undefined,
  };
}

export function givenInputs({ input = [] }: PlanOptions): Record<string, string> {
  return Object.fromEntries(
    input.map((pair) => {
      const [, name, value] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
      if (name === undefined || value === undefined)
        throw new RefusalError(`--input takes NAME=VALUE, and got "${pair}".`);
      return [name, value];
    }),
  );
}

export function validatorOf(options: { nodeValidator?: string; nodeValidatorTimeout?: number }) {
  const { nodeValidator = process.env.ONEPIPELINE_NODE_VALIDATOR ?? '', nodeValidatorTimeout = 60 } = options;
  if (!(nodeValidatorTimeout > 0 && nodeValidatorTimeout <= 86_400)) {
    throw new RefusalError('--node-validator-timeout is a number of seconds, above 0 and at most 86400.');
  }
  const program = nodeValidator.includes('/') ? resolve(nodeValidator) : nodeValidator.trim();
  return program === '' ? undefined : { program, timeout: Math.ceil(nodeValidatorTimeout * 1000) };
}

export function fleetWishOf(options: {
  temporal?: string;
  remote?: string;
  workerTimeout?: number;
}): FleetWish | undefined {
  const { temporal: address, remote, workerTimeout: seconds } = options;
  if (address === undefined) {
    if ((remote ?? seconds) !== undefined)
      throw new RefusalError('--remote and --worker-timeout go with --temporal. Add that, or leave them out.');
    return undefined;
  }
  if (!/^(\[[\da-f:]+\]|[\w.-]+)(:\d+)?$/i.test(address))
    throw new RefusalError(`--temporal takes HOST:PORT, such as localhost:7233, and got "${address}".`);
  if (seconds !== undefined && !(seconds >= 2 && seconds <= 3600))
    throw new RefusalError('--worker-timeout is a number of seconds, from 2 to 3600.');
  return { address, remote, timeout: seconds && Math.ceil(seconds * 1000) };
}

/** The agent that takes the place of all others, if the flags name one. */
export const standInOf = ({ agentCommand: command }: PlanOptions) =>
  command === undefined ? undefined : ({ type: 'command', command } as const);
