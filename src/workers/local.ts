import { existsSync, mkdirSync } from 'node:fs';
import type { AgentFunction } from '../agents/function.ts';
import { requireRoom } from '../system/disk.ts';
import { readFrom, readJson, writeJson } from '../system/files.ts';
import type { Crew } from './crew.ts';
import { jobFiles } from './folder.ts';
import { isFunction, type Job, type ReportOf } from './job.ts';
import { disksOf, supervise } from './supervise.ts';

const MOST_SUPERVISORS = 5;

/** Runs a job on this machine. If `folder` already has one, that one is joined instead, wherever it has got to. */
export async function runJob<Kind extends Job>(
  folder: string,
  job: Kind,
  { crew, env, agentFunction }: { crew: Crew; env: NodeJS.ProcessEnv; agentFunction?: AgentFunction },
): Promise<ReportOf<Kind>> {
  const files = jobFiles(folder);
  mkdirSync(folder, { recursive: true });
  if (!existsSync(files.job)) writeJson(files.job, job);

  for (let supervisors = 0; !existsSync(files.report); supervisors++) {
    requireRoom(disksOf(folder, job));
    if (supervisors === MOST_SUPERVISORS)
      throw new Error(
        `The process that does the work in ${folder} keeps dying. Mend the cause, which may be a lack of memory, and then: slipway resume\n${readFrom(files.crash, -2000)}`.trim(),
      );
    await (isFunction(job) ? supervise(folder, agentFunction) : crew.supervise(folder, env, supervisors > 0));
  }
  return readJson(files.report) as ReportOf<Kind>;
}
