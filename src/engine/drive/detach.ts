import { spawn } from 'node:child_process';
import { closeSync, fstatSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { readFrom } from '../../system/files.ts';
import { type Lock, lock } from '../../system/lock.ts';
import { RefusalError } from '../errors.ts';
import { POLL, type Run } from '../run/index.ts';

/** Longer than anyone but a coordinator holds the lock. */
const LOCK_PATIENCE = 500;

/** Sees to it that a coordinator drives the run, unless its agent is a function, which only its own program has. */
export async function goOn(run: Run, cwd?: string): Promise<void> {
  if (run.record.agents.some(({ agent }) => agent.type === 'function')) return;
  const charge = await lock(run.layout.lock, LOCK_PATIENCE);
  if (charge) await detach(run, charge, { watch: run.record.epic !== undefined, cwd });
}

/** Hands the run to a coordinator of its own, and returns once that has taken over. It looks for the run in the project of `cwd`. */
export async function detach(
  run: Run,
  charge: Lock,
  { watch, jobs, cwd }: { watch?: boolean; jobs?: number; cwd?: string } = {},
): Promise<void> {
  run.refresh();
  const { version } = run;
  charge.release();
  const file = join(run.layout.folder, 'coordinator.log');
  const log = openSync(file, 'a');
  const { size } = fstatSync(log);
  const main = fileURLToPath(new URL('../../cli/main.js', import.meta.url));
  const flags = [watch && '--watch', jobs && `--jobs=${jobs}`].flatMap((flag) => flag || []);
  const child = spawn(process.execPath, [main, 'resume', ...flags, '--', run.record.id], {
    cwd,
    detached: true,
    stdio: ['ignore', log, log],
  });
  closeSync(log);
  child.unref();
  for (; run.version === version && child.exitCode === null && child.signalCode === null; run.refresh())
    await sleep(POLL);
  if (run.version > version || run.isDriven) return;
  // What the coordinator says before its error is only the heading of a run.
  const said = readFrom(file, size)
    .toString()
    .split(/^slipway: /m)
    .at(-1)
    ?.trim();
  throw new RefusalError(
    `Run ${run.record.id} cannot go on in the background. ${said || `Try \`slipway resume ${run.record.id}\`.`}`,
  );
}
