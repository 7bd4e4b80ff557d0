import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import { complete, replyFaults, requestFaults, routeOf } from './openapi.ts';

export const REPO = 'acme/shop';
export const TOKEN = 'dummy-token-for-the-fake';

const REPOS = '/repos/{owner}/{repo}';
const ISSUE = `${REPOS}/issues/{issue_number}`;
const NOT_FOUND = [404, { message: 'Not Found' }];
const PEOPLE = {
  owner: { association: 'OWNER', permission: 'admin' },
  writer: { association: 'CONTRIBUTOR', permission: 'write' },
  reader: { association: 'MEMBER', permission: 'read' },
  stranger: { association: 'NONE', permission: 'none' },
  'helper[bot]': { association: 'NONE', permission: 'none', type: 'Bot' },
};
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
 * GitHub's OpenAPI description. `headOf` gives the commit of a branch.
 */
export async function fakeGitHub(world, headOf = (_branch) => undefined) {
  const issues = new Map();
  const pulls = [];
  const requests = [];
  const failures = [];
  const faults = [];
  const fullName = (name) => (typeof name === 'number' ? `${REPO}#${name}` : name);
  const signed = (login = 'owner') => ({
    user: complete('simple-user', { login, type: PEOPLE[login].type ?? 'User' }),
    author_association: PEOPLE[login].association,
  });

  function sentIssue(name) {
    const { by, labels = [], closed, links = [], pull, ...rest } = issues.get(fullName(name));
    const [repo, number] = fullName(name).split('#');
    return complete('issue', {
      number: Number(number),
      repository_url: `https://api.github.test/repos/${repo}`,
      title: rest.title ?? `Story ${number}`,
      body: rest.body ?? null,
      labels: labels.map((label) => ({ name: label })),
      state: closed ? 'closed' : 'open',
      state_reason: pull ? null : (closed ?? null),
      issue_dependencies_summary: { blocked_by: 0, blocking: 0, total_blocked_by: links.length, total_blocking: 0 },
      ...(pull && {
        pull_request: {
          ...{ url: null, html_url: null, diff_url: null, patch_url: null },
          merged_at: closed === 'completed' ? '2020-01-01T00:00:00Z' : null,
        },
      }),
      ...signed(by),
    });
  }
  const sentComment = ({ body, by }, id) =>
    complete('issue-comment', { id, body, html_url: `https://github.test/comment/${id}`, ...signed(by) });
  const sentPull = (schema, { number, title, body, state, head, base, sha }) =>
    complete(schema, {
      ...{ number, title, body, state, html_url: `https://github.test/${REPO}/pull/${number}` },
      head: { ref: head, sha: sha ?? headOf(head) },
      base: { ref: base },
    });
  const ofIssue =
    (reply) =>
    ({ owner, repo, issue_number }) => {
      const name = `${owner}/${repo}#${issue_number}`.toLowerCase();
      return issues.has(name) ? [200, reply(issues.get(name), name)] : NOT_FOUND;
    };
  const invalid = (message) => [
    422,
    { message: 'Validation Failed', documentation_url: '', errors: [{ code: 'custom', message }] },
  ];

  const handlers = {
    [`GET ${REPOS}`]: ({ owner, repo }) =>
      `${owner}/${repo}`.toLowerCase() === REPO
        ? [200, complete('full-repository', { full_name: REPO, default_branch: 'main' })]
        : NOT_FOUND,
    [`GET ${REPOS}/collaborators/{username}/permission`]: ({ username }) => [
      200,
      complete('repository-collaborator-permission', { permission: PEOPLE[decodeURIComponent(username)].permission }),
    ],
    [`GET ${REPOS}/issues`]: (_, { state = 'open' }) => [
      200,
      [...issues.keys()]
        .filter((name) => name.startsWith(`${REPO}#`))
        .map(sentIssue)
        .filter((issue) => state === 'all' || issue.state === state),
    ],
    [`GET ${ISSUE}`]: ofIssue((_, name) => sentIssue(name)),
    [`GET ${ISSUE}/comments`]: ofIssue(({ comments = [] }) => comments.map(sentComment)),
    [`GET ${ISSUE}/sub_issues`]: ofIssue(({ subs = [] }) => subs.map(sentIssue)),
    [`GET ${ISSUE}/dependencies/blocked_by`]: ofIssue(({ links = [] }) => links.map(sentIssue)),
    [`GET ${REPOS}/pulls`]: (_, { head, state = 'open' }) => [
      200,
      pulls
        .filter((pull) => `acme:${pull.head}` === head && [pull.state, 'all'].includes(state))
        .map((pull) => sentPull('pull-request-simple', pull)),
    ],
    [`POST ${REPOS}/pulls`]: (_, __, fields) => {
      if (!headOf(fields.head) || !headOf(fields.base)) return invalid('There is no such branch');
      if (fields.body.length > 65_536) return invalid('Body is too long');
      if (pulls.some(({ head, state }) => head === fields.head && state === 'open'))
        return invalid(`A pull request already exists for acme:${fields.head}.`);
      pulls.push({ ...fields, number: 500 + pulls.length, state: 'open' });
      return [201, sentPull('pull-request', pulls.at(-1))];
    },
    [`PATCH ${REPOS}/pulls/{pull_number}`]: ({ pull_number }, _, fields) => {
      const pull = pulls.find(({ number }) => number === Number(pull_number));
      return [200, sentPull('pull-request', Object.assign(pull, fields))];
    },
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
    requests.push(line);
    faults.push(...(route ? requestFaults(route, query, body) : ['no such route']).map((fault) => `${line}: ${fault}`));
    if (headers.authorization !== `token ${TOKEN}`)
      return headers.authorization ? [401, { message: 'Bad credentials' }] : NOT_FOUND;

    const failure = failures.find(({ on, times }) => times > 0 && on.test(line));
    if (failure) failure.times--;
    if (failure && !failure.isCarriedOut) return FAILURES[failure.kind]();
    const [status, value] = handlers[route](values, query, body);
    const reply = Array.isArray(value) ? paged(url, value) : [status, value];
    faults.push(...replyFaults(route, status, reply[1]).map((fault) => `the reply to ${line}: ${fault}`));
    return failure ? FAILURES[failure.kind]() : reply;
  }

  const server = createServer(async (request, response) => {
    const url = new URL(request.url, `http://${request.headers.host}`);
    const [status, value, headers] = answer(request, url, JSON.parse((await text(request)) || '{}'));
    response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(value));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    expect(faults).toEqual([]);
  });
  Object.assign(world.env, { GITHUB_API_URL: `http://127.0.0.1:${server.address().port}/api/v3`, GITHUB_TOKEN: TOKEN });

  return {
    pulls,
    requests,
    writes: () => requests.filter((line) => !line.startsWith('GET')),
    /** Files issues, or changes some of their fields. A key is a number, or OWNER/REPO#N. */
    set(changes) {
      for (const [key, fields] of Object.entries(changes)) {
        const name = fullName(Number(key) || key);
        issues.set(name, { ...issues.get(name), ...fields });
      }
    },
    /** The next requests that match fail, with `isCarriedOut` after they took effect. */
    fail: (on, kind, { times = 1, isCarriedOut = false } = {}) => failures.push({ on, kind, times, isCarriedOut }),
    recover: () => failures.splice(0),
  };
}
