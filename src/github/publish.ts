import { setTimeout as sleep } from 'node:timers/promises';
import { notePublished, noteUnpublished } from '../engine/pull-request.ts';
import type { Destination } from '../engine/record.ts';
import type { Run } from '../engine/run.ts';
import { statusOf } from '../engine/views/status.ts';
import { resolveCommit } from '../git/objects.ts';
import { branchesOf, push } from '../git/remote.ts';
import { connect, explain, type GitHub, httpStatus, inRepo, TOKEN_ADVICE } from './client.ts';
import { describe, saysPushed, withDescription } from './description.ts';

const MOST_OPENINGS = 4;

interface PullRequest {
  number: number;
  html_url: string;
  state: string;
}

/**
 * Pushes the branch of a run that has come to rest, and opens or updates its pull request. It can be repeated from any
 * point. A failure is kept for the run's status, and is not thrown.
 */
export async function publish(run: Run, destination: Destination, warn: (text: string) => void): Promise<void> {
  const now = statusOf(run);
  if (run.state.stopped || now.status === 'stopped' || now.status === 'running') return;
  // The branch could not be moved to where the run wants it.
  if (run.state.published?.problem) return;
  const { repository, branch, base, first } = run.landing;
  const commit = await resolveCommit(repository, `refs/heads/${branch}`);
  if (!commit || commit === base || commit === first) return;
  let github: GitHub | undefined;
  try {
    github = await connect(warn);
    if (!github.hasToken) throw new Error(`There is no GitHub token. ${TOKEN_ADVICE}`);
    const description = describe(now, { pushed: commit, own: run.state.published?.commit });
    const { number, html_url: url, state } = await bringUpToDate(github, run, destination, commit, description);
    notePublished(run, { number, url, closed: state === 'closed' || undefined }, now);
  } catch (error) {
    noteUnpublished(run, github?.masked(explain(error)) ?? explain(error));
  }
}

async function bringUpToDate(
  { api }: GitHub,
  run: Run,
  destination: Destination,
  commit: string,
  description: string,
): Promise<PullRequest> {
  const { repository, branch } = run.landing;
  // A remote's address still works after the repository was renamed, and a filter by its old owner does not.
  const { data: about } = await api.request('GET /repos/{owner}/{repo}', inRepo(destination.repo));
  const at = inRepo(about.full_name);

  for (let openings = 1; ; openings++) {
    const head = `${at.owner}:${branch}`;
    const pulls = await api.paginate('GET /repos/{owner}/{repo}/pulls', { ...at, head, state: 'all' });
    const open = pulls.find(({ state }) => state === 'open');
    const holders = pulls.filter((pull) => pull.head.sha === commit || saysPushed(pull.body, commit));
    // Someone has merged or declined this very work.
    if (holders[0] && !open) return holders[0];

    if (!(open && holders.includes(open))) await push(repository, destination.remote, commit, branch);
    if (open) {
      const body = withDescription(open.body ?? '', description);
      if (body.replaceAll('\r', '') !== open.body?.replaceAll('\r', ''))
        await api.request('PATCH /repos/{owner}/{repo}/pulls/{pull_number}', { ...at, pull_number: open.number, body });
      return open;
    }
    const { base: wanted = '', remote } = destination;
    const base = (await branchesOf(repository, remote)).has(wanted) ? wanted : about.default_branch;
    try {
      const fields = { head: branch, base, title: run.record.id };
      return (await api.request('POST /repos/{owner}/{repo}/pulls', { ...at, ...fields, body: description })).data;
    } catch (error) {
      const mayBeThere = httpStatus(error) >= 500 || /already exists/.test((error as Error).message);
      if (!mayBeThere || openings === MOST_OPENINGS) throw error;
      await sleep(openings ** 2 * 1000);
    }
  }
}
