import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { formatDuration } from '../../system/duration.ts';
import type { RunRecord } from '../run/record.ts';

const MOST_BYTES = 4096;

/** Why the run's own program turns a node down, if it does. Anything but a clean exit in time is a no. */
export async function objectionTo(
  node: string,
  { program, timeout }: NonNullable<RunRecord['validator']>,
  env: NodeJS.ProcessEnv,
) {
  const child = spawn(program, [], { env, stdio: ['pipe', 'ignore', 'pipe'], detached: true });
  let said = Buffer.alloc(0);
  child.stderr.on('data', (chunk: Buffer) => {
    said = Buffer.concat([said, chunk]).subarray(0, MOST_BYTES);
  });
  child.stdin.on('error', () => {}).end(node);
  const signal = AbortSignal.timeout(timeout);
  const closed = once(child, 'close', { signal }).catch(() => {});
  try {
    const [code, killer] = await once(child, 'exit', { signal });
    if (code === 0) return undefined;
    await closed;
    const reason = said
      .toString()
      .replace(/\s+/g, ' ')
      .replace(/\p{Cc}/gu, '')
      .trim();
    return `the node validator says no: ${reason || (killer ? `it was ended by ${killer}` : `it exited ${code}`)}`;
  } catch (error) {
    if (!signal.aborted)
      return `the node validator could not be run (${(error as Error).message}); put the program back, as the run cannot change it`;
    if (child.pid) process.kill(-child.pid, 'SIGKILL');
    return `the node validator gave no answer in ${formatDuration(timeout)}; see what holds it up, and try again`;
  } finally {
    child.stderr.destroy();
  }
}
