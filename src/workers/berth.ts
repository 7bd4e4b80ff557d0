import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { parseEnv } from 'node:util';
import { readFrom, readJson, removeFolder } from '../system/files.ts';
import { leasePorts } from '../system/ports.ts';
import { type Mask, maskFor } from '../system/secrets.ts';
import { checkoutOf } from './bench.ts';
import type { JobFiles } from './folder.ts';
import type { AttemptJob, Bench, Job } from './job.ts';

/** What a job's processes have to themselves on this machine. */
export interface Berth {
  env: Record<string, string>;
  /** In a sandbox: what all of them may write. Each step adds its workspace. */
  writable?: string[];
}

const DOTENV = /^\.env(\.|$)|\.env$/;
const TEMP = /\/slipway-[\da-f]{12}$/;

export const benchIn = (job: Job): Bench | undefined =>
  job.type === 'batch' ? job.bench : 'folder' in job.workspace ? undefined : job.workspace;

export const workspaceOf = ({ workspace }: AttemptJob): string =>
  'folder' in workspace ? workspace.folder : workspace.path;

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

export const maskOf = (job: Job): Mask =>
  // A development password is often the project's name. Masked, it would put an agent's own paths out of its bounds.
  job.type === 'attempt' ? maskIn(benchIn(job), job.env, [workspaceOf(job), job.subfolder ?? '']) : maskIn(job.bench);

/** For the secrets in this process's variables, in `env`, and in the `.env` files that are copied into a worktree. */
export function maskIn(bench?: Pick<Bench, 'copy' | 'checkout' | 'repository'>, env = {}, names: string[] = []): Mask {
  const copied = (bench?.copy ?? [])
    .flatMap((file) => (bench && DOTENV.test(basename(file)) ? join(checkoutOf(bench), file) : []))
    .filter((file) => existsSync(file))
    .map((file) => parseEnv(readFileSync(file, 'utf8')));
  return maskFor(
    [process.env, env, ...copied].flatMap((variables) => Object.entries<string | undefined>(variables)),
    names,
  );
}
