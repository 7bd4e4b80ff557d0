import { existsSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { parseEnv } from 'node:util';
import { type Mask, maskFor } from '../system/secrets.ts';
import { checkoutOf } from './bench.ts';
import { type Bench, benchIn, type Job, workspaceOf } from './job.ts';

const DOTENV = /^\.env(\.|$)|\.env$/;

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
