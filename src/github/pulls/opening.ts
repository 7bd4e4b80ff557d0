import { setTimeout as sleep } from 'node:timers/promises';
import { defused } from '../../engine/outside/precautions.ts';
import type { Destination } from '../../engine/run/record.ts';
import type { Place } from '../../git/git.ts';
import { branchesOf, push } from '../../git/remote.ts';
import { type GitHub, inRepo } from '../api/client.ts';
import { httpStatus } from '../api/errors.ts';
import { saysPushed, withDescription } from './description.ts';

const MOST_OPENINGS = 4;
const LONGEST_TITLE = 250;

interface Offer {
  repository: Place;
  destination: Destination;
  branch: string;
  commit: string;
  /** These two are written once, and are then left to people. */
  title: string;
  preface?: string;
  description: string;
}

interface PullRequest {
  number: number;
  html_url: string;
  state: string;
}

/** Pushes a branch, and opens or updates its pull request. It can be repeated from any point. */
export async function bringUpToDate({ api, masked }: GitHub, offer: Offer): Promise<PullRequest> {
  const { repository, destination, branch, commit, preface = '' } = offer;
  const description = masked(offer.description);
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
      const fields = { head: branch, base, title: defused(offer.title).slice(0, LONGEST_TITLE) };
      const body = withDescription(defused(preface), description);
      return (await api.request('POST /repos/{owner}/{repo}/pulls', { ...at, ...fields, body })).data;
    } catch (error) {
      const mayBeThere = httpStatus(error) >= 500 || /already exists/.test((error as Error).message);
      if (!mayBeThere || openings === MOST_OPENINGS) throw error;
      await sleep(openings ** 2 * 1000);
    }
  }
}
