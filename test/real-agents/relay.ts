import { EventEmitter, once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';

/** Stands between the harness's agents and its model, so that a test can keep an agent waiting in the middle of a turn. */
export async function startRelay({ env }) {
  const model = env.ANTHROPIC_BASE_URL;
  const arrivals = new EventEmitter();
  const answered = [];
  let wanted = [];

  const server = createServer(async (incoming, outgoing) => {
    const body = await text(incoming).catch(() => undefined);
    if (body === undefined) return;
    if (wanted.length > 0 && wanted.every((part) => body.includes(part))) {
      wanted = [];
      await new Promise((release) => arrivals.emit('held', release));
    }
    const { url, method, headers } = incoming;
    request(model + url, { method, headers }, (reply) => {
      if (reply.statusCode === 200 && /\/(messages|responses)(\?|$)/.test(url)) answered.push(body);
      reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers));
    })
      .on('error', () => outgoing.destroy())
      .end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  env.ANTHROPIC_BASE_URL = `http://127.0.0.1:${server.address().port}`;
  const config = join(env.HOME, '.codex', 'config.toml');
  writeFileSync(config, readFileSync(config, 'utf8').replace(model, env.ANTHROPIC_BASE_URL));

  return {
    /** The body of each request that the model has answered. */
    answered,
    /** Keeps back the next request that holds all of `texts`. Resolves, once it has come, to a function that lets it through. */
    async hold(...texts) {
      wanted = texts;
      const [release] = await once(arrivals, 'held');
      return release;
    },
    close: () => server.close().closeAllConnections(),
  };
}
