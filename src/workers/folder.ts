import { hash } from 'node:crypto';
import { existsSync, mkdirSync, statSync, writeFileSync } from 'node:fs';

/** The files through which a job outlives whoever started it. */
export function jobFiles(folder: string) {
  return {
    job: `${folder}/job.json`,
    /** Held by the supervisor for as long as it lives. */
    lock: `${folder}/lock`,
    /** A supervisor has begun, and names its temporary folder here. If the lock is free and there is no report, it died. */
    begun: `${folder}/begun`,
    /** Asks the job to save its work and end. */
    stop: `${folder}/stop`,
    /** On a worker of many: the time of its last change lies ahead for as long as the job is wanted. */
    lease: `${folder}/lease`,
    /** The workspace is ready, so what it holds from now on is the task's work. */
    prepared: `${folder}/prepared.json`,
    /** The agent or command has ended; only the saving is left. */
    acted: `${folder}/acted.json`,
    /** Notes on their way to the agent. */
    notes: `${folder}/notes`,
    /** No note can reach the agent any more. */
    deaf: `${folder}/deaf`,
    /** What the cache was asked, and what it said. */
    lookup: `${folder}/cache.json`,
    /** The time of the latest note that the agent was told in mid-turn. */
    heard: `${folder}/heard.json`,
    report: `${folder}/report.json`,
    activity: `${folder}/activity.jsonl`,
    prompt: `${folder}/prompt.md`,
    answer: `${folder}/answer.txt`,
    /** What it is handed of other tasks' products, its own, and their list. */
    taken: `${folder}/taken.json`,
    products: `${folder}/products`,
    manifest: `${folder}/products.json`,
    /** The end of what a failed setup or check printed. */
    evidence: `${folder}/evidence.txt`,
    /** Work that git could not take. */
    rescued: `${folder}/rescued`,
    /** Up to format 5, this named the temporary folder. */
    temp: `${folder}/temp.json`,
    scratch: `${folder}/scratch`,
    /** For a job on another machine: how far the coordinator has got with it, what it sent, and what came back. */
    relay: `${folder}/relay.json`,
    sent: `${folder}/sent.json`,
    returned: `${folder}/returned.json`,
    /** The supervisor's own stderr. */
    crash: `${folder}/supervisor.log`,
  };
}

export type JobFiles = ReturnType<typeof jobFiles>;

/** The name of a variable that every process of the job inherits. Jobs inside jobs add theirs to it. */
export const markerOf = (folder: string): string => `SLIPWAY_JOB_${hash('sha256', folder).slice(0, 16)}`;

export function stopJob(folder: string): void {
  mkdirSync(folder, { recursive: true });
  writeFileSync(jobFiles(folder).stop, '');
}

/** A job whose lease has lapsed has been given to another machine, or soon will be. */
export const mustStop = ({ stop, lease }: JobFiles): boolean =>
  existsSync(stop) || (statSync(lease, { throwIfNoEntry: false })?.mtimeMs ?? Infinity) < Date.now();
