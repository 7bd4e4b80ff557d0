import { randomInt } from 'node:crypto';
import { createServer, type Server } from 'node:net';

/** Below the ports that Linux and macOS hand out by themselves. */
const [LOWEST, RANGES, SIZE] = [20_000, 1000, 11];

export interface Ports {
  first: number;
  last: number;
  release(): void;
}

/**
 * Ten free ports that no other lease on this machine has. Listening on the port after them is the lease, so the system
 * ends it with this process. Where nothing can listen, there are none.
 */
export async function leasePorts(): Promise<Ports | undefined> {
  const start = randomInt(RANGES);
  for (let tried = 0; tried < RANGES; tried++) {
    const first = LOWEST + ((start + tried) % RANGES) * SIZE;
    const guard = await listen(first + SIZE - 1);
    if (guard === 'impossible') return undefined;
    if (guard === 'taken') continue;
    const probes = await Promise.all(Array.from({ length: SIZE - 1 }, (_, index) => listen(first + index)));
    const free = probes.filter((probe) => typeof probe === 'object');
    for (const probe of free) probe.close();
    if (free.length === probes.length) return { first, last: first + SIZE - 2, release: () => guard.close() };
    guard.close();
  }
  return undefined;
}

const listen = (port: number): Promise<Server | 'taken' | 'impossible'> =>
  new Promise((resolve) => {
    const server = createServer((socket) => socket.destroy()).unref();
    server.once('error', ({ code }: NodeJS.ErrnoException) => resolve(code === 'EADDRINUSE' ? 'taken' : 'impossible'));
    server.listen({ port, host: '127.0.0.1', exclusive: true }, () => resolve(server));
  });
