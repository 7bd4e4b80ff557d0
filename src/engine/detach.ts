import { spawn } from 'node:child_process';
import { closeSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import type { Lock } from '../system/lock.ts';
import { POLL, type Run } from './run.ts';

/** Hands the run to a coordinator of its own, and returns once that has taken over. */
export async function detach(run: Run, charge: Lock): Promise<void> {
  run.refresh();
  const { version } = run;
  charge.release();
  const log = openSync(join(run.layout.folder, 'coordinator.log'), 'a');
  const main = fileURLToPath(new URL('../cli/main.js', import.meta.url));
  const child = spawn(process.execPath, [main, 'resume', '--', run.record.id], {
    detached: true,
    stdio: ['ignore', log, log],
  });
  closeSync(log);
  for (; run.version === version && child.exitCode === null && child.signalCode === null; run.refresh())
    await sleep(POLL);
}
