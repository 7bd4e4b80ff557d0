import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import type { Duplex } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { jobFiles } from './folder.ts';

const SUPERVISOR = fileURLToPath(new URL('supervisor.js', import.meta.url));
/** How long one waits for its next job, in milliseconds. */
const LONGEST_WAIT = 10_000;

interface Supervisor {
  /** It gets a job's folder on this, and answers when it is through. Once this ends, it takes no further job. */
  line: Duplex;
  /** The variables that it was started with. */
  env: string;
  exited: Promise<unknown>;
  onRest?: () => void;
  timer?: NodeJS.Timeout;
}

/** A coordinator's supervisors. Starting one takes longer than many a job, so each does one job after another. */
export class Crew {
  readonly #idle = new Set<Supervisor>();
  readonly #busy = new Set<Supervisor>();

  /** Resolves when a supervisor is through with the job, or has died. A `fresh` one writes why to that job's folder. */
  async supervise(folder: string, env: NodeJS.ProcessEnv, fresh: boolean): Promise<void> {
    const wanted = JSON.stringify(env);
    const supervisor = [...this.#idle].find((one) => !fresh && one.env === wanted) ?? (await this.#hire(folder, env));
    this.#idle.delete(supervisor);
    this.#busy.add(supervisor);
    clearTimeout(supervisor.timer);
    await new Promise<void>((resolve) => {
      supervisor.onRest = resolve;
      supervisor.line.write(`${JSON.stringify(folder)}\n`);
    });
    if (!this.#busy.delete(supervisor)) return void (await supervisor.exited);
    this.#idle.add(supervisor);
    supervisor.timer = setTimeout(() => this.#release(supervisor), LONGEST_WAIT);
  }

  /** Resolves when the idle ones are gone. The others finish their job first. */
  async dismiss(): Promise<void> {
    const exits = [...this.#idle].map(({ exited }) => exited);
    for (const supervisor of [...this.#idle, ...this.#busy]) this.#release(supervisor);
    await Promise.all(exits);
  }

  async #hire(folder: string, env: NodeJS.ProcessEnv): Promise<Supervisor> {
    const stderr = openSync(jobFiles(folder).crash, 'a');
    const child = spawn(process.execPath, [SUPERVISOR], {
      cwd: folder,
      env,
      detached: true,
      stdio: ['ignore', 'ignore', stderr, 'pipe'],
    });
    closeSync(stderr);
    await once(child, 'spawn');
    const supervisor: Supervisor = {
      line: child.stdio[3] as Duplex,
      env: JSON.stringify(env),
      exited: once(child, 'exit'),
    };
    child.once('exit', () => {
      this.#release(supervisor);
      supervisor.onRest?.();
    });
    // A line breaks when its supervisor dies, and the exit tells of that.
    supervisor.line.on('error', () => {}).on('data', () => supervisor.onRest?.());
    return supervisor;
  }

  #release(supervisor: Supervisor): void {
    this.#idle.delete(supervisor);
    this.#busy.delete(supervisor);
    clearTimeout(supervisor.timer);
    supervisor.line.end();
  }
}
