import { RefusalError } from '../../engine/errors.ts';
import { noteSighting } from '../../engine/outside/github.ts';
import type { Run } from '../../engine/run/index.ts';
import type { EpicRecord } from '../../engine/run/record.ts';
import { restingStatus } from '../../engine/run/standing.ts';
import { inFlightOf, type Ledger, readLedger } from '../../formats/mandrel/ledger.ts';
import type { GitHub } from '../api/client.ts';
import { post, remove, rewrite } from '../api/comments.ts';
import { Issues } from '../api/issues.ts';
import { type Claim, claimsOn, heldBy } from '../epic/claims.ts';
import type { Epic } from '../epic/index.ts';
import type { Round } from '../round.ts';
import { failureReader, reportFailures } from './failures.ts';
import { relabel, retryIfUnblocked } from './labels.ts';
import { type Memory, memoryOf, remember } from './memory.ts';
import { planOf } from './plan.ts';
import { converse, questionsIn } from './questions.ts';
import { readForRun } from './reading.ts';
import { stalledIn } from './stalls.ts';
import { statusComment } from './status.ts';
import { steerByEpic } from './steering.ts';

/** A deleted issue, or a changed link, may show in no list of changes. So all is read anew after this many looks. */
const LOOKS_BETWEEN_READINGS = 30;

/** The run may not go on with the epic. */
export class ClaimError extends RefusalError {}

/** Keeps a run and its epic true to each other. Each step can be repeated, from any point. */
export class Delivery {
  readonly memory: Memory;
  readonly #failures: ReturnType<typeof failureReader>;
  #issues: Issues;
  #looks = 0;
  #claim?: Claim;
  #epic?: Epic;
  #ledger: Ledger = new Map();

  constructor(
    readonly run: Run,
    readonly record: EpicRecord,
    readonly github: GitHub,
  ) {
    this.memory = memoryOf(run);
    this.#failures = failureReader(run);
    this.#issues = new Issues(github);
  }

  /** Sees to it that the run holds the epic, and reads it. */
  async read(round: Round): Promise<void> {
    const { run, record, memory } = this;
    if (this.#looks++ % LOOKS_BETWEEN_READINGS === 0) this.#issues = new Issues(this.github);
    await this.#issues.catchUp(record.repo);
    await this.#hold();
    this.#ledger = await readLedger(run.landing.repository.root, record.number, round.warn);
    await round.attempt(async () => {
      this.#epic = await readForRun(this.#issues, record, memory);
      remember(run, memory);
      this.#epic.warnings.forEach(round.warn);
    });
  }

  /** After a failure, what was read may be partial. */
  distrust(): void {
    this.#looks = 0;
  }

  /** Brings what people have done on GitHub into the run. */
  async steer(round: Round): Promise<void> {
    const [{ run, record, memory }, issues, epic] = [this, this.#issues, this.#epic];
    if (!epic) return;
    await round.attempt(async () => {
      const plan = planOf(epic, { record, root: run.landing.repository.root, inFlight: inFlightOf(this.#ledger) });
      (await steerByEpic(run, record, epic, plan)).notes.forEach(round.warn);
    });
    for (const issue of await this.#stories()) await retryIfUnblocked(run, memory, issue);
    for (const [number, node] of questionsIn(run, epic, memory))
      await round.write(() => converse({ run, record, issues, memory }, { repo: epic.repo, number }, node));
  }

  /** Brings GitHub up to where the run is. */
  async report(round: Round): Promise<void> {
    const [{ run, record, memory }, issues, epic] = [this, this.#issues, this.#epic];
    if (!epic) return;
    const stalled = await stalledIn(run, epic, this.#ledger, record.idleMinutes);
    for (const number of stalled) round.warn(`#${number} is stalled: no sign of work for ${record.idleMinutes} min.`);
    noteSighting(run, { stalled });
    for (const issue of await this.#stories()) await round.write(() => relabel(run, issues, memory, issue));
    await round.attempt(() => reportFailures(issues, epic, this.#failures(), this.#ledger));
    // Once it says that the run is done, another may start, and would go by the labels.
    if (!round.isCutShort || restingStatus(run.state, run.ports) !== 'done') await this.tellStatus();
  }

  async tellStatus(): Promise<void> {
    const { run, record } = this;
    if (this.#claim && this.#epic)
      await rewrite(this.#issues, record.repo, this.#claim, statusComment(run, record, this.#epic));
  }

  /** Those of the epic, and those that have left it with a label of the run's. They are as GitHub has them. */
  async #stories() {
    const labelled = Object.entries(this.memory.labels).flatMap(([number, { own }]) =>
      own.length > 0 ? Number(number) : [],
    );
    const numbers = new Set([...(this.#epic?.stories.map(({ number }) => number) ?? []), ...labelled]);
    const found = await Promise.all(
      Array.from(numbers, (number) => this.#issues.get({ repo: this.record.repo, number })),
    );
    return found.flatMap((issue) => (issue?.repo === this.record.repo ? issue : []));
  }

  /** Of two runs that claim the epic at once, the one with the older comment holds it. */
  async #hold(): Promise<void> {
    const [{ run, record, memory }, issues] = [this, this.#issues];
    const isOwn = ({ nonce }: Claim) => nonce === record.nonce;
    let claims = await claimsOn(issues, record);
    if (!claims.some((claim) => claim.holds || isOwn(claim))) {
      const posted = await post(issues, record, statusComment(run, record, this.#epic));
      if (!(await issues.isTrusted(record.repo, posted))) {
        await remove(issues, record.repo, posted);
        throw new ClaimError(
          `The token's owner has no write access to ${record.repo}, so it cannot deliver an epic there. Use the token of someone who has.`,
        );
      }
      claims = await claimsOn(issues, record);
    }
    const rival = claims.find(({ holds }) => holds);
    const [own] = claims.filter(isOwn);
    if (rival && !isOwn(rival)) {
      this.#claim = undefined;
      for (const claim of claims.filter(isOwn)) await remove(issues, record.repo, claim);
      throw new ClaimError(heldBy(rival));
    }
    if (!own) throw new Error("GitHub does not show the run's status comment yet.");

    this.#claim = own;
    remember(run, Object.assign(memory, { claim: 'held' }));
    noteSighting(run, { comment: own.url });
    // A rival withdraws its own claim.
    for (const claim of claims)
      if (claim !== own && (isOwn(claim) || !claim.holds)) await remove(issues, record.repo, claim);
  }
}
