import { randomBytes } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { readFrom, readJson, removeFolder } from '../system/files.ts';
import { leasePorts } from '../system/ports.ts';
import type { JobFiles } from './folder.ts';
import type { Job } from './job.ts';

/** What a job's processes have to themselves on this machine. */
export interface Berth {
  env: Record<string, string>;
  /** In a sandbox: what all of them may write. Each step adds its workspace. */
  writable?: string[];
}

const TEMP = /\/slipway-[\da-f]{12}$/;

/** Marks the job as begun. */
export async function withBerth<T>(files: JobFiles, job: Job, use: (berth: Berth) => Promise<T>): Promise<T> {
  // Not in the job's folder, whose path is too long for a socket.
  const temp = join(tmpdir(), `slipway-${randomBytes(6).toString('hex')}`);
  writeFileSync(files.begun, temp);
  mkdirSync(temp, { mode: 0o700 });
  const ports = await leasePorts();
  try {
    const env = {
      TMPDIR: temp,
      ...(ports && { SLIPWAY_PORT: String(ports.first), SLIPWAY_LAST_PORT: String(ports.last) }),
    };
    if (!job.sandbox) return await use({ env });
    const own = [files.scratch, ...job.sandbox.folders];
    for (const folder of own) mkdirSync(folder, { recursive: true });
    const writable = [temp, files.products, ...own, ...job.sandbox.writable];
    return await use({ env: { ...env, ...job.sandbox.env }, writable });
  } finally {
    ports?.release();
    discard(temp);
  }
}

/** After a supervisor that died. */
export function leaveBerth(files: JobFiles): void {
  const temp = readJson<string>(files.temp) ?? readFrom(files.begun, 0).toString();
  // A crash may have cut the name short.
  if (TEMP.test(temp)) discard(temp);
}

function discard(temp: string): void {
  try {
    removeFolder(temp);
  } catch {
    // What a container has left there as root must not cost the job its report.
  }
}
