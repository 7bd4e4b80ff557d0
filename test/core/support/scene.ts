import { apply } from '../../../src/core/apply.ts';
import type { Act, Edit, Event, Input, Rider, Verdict } from '../../../src/core/events.ts';
import { type Amounts, type NodeSpec, type Patch, ROOT } from '../../../src/core/graph.ts';
import type { Ports } from '../../../src/core/ports.ts';
import { emptyState, known } from '../../../src/core/state.ts';
import { step } from '../../../src/core/step.ts';
import { planFromObject } from '../../../src/formats/read.ts';
import { mergeSettings } from '../../../src/plan/defaults.ts';
import { lower, usesWorktrees } from '../../../src/plan/lowering/index.ts';
import { portsOf } from '../../../src/plan/running/ports.ts';
import { nests } from './naive-order.ts';
import { nextInGroup, surroundings } from './ports.ts';
import { root, START } from './specs.ts';

export const PORTS: Ports = {
  holds: (expression) => JSON.parse(expression),
  render: String,
  next: nextInGroup,
  overlap: nests,
};

const SUCCESS: Verdict = { type: 'succeeded', output: { text: '' }, lands: true };
export const saying = (text: string): Verdict => ({ ...SUCCESS, output: { text } });
export const backTo = (...to: string[]): Verdict => ({ type: 'sentBack', to, reason: 'not yet' });
export const BLOCK: Verdict = { type: 'blocked', reason: 'cannot do' };
export const FAILURE: Verdict = { type: 'failed', reason: 'exit 1' };

/** A run that a test moves by hand. Each move ends with a dispatch, and returns the trace of both. */
export class Scene {
  readonly state = emptyState();
  readonly opening: string[];
  now = 0;

  /** A plan as written, through the real reader, lowering and ports. By default its tasks work in place. */
  static async of(written: object): Promise<Scene> {
    const plan = await planFromObject(written);
    const settings = mergeSettings({ agent: 'claude', workspace: 'here' }, plan.settings);
    const patch = lower(plan, settings, usesWorktrees(plan, settings) ? START : undefined);
    return new Scene(patch, portsOf(surroundings()));
  }

  constructor(
    nodes: NodeSpec[] | Patch,
    readonly options: { jobs?: number; caps?: Amounts; isGreen?: boolean } & Partial<Ports> = {},
  ) {
    const pools = ['jobs', 'agent'].map((name) => ({
      name,
      limit: options.jobs ?? 8,
      caps: name === 'agent' ? options.caps : undefined,
    }));
    this.#take({ type: 'patch', patch: Array.isArray(nodes) ? { nodes: [root(), ...nodes], pools } : nodes });
    if (this.state.tips.has(ROOT) && (options.isGreen ?? true))
      apply(this.state, { type: 'landed', tip: ROOT, head: START, passed: true, merged: [] }, 0);
    this.opening = this.send();
  }

  get tip() {
    return known(this.state.tips, ROOT);
  }

  node(id: string) {
    return known(this.state.nodes, id);
  }

  send(...inputs: Input[]): string[] {
    return [...inputs, { type: 'dispatch' } as const].flatMap((input) => this.#take(input));
  }

  at(now: number): string[] {
    this.now = now;
    return this.send();
  }

  /** Ends the attempts together. */
  end(ids: string, verdict: Verdict = SUCCESS): string[] {
    const ending = (id: string) => ({ ...verdict, work: `work-${id}` });
    return this.send(
      ...ids
        .split(' ')
        .map((id): Input => ({ type: 'attemptEnded', id, attempt: this.node(id).attempts, ending: ending(id) })),
    );
  }

  retry(id: string): string[] {
    return this.send({ type: 'retry', id });
  }

  /** An edit that was worked out from the run as it is, unless `more` says otherwise. */
  edit(patch: Partial<Patch>, more: Partial<Edit> = {}): string[] {
    const record = { author: 'planner', commands: [] };
    const edit = { base: this.state.edits.length, saw: [], patch: { nodes: [], ...patch }, acts: [], record, ...more };
    return this.send({ type: 'edit', edit });
  }

  act(...acts: Act[]): string[] {
    return this.edit({}, { acts });
  }

  /** Ends the batch. The check fails if it runs on a candidate with the `culprit`. */
  check({ culprit = '', conflicting = '', tip = ROOT, riders = [] as Rider[] } = {}): string[] {
    const { batch, batches } = known(this.state.tips, tip);
    const ids = batch?.members.map(({ spec }) => spec.id) ?? [];
    const merged = ids.filter((id) => id !== conflicting).map((id) => ({ id, commit: `commit-${id}` }));
    const objection = { type: 'conflict', reason: 'a conflict' } as const;
    const conflicts = ids.includes(conflicting) ? [{ id: conflicting, objection }] : [];
    const red = batch?.checked && ids.includes(culprit) ? ({ type: 'red', reason: 'red' } as const) : undefined;
    const result = {
      type: 'merged',
      head: `${tip === ROOT ? 'head' : tip}-${batches}`,
      merged,
      conflicts,
      red,
      riders,
    } as const;
    return this.send({ type: 'batchEnded', tip, batch: batches, result });
  }

  #take(input: Input): string[] {
    const result = step({ state: this.state, ports: { ...PORTS, ...this.options }, now: this.now }, input);
    return 'refused' in result ? [`refused: ${result.refused}`] : result.flatMap(lineOf);
  }
}

/** Bookkeeping is left out. */
function lineOf(event: Event): string | string[] {
  switch (event.type) {
    case 'opened':
    case 'asked':
    case 'started':
    case 'superseded':
    case 'excused':
      return `${event.type} ${event.id}`;
    case 'settled':
      return `${event.status} ${event.id}`;
    case 'blocked':
      return `blocked ${event.id}: ${event.reason}`;
    case 'objected':
      return `${event.objection.type} ${event.id}`;
    case 'postponed':
      return `postponed ${event.id} until ${event.until}`;
    case 'paused':
      return `paused ${event.pool} until ${event.until ?? 'resumed'}`;
    case 'batched':
      return `${event.checked ? 'check' : 'merge'} ${event.ids.join(' ')}`;
    case 'landed':
      return event.passed ? `green ${event.head}` : [];
    default:
      return [];
  }
}
