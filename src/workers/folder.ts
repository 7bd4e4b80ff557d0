import { createHash } from 'node:crypto';
import { join } from 'node:path';

/** The files through which a job outlives whoever started it. */
export function jobFiles(folder: string) {
  return {
    job: join(folder, 'job.json'),
    /** Held by the supervisor for as long as it lives. */
    lock: join(folder, 'lock'),
    /** A supervisor has begun. If the lock is free and there is no report, it died. */
    begun: join(folder, 'begun'),
    /** Asks the job to save its work and end. */
    stop: join(folder, 'stop'),
    /** The workspace is ready, so what it holds from now on is the task's work. */
    prepared: join(folder, 'prepared.json'),
    /** The agent or command has ended; only the saving is left. */
    acted: join(folder, 'acted.json'),
    /** Notes on their way to the agent. */
    notes: join(folder, 'notes'),
    /** No note can reach the agent any more. */
    deaf: join(folder, 'deaf'),
    /** What the cache was asked, and what it said. */
    lookup: join(folder, 'cache.json'),
    /** The time of the latest note that the agent was told in mid-turn. */
    heard: join(folder, 'heard.json'),
    report: join(folder, 'report.json'),
    activity: join(folder, 'activity.jsonl'),
    prompt: join(folder, 'prompt.md'),
    answer: join(folder, 'answer.txt'),
    /** What it is handed of other tasks' products, its own, and their list. */
    taken: join(folder, 'taken.json'),
    products: join(folder, 'products'),
    manifest: join(folder, 'products.json'),
    /** The end of what a failed setup or check printed. */
    evidence: join(folder, 'evidence.txt'),
    /** Work that git could not take. */
    rescued: join(folder, 'rescued'),
    /** Names its temporary folder. */
    temp: join(folder, 'temp.json'),
    scratch: join(folder, 'scratch'),
    /** The supervisor's own stderr. */
    crash: join(folder, 'supervisor.log'),
  };
}

export type JobFiles = ReturnType<typeof jobFiles>;

/** The name of a variable that every process of the job inherits. Jobs inside jobs add theirs to it. */
export const markerOf = (folder: string): string =>
  `SLIPWAY_JOB_${createHash('sha256').update(folder).digest('hex').slice(0, 16)}`;
