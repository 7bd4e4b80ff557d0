import { existsSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { apply } from '../../core/apply.ts';
import type { Event, Input } from '../../core/events.ts';
import { ROOT } from '../../core/graph.ts';
import type { Ports } from '../../core/ports.ts';
import { emptyState, type Node, type State } from '../../core/state.ts';
import { step } from '../../core/step.ts';
import { DRAFT } from '../../formats/generated/draft.ts';
import type { Surroundings } from '../../plan/running/delivery.ts';
import { portsOf } from '../../plan/running/ports.ts';
import { nearestAmong } from '../../plan/wording.ts';
import { type Entry, Journal, type Reply, UnreadableError } from '../../store/journal.ts';
import { isLocked, lock } from '../../system/lock.ts';
import { jobFiles, stopJob } from '../../workers/folder.ts';
import { RefusalError } from '../errors.ts';
import { recallJobs } from '../machines/fleet.ts';
import { type Layout, layoutOf, type Project, runIds, slug } from '../project/home.ts';
import { surroundingsOf } from './deliveries.ts';
import { taskNamed, whatWasMeant } from './names.ts';
import { Notifier } from './notify.ts';
import type { LandingRecord, RunRecord } from './record.ts';

/** How often other processes' changes are looked for, in milliseconds. A look costs microseconds. */
export const POLL = 25;

/** A run's journal, and the state that it replays to. Any process may open one; only the holder of its lock commits. */
export class Run {
  readonly ports: Ports;
  /** Told of each transaction that this process commits. */
  readonly listeners = new Set<(entry: Entry) => void>();
  readonly notifier: Notifier = new Notifier(this);
  readonly #surroundings: Omit<Surroundings, 'state'>;
  #state = emptyState();
  #seq = 0;
  #at = 0;
  #until = Infinity;

  private constructor(
    readonly layout: Layout,
    readonly journal: Journal<RunRecord>,
    readonly record: RunRecord,
  ) {
    this.#surroundings = surroundingsOf(layout, record);
    this.ports = portsOf(this.#surroundings);
  }

  /** With the state that its first transaction has led to, which spares a replay. */
  static begun(layout: Layout, journal: Journal<RunRecord>, state: State): Run {
    const run = new Run(layout, journal, journal.record() as RunRecord);
    run.#state = state;
    run.#seq = 1;
    return run;
  }

  static find(project: Project, id: string): Run | undefined {
    const layout = layoutOf(project, id);
    if (!existsSync(layout.journal)) return undefined;
    const journal = new Journal<RunRecord>(layout.journal);
    const record = journal.record();
    if (!record) journal.close();
    return record && new Run(layout, journal, record);
  }

  /** The newest first, without those that cannot be read. The run behind a draft is otherwise found only by its id. */
  static all(project: Project, { withDrafts = false, skips = (_: Error, _id: string) => {} } = {}): Run[] {
    return runIds(project)
      .flatMap((id) => {
        const run = ifReadable(
          () => Run.find(project, id),
          (error) => skips(error, id),
        );
        if (run && (withDrafts || !run.isDraft)) return run;
        run?.journal.close();
        return [];
      })
      .sort((a, b) => b.record.createdAt - a.record.createdAt);
  }

  /** Without an id, the project's latest. */
  static open(project: Project, id?: string): Run {
    const ids = runIds(project);
    const unreadable: [Error, string][] = [];
    const [run, ...older] =
      id === undefined
        ? Run.all(project, { skips: (...one) => void unreadable.push(one) })
        : [ids.includes(id) ? Run.find(project, id) : undefined];
    for (const other of older) other?.journal.close();
    // An older run must not stand in for the one that is meant.
    for (const [error, name] of unreadable) {
      const { birthtimeMs, mtimeMs } = statSync(layoutOf(project, name).folder);
      if ((birthtimeMs || mtimeMs) > (run?.record.createdAt ?? 0)) throw error;
    }
    if (run) return run;
    if (id === undefined || ids.length === 0) {
      const here = project.checkout?.root ?? project.cwd;
      throw new RefusalError(
        `There is no run here yet, in ${here}. Go to the project's folder, or start one with \`slipway run PLAN\`.`,
      );
    }
    const meant =
      ids.find((other) => other !== id && other.startsWith(id)) ??
      nearestAmong(ids.filter((other) => other !== id))(id);
    throw new RefusalError(
      `There is no run ${id} here. ${meant ? `Did you mean ${meant}? ` : ''}\`slipway list\` shows them all.`,
    );
  }

  get state(): State {
    if (this.#seq === 0) this.refresh();
    return this.#state;
  }

  /** The run as its expressions see it. */
  get world(): Surroundings {
    return { state: this.state, ...this.#surroundings };
  }

  /** The number of the last transaction in `state`. */
  get version(): number {
    return this.#seq;
  }

  /** For what only a run with a branch can do. */
  get landing(): LandingRecord {
    const { id, landing } = this.record;
    if (!landing)
      throw new RefusalError(
        `Run ${id} has no branch: none of its tasks works in a worktree. \`slipway logs TASK\` shows what one did.`,
      );
    // The run may have started in a linked worktree that has since been removed.
    const { repository } = landing;
    return existsSync(repository.root)
      ? landing
      : { ...landing, repository: { ...repository, root: repository.commonDir } };
  }

  /** Whether its plan says what its output is. */
  get hasOwnOutput(): boolean {
    return this.state.nodes.get(ROOT)?.output !== undefined;
  }

  get isDraft(): boolean {
    return this.record.format === DRAFT;
  }

  get isDriven(): boolean {
    return this.#until < Infinity || isLocked(this.layout.lock);
  }

  /** Whether a supervisor is at work on the node, which it can be with no coordinator alive. */
  isAttempting(node: Node): boolean {
    return isLocked(jobFiles(this.layout.attempt(node, node.attempts)).lock);
  }

  /** Whether another machine has its attempt. Only a coordinator can tell how far that has got. */
  isAway(node: Node): boolean {
    const { relay, report } = jobFiles(this.layout.attempt(node, node.attempts));
    return existsSync(relay) && !existsSync(report);
  }

  /** The log of the node's latest attempt. */
  activityOf(node: Node): string {
    return jobFiles(this.layout.attempt(node, node.attempts)).activity;
  }

  /** The run as it was after that transaction, to look at. It shares this one's journal. */
  asOf(version: number): Run {
    const past = new Run(this.layout, this.journal, this.record);
    past.#until = version;
    return past;
  }

  /** The time that a view counts from. For a run as it was, it stands still. */
  get now(): number {
    return this.#until < Infinity ? this.#at : Date.now();
  }

  /** Catches up with what other processes have committed. */
  refresh(): void {
    for (const { seq, at, events } of this.journal.entriesAfter(this.#seq)) {
      if (seq > this.#until) break;
      this.journal.reading(() => {
        for (const event of events) apply(this.#state, event, at);
      });
      this.#seq = seq;
      this.#at = at;
    }
  }

  /** The task that a person means by this name. */
  task(name: string): Node {
    const node = taskNamed(this.state, name);
    if (node) return node;
    if (existsSync(join(dirname(this.layout.folder), slug(name), 'journal.db')))
      throw new RefusalError(`${name} is a run, not a task. Name it with --run ${name}.`);
    throw new RefusalError(`Run ${this.record.id} has no task ${name}. ${whatWasMeant(this.state, name)}`);
  }

  /** Those that it began with, and those that edits have brought in. */
  get agents(): RunRecord['agents'] {
    return [...this.record.agents, ...this.state.edits.flatMap(({ agents }) => (agents ?? []) as RunRecord['agents'])];
  }

  agent(name: string): RunRecord['agents'][number] {
    const chosen = this.agents.find((one) => one.name === name);
    if (!chosen) throw new Error(`Broken invariant: the run has no agent ${name}`);
    return chosen;
  }

  /** Takes the mail, and then `inputs`, through the core as one transaction. The caller holds the lock. */
  commit(inputs: Input[]): void {
    const context = { state: this.state, ports: this.ports, now: Date.now() };
    const events: Event[] = [];
    const take = (input: Input): Reply => {
      const result = step(context, input);
      if ('refused' in result) return result;
      for (const event of result) events.push(event);
      return { accepted: true };
    };
    try {
      const replies = new Map(this.journal.unanswered().map(({ id, input }) => [id, take(input)]));
      inputs.forEach(take);
      if (events.length === 0 && replies.size === 0) return;
      this.#seq = this.journal.append(context.now, events, replies) ?? this.#seq;
    } catch (error) {
      // The state is ahead of the disk, so it must be replayed before it is believed again.
      this.#state = emptyState();
      this.#seq = 0;
      throw error;
    }
    for (const listener of this.listeners) listener({ seq: this.#seq, at: context.now, events });
    this.notifier.catchUp();
  }

  /** Resolves once the input is on disk. With no coordinator alive, it commits by itself, and starts nothing. */
  async send(input: Input): Promise<void> {
    // Nothing is written to a journal that cannot be replayed.
    this.refresh();
    const ticket = this.journal.post(input);
    let reply = this.journal.reply(ticket);
    for (; !reply; reply = this.journal.reply(ticket)) {
      const charge = await lock(this.layout.lock, POLL);
      try {
        this.refresh();
        if (charge) this.commit([]);
      } finally {
        charge?.release();
      }
    }
    this.refresh();
    if ('refused' in reply) throw new RefusalError(reply.refused);
    // With no coordinator alive, an agent whose work is no longer wanted would go on spending.
    const recalled = [...this.state.attempting].flatMap((node) =>
      node.isRecalled ? this.layout.attempt(node, node.attempts) : [],
    );
    recalled.forEach(stopJob);
    const { temporal } = this.record;
    if (temporal && recalled.length > 0 && !this.isDriven) await recallJobs(this, temporal, recalled);
    await this.notifier.idle;
  }
}

/** For a look at many runs, which one damaged journal must not spoil. */
export function ifReadable<T>(read: () => T, otherwise: (error: Error) => void = () => {}): T | undefined {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof UnreadableError)) throw error;
    return void otherwise(error);
  }
}
