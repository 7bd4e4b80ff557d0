import { closeSync, existsSync, mkdirSync, openSync, writeSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import type { AgentFunction } from '../agents/function.ts';
import { countdown } from '../system/countdown.ts';
import { type Mask, maskOver, secretsAmong } from '../system/secrets.ts';
import { activityReader, clipped, type Logged } from './activity.ts';
import { timedOut } from './attempt/index.ts';
import { callFunction } from './attempt/turn.ts';
import { jobFiles } from './folder.ts';
import { type AgentAction, type AttemptJob, type AttemptReport, isFunction, type Job } from './job.ts';
import { HEED_EVERY } from './supervise.ts';

type Call = AttemptJob & { action: AgentAction; workspace: { folder: string } };

/** A line of the log that all calls of a run share. */
type Line = { call: string } & (Logged | { at: number; type: 'prompt'; text: string });

/** A function dies with its coordinator. If it has no files to save either, a supervisor could do nothing for it. */
export const isCall = (job: Job): job is Call =>
  job.type === 'attempt' &&
  isFunction(job) &&
  'folder' in job.workspace &&
  !(job.subfolder ?? job.production ?? job.handoff ?? job.protocol ?? job.riders);

/** What the log calls the attempt that this folder is kept for. */
export const callName = (folder: string): string => `${basename(dirname(folder))}/${basename(folder)}`;

export const callReader = (file: string): (() => Line[]) => activityReader<Line>(file);

/** Makes calls whose answer goes straight to the journal, so that each costs one write that has to reach the disk. */
export class Calls {
  readonly #log: number;
  readonly #underWay = new Set<AbortController>();
  #isClosed = false;
  readonly #secrets = secretsAmong(Object.entries(process.env));

  constructor(file: string) {
    this.#log = openSync(file, 'a');
    // A crash may have torn the last line.
    writeSync(this.#log, '\n');
  }

  async make(folder: string, job: Call, agentFunction?: AgentFunction): Promise<AttemptReport> {
    const { action, workspace, timeout } = job;
    const mask: Mask = maskOver([...this.#secrets, ...secretsAmong(Object.entries(job.env))], [workspace.folder]);
    const write = (entry: object) =>
      this.#isClosed ||
      writeSync(this.#log, `${JSON.stringify({ call: callName(folder), at: Date.now(), ...entry })}\n`);
    if (!existsSync(workspace.folder)) mkdirSync(workspace.folder, { recursive: true });
    write({ type: 'prompt', text: mask(action.prompt) });

    const stop = new AbortController();
    this.#underWay.add(stop);
    const watch = setInterval(() => existsSync(jobFiles(folder).stop) && stop.abort(), HEED_EVERY);
    let expired = false;
    const deadline = countdown(timeout, () => {
      expired = !stop.signal.aborted;
      stop.abort();
    });
    const request = { task: job.task, prompt: action.prompt, cwd: workspace.folder, signal: stop.signal };
    const { verdict, usage } = await callFunction(agentFunction, request);
    deadline.cancel();
    clearInterval(watch);
    this.#underWay.delete(stop);

    if (verdict.type === 'answered') {
      const answer = mask(verdict.answer);
      if (answer) write({ type: 'say', text: clipped(answer) });
      return { verdict: { type: 'answered' }, answer, usage };
    }
    if (expired) return { verdict: timedOut(timeout), usage };
    return {
      verdict: stop.signal.aborted ? { type: 'interrupted' } : { ...verdict, reason: mask(verdict.reason) },
      usage,
    };
  }

  /** Calls are left only by a coordinator that has failed, and nobody would take their answers. */
  close(): void {
    for (const stop of this.#underWay) stop.abort();
    this.#isClosed = true;
    closeSync(this.#log);
  }
}
