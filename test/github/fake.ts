import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import { fakeIssues, NOT_FOUND, REPO, REPOS } from './fake-issues.ts';
import { fakePulls } from './fake-pulls.ts';
import { complete, replyFaults, requestFaults, routeOf } from './openapi.ts';

export { REPO };
export const TOKEN = 'dummy-token-for-the-fake';

const FAILURES = {
  502: () => [502, { message: 'Server Error' }],
  403: () => [403, { message: 'Resource not accessible by personal access token' }],
  404: () => NOT_FOUND,
  primary: () => [
    403,
    { message: 'API rate limit exceeded' },
    { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': String(Math.floor(Date.now() / 1000)) },
  ],
  secondary: () => [429, { message: 'You have exceeded a secondary rate limit' }, { 'retry-after': '1' }],
};

/**
 * GitHub on loopback, for the `world`'s slipway. Each request, and each reply that is no injected failure, is held to
 * GitHub's OpenAPI description. `remote` is the git repository behind it.
 */
export async function fakeGitHub(world, remote = {}) {
  const viewer = { login: 'owner' };
  const issues = fakeIssues(viewer);
  const pulls = fakePulls(remote, issues);
  const [requests, counted, looks, failures, faults] = [[], [], [], [], []];
  const handlers = {
    [`GET ${REPOS}`]: ({ owner, repo }) =>
      `${owner}/${repo}`.toLowerCase() === REPO
        ? [200, complete('full-repository', { full_name: REPO, default_branch: 'main' })]
        : NOT_FOUND,
    ...issues.handlers,
    ...pulls.handlers,
  };

  function paged(url, items) {
    const [page, size] = [url.searchParams.get('page') ?? 1, url.searchParams.get('per_page') ?? 30].map(Number);
    url.searchParams.set('page', String(page + 1));
    const link = page * size < items.length && `<${url}>; rel="next"`;
    return [200, items.slice((page - 1) * size, page * size), link ? { link } : {}];
  }

  function answer({ method, headers }, url, body) {
    const path = url.pathname.replace(/^\/api\/v3/, '');
    const { route, values } = routeOf(method, path);
    const query = Object.fromEntries(url.searchParams);
    const line = `${method} ${path}`;
    if (line === `GET /repos/${REPO}/issues` && !query.page)
      looks.push({ requests: requests.length, counted: counted.length });
    requests.push(line);
    faults.push(...(route ? requestFaults(route, query, body) : ['no such route']).map((fault) => `${line}: ${fault}`));
    if (headers.authorization !== `token ${TOKEN}`)
      return headers.authorization ? [401, { message: 'Bad credentials' }] : NOT_FOUND;

    const failure = failures.find(({ on, times }) => times > 0 && on.test(line));
    if (failure) failure.times--;
    if (failure && !failure.isCarriedOut) return FAILURES[failure.kind]();
    const [status, value, more] = handlers[route](values, query, body);
    const reply = Array.isArray(value) && method === 'GET' ? paged(url, value) : [status, value, more];
    faults.push(...replyFaults(route, status, reply[1]).map((fault) => `the reply to ${line}: ${fault}`));
    return failure ? FAILURES[failure.kind]() : reply;
  }

  const server = createServer(async (request, response) => {
    const url = new URL(request.url, `http://${request.headers.host}`);
    const [, job] = /^\/logs\/(\d+)/.exec(url.pathname) ?? [];
    if (job) return response.writeHead(200, { 'content-type': 'text/plain' }).end(pulls.log(Number(job)));
    const [status, value, headers] = answer(request, url, JSON.parse((await text(request)) || '{}'));
    const body = JSON.stringify(value);
    const etag = status === 200 && request.method === 'GET' && `W/"${createHash('sha1').update(body).digest('hex')}"`;
    if (etag && etag === request.headers['if-none-match']) response.writeHead(304, { etag }).end();
    else {
      counted.push(requests.at(-1));
      response.writeHead(status, { 'content-type': 'application/json', ...(etag && { etag }), ...headers }).end(body);
    }
    server.emit('answered');
  }).setMaxListeners(0);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    expect(faults).toEqual([]);
  });
  const env = {
    GITHUB_API_URL: `http://127.0.0.1:${server.address().port}/api/v3`,
    GITHUB_TOKEN: TOKEN,
    SLIPWAY_GITHUB_POLL: '0.1',
    SLIPWAY_GITHUB_PACING: 'off',
  };
  Object.assign(world.env, env);

  /** Resolves after the first request that leaves the condition true. */
  async function until(condition) {
    while (!condition()) await once(server, 'answered');
  }
  return {
    ...{ env, viewer, requests, until },
    ...{ set: issues.set, issue: issues.issue, comment: issues.comment },
    ...{ pulls: pulls.pulls, rules: pulls.rules, merge: pulls.merge },
    writes: () => requests.filter((line) => !line.startsWith('GET')),
    /**
     * Resolves once a run has begun so many more looks at its epic. It gives the requests of each that is over, and how many of
     * them count against the rate limit: all that were not answered with 304.
     */
    async polls(count = 2) {
      const first = looks.length;
      await until(() => looks.length >= first + count);
      return looks.slice(first + 1, first + count).map((next, index) => ({
        requests: next.requests - looks[first + index].requests,
        counted: next.counted - looks[first + index].counted,
      }));
    },
    /** The next requests that match fail, with `isCarriedOut` after they took effect. */
    fail: (on, kind, { times = 1, isCarriedOut = false } = {}) => failures.push({ on, kind, times, isCarriedOut }),
    recover: () => failures.splice(0),
  };
}
