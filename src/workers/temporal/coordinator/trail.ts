import { appendFileSync, statSync } from 'node:fs';
import { readJson, writeJson } from '../../../system/files.ts';
import { type JobFiles, jobFiles } from '../../folder.ts';
import { unreadNotes } from '../../notes.ts';
import type { ToolReply } from '../../tools.ts';
import type { Leg } from './leg.ts';

interface Progress {
  /** Its number is 0 until the job is sent. */
  leg: Leg;
  /** The notes that the worker has. */
  told: string[];
  /** The bytes of the log that are not the worker's. */
  noticed: number;
  replied?: { id: string; reply: ToolReply };
}

/** What the coordinator keeps of a job on another machine, in its folder, so that the next one goes on from there. */
export class Trail {
  readonly files: JobFiles;
  #progress: Progress;
  #latestNotice = '';

  /** `desk` is the worker to ask first. */
  constructor(
    readonly folder: string,
    desk?: string,
  ) {
    this.files = jobFiles(folder);
    this.#progress = readJson(this.files.relay) ?? {
      leg: { number: 0, desk },
      told: unreadNotes(folder).map(({ id }) => id),
      noticed: this.#logSize,
    };
  }

  get progress(): Progress {
    return this.#progress;
  }

  keep(change: Partial<Progress>): void {
    this.#progress = { ...this.#progress, ...change };
    writeJson(this.files.relay, this.#progress);
  }

  /** How much of the worker's log is here. */
  get mirrored(): number {
    return this.#logSize - this.#progress.noticed;
  }

  /** Adds the whole lines that are new in this stretch of the worker's log, which begins at `offset`. */
  mirror(stretch: Buffer, offset: number): void {
    const known = this.mirrored - offset;
    const whole = stretch.lastIndexOf('\n') + 1;
    if (known >= 0 && known < whole) appendFileSync(this.files.activity, stretch.subarray(known, whole));
  }

  /** A hitch may need a person, so it is shown outside the log too. */
  notice(text: string, isHitch = true): void {
    if (text === this.#latestNotice) return;
    this.#latestNotice = text;
    const line = `${JSON.stringify({ at: Date.now(), type: 'notice', text, isHitch: isHitch || undefined })}\n`;
    appendFileSync(this.files.activity, line);
    this.keep({ noticed: this.#progress.noticed + Buffer.byteLength(line) });
  }

  get #logSize(): number {
    return statSync(this.files.activity, { throwIfNoEntry: false })?.size ?? 0;
  }
}
