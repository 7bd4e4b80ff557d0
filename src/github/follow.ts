import { setTimeout as sleep } from 'node:timers/promises';
import { RefusalError } from '../engine/errors.ts';
import { hasPullRequest, noteSighting, pullRequestOf } from '../engine/outside/github.ts';
import type { Run } from '../engine/run/index.ts';
import { neverStarted, restingStatus } from '../engine/run/standing.ts';
import type { News } from '../engine/views/news.ts';
import { statusOf } from '../engine/views/status.ts';
import { connectFor, type GitHub } from './api/client.ts';
import { explain } from './api/errors.ts';
import { ClaimError, Delivery } from './delivery/index.ts';
import { remember } from './delivery/memory.ts';
import { Proposals } from './pulls/proposals.ts';
import { publish } from './pulls/publish.ts';
import { Round } from './round.ts';

const GLANCE = 50;
/** How long work waits for GitHub at the start, and the last word at the end, in milliseconds. */
const PATIENCE = 15_000;
/** A run at rest ends after so many rounds in a row that failed, or whose writes did not show. */
const MOST_TRIES = 4;
const LONGEST_PAUSE = 60_000;

/** In milliseconds. */
export function pollInterval(): number {
  const seconds = Number(process.env.SLIPWAY_GITHUB_POLL || 10);
  if (!(seconds > 0 && seconds <= 3600))
    throw new RefusalError('SLIPWAY_GITHUB_POLL is a number of seconds, up to 3600.');
  return seconds * 1000;
}

/** Goes back and forth between a run and GitHub, beside its coordinator. The coordinator never waits for it. */
export class Follower {
  /** Settles once what has happened on GitHub is in the run, or that is not worth waiting for. */
  readonly preparation: Promise<unknown>;
  readonly #poll = pollInterval();
  readonly #delivery?: Delivery;
  readonly #proposals: Proposals;
  readonly #told = new Set<string>();
  readonly #looping: Promise<void>;
  #prepared = () => {};
  #isOver = false;
  #waitedAt?: number;
  /** The run's version when the last round began, and how many in a row have tried to settle at it. */
  #last = { version: -1, rounds: 0, isSettled: false, isAwaiting: false, hasFailed: false };

  static async start(run: Run, tell: (news: News) => void): Promise<Follower> {
    const github = await connectFor(`Run ${run.record.id}`, (text) => tell({ kind: 'warning', text }));
    return new Follower(run, github, tell);
  }

  private constructor(
    readonly run: Run,
    readonly github: GitHub,
    readonly tell: (news: News) => void,
  ) {
    this.#delivery = run.record.epic && new Delivery(run, run.record.epic, github);
    this.#proposals = new Proposals(run, github, this.#poll);
    const prepared = new Promise<void>((resolve) => (this.#prepared = resolve));
    this.preparation = this.#isUnclaimed ? prepared : Promise.race([prepared, sleep(PATIENCE, null, { ref: false })]);
    // The coordinator goes first, as it takes back a stop that it finds.
    this.#looping = sleep(0).then(() => this.#loop());
  }

  /** Whether the coordinator should stay. With `stays`, it does for a person too, in the statuses that this accepts. */
  isBusy(stays: (status: string) => boolean): boolean {
    const { run } = this;
    const { version, rounds, isSettled, isAwaiting, hasFailed } = this.#last;
    if (this.#isOver) return false;
    if (version !== run.version || (!isSettled && rounds < MOST_TRIES) || (isAwaiting && !hasFailed)) return true;
    const status = restingStatus(run.state, run.ports);
    if (!status || neverStarted(run) || !stays(status === 'done' && hasFailed ? 'waiting' : status)) return false;
    if (this.#waitedAt !== version) this.github.warn('Nothing more can run until something changes on GitHub.');
    this.#waitedAt = version;
    return true;
  }

  async end(): Promise<void> {
    this.#isOver = true;
    const lastWord = this.#looping.then(() => (this.#last.hasFailed ? undefined : this.#delivery?.tellStatus()));
    await Promise.race([lastWord.catch(() => {}), sleep(PATIENCE, null, { ref: false })]);
  }

  get #isUnclaimed(): boolean {
    return this.#delivery !== undefined && this.#delivery.memory.claim !== 'held';
  }

  async #loop(): Promise<void> {
    const { run } = this;
    for (let failures = 0; !this.#isOver; ) {
      const { version } = run;
      const round = new Round(
        this.#poll,
        (text) => this.#warn(text),
        (task, text) => this.tell({ kind: 'outside', task, text }),
      );
      const error = await this.#take(round).catch((thrown: Error) => thrown);
      const problem = error ? explain(error) : round.problems[0];
      this.#note(problem, error);
      failures = problem ? failures + 1 : 0;
      if (error instanceof ClaimError || (this.#isUnclaimed && failures >= MOST_TRIES)) await this.#withdraw();
      if (!this.#isUnclaimed || this.#isOver) this.#prepared();

      const isRepeat = version === this.#last.version && !this.#last.isSettled;
      const rounds = round.isCutShort ? 0 : isRepeat ? this.#last.rounds + 1 : 1;
      const isSettled = !problem && !round.hasWritten && !round.isCutShort;
      this.#last = { version, rounds, isSettled, isAwaiting: round.isAwaiting, hasFailed: Boolean(problem) };
      await this.#pause(round, failures);
    }
  }

  async #take(round: Round): Promise<undefined> {
    const { run } = this;
    // In this order, a story's own pull request is seen to be merged before its issue is seen to be closed.
    await this.#delivery?.read(round);
    await this.#proposals.follow(round);
    await this.#delivery?.steer(round);
    this.#prepared();
    if (hasPullRequest(run) && restingStatus(run.state, run.ports) && !pullRequestOf(run, statusOf(run))?.upToDate)
      await publish(run, this.github.warn);
    await this.#delivery?.report(round);
    return undefined;
  }

  /** The next round is due early when the run has come to rest, or has a branch to propose. */
  async #pause(round: Round, failures: number): Promise<void> {
    const { run } = this;
    const began = Date.now();
    const longest = Math.max(this.#poll, Math.min(this.#poll * 2 ** (failures - MOST_TRIES), LONGEST_PAUSE));
    const isDue = () => {
      const { version, isSettled, rounds } = this.#last;
      const waited = Date.now() - began;
      if (waited >= longest || round.isCutShort) return true;
      if (waited < Math.min(this.#poll, 1000 * 2 ** failures)) return false;
      const isBehind = version !== run.version || (!isSettled && rounds < MOST_TRIES);
      return (
        isBehind && (this.#isUnclaimed || this.#proposals.hasNews || restingStatus(run.state, run.ports) !== undefined)
      );
    };
    while (!this.#isOver && !isDue()) await sleep(GLANCE);
  }

  #note(problem: string | undefined, error: Error | undefined): void {
    const text =
      problem && this.github.masked(error instanceof ClaimError ? problem : `GitHub is not up to date. ${problem}`);
    noteSighting(this.run, { problem: text });
    if (text) this.#delivery?.distrust();
    if (text && !(error instanceof ClaimError)) this.#warn(text);
  }

  async #withdraw(): Promise<void> {
    const { run } = this;
    const { memory } = this.#delivery as Delivery;
    remember(run, { ...memory, claim: memory.claim ?? 'lost' });
    await run.send({ type: 'stop' });
    this.#isOver = true;
  }

  #warn(text: string): void {
    if (!this.#told.has(text) && !this.run.record.notes.includes(`Warning: ${text}`)) this.github.warn(text);
    this.#told.add(text);
  }
}
