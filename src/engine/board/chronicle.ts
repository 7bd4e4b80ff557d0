import type { Ending, Event } from '../../core/events.ts';
import { known, noSpend, type Spend } from '../../core/state.ts';
import { fileUnder } from '../../plan/lists.ts';
import { awaitedBy, type Prompt, subjectOf } from '../../plan/subject.ts';
import type { Run } from '../run/index.ts';
import { usageOf } from '../views/status.ts';
import type { Attempt, Span } from './types.ts';

/** A shorter wait between two tasks is only the hand-over. */
const LEAST_IDLING = 1000;
const GOOD_ENDINGS = ['succeeded', 'asked', 'delegated', 'interrupted'];

/**
 * What happened when, from a run's journal. A task keeps its row from its first attempt until it has landed or is stuck,
 * and a warm agent comes back to its own.
 */
export class Chronicle {
  readonly spans = new Map<string, Span>();
  readonly attempts = new Map<string, Attempt[]>();
  readonly spendByModel = new Map<string, Spend>();
  /** The time of the last transaction that it has read. */
  at = 0;
  #version = 0;
  #count = 0;
  /** By task, and by tip and pool for checks and pauses. */
  readonly #open = new Map<string, Span>();
  readonly #rows: { holder?: string; lane?: number; freeSince?: number }[] = [];
  readonly #rowOf = new Map<string, number>();
  readonly #turnedBack = new Set<string>();
  readonly #generations = new Map<string, number>();
  readonly #laneModels = new Map<number, string | undefined>();
  readonly #batches = new Map<string, { spans: Span[]; ids: string[] }>();
  #lastSettled?: { id: string; at: number };
  #isStopped = false;

  constructor(readonly run: Run) {}

  /** Reads as far as the run's state has got. */
  catchUp(): this {
    for (const { seq, at, events } of this.run.journal.entriesAfter(this.#version)) {
      if (seq > this.run.version) break;
      [this.#version, this.at] = [seq, at];
      for (const event of events) this.#take(event);
    }
    return this;
  }

  #take(event: Event): void {
    if ('id' in event) this.#aboutTask(event);
    else if ('tip' in event) this.#aboutTip(event);
    else if (event.type === 'paused')
      this.#begin(`(pool) ${event.pool}`, {
        row: 'limits',
        kind: 'wait',
        label: `The ${event.pool} is paused: ${event.reason}`,
        isBad: true,
      });
    else if (event.type === 'stopped' || event.type === 'resumed') this.#isStopped = event.type === 'stopped';
    else if (event.type === 'unpaused') this.#end(`(pool) ${event.pool}`);
  }

  #aboutTask(event: Extract<Event, { id: string }>): void {
    const { id } = event;
    switch (event.type) {
      case 'started':
        this.#start(event);
        break;
      case 'ended':
        this.#finish(id, event.ending);
        this.#wait(id, this.#isStopped ? 'until the run is resumed' : 'for a slot');
        break;
      case 'queued':
        this.#wait(id, 'in the landing queue');
        break;
      case 'objected':
        Object.assign(this.attempts.get(id)?.at(-1) ?? {}, { ending: 'objected', reason: event.objection.reason });
        this.#turnedBack.add(id);
        this.#wait(id, 'for a slot, to repair');
        break;
      case 'postponed':
        this.#wait(id, 'for its retry');
        break;
      case 'asked': {
        const label = `${id} waits for ${awaitedBy(known(this.run.state.nodes, id)) ?? 'an answer'}`;
        this.#begin(id, { row: this.#rowOf.get(id) ?? 'people', kind: 'wait', task: id, label });
        break;
      }
      case 'answered':
        this.#wait(id, 'for a slot');
        break;
      case 'delegated':
        this.#wait(id, 'for its sub-tasks');
        break;
      case 'superseded':
        if (this.attempts.get(id)?.at(-1)?.generation === this.#generationOf(id))
          this.#generations.set(id, this.#generationOf(id) + 1);
        this.#turnedBack.delete(id);
        this.#leave(id);
        break;
      case 'settled':
        if (subjectOf(known(this.run.state.nodes, id).spec).authored) this.#lastSettled = { id, at: this.at };
        this.#leave(id);
        break;
      case 'blocked':
      case 'parked':
        this.#leave(id);
    }
  }

  #aboutTip(event: Extract<Event, { tip: string }>): void {
    const key = `(tip) ${event.tip}`;
    const batch = this.#batches.get(event.tip);
    if (event.type === 'batched') {
      const { ids, checked } = event;
      const label = checked && this.run.record.check ? 'check' : 'merge';
      const own = ids.flatMap((id) => {
        const row = this.#rowOf.get(id);
        return row ? this.#begin(id, { row, kind: 'check', task: id, label }) : [];
      });
      const whole = this.#begin(key, { row: 'checks', kind: 'check', task: ids[0], label: ids.join(', ') });
      this.#batches.set(event.tip, { spans: [whole, ...own], ids });
    } else if (event.type === 'unbatched') {
      // Unless a landing follows.
      for (const span of batch?.spans ?? []) span.isBad = true;
      this.#end(key);
      for (const id of batch?.ids ?? []) this.#wait(id, 'in the landing queue');
    } else {
      const isIn = ({ row, task }: Span) => row === 'checks' || event.merged.some(({ id }) => id === task);
      for (const span of batch?.spans ?? []) if (span.end === this.at && isIn(span)) span.isBad = undefined;
    }
  }

  #start({ id, lane, fallback }: Extract<Event, { type: 'started' }>): void {
    const { action } = subjectOf(known(this.run.state.nodes, id).spec);
    const prompt = action && 'agent' in action ? action : undefined;
    const by = prompt && this.#playerOf(fallback ? (prompt.fallback ?? prompt) : prompt, lane);
    const attempt = (this.attempts.get(id)?.length ?? 0) + 1;
    fileUnder(this.attempts, id, { attempt, generation: this.#generationOf(id), start: this.at, by });
    // A value or an errand starts no process.
    if (!action || 'value' in action) return;
    const kind = this.#turnedBack.has(id) ? 'repair' : 'work';
    this.#begin(id, { row: this.#rowOf.get(id) ?? this.#seat(id, lane), kind, task: id, label: id });
  }

  /** A warm agent keeps the model that it began with. */
  #playerOf({ agent, model }: Pick<Prompt, 'agent' | 'model'>, lane?: number): string {
    if (lane !== undefined && !this.#laneModels.has(lane)) this.#laneModels.set(lane, model);
    const own = lane === undefined ? model : this.#laneModels.get(lane);
    return [agent, own ?? this.run.agents.find(({ name }) => name === agent)?.model].filter(Boolean).join(' · ');
  }

  #finish(id: string, ending: Ending): void {
    const attempt = this.attempts.get(id)?.at(-1);
    if (!attempt) return;
    const reason =
      ending.type === 'objected' ? ending.objection.reason : 'reason' in ending ? ending.reason : undefined;
    Object.assign(attempt, { end: this.at, ending: ending.type, reason });
    const span = this.#open.get(id);
    if (span && !GOOD_ENDINGS.includes(ending.type)) span.isBad = true;
    if (ending.type === 'succeeded') this.#turnedBack.delete(id);
    if (!ending.usage || attempt.by === undefined) return;

    const { inputTokens, outputTokens, usd, settles = 0 } = ending.usage;
    const spent = { inputTokens, outputTokens, usd: usd ?? 0, unpriced: Number(usd === null) };
    attempt.usage = usageOf(spent, false);
    const total = this.spendByModel.get(attempt.by) ?? noSpend();
    for (const measure of Object.keys(total) as (keyof Spend)[]) total[measure] += spent[measure];
    total.unpriced -= settles;
    this.spendByModel.set(attempt.by, total);
  }

  #generationOf = (id: string): number => this.#generations.get(id) ?? 1;

  #seat(id: string, lane?: number): number {
    const free = this.#rows.filter(({ holder }) => holder === undefined);
    const seat = free.find((one) => lane !== undefined && one.lane === lane) ?? free[0] ?? {};
    const row = this.#rows.indexOf(seat) + 1 || this.#rows.push(seat);
    const start = seat.freeSince ?? this.at;
    const last = this.#lastSettled;
    const label = last && this.at - last.at < LEAST_IDLING ? `Idle until ${last.id} had ended` : 'Idle';
    if (this.at - start >= LEAST_IDLING) this.#add({ row, kind: 'wait', label, start, end: this.at });
    Object.assign(seat, { holder: id, lane });
    this.#rowOf.set(id, row);
    return row;
  }

  #leave(id: string): void {
    this.#end(id);
    Object.assign(this.#rows[(this.#rowOf.get(id) ?? 0) - 1] ?? {}, { holder: undefined, freeSince: this.at });
    this.#rowOf.delete(id);
  }

  #wait(id: string, what: string): void {
    const row = this.#rowOf.get(id);
    if (row) this.#begin(id, { row, kind: 'wait', task: id, label: `${id} waits ${what}` });
    else this.#end(id);
  }

  #begin(key: string, span: Omit<Span, 'id' | 'start'>): Span {
    this.#end(key);
    const begun = this.#add({ ...span, start: this.at });
    this.#open.set(key, begun);
    return begun;
  }

  /** A span that took no time was only a step within one transaction. */
  #end(key: string): void {
    const span = this.#open.get(key);
    if (!span) return;
    this.#open.delete(key);
    span.end = this.at;
    if (span.start === this.at) this.spans.delete(span.id);
  }

  #add(fields: Omit<Span, 'id'>): Span {
    const span = { id: String(++this.#count), ...fields };
    this.spans.set(span.id, span);
    return span;
  }
}
