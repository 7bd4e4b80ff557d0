import { type Effect, effects } from '../../core/effects.ts';
import type { Input } from '../../core/events.ts';
import { sourcesOf } from '../../core/graph.ts';
import type { Ports } from '../../core/ports.ts';
import { nextWake } from '../../core/schedule.ts';
import { known, lineage, type Node, type State, type Work } from '../../core/state.ts';
import { step } from '../../core/step.ts';
import { ridersOf } from '../../plan/planning/turns.ts';
import { subjectOf } from '../../plan/subject.ts';

/** In seconds. The scheduler is told none of this: it learns of an end when that comes. */
export interface Timing {
  startup: number;
  /** 0 when there is no check. */
  check: number;
  secondsOf(node: Work): number;
}

/** An attempt or a check, in seconds from the start of the play. */
export interface Span {
  nodes: Node[];
  isCheck: boolean;
  /** From 1, in the order that they were started. */
  agent?: number;
  /** Between `from` and `start`, its agent starts up. */
  from: number;
  start: number;
  end: number;
  /** The one whose end let it begin. */
  cause?: Span;
}

/** The share of its estimate that is left of work that is overdue. */
const STILL_LEFT = 0.2;

/** Takes `state` to its end on a virtual clock, with every attempt and check succeeding. `epoch` is the real time at 0. */
export function play(state: State, ports: Ports, timing: Timing, epoch = 0): Span[] {
  const spans: Span[] = [];
  const agents = new Map<unknown, number>();
  const underWay = new Map<string, { span: Span; result: Input }>();
  const asking = [...state.nodes.values()].filter(({ status }) => status === 'waiting');
  const begunBefore = new Set(effects(state).map(({ key }) => key));
  const riding = new Map<Node, Node[]>();
  let now = 0;
  let justEnded: Span[] = [];

  const send = (input: Input): void => {
    const events = step({ state, ports, now: Math.round(epoch + now * 1000) }, input);
    for (const event of 'refused' in events ? [] : events)
      if (event.type === 'asked') asking.push(known(state.nodes, event.id));
  };
  const agentOf = (node: Work): Pick<Span, 'agent'> & { startup?: number } => {
    const { action } = subjectOf(node.spec);
    if (!action || !('agent' in action)) return {};
    const who = node.lane ?? node;
    if (!agents.has(who)) agents.set(who, agents.size + 1);
    const isNew = node.attempts === 1 && (node.lane?.tasks ?? 1) === 1;
    return { agent: agents.get(who), startup: isNew ? timing.startup : 0 };
  };
  const spanOf = (effect: Effect): Span => {
    const { nodes = [], began = 0, seconds = 0 } = workOf(state, effect, timing);
    const { agent, startup = 0 } = effect.type === 'attempt' ? agentOf(effect.node) : {};
    const from = begunBefore.has(effect.key) ? (began - epoch) / 1000 : now;
    const end = Math.max(from + startup + seconds, STILL_LEFT * seconds);
    const cause = justEnded.findLast((earlier) => leadsTo(earlier, nodes)) ?? justEnded.at(-1);
    return { nodes, isCheck: effect.type === 'batch', agent, from, start: from + startup, end, cause };
  };

  for (send({ type: 'resume' }); ; ) {
    do {
      for (let node = asking.pop(); node; node = asking.pop()) send(consentTo(node));
      send({ type: 'dispatch' });
    } while (asking.length > 0);
    for (const effect of effects(state).filter(({ key }) => !underWay.has(key))) {
      const span = spanOf(effect);
      underWay.set(effect.key, { span, result: resultOf(effect, span, timing, riding) });
      if (span.end > span.from || span.agent) spans.push(span);
    }

    const wake = ((nextWake(state) ?? Infinity) - epoch) / 1000;
    const next = Math.min(wake, ...Array.from(underWay.values(), ({ span }) => span.end));
    if (next === Infinity) return spans;
    if (next > now) justEnded = [];
    now = Math.max(now, next);
    for (const [key, { span, result }] of underWay) {
      if (span.end > now) continue;
      underWay.delete(key);
      send(result);
      if (span.end > span.from) justEnded.push(span);
    }
  }
}

/** Whether the nodes wait for that span's, or go on with them or their group. */
function leadsTo({ nodes: earlier }: Span, nodes: Node[]): boolean {
  const around = (some: Node[]) => some.flatMap((node) => lineage(node).slice(0, -1));
  const ids = new Set(around(earlier).map(({ spec }) => spec.id));
  return around(nodes).some(({ spec }) => [spec.id, ...sourcesOf(spec)].some((id) => ids.has(id)));
}

function workOf(state: State, effect: Effect, timing: Timing): { nodes?: Node[]; began?: number; seconds?: number } {
  if (effect.type === 'publish') return {};
  if (effect.type === 'attempt') {
    const nodes = [effect.node, ...ridersOf(state, effect.node)];
    return { nodes, began: effect.node.attemptAt, seconds: nodes.reduce((sum, one) => sum + timing.secondsOf(one), 0) };
  }
  const { members, at, checked } = effect.batch;
  return { nodes: members, began: at, seconds: checked ? timing.check : 0 };
}

function consentTo({ spec: { id }, choice }: Node): Input {
  return { type: 'answer', id, text: (choice?.approving ?? choice?.options)?.[0] ?? 'yes', by: choice?.approvers?.[0] };
}

function resultOf(effect: Effect, { nodes }: Span, { check }: Timing, riding: Map<Node, Node[]>): Input {
  if (effect.type === 'publish') return { type: 'published', commit: effect.commit };
  if (effect.type === 'batch') {
    const { tip, batch, key } = effect;
    const riders = batch.members.flatMap((leader) =>
      (riding.get(leader) ?? []).map(({ spec }) => ({ id: spec.id, with: leader.spec.id, output: { text: '' } })),
    );
    const merged = batch.members.map(({ spec: { id } }) => ({ id, commit: key }));
    return {
      type: 'batchEnded',
      tip: tip.id,
      batch: tip.batches,
      result: { type: 'merged', head: key, merged, conflicts: [], riders },
    };
  }
  const { spec, attempts } = effect.node;
  riding.set(effect.node, nodes.slice(1));
  // With no check, a landing takes no time worth counting. A budget is no part of a forecast, hence `free`.
  const ending = { type: 'succeeded', output: { text: '' }, lands: check > 0 || nodes.length > 1, free: true } as const;
  return { type: 'attemptEnded', id: spec.id, attempt: attempts, ending };
}

export const endOf = (spans: Span[]): number => spans.reduce((latest, { end }) => Math.max(latest, end), 0);
