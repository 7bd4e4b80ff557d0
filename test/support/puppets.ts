import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';
import { writeFiles } from './world.ts';

const PUPPET = fileURLToPath(new URL('puppet.mjs', import.meta.url));

/** Real child processes that the test releases step by step. */
export async function startPuppets() {
  const started = [];
  const sockets = new Set();
  const server = createServer(async (socket) => {
    sockets.add(socket.on('error', () => {}));
    const gone = new Promise((resolve) => socket.once('close', resolve));
    const [hello] = await once(
      createInterface({ input: socket }).on('error', () => {}),
      'line',
    );
    const call = JSON.parse(hello);
    const send = (order) => socket.write(`${JSON.stringify(order)}\n`);
    started.push({
      ...call,
      gone,
      read: (file) => (existsSync(join(call.cwd, file)) ? readFileSync(join(call.cwd, file), 'utf8') : undefined),
      write: (files) => writeFiles(call.cwd, files),
      print: (stdout) => send({ stdout }),
      /** Resolves when the process has gone. */
      finish(files = {}, stdout = '', code = 0) {
        writeFiles(call.cwd, files);
        send({ stdout, code });
        return gone;
      },
    });
    server.emit('started');
  }).setMaxListeners(0);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });

  const agent = `exec node ${PUPPET} ${server.address().port}`;
  const taken = new Set();
  return {
    agent,
    check: `${agent} check`,
    /** The names of all that have started, in order. */
    names: () => started.map((call) => call.name),
    /** The next start of this task, or of the check. */
    async next(name) {
      for (;;) {
        const call = started.find((one) => one.name === name && !taken.has(one));
        if (call) return taken.add(call) && call;
        await once(server, 'started');
      }
    },
  };
}
