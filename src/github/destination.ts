import { RefusalError } from '../engine/errors.ts';
import type { Project } from '../engine/home.ts';
import type { Destination } from '../engine/record.ts';
import { branchesOf, remoteOf, unpushed } from '../git/remote.ts';
import { connect, explain, httpStatus, inRepo, TOKEN_ADVICE } from './client.ts';

/** Where a run's pull request will go. What would keep it from being opened is refused before anything is spent. */
export async function findDestination(
  { checkout }: Project,
  warn: (text: string) => void,
): Promise<{ pullRequest: Destination; takenBranches?: Set<string> }> {
  const remote = checkout && (await remoteOf(checkout));
  if (!checkout || !remote)
    throw new RefusalError('--pr needs a git remote on GitHub. Add one with `git remote add origin URL`.');
  // The address is not quoted, as it may hold a password.
  const [, repo] = /(?:^|[:/])([\w-]+\/[\w.-]+?)(?:\.git)?\/?$/.exec(remote.url) ?? [];
  if (!repo) throw new RefusalError(`The address of the remote ${remote.name} does not end in OWNER/REPO.`);
  const { api, hasToken, masked } = await connect(warn);
  if (!hasToken) throw new RefusalError(`--pr needs a GitHub token. ${TOKEN_ADVICE}`);

  const found = await api
    .request('GET /repos/{owner}/{repo}', { ...inRepo(repo), request: { retries: 0 } })
    .catch((error) => {
      if (httpStatus(error) === 404)
        throw new RefusalError(
          `GitHub has no repository ${repo} that the token can see. For GitHub Enterprise, set GITHUB_API_URL.`,
        );
      if (httpStatus(error) < 500) throw new RefusalError(explain(error));
      warn(`the run starts all the same, and tries again at its end. ${explain(error)}`);
    });
  if (found?.data.archived) throw new RefusalError(`${repo} is archived, so it takes no pull request.`);

  const ahead = await unpushed(checkout, remote.name);
  if (ahead > 0)
    warn(
      `${ahead} of your own commits ${ahead > 1 ? 'are' : 'is'} not on ${remote.name}, and will be pushed with the run's.`,
    );
  const takenBranches = await branchesOf(checkout, remote.name).catch(
    (error: Error) => void warn(`the push may fail, as git cannot reach ${remote.name} now. ${masked(error.message)}`),
  );
  return { pullRequest: { repo, remote: remote.name, base: remote.branch }, takenBranches };
}
