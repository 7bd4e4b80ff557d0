import { notePublished, noteUnpublished } from '../../engine/outside/github.ts';
import type { Run } from '../../engine/run/index.ts';
import { statusOf } from '../../engine/views/status.ts';
import { resolveCommit } from '../../git/objects.ts';
import { connectFor, type GitHub } from '../api/client.ts';
import { explain } from '../api/errors.ts';
import { issuesClosedBy } from './closing.ts';
import { describe } from './description.ts';
import { destinationOf } from './destination.ts';
import { bringUpToDate } from './opening.ts';

/**
 * Pushes the branch of a run that has come to rest, and opens or updates its pull request. It can be repeated from any
 * point. A failure is kept for the run's status, and is not thrown.
 */
export async function publish(run: Run, warn: (text: string) => void): Promise<void> {
  const now = statusOf(run);
  if (run.state.stopped || now.status === 'stopped' || now.status === 'running') return;
  // The branch could not be moved to where the run wants it.
  if (run.state.published?.problem) return;
  const { repository, branch, base, first } = run.landing;
  const commit = await resolveCommit(repository, `refs/heads/${branch}`);
  if (!commit || commit === base || commit === first) return;
  let github: GitHub | undefined;
  try {
    github = await connectFor('It', warn);
    const destination = await destinationOf(run);
    const done = now.tasks.filter(({ status, onBranch }) => status === 'done' && onBranch !== false);
    const closes = await issuesClosedBy(run, done, destination.repo, now.status === 'done');
    const description = describe(now, { pushed: commit, own: run.state.published?.commit, closes });
    const offer = {
      repository,
      destination,
      branch,
      commit,
      title: run.record.epic?.title ?? run.record.id,
      description,
    };
    const { number, html_url: url, state } = await bringUpToDate(github, offer);
    notePublished(run, { number, url, closed: state === 'closed' || undefined }, now);
  } catch (error) {
    const problem = github?.masked(explain(error)) ?? explain(error);
    const remedy = `The remote's ${branch} has commits that the run lacks. Once the run is done, merge them into ${branch} here.`;
    noteUnpublished(run, problem.includes('[rejected]') ? `${remedy}\n${problem}` : problem);
  }
}
