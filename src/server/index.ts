import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { createAdaptorServer } from '@hono/node-server';
import { RefusalError } from '../engine/errors.ts';
import { newApp } from './app.ts';
import { tokenOfUser } from './guard.ts';

const USUAL_PORT = 4747;

/** Serves the dashboard on loopback, and gives its address with the token. With no `port`, any will do if the usual one is taken. */
export async function serveDashboard(port?: number): Promise<string> {
  const token = tokenOfUser();
  const server = createAdaptorServer({ fetch: newApp(token).fetch });
  const listen = (wanted: number) => once(server.listen(wanted, '127.0.0.1'), 'listening');
  await listen(port ?? USUAL_PORT).catch(({ code, message }: NodeJS.ErrnoException) => {
    if (port === undefined) return listen(0);
    throw new RefusalError(
      `Port ${port} ${code === 'EADDRINUSE' ? 'is in use' : `cannot be had (${message})`}. Choose another with --port.`,
    );
  });
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/?token=${token}`;
}
