import { type IssueName, keyOf } from '../../formats/mandrel/references.ts';
import { type GitHub, inRepo } from './client.ts';
import { nothingOn } from './errors.ts';

/** An issue or a comment: someone's words. */
export interface Writing {
  body: string;
  author?: { login: string; isBot: boolean; association?: string };
  url: string;
}

export interface Comment extends Writing {
  /** A later one has a higher id. */
  id: number;
}

export interface Issue extends IssueName, Writing {
  title: string;
  labels: string[];
  isPullRequest: boolean;
  /** `dropped` is closed as not planned or as a duplicate, or a pull request that is closed and not merged. */
  state: 'open' | 'completed' | 'dropped';
  createdAt: string;
  updatedAt: string;
  /** How many blocked-by links it has, if GitHub says. None saves a request. */
  links?: number;
}

interface SentWriting {
  body?: string | null;
  user: { login: string; type: string } | null;
  author_association?: string;
  html_url: string;
}

interface SentIssue extends SentWriting {
  number: number;
  repository_url: string;
  title: string;
  labels: (string | { name?: string })[];
  state: string;
  state_reason?: string | null;
  created_at: string;
  updated_at: string;
  pull_request?: { merged_at?: string | null };
  issue_dependencies_summary?: { total_blocked_by: number };
}

const GONE = [404, 410];
export const PAGE = { per_page: 100 };
/** How far this machine's clock may be ahead of GitHub's. */
const CLOCK_SLACK = 5 * 60_000;

/** A look at GitHub's issues: nothing is asked for twice until it catches up, and nothing is written. */
export class Issues {
  readonly #issues = new Map<string, Promise<Issue | undefined>>();
  readonly #writers = new Map<string, Promise<string | undefined>>();
  readonly #links = new Map<string, Promise<IssueName[]>>();
  readonly #comments = new Map<string, Promise<Comment[]>>();
  readonly #listings = new Map<string, Promise<unknown>>();
  readonly #began = new Date(Date.now() - CLOCK_SLACK).toISOString().replace(/\.\d+/, '');

  constructor(readonly github: GitHub) {}

  /** One request brings all that is known of the repository's issues up to date. The rest is asked for again. */
  async catchUp(repo: string): Promise<void> {
    this.#comments.clear();
    for (const key of this.#issues.keys()) if (!key.startsWith(`${repo}#`)) this.#issues.delete(key);
    await this.#list(repo, this.#began);
  }

  /** Nothing if it does not exist, or the token cannot see it. One that has moved comes under its new name. */
  get(name: IssueName): Promise<Issue | undefined> {
    return once(this.#issues, keyOf(name), () =>
      this.github.api
        .request('GET /repos/{owner}/{repo}/issues/{issue_number}', at(name))
        .then(({ data }) => issueOf(data), nothingOn(...GONE)),
    );
  }

  /** An older Enterprise Server has no sub-issues and no links, and answers 404. */
  async subIssues(name: IssueName): Promise<Issue[]> {
    const route = 'GET /repos/{owner}/{repo}/issues/{issue_number}/sub_issues';
    return this.#keep(await this.github.api.paginate(route, { ...at(name), ...PAGE }).catch(nothingOn(...GONE)));
  }

  async blockers(issue: Issue): Promise<IssueName[]> {
    if (issue.links === 0) return [];
    const route = 'GET /repos/{owner}/{repo}/issues/{issue_number}/dependencies/blocked_by';
    return once(this.#links, [keyOf(issue), issue.updatedAt, issue.links].join(), async () =>
      this.#keep(await this.github.api.paginate(route, { ...at(issue), ...PAGE }).catch(nothingOn(...GONE))),
    );
  }

  /** Those that have changed since then, and any others of the repository that are known. */
  async changedSince(repo: string, since: string): Promise<Issue[]> {
    await once(this.#listings, `${repo} ${since}`, () => this.#list(repo, since));
    return (await Promise.all(this.#issues.values())).flatMap((issue) => (issue?.repo === repo ? issue : []));
  }

  /** Oldest first, so that an issue which is filed meanwhile shifts no page. */
  async #list(repo: string, since: string): Promise<Issue[]> {
    const filter = { state: 'all', direction: 'asc', since } as const;
    return this.#keep(
      await this.github.api.paginate('GET /repos/{owner}/{repo}/issues', { ...inRepo(repo), ...filter, ...PAGE }),
    );
  }

  /** Oldest first. */
  comments(name: IssueName): Promise<Comment[]> {
    const route = 'GET /repos/{owner}/{repo}/issues/{issue_number}/comments';
    return once(this.#comments, keyOf(name), async () =>
      (await this.github.api.paginate(route, { ...at(name), ...PAGE })).map(commentOf),
    );
  }

  /** Those that begin with the marker. Anyone can comment on a public issue, so only some authors count. */
  async marked(name: IssueName, marker: string): Promise<Comment[]> {
    const found = (await this.comments(name)).filter(({ body }) => body.trimStart().startsWith(marker));
    const trusted = await Promise.all(found.map((comment) => this.isTrusted(name.repo, comment)));
    return found.filter((_, index) => trusted[index]);
  }

  forgetComments(name: IssueName): void {
    this.#comments.delete(keyOf(name));
  }

  /** A bot is there because the repository's owner installed it. */
  async isTrusted(repo: string, comment: Comment): Promise<boolean> {
    return comment.author?.isBot || this.isByWriter(repo, comment);
  }

  /** Only a token that can push may ask for permissions. With any other, members and collaborators count. */
  async isByWriter(repo: string, { author }: Writing): Promise<boolean> {
    if (!author) return false;
    if (author.association === 'OWNER') return true;
    const permission = await once(this.#writers, `${repo} ${author.login}`, () =>
      this.github.api
        .request('GET /repos/{owner}/{repo}/collaborators/{username}/permission', {
          ...inRepo(repo),
          username: author.login,
        })
        .then(({ data }) => data.permission, nothingOn(401, 403, 404)),
    );
    return permission === undefined
      ? author.association === 'MEMBER' || author.association === 'COLLABORATOR'
      : permission === 'admin' || permission === 'write';
  }

  #keep(sent: SentIssue[] = []): Issue[] {
    const issues = sent.map(issueOf);
    for (const issue of issues) this.#issues.set(keyOf(issue), Promise.resolve(issue));
    return issues;
  }
}

export const at = ({ repo, number }: IssueName) => ({ ...inRepo(repo), issue_number: number });

function once<Value>(known: Map<string, Value>, key: string, make: () => Value): Value {
  const value = known.get(key) ?? make();
  known.set(key, value);
  return value;
}

const writingOf = ({ body, user, author_association: association, html_url: url }: SentWriting): Writing => ({
  body: body ?? '',
  author: user ? { login: user.login, isBot: user.type === 'Bot', association } : undefined,
  url,
});

export const commentOf = (sent: SentWriting & { id: number | bigint }): Comment => ({
  ...writingOf(sent),
  id: Number(sent.id),
});

function issueOf(sent: SentIssue): Issue {
  const { pull_request: pull, state_reason: reason } = sent;
  const isDropped = pull ? !pull.merged_at : reason === 'not_planned' || reason === 'duplicate';
  return {
    ...writingOf(sent),
    repo: sent.repository_url.split('/').slice(-2).join('/').toLowerCase(),
    number: sent.number,
    title: sent.title,
    labels: sent.labels.map((label) => (typeof label === 'string' ? label : (label.name ?? '')).toLowerCase()),
    isPullRequest: pull !== undefined,
    state: sent.state === 'open' ? 'open' : isDropped ? 'dropped' : 'completed',
    createdAt: sent.created_at,
    updatedAt: sent.updated_at,
    links: sent.issue_dependencies_summary?.total_blocked_by,
  };
}
