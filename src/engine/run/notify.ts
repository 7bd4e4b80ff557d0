import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { finished } from 'node:stream/promises';
import { formatDuration } from '../../system/duration.ts';
import { readJson, writeJson } from '../../system/files.ts';
import { lock } from '../../system/lock.ts';
import { environmentOf } from '../outside/precautions.ts';
import { deservesAttention, historyReader, type RunEvent } from './history.ts';
import type { Run } from './index.ts';

const TIME_LIMIT = 10_000;
/** Whoever holds the lock for longer is telling, and looks for more events afterwards. */
const LOCK_PATIENCE = 200;

/** Runs the `notify` command for each event that deserves it: one at a time, in order, and in only one of the run's processes. */
export class Notifier {
  /** Where a failure of the command goes. */
  warn = (text: string): void => console.error(`Warning: ${text}`);
  readonly #run: Run;
  #read: (() => RunEvent[]) | undefined;
  #untold: RunEvent[] = [];
  #work = Promise.resolve();

  constructor(run: Run) {
    this.#run = run;
  }

  /** Resolves when this process has told what it began to. */
  get idle(): Promise<void> {
    return this.#work;
  }

  /** Tells what is on disk, in the background. */
  catchUp(): void {
    const { notify } = this.#run.record;
    if (!notify) return;
    this.#work = this.#work
      .then(() => this.#tellAll(notify))
      .catch((error: Error) => this.warn(`notify failed: ${error.message}`));
  }

  async #tellAll(command: string): Promise<void> {
    const { layout, record } = this.#run;
    const mark = join(layout.folder, 'notified.json');
    while (this.#due(mark).length > 0) {
      const turn = await lock(join(layout.folder, 'notify.lock'), LOCK_PATIENCE);
      if (!turn) return;
      try {
        const [event] = this.#due(mark);
        if (!event) return;
        // First, so that not even a crash repeats it.
        writeJson(mark, event.seq);
        const cwd = existsSync(record.cwd) ? record.cwd : layout.folder;
        const { failure, hung } = await tell(command, { cwd, env: environmentOf(this.#run) }, event);
        if (failure) this.warn(`notify ${failure}`);
        // A command that hangs would cost its time limit for each event of a backlog, so only the newest is left.
        if (hung) writeJson(mark, this.#due(mark).at(-2)?.seq ?? event.seq);
      } finally {
        turn.release();
      }
    }
  }

  #due(mark: string): RunEvent[] {
    this.#read ??= historyReader(this.#run);
    const untold = this.#untold.concat(this.#read().filter(deservesAttention));
    const told = (untold.length > 0 && readJson<number>(mark)) || 0;
    this.#untold = untold.filter(({ seq }) => seq > told);
    return this.#untold;
  }
}

async function tell(
  command: string,
  where: { cwd: string; env: NodeJS.ProcessEnv },
  event: RunEvent,
): Promise<{ failure?: string; hung?: boolean }> {
  const child = spawn('/bin/sh', ['-c', command], { ...where, detached: true, stdio: ['pipe', 'ignore', 'pipe'] });
  child.stdin.on('error', () => {}).end(`${JSON.stringify(event)}\n`);
  let said = '';
  child.stderr.setEncoding('utf8').on('data', (text: string) => (said = (said + text).slice(-500)));
  let hung = false;
  const timer = setTimeout(() => {
    hung = true;
    if (child.pid) process.kill(-child.pid, 'SIGKILL');
  }, TIME_LIMIT);
  const [code, signal] = await once(child, 'exit').finally(() => clearTimeout(timer));
  // What it has left in the background may hold the pipe.
  await finished(child.stderr, { signal: AbortSignal.timeout(100) }).catch(() => child.stderr.destroy());
  if (hung) return { failure: `was still running after ${formatDuration(TIME_LIMIT)}, and was ended.`, hung };
  if (code === 0) return {};
  return {
    failure: `${signal ? `was ended by ${signal}` : `exited ${code}`}${said.trim() ? `: ${said.trim()}` : '.'}`,
  };
}
