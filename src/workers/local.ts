import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync, mkdirSync, openSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import type { AgentFunction } from '../agents/function.ts';
import { requireRoom } from '../system/disk.ts';
import { readFrom, readJson, writeJson } from '../system/files.ts';
import { jobFiles } from './folder.ts';
import type { Job, ReportOf } from './job.ts';
import { disksOf, supervise } from './supervise.ts';

const SUPERVISOR = fileURLToPath(new URL('supervisor.js', import.meta.url));
const MOST_SUPERVISORS = 5;

/** Runs a job on this machine. If `folder` already has one, that one is joined instead, wherever it has got to. */
export async function runJob<Kind extends Job>(
  folder: string,
  job: Kind,
  { env, agentFunction }: { env: NodeJS.ProcessEnv; agentFunction?: AgentFunction },
): Promise<ReportOf<Kind>> {
  const files = jobFiles(folder);
  mkdirSync(folder, { recursive: true });
  if (!existsSync(files.job)) writeJson(files.job, job);
  const isFunction = job.type === 'attempt' && 'agent' in job.action && job.action.agent.type === 'function';

  for (let supervisors = 0; !existsSync(files.report); supervisors++) {
    requireRoom(disksOf(folder, job));
    if (supervisors === MOST_SUPERVISORS)
      throw new Error(`The supervisor of ${folder} keeps dying. ${readFrom(files.crash, -2000)}`);
    await (isFunction ? supervise(folder, agentFunction) : spawnSupervisor(folder, env));
  }
  return readJson(files.report) as ReportOf<Kind>;
}

export function stopJob(folder: string): void {
  mkdirSync(folder, { recursive: true });
  writeFileSync(jobFiles(folder).stop, '');
}

async function spawnSupervisor(folder: string, env: NodeJS.ProcessEnv): Promise<void> {
  const stderr = openSync(jobFiles(folder).crash, 'a');
  const child = spawn(process.execPath, [SUPERVISOR, folder], {
    cwd: folder,
    env,
    detached: true,
    stdio: ['ignore', 'ignore', stderr],
  });
  closeSync(stderr);
  await once(child, 'exit');
}
