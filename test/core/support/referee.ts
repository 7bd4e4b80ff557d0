import { equal, ok } from 'node:assert/strict';
import type { Event, Input, Objection } from '../../../src/core/events.ts';
import { type BudgetName, ROOT, type WorkSpec } from '../../../src/core/graph.ts';
import type { State } from '../../../src/core/state.ts';
import type { Graph } from './graphs.ts';
import { type Entry, isOver, Model, naiveRanks } from './model.ts';
import type { Repository } from './repository.ts';

const specOf = ({ spec }: Entry) => spec as WorkSpec;
const isSpent = (entry: Entry, budget: BudgetName) => entry.setbacks[budget] > specOf(entry).budgets[budget];

/** Judges every event by the naive model, and names each interesting case to `saw`. */
export class Referee {
  readonly model = new Model();
  readonly #ranks: Map<string, number>;

  constructor(
    readonly graph: Graph,
    readonly repository: Repository,
    readonly saw: (what: string) => void,
  ) {
    this.#ranks = naiveRanks(graph.patch.nodes);
  }

  judge(input: Input, events: Event[], now: number): void {
    const { model } = this;
    const batch = input.type === 'batchEnded' ? (model.tips.get(input.tip)?.batch ?? []) : [];
    const result = input.type === 'batchEnded' ? input.result : undefined;
    if (result?.type === 'died') for (const id of batch) model.get(id).setbacks.restarts++;

    for (const event of events) {
      if ('id' in event) this.#judgeNode(model.get(event.id), event, input, now);
      else this.#judgeRun(event, input, now);
      model.note(event);
    }

    if (input.type === 'attemptEnded') this.#judgeEnding(model.get(input.id), now);
    for (const entry of result?.type === 'died' ? batch.map((id) => model.get(id)) : []) {
      equal(entry.phase, isSpent(entry, 'restarts') ? 'blocked' : 'queued', 'restarts bound a dying batch');
    }
    for (const event of events) if (event.type === 'objected') this.#judgeRepair(model.get(event.id), event.objection);
    if (result?.type === 'merged' && result.red && result.merged.length > 1) this.saw('a split batch');
    if (result?.type === 'merged' && result.red && result.conflicts.length > 0) this.saw('a conflict in a red batch');
    this.#rescan(input, now);
  }

  /** The core's own account agrees with the model's. */
  compare({ nodes, tips }: State): void {
    for (const { spec, phase } of this.model.entries) {
      const status = { attempting: 'running', queued: 'running', excused: 'failed' }[phase] ?? phase;
      equal(nodes.get(spec.id)?.status, status, 'statuses follow the events');
    }
    for (const [id, { green }] of tips) {
      equal(green, this.model.tips.get(id)?.green, 'green moves only when a check passes');
    }
  }

  #judgeNode(entry: Entry, event: Event, input: Input, now: number): void {
    const { model } = this;
    if (event.type === 'superseded' || (event.type === 'reopened' && isOver(entry))) this.#judgeRevival(entry, input);
    else if (event.type !== 'granted')
      ok(event.type === 'unmet' || !isOver(entry), 'nothing happens to a node that is over');
    if (entry.phase === 'pending' && ['opened', 'asked', 'ready', 'queued'].includes(event.type))
      this.#judgeBeginning(entry);
    if (event.type === 'started') this.#judgeStart(entry, event.seat, input);
    if (event.type === 'woke') ok(now >= (entry.wakeAt ?? Infinity), 'a back-off is waited out');
    if (event.type === 'objected' && input.type === 'batchEnded') this.#judgeBlame(entry, event.objection);
    if (event.type !== 'settled') return;

    if (event.status === 'skipped') {
      const isUnwanted = entry.spec.if === 'false' && model.mayBegin(entry);
      ok(isUnwanted || model.prospect(entry) === 'skip', 'nothing is skipped without cause');
    }
    if (event.status === 'failed' && entry.phase === 'pending') this.saw('a faulty expression');
    if (event.status !== 'done') return;
    ok(model.childrenOf(entry.spec.id).every(isOver), 'a group ends after its children');
    const { landing } = specOf(entry);
    const mustLand = landing?.upFront || (landing && entry.ending?.type === 'succeeded' && entry.ending.lands);
    ok(!mustLand || entry.hasLanded, 'work is done only when it has landed');
    if (entry.spec.id !== ROOT) return;
    ok(
      model.entries.every((one) => one === entry || isOver(one)),
      'the root ends last',
    );
    const tip = model.tips.get(ROOT);
    ok(!tip || this.repository.passed.has(tip.head), 'a run ends on a green head');
  }

  #judgeRevival({ spec, phase }: Entry, input: Input): void {
    equal(input.type, 'retry', 'only a retry revives');
    ok(phase === 'skipped' || spec.kind === 'group', 'finished work is not done again');
    this.saw(phase === 'skipped' ? 'a skipped task revived' : 'a finished group reopened');
  }

  #judgeBeginning(entry: Entry): void {
    const { model } = this;
    const { id, needs, join, after = [] } = entry.spec;
    ok(model.mayBegin(entry) && entry.spec.if !== 'false', 'nothing begins before its needs');
    for (const [first, then] of this.graph.asWritten) {
      if (then === id) ok(model.outcome(model.get(first)) !== 'open', 'overlapping tasks go as written');
    }
    if (after.some((source) => !isOver(model.get(source)))) this.saw('a stuck task overtaken');
    if (needs.some(({ from }) => model.get(from).phase !== 'done')) {
      this.saw(`an early ${typeof join === 'object' ? 'quorum' : join} join`);
    }
  }

  #judgeStart(entry: Entry, seat: number | undefined, input: Input): void {
    const { model } = this;
    ok(input.type === 'dispatch' && !model.isStopped, 'only a dispatch of a live run starts work');
    equal(entry.phase, 'ready', 'only ready work starts');
    equal(model.obstacle(entry), undefined, 'no claim is exceeded');
    const seats = model.limits.get(specOf(entry).claim.seat ?? '');
    ok(seats ? seat && seat <= seats : seat === undefined, 'a seat is a place in its pool');
    ok(
      model.seatedBeside(entry).every((other) => other.seat !== seat),
      'no seat is shared',
    );
    ok(!entry.isHolding || entry.seat === seat, 'work keeps its seat until it lands');
    const rankOf = ({ spec }: Entry) => this.#ranks.get(spec.id) ?? Number.NaN;
    const isPassedOver = (other: Entry) => rankOf(other) > rankOf(entry) && !model.obstacle(other);
    ok(!model.in('ready').some(isPassedOver), 'the longest path goes first');
  }

  #judgeRun(event: Event, input: Input, now: number): void {
    const { model, repository } = this;
    if (event.type === 'patched' && input.type !== 'patch') this.saw('children added by a policy');
    if (event.type === 'unpaused') {
      const until = model.pauses.get(event.pool) ?? Number.NaN;
      ok(until === Infinity ? input.type === 'resume' : until <= now, 'a pause is waited out');
    }
    if (event.type === 'published') ok(repository.passed.has(event.commit), 'the branch is always green');
    if (event.type === 'batched') {
      ok(input.type === 'dispatch' && !model.isStopped, 'only a dispatch of a live run starts a batch');
      ok(!model.tips.get(event.tip)?.batch, 'a tip has one batch at a time');
      ok(
        event.ids.every((id) => model.get(id).phase === 'queued'),
        'only queued work is batched',
      );
      this.#judgeChecking(event);
    }
    if (event.type !== 'landed') return;
    ok(!event.passed || repository.passed.has(event.head), 'green is a head on which the check passed');
    ok(repository.holds(event.head, model.tips.get(event.tip)?.head), 'a tip is never rewound');
    for (const entry of event.merged.map(({ id }) => model.get(id))) {
      ok(!entry.hasLanded, 'nothing lands twice');
      ok(specOf(entry).tip === event.tip && repository.holds(event.head, entry.work), 'landed work is on its tip');
      if (entry.spec.id.endsWith('/land')) this.saw("a group's tip landed");
    }
    if (event.merged.length > 1) this.saw(`${event.passed ? 'a checked' : 'an unchecked'} batch of several`);
  }

  #judgeChecking({ tip, ids, checked }: Extract<Event, { type: 'batched' }>): void {
    const { head, green } = this.model.tips.get(tip) ?? {};
    const { spec: owner } = this.model.get(tip);
    const isGuarded = head === green && owner.kind === 'group' && owner.tip?.checkAt === 'landing';
    for (const { landing } of ids.map((id) => specOf(this.model.get(id)))) {
      if (!landing?.checkpoint) equal(checked, isGuarded && !landing?.red, 'work is checked just when it can pass');
    }
  }

  #judgeBlame(entry: Entry, { type }: Objection): void {
    const { model, repository } = this;
    const { id, tip = '', landing } = specOf(entry);
    const head = model.tips.get(tip)?.head ?? '';
    if (type === 'conflict') {
      ok(repository.conflicts(head, entry.work), 'a conflict is with work that has landed');
      this.saw('a conflict');
      return;
    }
    const faults = repository.faults(repository.merge(head, entry.work));
    ok(faults.length > 0, 'no innocent task is blamed');
    if (!landing?.checkpoint) {
      ok(repository.faults(head).length === 0 && !landing?.red, 'no task is blamed for a red tip');
      this.saw(faults.some(({ by }) => by !== id) ? 'a culprit in a pair' : 'a culprit alone');
      return;
    }
    const judges = model.entries.filter((one) => one === entry || one.hasLanded).map((one) => specOf(one).landing);
    const isDue = (by: string) =>
      specOf(model.get(by)).tip !== tip ||
      judges.some((rules) => rules?.checkpoint && (rules.checkpoint.covers?.includes(by) ?? true));
    const isFair = faults.some(
      ({ by, awaits, isBroken, clashesWith }) => isBroken || clashesWith || !awaits || isDue(by),
    );
    ok(isFair, 'no checkpoint is blamed for tests that are not due');
    this.saw(faults.some(({ awaits }) => awaits) ? 'tests still red at a checkpoint' : 'a red checkpoint');
  }

  #judgeRepair(entry: Entry, { type }: Objection): void {
    const { landing, tip = '' } = specOf(entry);
    if (entry.hasLanded) {
      ok(
        landing?.checkpoint?.lenient && !this.model.tips.get(tip)?.green,
        'only a tip that was never green is excused',
      );
      this.saw('a lenient checkpoint');
      return;
    }
    const isMendable = landing?.mends.includes(type);
    equal(entry.phase, isMendable && !isSpent(entry, 'repairs') ? 'ready' : 'blocked', 'repairs are bounded');
    if (isMendable && entry.phase === 'blocked') this.saw('repairs used up');
  }

  #judgeEnding(entry: Entry, now: number): void {
    const { ending, phase } = entry;
    if (ending?.type === 'failed')
      equal(phase, isSpent(entry, 'retries') ? 'failed' : 'pending', 'retries are bounded');
    if (ending?.type === 'died') equal(phase, isSpent(entry, 'restarts') ? 'failed' : 'ready', 'restarts are bounded');
    if (ending?.type === 'interrupted') equal(phase, 'ready', 'an interruption costs nothing');
    if (ending && 'pool' in ending) {
      equal(phase, 'ready', "an agent's trouble costs the task nothing");
      const least = ending.type === 'unusable' ? Infinity : (ending.until ?? 0);
      ok((this.model.pauses.get(ending.pool) ?? -1) >= (least > now ? least : 0), 'the pool waits for the agent');
    }
    this.saw(`${ending?.type}, then ${phase}`);
  }

  #rescan(input: Input, now: number): void {
    const { model } = this;
    for (const entry of model.in('pending')) {
      const isDue = entry.wakeAt === undefined && (model.mayBegin(entry) || model.prospect(entry) === 'skip');
      ok(!isDue, 'nothing is pending without a reason');
    }
    for (const { spec } of model.in('running')) ok(!model.childrenOf(spec.id).every(isOver), 'no group idles');
    if (input.type !== 'dispatch' || model.isStopped) return;
    for (const entry of model.in('ready')) {
      const obstacle = model.obstacle(entry);
      ok(obstacle, 'nothing ready waits beside a free slot');
      this.saw(`a wait for ${obstacle}`);
    }
    for (const entry of model.in('queued')) ok(model.tips.get(specOf(entry).tip ?? '')?.batch, 'no queue idles');
    const times = [...model.pauses.values(), ...model.entries.map(({ wakeAt }) => wakeAt ?? Infinity)];
    ok(
      times.every((time) => time > now),
      'nothing oversleeps',
    );
  }
}
