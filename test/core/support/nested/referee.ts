import { equal, match, ok } from 'node:assert/strict';
import { apply } from '../../../../src/core/apply.ts';
import type { Event, Input } from '../../../../src/core/events.ts';
import { ROOT } from '../../../../src/core/graph.ts';
import { emptyState, known, lineage, type Node, subtree, type Work } from '../../../../src/core/state.ts';
import { overlap } from '../../../../src/plan/overlap.ts';
import type { Plan } from '../../../../src/plan/plan.ts';
import { AGENTS, subjectOf } from '../../../../src/plan/subject.ts';
import { Interpreter } from './interpreter.ts';
import { Landings } from './landings.ts';
import { Recount } from './recount.ts';
import type { World } from './world.ts';

/** Any other reason for a group to fail is a policy that broke. */
const FAIR_FAILURE = /bad luck|rejected|is false|still false|cannot evaluate|no competitor|check failed|a conflict/;

const kindOf = ({ spec }: Node): string => subjectOf(spec).construct?.kind ?? spec.kind;

/** Judges every event against the state just before it, and keeps its own books of attempts, approvals and allowances. */
export class Referee {
  readonly state = emptyState();
  readonly #landings: Landings;
  /** Attempts that have started and not ended, wanted or not. */
  readonly #attempts = new Set<Work>();
  readonly #seats = new Map<Node, number>();
  readonly #approved = new Set<Node>();
  readonly #books = new Map<string, number>();
  /** A retry revived a task in a group that had finished. Those that had read the group are then out of date. */
  #mayBeStale = false;

  constructor(
    readonly plan: Plan,
    readonly world: World,
    readonly saw: (what: string) => void,
  ) {
    this.#landings = new Landings(this.state, world, saw);
  }

  judge(input: Input, events: Event[], now: number): void {
    let redone: Set<Node> | undefined;
    const hadMoved: Node[] = [];
    const helped = input.type === 'retry' || input.type === 'extend' ? lineage(known(this.state.nodes, input.id)) : [];
    const hadGivenUp = helped.filter(({ status, wasOpened }) => wasOpened && /failed|blocked/.test(status));
    for (const [at, event] of events.entries()) {
      if (event.type === 'spent' && event.to && events[at - 1]?.type !== 'spent') {
        const pairs = events.slice(
          at,
          events.findIndex((one, later) => later > at && one.type === 'spent' && !one.to),
        );
        redone = this.#after(
          event.id,
          pairs.map(({ to }) => to),
        );
        hadMoved.push(...[...redone].filter(({ status }) => status !== 'pending'));
      }
      if ('id' in event) this.#judgeNode(known(this.state.nodes, event.id), event, input, redone);
      else this.#judgeRun(event, input);
      apply(this.state, event, now);
      if (event.type === 'settled' && event.status === 'done') {
        this.#landings.noteDone(known(this.state.nodes, event.id), now);
      }
    }
    const restarted = new Set(events.flatMap((event) => (/superseded|reopened/.test(event.type) ? event.id : [])));
    for (const { spec } of hadMoved) ok(restarted.has(spec.id), `a send-back reaches ${spec.id}`);
    for (const { spec } of hadGivenUp) ok(restarted.has(spec.id), `${spec.id} goes on when a task in it is helped`);
    const recount = new Recount(this.state);
    if (events.length > 0) recount.compare();
    this.#rescan(recount, input, now);
  }

  judgeEnd(): void {
    const recount = new Recount(this.state);
    for (const node of this.state.nodes.values()) ok(recount.isOver(node), `${node.spec.id} is not left stranded`);
    equal(this.#attempts.size, 0, 'no attempt outlives the run');
    this.#landings.judgeEnd();
    if (this.#mayBeStale) return;
    const interpreter = new Interpreter((contest) => this.#landings.winnerOf(contest), this.saw);
    interpreter.plan(this.plan, known(this.state.nodes, ROOT), {});
    this.saw('a run interpreted');
  }

  #book(account: string, amount = 0): number {
    const balance = (this.#books.get(account) ?? 0) + amount;
    this.#books.set(account, balance);
    return balance;
  }

  /** The sender, the targets and all that comes after them, found by going over the whole graph until nothing is added. */
  #after(sender: string, targets: string[]): Set<Node> {
    const nodes = [...this.state.nodes.values()];
    const recount = new Recount(this.state);
    const isGivenUp = (node: Node) => recount.isOver(node) && node.status !== 'done';
    const named = targets.map((id) => known(this.state.nodes, id));
    const redone = new Set([known(this.state.nodes, sender), ...named, ...named.flatMap(lineage).filter(isGivenUp)]);
    const hasEnded = ({ status, wasOpened }: Node) => wasOpened && status !== 'running';
    for (let size = 0; size < redone.size; ) {
      size = redone.size;
      const around = new Set([...redone].flatMap((node) => lineage(node).slice(1)).filter(hasEnded));
      for (const node of nodes) {
        const sources = node.spec.needs.map((edge) => known(this.state.nodes, edge.from));
        const isAfter = sources.some((source) => redone.has(source) || around.has(source));
        const wasGivenUp = around.has(node) && isGivenUp(node);
        if (isAfter || wasGivenUp || (redone.has(node.parent) && !node.isAdded)) redone.add(node);
      }
    }
    return redone;
  }

  #judgeNode(node: Node, event: Extract<Event, { id: string }>, input: Input, redone?: Set<Node>): void {
    const recount = new Recount(this.state);
    const { id } = node.spec;
    const isBookkeeping = ['unmet', 'ended', 'granted', 'superseded', 'reopened'].includes(event.type);
    ok(isBookkeeping || !recount.isOver(node), `nothing happens to ${id}, which is over`);
    const begins = node.status === 'pending' && ['opened', 'asked', 'ready', 'queued'].includes(event.type);
    if (begins) this.#judgeBeginning(node, event, recount);
    switch (event.type) {
      case 'started':
        this.#judgeStart(node as Work, event.seat, input);
        break;
      case 'ended':
        ok(this.#attempts.delete(node as Work), 'an attempt ends once');
        this.#book('usd', event.ending.usage?.usd ?? 0);
        this.saw(node.isRecalled ? 'a late result' : `an attempt that ${event.ending.type}`);
        break;
      case 'answered':
        if (node.about === 'approval') this.#approved.add(node);
        this.saw(`an answer about ${node.about ?? 'an ask'}`);
        break;
      case 'blocked':
        ok(!lineage(node).some(({ spec }) => spec.optional), 'nothing optional is blocked');
        this.saw(event.wants ? `${node.spec.kind} out of ${event.wants.allowance}` : `a blocked ${node.spec.kind}`);
        break;
      case 'settled':
      case 'excused':
        this.#judgeSettling(node, event.status ?? 'excused', event.reason, recount, redone);
        break;
      case 'reopened':
        ok(redone || input.type === 'retry' || input.type === 'extend', 'only a person or a send-back reopens');
        ok(!recount.isOver(node) || (node.status === 'done' && kindOf(node) === 'group'), 'what is over stays so');
        if (node.status === 'done' && !redone) this.#mayBeStale = true;
        this.saw(`a ${node.status} ${kindOf(node)} reopened`);
        break;
      case 'superseded':
        this.#judgeSuperseding(node, input, redone);
        break;
      case 'spent':
      case 'granted':
        this.#judgeAllowance(node, event, input);
    }
  }

  #judgeBeginning(node: Node, event: Event, recount: Recount): void {
    const { id, approval, needs, join } = node.spec;
    ok(recount.prospect(node) === 'go' && node.spec.if !== 'false', `${id} does not begin before its join allows`);
    ok(!recount.isHeld(node), 'overlapping tasks go in order');
    ok(!this.#attempts.has(node as Work), 'a recalled attempt ends before the next begins');
    ok(!lineage(node).some((one) => one.isRetired || recount.isOver(one)), 'nothing begins in what is over');
    if (approval) equal(this.#approved.has(node), event.about !== 'approval', 'one approval for each generation');
    if (approval && node.generation > 1 && event.about === 'approval') this.saw('an approval asked anew');
    if (needs.some(({ from }) => known(this.state.nodes, from).status !== 'done')) {
      this.saw(`an early ${typeof join === 'object' ? 'quorum' : (join ?? 'all')} join`);
    }
    if (lineage(node).filter(({ spec }) => subjectOf(spec).construct).length > 2) this.saw('three constructs deep');
  }

  /** The limits that the plan sets on a task, each with how many may work under it at once. */
  #limits(node: Node): [name: string, most: number][] {
    const { jobs, agents, pools } = this.plan.settings;
    // A winner's landing is repaired under the winner's limits.
    const { action, title, authored } = subjectOf((this.state.nodes.get(subjectOf(node.spec).continues) ?? node).spec);
    if ('value' in action) return [];
    const written = authored ? this.world.author.tasks.get(title) : undefined;
    const groups = lineage(node).filter(({ spec }) => subjectOf(spec).jobs !== undefined);
    const agent = written?.agent ?? action.role ?? action.agent;
    return [
      ['jobs', jobs],
      ...groups.map(({ spec }) => [`a group's jobs: ${spec.id}`, subjectOf(spec).jobs]),
      ...(written?.uses ?? []).map((name) => ['a named pool', pools[name]]),
      ...(agents[agent] ? [[`an agent: ${agent}`, agents[agent].jobs]] : []),
    ];
  }

  /** What keeps a ready node from starting. */
  #obstacle(node: Work, recount: Recount): string | undefined {
    const { failFast } = this.plan.settings;
    const nodes = [...this.state.nodes.values()];
    const matters = (one: Node) => !one.spec.optional && !one.spec.spare && !recount.isOver(one);
    const halts = (one: Node) => /failed|blocked/.test(one.status) && lineage(one).every(matters);
    if (failFast && nodes.some(halts)) return 'failFast';
    const taken = [...this.#attempts].flatMap((other) => this.#limits(other).map(([name]) => name));
    const full = this.#limits(node).find(([name, most]) => taken.filter((one) => one === name).length >= most);
    if (full) return full[0].split(':')[0];
    const { pools, paths, seat } = node.spec.claim;
    if (pools.some((name) => known(this.state.pools, name).pause)) return 'a pause';
    const { caps } = known(this.state.pools, AGENTS);
    const used = { calls: this.#book('calls'), usd: this.#book('usd'), tokens: this.#book('usd') * 44 };
    if (pools.includes(AGENTS) && Object.keys(caps).some((measure) => used[measure] >= caps[measure])) return 'a grant';
    const promised = [...this.#attempts].reduce((sum, { share = 0 }) => sum + share, 0);
    if (pools.includes(AGENTS) && used.usd + promised >= (caps.usd ?? Infinity)) return 'dollars set aside';
    const others = [...this.state.holding].filter((other) => other !== node);
    const sharesPaths = (other: Work) => other.spec.claim.paths.some((held) => paths.some((one) => overlap(one, held)));
    if (others.some(sharesPaths)) return 'a path';
    const seats = known(this.state.pools, seat ?? AGENTS).limit;
    return seat && others.filter((other) => other.seat !== undefined).length >= seats ? 'a seat' : undefined;
  }

  #judgeStart(node: Work, seat: number | undefined, input: Input): void {
    ok(input.type === 'dispatch' && !this.state.stopped, 'only a dispatch of a live run starts work');
    equal(node.status, 'ready', 'only ready work starts');
    equal(this.#obstacle(node, new Recount(this.state)), undefined, 'no limit is exceeded');
    const seated = [...this.#attempts, ...this.state.holding].filter((other) => other !== node);
    ok(seat === undefined || seated.every((other) => this.#seats.get(other) !== seat), 'no seat is shared');
    this.#seats.set(node, seat);
    this.#attempts.add(node);
    if ('agent' in subjectOf(node.spec).action) this.#book('calls', 1);
  }

  #judgeSettling(node: Node, status: string, reason: string, recount: Recount, redone?: Set<Node>): void {
    const { spec, children } = node;
    const around = lineage(node).slice(1);
    this.saw(`a ${kindOf(node)} ${status}`);
    if (status === 'skipped') {
      ok(spec.if !== undefined || recount.prospect(node) === 'skip', 'nothing is skipped without cause');
    } else if (status === 'cancelled' || status === 'excused') {
      const cause = around.some((one) => recount.isOver(one)) ? 'its group' : this.#whyDropped(node, recount, redone);
      ok(cause, `${spec.id} is not ${status} without cause`);
      this.saw(`${status} for ${cause}`);
      this.#seeRecall(node, status);
    } else if (spec.kind === 'group' && node.status === 'running') {
      const inside = [...this.state.nodes.values()].filter((one) => one !== node && lineage(one).includes(node));
      ok(!inside.some((one) => recount.canGoOn(one)), `${spec.id} ends only when nothing in it can move`);
      if (status === 'failed') match(reason, FAIR_FAILURE);
    }
    if (status !== 'done') return;
    ok(
      children.every((child) => recount.isOver(child)),
      `${spec.id} is done only when all in it is over`,
    );
    const tip = spec.id === ROOT && this.state.tips.get(ROOT);
    ok(!tip || this.world.repository.passed.has(tip.head), 'a run ends on a green head');
  }

  #whyDropped(node: Node, recount: Recount, redone?: Set<Node>): string | undefined {
    const { spec, parent } = node;
    if (node.isAdded && redone?.has(parent)) return 'a send-back';
    if (spec.spare) {
      const { kind, cancelLosers } = subjectOf(parent.spec).construct;
      const mayBeCutShort = kind === 'race' && cancelLosers;
      const isFair = mayBeCutShort || !subtree(node).some((one) => recount.canGoOn(one));
      return isFair && this.#landings.finishers(parent).length > 0 ? `a ${kind}` : undefined;
    }
    const inside = subtree(node);
    const dependents = inside.flatMap((one) => (recount.isOver(one) ? [] : one.dependents.map((edge) => edge.node)));
    const hasGoneOn = (one: Node) => recount.isOver(one) || one.status === 'ready' || one.startedAt !== undefined;
    const isUnneeded = dependents.every((one) => inside.includes(one) || hasGoneOn(one));
    const isLeftBehind =
      this.plan.settings.failFast === 'needed' && /failed|blocked/.test(node.status) && node.dependents.length > 0;
    return (spec.expendable || isLeftBehind) && isUnneeded ? 'being unneeded' : undefined;
  }

  #seeRecall(node: Node, how: string): void {
    if (this.#attempts.has(node as Work)) this.saw(`an attempt ${how}`);
    if (this.state.tips.get(node.spec.tip)?.batch?.members.includes(node)) this.saw(`a batch's member ${how}`);
  }

  #judgeSuperseding(node: Node, input: Input, redone?: Set<Node>): void {
    this.#approved.delete(node);
    this.#seeRecall(node, 'superseded');
    if (redone) {
      ok(redone.has(node), `a send-back leaves ${node.spec.id} alone`);
      this.saw(`a ${kindOf(node)} done again`);
      return;
    }
    ok(
      node.status === 'skipped' && /retry|extend/.test(input.type),
      'finished work is not done again unless sent back',
    );
    this.saw('a skipped task revived');
  }

  #judgeAllowance(node: Node, event: Extract<Event, { budget: string }>, input: Input): void {
    const { type, id, budget, to, amount } = event;
    if (budget !== 'rounds' && budget !== 'sendBacks') return;
    const account = `${budget} ${id} ${to}`;
    if (type === 'granted') {
      ok(input.type === 'extend' && input.amount === amount, 'only a person grants');
      this.#book(account, -amount);
      this.saw(`a grant of ${id === ROOT ? "the run's " : ''}${budget}`);
      return;
    }
    // A sender's own total is only counted.
    if (to === undefined && id !== ROOT) return;
    const { sendBacks, budget: caps } = this.plan.settings;
    ok(this.#book(account, 1) <= (id === ROOT ? caps.sendBacks : sendBacks), 'send-backs stay within limits');
    if (to === undefined) return;
    this.saw(`a send-back from a ${subjectOf(node.spec).construct ? 'construct' : node.spec.kind}`);
    if (lineage(node).some(({ isAdded }) => isAdded)) this.saw('a send-back inside a construct');
  }

  #judgeRun(event: Event, input: Input): void {
    if (event.type === 'published') ok(this.world.repository.passed.has(event.commit), 'the branch is always green');
    if (event.type === 'landed') this.#landings.judge(event);
    if (event.type === 'batched')
      ok(input.type === 'dispatch' && !this.state.stopped, 'only a dispatch starts a batch');
    const owner = event.type === 'patched' && this.state.nodes.get(event.patch.by);
    if (!owner) return;
    equal(owner.status, 'running', 'only a live node adds children');
    if (kindOf(owner) !== 'loop') return;
    const allowed = subjectOf(owner.spec).construct.rounds - this.#book(`rounds ${owner.spec.id} undefined`);
    ok(owner.children.length < allowed, 'rounds stay within limits');
  }

  #rescan(recount: Recount, input: Input, now: number): void {
    const { state } = this;
    const { used } = known(state.pools, AGENTS);
    equal(`${used.calls} ${state.spend.usd}`, `${this.#book('calls')} ${this.#book('usd')}`, 'each call counts once');
    const isLive = input.type === 'dispatch' && !state.stopped;
    for (const node of state.nodes.values()) {
      const { spec, status } = node;
      const isAttempting = this.#attempts.has(node as Work);
      const mayHold = isAttempting || status === 'ready' || (status === 'running' && !node.isDelegating);
      ok(mayHold || !state.holding.has(node as Work), 'nothing that waits holds a seat or a path');
      ok(!isAttempting || state.holding.has(node as Work), 'an attempt keeps its claim to the end');
      if (status === 'pending' && !isAttempting && node.wakeAt === undefined) {
        const prospect = recount.prospect(node);
        ok(prospect !== 'skip' && (prospect !== 'go' || recount.isHeld(node)), 'nothing is pending without a reason');
      }
      if (status === 'running' && (spec.kind === 'group' || node.isDelegating)) this.#judgeRest(node, recount);
      if (status !== 'ready' || !isLive) continue;
      const obstacle = this.#obstacle(node as Work, recount);
      ok(obstacle, 'nothing ready waits beside a free slot');
      this.saw(`a wait for ${obstacle}`);
    }
    for (const { holders } of state.pools.values()) {
      const isEntitled = (one: Work) => this.#attempts.has(one) || (one.seat !== undefined && state.holding.has(one));
      ok([...holders].every(isEntitled), 'nothing that waits holds a slot');
    }
    if (!isLive) return;
    for (const { queue, batch } of state.tips.values()) ok(batch || queue.size === 0, 'no queue idles');
    ok((state.sleepers.first?.wakeAt ?? Infinity) > now, 'nothing oversleeps');
  }

  /** A group in which nothing moves stays open only for a cause. */
  #judgeRest(group: Node, recount: Recount): void {
    if (group.motion === 'moving') return;
    ok(!group.children.every((child) => recount.isOver(child)), `${group.spec.id} does not idle`);
    const kind = kindOf(group);
    if (kind === 'group' || kind === 'work') return;
    const blocked = subtree(group).filter(({ status }) => status === 'blocked');
    const isContest = kind === 'race' || kind === 'tournament';
    const isOwn = (one: Node) => lineage(one).every((above) => !(above.spec.spare && above.parent === group));
    ok(
      blocked.some((one) => !isContest || isOwn(one)),
      `${group.spec.id} fails once nothing in it can move`,
    );
  }
}
