import { RefusalError } from '../../engine/errors.ts';
import { defaultBranch, repoNamed, requireRepos } from '../../engine/outside/repos/index.ts';
import type { Project } from '../../engine/project/home.ts';
import { settingsFor } from '../../engine/project/settings.ts';
import type { Destination } from '../../engine/run/record.ts';
import type { Request } from '../../engine/start/create.ts';
import type { Place } from '../../git/git.ts';
import { branchesOf, defaultBranchOf, fetchBranch, remoteOf, unpushed } from '../../git/remote.ts';
import type { Checkout } from '../../git/repository.ts';
import { usesWorktrees } from '../../plan/lowering/index.ts';
import type { Plan, Settings } from '../../plan/plan.ts';
import { allTasks, type Repo } from '../../plan/task.ts';
import { connect, explain, httpStatus, inRepo, TOKEN_ADVICE } from '../client.ts';

/** The OWNER/REPO that a remote's address ends in. */
export const repoAt = (url: string): string | undefined => /(?:^|[:/])([\w-]+\/[\w.-]+?)(?:\.git)?\/?$/.exec(url)?.[1];

/** The branch of that name if the remote has it, and else its default one. */
export async function baseOn(place: Place, remote: string, wanted = ''): Promise<string> {
  const base = (await branchesOf(place, remote)).has(wanted) ? wanted : await defaultBranchOf(place, remote);
  if (!base) throw new Error(`The remote ${remote} has neither your branch nor a default one.`);
  return base;
}

type Destinations = Pick<Request, 'pullRequest' | 'takenBranches' | 'taskPullRequests'>;

/** Where the pull requests of a run of this plan will go: the run's own, and those that its tasks ask for. */
export async function findDestinations(
  project: Project,
  plan: Plan,
  flags: Settings,
  warn: (text: string) => void,
): Promise<Destinations> {
  const settings = await settingsFor(project, plan, flags);
  const repos = allTasks(plan.tasks).flatMap((task) =>
    task.kind === 'parallel' && task.repo?.pullRequest ? task.repo : [],
  );
  if (repos.length === 0) return forRun(project, warn);
  await requireRepos(plan, async () => settings);
  await forTasks(repos, settings, warn);
  const hasOwn = usesWorktrees(plan, settings) && !repos.some(({ own }) => own);
  return { ...(hasOwn && (await forRun(project, warn))), taskPullRequests: true };
}

async function forRun(project: Project, warn: (text: string) => void): Promise<Destinations> {
  const pullRequest = await destinationOf(project, warn);
  const [{ remote }, checkout, { masked }] = [pullRequest, project.checkout as Checkout, await connect(warn)];
  const ahead = await unpushed(checkout, remote);
  if (ahead > 0)
    warn(
      `${ahead} of your own commits ${ahead > 1 ? 'are' : 'is'} not on ${remote}, and will be pushed with the run's.`,
    );
  const takenBranches = await branchesOf(checkout, remote).catch(
    (error: Error) => void warn(`the push may fail, as git cannot reach ${remote} now. ${masked(error.message)}`),
  );
  return { pullRequest, takenBranches };
}

async function forTasks(repos: Repo[], settings: Settings, warn: (text: string) => void): Promise<void> {
  for (const name of new Set(repos.map((repo) => repo.name))) {
    const { project, checkout } = await repoNamed(name, settings);
    const { remote } = await destinationOf(project, warn);
    const usual = await defaultBranch(checkout, name);
    for (const base of new Set(repos.flatMap((repo) => (repo.name === name ? (repo.base ?? usual) : []))))
      await fetchBranch(checkout, remote, base).catch(() =>
        warn(`${base} of ${name} cannot be fetched now, so work starts from it as it is here.`),
      );
  }
}

/** What would keep a pull request from being opened is refused before anything is spent. */
async function destinationOf({ checkout }: Project, warn: (text: string) => void): Promise<Destination> {
  const remote = checkout && (await remoteOf(checkout));
  if (!checkout || !remote)
    throw new RefusalError('--pr needs a git remote on GitHub. Add one with `git remote add origin URL`.');
  // The address is not quoted, as it may hold a password.
  const repo = repoAt(remote.url);
  if (!repo) throw new RefusalError(`The address of the remote ${remote.name} does not end in OWNER/REPO.`);
  const { api, hasToken } = await connect(warn);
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
  return { repo, remote: remote.name, base: remote.branch };
}
