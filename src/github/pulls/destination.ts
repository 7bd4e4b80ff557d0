import { RefusalError } from '../../engine/errors.ts';
import { hasPullRequest, noteWanted } from '../../engine/outside/github.ts';
import { defaultBranch, repoNamed, requireRepos } from '../../engine/outside/repos/index.ts';
import type { Project } from '../../engine/project/home.ts';
import { settingsFor } from '../../engine/project/settings.ts';
import type { Run } from '../../engine/run/index.ts';
import type { Destination } from '../../engine/run/record.ts';
import type { Request } from '../../engine/start/create.ts';
import type { Place } from '../../git/git.ts';
import { resolveCommit } from '../../git/objects.ts';
import { branchesOf, defaultBranchOf, fetchBranch, remoteOf, unpushed } from '../../git/remote.ts';
import type { Checkout } from '../../git/repository.ts';
import { usesWorktrees } from '../../plan/lowering/index.ts';
import type { Plan, Settings } from '../../plan/plan.ts';
import { allTasks, type Repo } from '../../plan/task.ts';
import { connect, connectFor, inRepo } from '../api/client.ts';
import { explain, httpStatus } from '../api/errors.ts';

/** The OWNER/REPO that a remote's address ends in. */
export const repoAt = (url: string): string | undefined => /(?:^|[:/])([\w-]+\/[\w.-]+?)(?:\.git)?\/?$/.exec(url)?.[1];

/** The branch of that name if the remote has it, and else its default one. */
export async function baseOn(place: Place, remote: string, wanted = ''): Promise<string> {
  const base = (await branchesOf(place, remote)).has(wanted) ? wanted : await defaultBranchOf(place, remote);
  if (!base) throw new Error(`The remote ${remote} has neither your branch nor a default one. Push yours first.`);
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
  if (repos.length === 0) return forRun(project.checkout, warn);
  await requireRepos(plan, async () => settings);
  await forTasks(repos, settings, warn);
  const hasOwn = usesWorktrees(plan, settings) && !repos.some(({ own }) => own);
  return { ...(hasOwn && (await forRun(project.checkout, warn))), taskPullRequests: true };
}

/** Gives a pull request to a run that began without `--pr`. It says whether that is news. */
export async function addPullRequest(run: Run, warn: (text: string) => void): Promise<boolean> {
  const { id, landing, taskPullRequests } = run.record;
  if (hasPullRequest(run) || taskPullRequests) return false;
  if (!landing) throw new RefusalError(`Run ${id} has no branch to open a pull request for. Go on without --pr.`);
  await forRun(run.landing.repository, warn);
  noteWanted(run);
  return true;
}

/** A run that began without `--pr` has recorded none. Your branch is its base only while that is where the run began. */
export async function destinationOf({ record, landing }: Run): Promise<Destination> {
  if (record.pullRequest) return record.pullRequest;
  const { base, ...place } = await destinationFrom(landing.repository);
  const hasMoved = (await resolveCommit(landing.repository, 'HEAD')) !== landing.base;
  return { ...place, base: record.epic?.upstream?.branch ?? (hasMoved ? undefined : base) };
}

async function forRun(place: Checkout | undefined, warn: (text: string) => void): Promise<Destinations> {
  const pullRequest = await vetted(place, warn);
  const [{ remote }, checkout, { masked }] = [pullRequest, place as Checkout, await connect(warn)];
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
    const { checkout } = await repoNamed(name, settings);
    const { remote } = await vetted(checkout, warn);
    const usual = await defaultBranch(checkout, name);
    for (const base of new Set(repos.flatMap((repo) => (repo.name === name ? (repo.base ?? usual) : []))))
      await fetchBranch(checkout, remote, base).catch(() =>
        warn(`${base} of ${name} cannot be fetched now, so work starts from it as it is here.`),
      );
  }
}

/** The repository that a remote leads to. Its address is not quoted, as it may hold a password. */
export function requireRepoAt(remote: string, url: string): string {
  const repo = repoAt(url);
  if (repo) return repo;
  throw new RefusalError(
    `The address of the remote ${remote} does not end in OWNER/REPO. Correct it with \`git remote set-url ${remote} URL\`.`,
  );
}

async function destinationFrom(checkout: Checkout | undefined): Promise<Destination> {
  const remote = checkout && (await remoteOf(checkout));
  if (!remote) throw new RefusalError('--pr needs a git remote on GitHub. Add one with `git remote add origin URL`.');
  return { repo: requireRepoAt(remote.name, remote.url), remote: remote.name, base: remote.branch };
}

/** What would keep a pull request from being opened is refused before anything is spent. */
async function vetted(checkout: Checkout | undefined, warn: (text: string) => void): Promise<Destination> {
  const destination = await destinationFrom(checkout);
  const { repo } = destination;
  const { api } = await connectFor('--pr', warn);
  const found = await api
    .request('GET /repos/{owner}/{repo}', { ...inRepo(repo), request: { retries: 0 } })
    .catch((error) => {
      if (httpStatus(error) === 404)
        throw new RefusalError(
          `GitHub has no repository ${repo} that the token can see. Check \`git remote -v\` and the token's access. For GitHub Enterprise, set GITHUB_API_URL.`,
        );
      if (httpStatus(error) < 500) throw new RefusalError(explain(error));
      warn(`the run starts all the same, and tries again at its end. ${explain(error)}`);
    });
  if (found?.data.archived)
    throw new RefusalError(`${repo} is archived, so it takes no pull request. Run without --pr.`);
  return destination;
}
