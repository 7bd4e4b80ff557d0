import { execFile } from 'node:child_process';
import { Octokit } from '@octokit/core';
import { paginateRest } from '@octokit/plugin-paginate-rest';
import { retry } from '@octokit/plugin-retry';
import { throttling } from '@octokit/plugin-throttling';
import { RefusalError } from '../../engine/errors.ts';
import { conditional } from './conditional.ts';
import { TOKEN_ADVICE } from './errors.ts';

const Client = Octokit.plugin(paginateRest, retry, throttling);
const MOST_LIMITS_WAITED_OUT = 5;
/** GitHub itself gives up on a request after 10 seconds. */
const PATIENCE = 20_000;

export interface GitHub {
  api: InstanceType<typeof Client>;
  hasToken: boolean;
  /** Is told of a wait for the rate limit. */
  warn(text: string): void;
  /** Takes the token out of what another program printed. */
  masked(text: string): string;
}

/** Takes the place of the plugin's queues, which keep writes a second or more apart. */
const AT_ONCE = { key: () => ({ schedule: async () => {} }) };

let shared: Promise<GitHub> | undefined;

/** The one client of this process. It waits out both kinds of rate limit, and tries again after a server's error. */
export async function connect(warn: GitHub['warn']): Promise<GitHub> {
  shared ??= newClient();
  return Object.assign(await shared, { warn });
}

/** Likewise, for what cannot be done without a token. */
export async function connectFor(what: string, warn: GitHub['warn']): Promise<GitHub> {
  const github = await connect(warn);
  if (!github.hasToken) throw new RefusalError(`${what} needs a GitHub token. ${TOKEN_ADVICE}`);
  return github;
}

async function newClient(): Promise<GitHub> {
  const baseUrl = (process.env.GITHUB_API_URL || 'https://api.github.com').replace(/\/+$/, '');
  const address = /^https?:/.test(baseUrl) && URL.parse(baseUrl);
  if (!address) throw new RefusalError('GITHUB_API_URL must be an address such as https://HOST/api/v3.');
  const token = await findToken(address.hostname.replace(/^api\./, ''));
  // The error that fetch throws for such a header would quote it.
  if (/[^!-~]/.test(token))
    throw new RefusalError(`The GitHub token has a character that no token has. ${TOKEN_ADVICE}`);

  let toldUntil = 0;
  const waitOut = (seconds: number, _request: unknown, _client: unknown, waits: number) => {
    if (waits >= MOST_LIMITS_WAITED_OUT) return false;
    if (Date.now() >= toldUntil) github.warn(`GitHub's rate limit is reached. Going on in ${seconds} s.`);
    toldUntil = Date.now() + seconds * 1000;
    return true;
  };
  const pacing: object = process.env.SLIPWAY_GITHUB_PACING === 'off' ? { write: AT_ONCE, notifications: AT_ONCE } : {};
  const api = new Client({
    baseUrl,
    auth: token || undefined,
    userAgent: 'slipway',
    request: {
      fetch: conditional((url, init) => fetch(url, { ...init, signal: AbortSignal.timeout(PATIENCE) })),
    },
    retry: { doNotRetry: Array.from({ length: 100 }, (_, index) => 400 + index) },
    throttle: { onRateLimit: waitOut, onSecondaryRateLimit: waitOut, ...pacing },
  });
  // GitHub may have carried out a POST that it answered with 502, so only a caller that looks first may repeat one.
  api.hook.before('request', (options) => {
    // All requests share this object, unless each is given a copy.
    options.request = { ...options.request, ...(options.method === 'POST' && { retries: 0 }) };
  });
  const masked = (text: string) => (token ? text.replaceAll(token, '***') : text);
  const github: GitHub = { api, hasToken: token !== '', masked, warn: () => {} };
  return github;
}

async function findToken(host: string): Promise<string> {
  const given = process.env.GITHUB_TOKEN?.trim() || process.env.GH_TOKEN?.trim();
  if (given) return given;
  return new Promise((resolve) =>
    execFile('gh', ['auth', 'token', '--hostname', host], { timeout: PATIENCE }, (error, stdout) =>
      resolve(error ? '' : stdout.trim()),
    ),
  );
}

export function inRepo(name: string): { owner: string; repo: string } {
  const [owner = '', repo = ''] = name.split('/');
  return { owner, repo };
}
