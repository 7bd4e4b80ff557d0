import { execFile } from 'node:child_process';
import { Octokit } from '@octokit/core';
import { paginateRest } from '@octokit/plugin-paginate-rest';
import { retry } from '@octokit/plugin-retry';
import { throttling } from '@octokit/plugin-throttling';
import { RefusalError } from '../engine/errors.ts';
import { conditional } from './conditional.ts';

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

export const TOKEN_ADVICE = 'Set GITHUB_TOKEN or GH_TOKEN, or run `gh auth login`.';

const ACCESS_ADVICE = "Check the token's access: a run has to write issues and pull requests.";

/** Takes the place of the plugin's queues, which keep writes a second or more apart. */
const AT_ONCE = { key: () => ({ schedule: async () => {} }) };

let shared: Promise<GitHub> | undefined;

/** The one client of this process. It waits out both kinds of rate limit, and tries again after a server's error. */
export async function connect(warn: GitHub['warn']): Promise<GitHub> {
  shared ??= newClient();
  return Object.assign(await shared, { warn });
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

/** Octokit gives a network's failure the status 500. */
export const httpStatus = (error: unknown): number => (error as { status?: number }).status ?? 0;

/** GitHub is down, or out of reach, so the next request would fail too. */
export function isOutage(error: unknown): boolean {
  const { cause } = error as Error;
  return httpStatus(error) >= 500 || httpStatus(error) === 429 || (cause !== undefined && isOutage(cause));
}

/** For `catch`: these statuses are an answer, and no fault. */
export const nothingOn =
  (...statuses: number[]) =>
  (error: unknown): undefined => {
    if (!statuses.includes(httpStatus(error))) throw error;
    return undefined;
  };

/** A failed request in a sentence or two. */
export function explain(error: unknown): string {
  const { message, response } = error as Error & { response?: unknown };
  const status = httpStatus(error);
  if (status === 0) return message;
  if (status === 401) return `GitHub does not accept the token. ${TOKEN_ADVICE}`;
  // A proxy answers with a whole page.
  const words = message
    .replace(/ - https?:\S+$/, '')
    .replace(/\s+/g, ' ')
    .slice(0, 300)
    .replace(/\.$/, '');
  if (!response) return `GitHub cannot be reached: ${words}. Check the network, and GITHUB_API_URL if you have set it.`;
  const isLimited = isOutage(error) || /rate limit/i.test(words);
  const remedy = isLimited ? ' Try again later.' : status === 403 || status === 404 ? ` ${ACCESS_ADVICE}` : '';
  return `GitHub answered ${status}: ${words}.${remedy}`;
}
