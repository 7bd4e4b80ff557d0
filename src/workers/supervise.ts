import { existsSync } from 'node:fs';
import type { AgentFunction } from '../agents/function.ts';
import { fullDisk } from '../system/disk.ts';
import { readJson, writeJson } from '../system/files.ts';
import { withLock } from '../system/lock.ts';
import { endProcesses } from '../system/processes.ts';
import { activityWriter } from './activity.ts';
import { recoverAttempt, runAttempt } from './attempt/index.ts';
import { runBatch } from './batch.ts';
import { leaveBerth, withBerth } from './berth.ts';
import { jobFiles, markerOf, mustStop } from './folder.ts';
import { type AttemptReport, type BatchReport, benchIn, type Job, type Mishap, reportOf } from './job.ts';
import { maskOf } from './mask.ts';
import type { Shift } from './process.ts';

/** How often a job looks whether it has to stop, in milliseconds. */
export const HEED_EVERY = 50;

/** The folders whose disks a job writes to. */
export const disksOf = (folder: string, job: Job): string[] => [folder, benchIn(job)?.repository.root ?? folder];

/**
 * Sees to it that the job in `folder` has a report. It can be called any number of times, from any process: it waits
 * for a supervisor that is alive, finishes up for one that died, and starts the job only if none has.
 */
export function supervise(folder: string, agentFunction?: AgentFunction): Promise<void> {
  const files = jobFiles(folder);
  return withLock(files.lock, async () => {
    const job = readJson<Job>(files.job);
    if (!job || existsSync(files.report)) return;
    const stop = new AbortController();
    const isDiskFull = () => fullDisk(disksOf(folder, job)) !== undefined;
    const heed = () => void ((mustStop(files) || isDiskFull()) && stop.abort());
    const watch = setInterval(heed, HEED_EVERY);
    heed();

    try {
      const mask = maskOf(job);
      const log = activityWriter(files.activity, mask);
      const shift = { files, marker: markerOf(folder), stop: stop.signal, heed, isDiskFull, mask, log };
      writeJson(files.report, await (existsSync(files.begun) ? recover(shift, job) : begin(shift, job, agentFunction)));
    } catch (error) {
      // With no report, the next supervisor saves the work once there is room.
      if (isDiskFull() && existsSync(files.begun)) return;
      const mishap: Mishap = stop.signal.aborted
        ? { type: 'interrupted' }
        : { type: 'blocked', reason: (error as Error).message };
      writeJson(files.report, reportOf(job, mishap));
    } finally {
      clearInterval(watch);
    }
  });
}

function begin(shift: Shift, job: Job, agentFunction?: AgentFunction): Promise<AttemptReport | BatchReport> {
  shift.stop.throwIfAborted();
  return withBerth<AttemptReport | BatchReport>(shift.files, job, (berth) =>
    job.type === 'attempt' ? runAttempt({ ...shift, berth }, job, agentFunction) : runBatch({ ...shift, berth }, job),
  );
}

async function recover(shift: Shift, job: Job): Promise<AttemptReport | BatchReport> {
  await endProcesses(shift.marker);
  leaveBerth(shift.files);
  return job.type === 'attempt'
    ? recoverAttempt(shift, job)
    : { type: 'died', reason: 'its check was killed, again and again; see whether memory runs short' };
}
