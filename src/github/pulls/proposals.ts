import type { Node } from '../../core/state.ts';
import { noteSighting, sightingOf } from '../../engine/outside/github.ts';
import type { Ground } from '../../engine/run/bench.ts';
import type { Run } from '../../engine/run/index.ts';
import { statusOf } from '../../engine/views/status.ts';
import type { TaskStatus } from '../../engine/views/types.ts';
import { isAncestor } from '../../git/objects.ts';
import { fetchBranch, urlOf } from '../../git/remote.ts';
import { type Proposal, type Reception, subjectOf } from '../../plan/subject.ts';
import type { Parallel } from '../../plan/task.ts';
import { type GitHub, inRepo } from '../api/client.ts';
import { httpStatus, nothingOn } from '../api/errors.ts';
import type { Round } from '../round.ts';
import { checksOn } from './checks.ts';
import { issuesClosedBy } from './closing.ts';
import { describeTask } from './description.ts';
import { requireRepoAt } from './destination.ts';
import { bringUpToDate } from './opening.ts';

/** Checks show up a little after a push. For this many polls, having none does not count as passing. */
const POLLS_FOR_CHECKS = 6;

/** A pull request that this process has brought up to date. */
interface Followed {
  repo: string;
  number: number;
  url: string;
  /** Its head, and when that was first seen. */
  sha: string;
  since: number;
  /** How it stood when GitHub last refused to merge it. */
  refused?: string;
}

/** A wait is answered or turned down, or goes on: `isMoving`, if that takes nobody's help. */
type Finding = { standing: string; reception?: Reception; isClosed?: boolean; isMoving?: boolean };

/** Opens the pull requests that tasks wait for, and answers those waits with what becomes of them. */
export class Proposals {
  readonly #followed = new Map<Node, Followed>();

  constructor(
    readonly run: Run,
    readonly github: GitHub,
    readonly poll: number,
  ) {}

  get hasNews(): boolean {
    return this.#waiting.some((node) => !this.#followed.has(node));
  }

  get #waiting(): Node[] {
    return [...this.run.state.nodes.values()].filter(
      ({ status, spec }) => status === 'waiting' && subjectOf(spec).proposal,
    );
  }

  async follow(round: Round): Promise<void> {
    for (const node of this.#waiting) if (!this.run.state.stopped) await round.attempt(() => this.#follow(node, round));
  }

  async #follow(node: Node, round: Round): Promise<void> {
    const { run } = this;
    const { id } = node.spec;
    const proposal = subjectOf(node.spec).proposal as Proposal;
    const { branch } = proposal.opened;
    const pull = this.#followed.get(node) ?? (await this.#propose(node, proposal));
    if ('type' in pull) return run.send({ type: 'answer', id, text: JSON.stringify(pull) });
    this.#followed.set(node, pull);

    const { standing, reception, isClosed, isMoving = false } = await this.#look(pull, proposal);
    const { number, url } = pull;
    if (sightingOf(run).pulls?.[branch]?.standing !== standing)
      round.tell(node.parent?.spec.id ?? id, `${url} ${standing}`);
    noteSighting(run, { pulls: { [branch]: { number, url, standing } } });
    round.isAwaiting ||= isMoving;
    if (node.status !== 'waiting' || !(reception || isClosed)) return;
    this.#followed.delete(node);
    if (reception) await run.send({ type: 'answer', id, text: JSON.stringify(reception) });
    else
      await run.send({ type: 'reject', id, reason: `${url} was closed without being merged. Reopen it, and retry.` });
  }

  /** If someone else has pushed to the branch meanwhile, their commits have to be merged in first. */
  async #propose(node: Node, { opened, head }: Proposal): Promise<Followed | Reception> {
    const { run, github } = this;
    const { branch, base, remote = '' } = opened;
    const { repository, check = null } = opened.ground as Ground;
    const repo = requireRepoAt(remote, await urlOf(repository, remote));
    const owner = (node.parent as Node).spec;
    const status = statusOf(run);
    const task = status.tasks.find(({ id }) => id === owner.id) as TaskStatus;
    const closes = await issuesClosedBy(run, [task], repo);
    try {
      const { number, html_url: url } = await bringUpToDate(github, {
        ...{ repository, destination: { repo, remote, base }, branch, commit: head },
        title: task.title,
        preface: (subjectOf(owner).construct as Parallel).repo?.description,
        description: describeTask(status, task, check, { pushed: head, own: head, closes }),
      });
      return { repo, number, url, sha: head, since: Date.now() };
    } catch (error) {
      const theirs = httpStatus(error) === 0 && (await fetchBranch(repository, remote, branch).catch(() => undefined));
      if (!theirs || (await isAncestor(repository, theirs, head))) throw error;
      return { type: 'behind', head, theirs };
    }
  }

  async #look(followed: Followed, { opened, mends }: Proposal): Promise<Finding> {
    const { branch, base, remote = '', pullRequest: policy } = opened;
    const { repository, timeout } = opened.ground as Ground;
    const at = { ...inRepo(followed.repo), pull_number: followed.number };
    const { data: pull } = await this.github.api.request('GET /repos/{owner}/{repo}/pulls/{pull_number}', at);
    const merged = async (): Promise<Finding> => {
      // What needs this task starts from the base.
      await fetchBranch(repository, remote, base);
      return { standing: 'is merged', reception: { type: 'merged' } };
    };
    if (pull.merged) return merged();
    if (pull.state === 'closed') return { standing: 'is closed', isClosed: true };
    if (policy === 'open') return { standing: 'is open', reception: { type: 'open' } };

    const head = pull.head.sha;
    const running = { standing: 'is being checked', isMoving: true };
    if (head !== followed.sha) {
      // Just after a push, GitHub may still show the commit before.
      if (head !== (await fetchBranch(repository, remote, branch))) return running;
      Object.assign(followed, { sha: head, since: Date.now() });
    }
    if (pull.mergeable === false || (policy !== 'wait' && pull.mergeable_state === 'behind')) {
      const theirs = await fetchBranch(repository, remote, base);
      if (!(await isAncestor(repository, theirs, head)))
        return { standing: `needs ${base} merged into it`, reception: { type: 'behind', head, theirs } };
    }

    const attempt = [head, pull.mergeable_state, pull.updated_at];
    if (policy === 'direct' && (await this.#merge(followed, attempt.join()))) return merged();
    const checks = await checksOn(this.github, followed.repo, head);
    const age = Date.now() - followed.since;
    if (checks.state === 'running') return { ...running, isMoving: age < timeout };
    if (checks.state === 'undecided') return { standing: 'has a check that was cancelled, or needs a person' };
    if (checks.state === 'failed' && !mends) return { standing: 'has failed checks, which are left to a person' };
    if (checks.state === 'failed')
      return { standing: 'has failed checks', reception: { type: 'red', head, evidence: await checks.evidence() } };
    if (age < POLLS_FOR_CHECKS * this.poll) return running;
    if (policy === 'wait') return { standing: 'waits to be merged' };
    if (await this.#merge(followed, [...attempt, 'passed'].join())) return merged();
    return { standing: 'cannot be merged yet, and may need a review' };
  }

  /** Only the commit that was looked at is merged. After a refusal, it tries again once something has changed. */
  async #merge(followed: Followed, circumstances: string): Promise<boolean> {
    if (followed.refused?.startsWith(circumstances)) return false;
    const { api } = this.github;
    const { data: allows } = await api.request('GET /repos/{owner}/{repo}', inRepo(followed.repo));
    const method =
      allows.allow_merge_commit !== false ? 'merge' : allows.allow_squash_merge !== false ? 'squash' : 'rebase';
    const at = { ...inRepo(followed.repo), pull_number: followed.number };
    const done = await api
      .request('PUT /repos/{owner}/{repo}/pulls/{pull_number}/merge', {
        ...at,
        sha: followed.sha,
        merge_method: method,
      })
      .catch(nothingOn(405, 409));
    followed.refused = circumstances;
    // A request that was answered with 502 and sent again may have merged it the first time.
    return done?.data.merged ?? (await api.request('GET /repos/{owner}/{repo}/pulls/{pull_number}', at)).data.merged;
  }
}
