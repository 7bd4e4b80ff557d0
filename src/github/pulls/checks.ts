import { stripVTControlCharacters } from 'node:util';
import { type GitHub, inRepo } from '../api/client.ts';
import { nothingOn } from '../api/errors.ts';
import { PAGE } from '../api/issues.ts';

/** A check that was cancelled, or waits for a person, says nothing about the work. */
const FAILED = ['failure', 'timed_out', 'error'];
const PASSED = ['success', 'neutral', 'skipped'];
const MOST_TOLD = 4;
const LONGEST_OUTPUT = 3000;

export interface Checks {
  state: 'running' | 'failed' | 'undecided' | 'passed';
  evidence(): Promise<string>;
}

/** How a commit stands with both kinds of check that GitHub has. With none at all, it has passed. */
export async function checksOn(github: GitHub, repo: string, ref: string): Promise<Checks> {
  const { api } = github;
  const at = { ...inRepo(repo), ref, ...PAGE };
  const runs = await api.paginate('GET /repos/{owner}/{repo}/commits/{ref}/check-runs', at);
  const { statuses } = (await api.request('GET /repos/{owner}/{repo}/commits/{ref}/status', at)).data;
  const checks = [
    ...runs.map(({ id, name, conclusion, output: { title, summary, text }, app }) => ({
      name,
      result: conclusion ?? 'pending',
      words: [title, summary, text].filter(Boolean).join('\n'),
      job: app?.slug === 'github-actions' ? Number(id) : undefined,
    })),
    ...statuses.map(({ context, state, description }) => ({
      name: context,
      result: state,
      words: description ?? '',
      job: undefined,
    })),
  ];
  const failed = checks.filter(({ result }) => FAILED.includes(result));
  const stateOf = (): Checks['state'] => {
    if (checks.some(({ result }) => result === 'pending')) return 'running';
    if (failed.length > 0) return 'failed';
    return checks.every(({ result }) => PASSED.includes(result)) ? 'passed' : 'undecided';
  };
  const tell = async ({ name, result, words, job }: (typeof checks)[number]) =>
    [`${name}: ${result}`, words.slice(0, LONGEST_OUTPUT), job && (await logOf(github, repo, job))]
      .filter(Boolean)
      .join('\n');
  return {
    state: stateOf(),
    evidence: async () =>
      github.masked(stripVTControlCharacters((await Promise.all(failed.slice(0, MOST_TOLD).map(tell))).join('\n\n'))),
  };
}

/** An Actions job has its check run's id, and tells why it failed only in its log. What follows the error is clean-up. */
async function logOf({ api }: GitHub, repo: string, job: number): Promise<string> {
  const reply = await api
    .request('GET /repos/{owner}/{repo}/actions/jobs/{job_id}/logs', { ...inRepo(repo), job_id: job })
    .catch(nothingOn(403, 404, 410));
  const log = typeof reply?.data === 'string' ? reply.data : '';
  const end = log.indexOf('\n', log.lastIndexOf('##[error]'));
  const cut = log.includes('##[error]') && end >= 0 ? log.slice(0, end) : log;
  return cut
    .slice(-2 * LONGEST_OUTPUT)
    .replace(/^\S+Z /gm, '')
    .slice(-LONGEST_OUTPUT);
}
