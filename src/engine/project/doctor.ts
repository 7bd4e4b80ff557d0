import { execFile } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { type AdapterName, adapters } from '../../agents/index.ts';
import { readSettings } from '../../formats/read.ts';
import { resolveCommit } from '../../git/objects.ts';
import { remoteOf } from '../../git/remote.ts';
import { gitVersion, lacksIdentity } from '../../git/repository.ts';
import { PRESETS, type Settings } from '../../plan/plan.ts';
import { isLocked, withLock } from '../../system/lock.ts';
import { findProgram } from '../../system/programs.ts';
import { sandboxObstacle } from '../../system/sandbox.ts';
import { examineMachines } from '../machines/doctor.ts';
import type { FleetWish } from '../machines/terms.ts';
import { BILLED, billingOf } from '../run/billing.ts';
import { installedAgents } from '../start/cast.ts';
import { findProject, homeFolder, type Project } from './home.ts';
import { settingsFile } from './settings.ts';
import { obviousCommands } from './tooling.ts';

export interface Finding {
  subject: string;
  level: 'ok' | 'warning' | 'problem';
  text: string;
}

export type Result = [level: Finding['level'], text: string];

/** Adds a finding. False for a problem, after which what depends on the subject need not be looked at. */
export type Examine = (subject: string, look: () => Promise<Result>) => Promise<boolean>;

const PATIENCE = 20_000;

/** Looks at all that a run depends on. It calls no model, and runs neither the setup nor the check. */
export async function diagnose(cwd: string, github: () => Promise<Result>, fleet?: FleetWish): Promise<Finding[]> {
  const findings: Finding[] = [];
  const examine: Examine = async (subject, look) => {
    const [level, text] = await look().catch((error: Error): Result => ['problem', error.message]);
    findings.push({ subject, level, text });
    return level !== 'problem';
  };
  let project: Project = { cwd, folder: homeFolder() };
  let settings: Settings = {};

  await examine('node', async () => ['ok', `${process.versions.node} on ${process.platform}`]);
  await examine('git', async () => {
    if (!findProgram('git')) return ['problem', 'not found. Install git 2.38 or later.'];
    const { version, isRecent } = await gitVersion();
    return isRecent ? ['ok', version] : ['problem', `${version} is too old. Install 2.38 or later.`];
  });
  await examine('state', stateFolder);
  await examine('repository', async () => {
    project = await findProject(cwd);
    return repository(project);
  });
  await examine('settings', async () => {
    settings = await readSettings(settingsFile(project));
    if (settings.check) return ['ok', `${settings.setup ? `setup: ${settings.setup}, ` : ''}check: ${settings.check}`];
    const { check = 'COMMAND' } = obviousCommands(project.checkout?.root ?? cwd);
    return ['warning', `no check is set. Run \`slipway init\`, or pass --check "${check}".`];
  });
  const isEnough = installedAgents().length > 0 || Object.keys(settings.agents ?? {}).length > 0;
  if (settings.sandbox) await examine('sandbox', sandbox);
  const isOfInterest = (name: AdapterName) =>
    adapters[name].login || settings.agent === name || installedAgents().includes(name);
  for (const name of PRESETS.filter(isOfInterest)) {
    // With Temporal, it is the workers that need the agents.
    const isNeeded = !fleet && (settings.agent === name || !isEnough);
    await examine(name, () => agent(name, isNeeded ? 'problem' : 'warning'));
  }
  const remote = project.checkout && (await remoteOf(project.checkout));
  if (remote?.url.includes('github')) await examine('github', github);
  if (fleet) await examineMachines(examine, fleet, project.checkout);
  return findings;
}

async function sandbox(): Promise<Result> {
  const obstacle = await sandboxObstacle();
  return obstacle ? ['problem', obstacle] : ['ok', 'a write outside the workspace is refused'];
}

async function stateFolder(): Promise<Result> {
  const folder = homeFolder();
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const file = join(folder, 'doctor.lock');
  const locks = await withLock(file, async () => isLocked(file));
  return locks
    ? ['ok', folder]
    : ['problem', `files in ${folder} cannot be locked. Set SLIPWAY_HOME to a folder on a local disk.`];
}

async function repository({ checkout }: Project): Promise<Result> {
  if (!checkout)
    return [
      'warning',
      "this is no git repository, so tasks work in place and checklists cannot run. Go to your project's folder, or run `git init`.",
    ];
  if (!(await resolveCommit(checkout, 'HEAD')))
    return ['problem', 'it has no commit yet. Make one: git commit --allow-empty -m Start'];
  if (await lacksIdentity(checkout))
    return [
      'warning',
      "git has no user.name and user.email, so commits will carry Slipway's name. Set them with `git config`.",
    ];
  return ['ok', checkout.root];
}

async function agent(use: AdapterName, level: Finding['level']): Promise<Result> {
  const { program, install, keyVariables } = adapters[use];
  const path = findProgram(program);
  if (!path) return [level, `not installed. To install it: ${install}`];
  const version = (await promisify(execFile)(path, ['--version'], { timeout: PATIENCE })).stdout.trim();
  const billing = await billingOf({ type: 'adapter', use, program: path });
  const key = billing === 'key' && keyVariables.find((name) => process.env[name]);
  if (key) return ['ok', `${version}, billed to the key in ${key}`];
  // With a provider of the user's own, it may work all the same.
  return billing === 'none'
    ? ['warning', `${version}, but it says that it is not signed in. Start \`${program}\` once, and sign in.`]
    : ['ok', `${version}, ${billing === 'unknown' ? '' : 'signed in, '}${BILLED[billing]}`];
}
