import { apply } from '../../core/apply.ts';
import type { Event, Settled } from '../../core/events.ts';
import { ROOT } from '../../core/graph.ts';
import { emptyState, isPassedOver, known, lineage, type Node, type State } from '../../core/state.ts';
import { awaitedBy, subjectOf } from '../../plan/subject.ts';
import { budgetProblem } from '../views/budget.ts';
import { isNotional } from './billing.ts';
import type { Run } from './index.ts';
import { type Rest, restingStatus } from './standing.ts';

type Happening =
  | { type: 'started'; task: string; attempt: number }
  | { type: 'setback'; task: string; text: string }
  | { type: 'asked'; task: string; text: string; options?: string[] }
  | { type: 'answered'; task: string; text: string; by?: string }
  | { type: 'blocked'; task?: string; text: string; spare?: true }
  | { type: 'settled'; task: string; status: Settled; text?: string; commit?: string }
  | { type: 'reopened' | 'parked'; task: string }
  | { type: 'edited'; author: string; commands: { op: string }[] }
  | { type: 'paused'; text: string; until: string }
  | { type: 'unusable' | 'spent'; text: string }
  | { type: 'driven' | 'stopped' }
  | { type: 'rested'; status: Rest; text?: string };

/** A line of `slipway events`. Unlike the journal's own events, these are a public interface. */
export type RunEvent = { seq: number; time: string; run: string } & Happening;

/** Each call gives what has happened since the call before. It replays by itself, to see each moment as it was. */
export function historyReader(run: Pick<Run, 'journal' | 'layout' | 'ports' | 'record'>, after = 0): () => RunEvent[] {
  const state = emptyState();
  let read = 0;
  let seq = 0;
  let before: { spent?: string; status?: string } = {};

  function* catchUp(): Generator<RunEvent> {
    let notional: boolean | undefined;
    for (const { seq: transaction, at, events } of run.journal.entriesAfter(read)) {
      read = transaction;
      for (const event of events) apply(state, event, at);
      notional ??= isNotional(run);
      const spent = budgetProblem(state, notional);
      const status = restingStatus(state, run.ports);
      // Each has a number whether it is shown or not, so that the numbers stay when a later release shows more.
      const happenings: (Happening | undefined)[] = [
        ...events.map((event) => describe(state, event)),
        spent && !before.spent ? { type: 'spent', text: spent } : undefined,
        status && status !== before.status ? { type: 'rested', status, text: state.published?.problem } : undefined,
      ];
      before = { spent, status };
      for (const happening of happenings) {
        if (++seq > after && happening)
          yield { seq, time: new Date(at).toISOString(), run: run.record.id, ...happening };
      }
    }
  }
  return () => [...catchUp()];
}

/** Whether the run needs a person, or has ended. */
export function deservesAttention(event: RunEvent): boolean {
  switch (event.type) {
    case 'blocked':
      return !event.spare;
    case 'edited':
      return event.author === 'monitor' || event.commands.some(({ op }) => op === 'finding');
    case 'rested':
      return event.status !== 'waiting';
    default:
      return ['asked', 'spent', 'unusable'].includes(event.type);
  }
}

function describe(state: State, event: Event): Happening | undefined {
  switch (event.type) {
    case 'paused': {
      const text = `${event.pool}: ${event.reason}`;
      return event.until
        ? { type: 'paused', text, until: new Date(event.until).toISOString() }
        : { type: 'unusable', text };
    }
    case 'edited':
      return { type: 'edited', author: event.author, commands: event.commands };
    case 'resumed':
      return { type: 'driven' };
    case 'stopped':
      return { type: 'stopped' };
    default:
      return 'id' in event ? aboutTask(known(state.nodes, event.id), event) : undefined;
  }
}

function aboutTask(node: Node, event: Event): Happening | undefined {
  const { authored, listedAs, proposal, errand } = subjectOf(node.spec);
  const task = listedAs ?? node.spec.id;
  if (event.type === 'blocked') {
    const isSpare = isPassedOver(node) || lineage(node).some(({ spec }) => spec.spare);
    return { type: 'blocked', task: task === ROOT ? undefined : task, text: event.reason, spare: isSpare || undefined };
  }
  if ((event.type === 'asked' && awaitedBy(node)) || (event.type === 'answered' && proposal)) return undefined;
  if (event.type === 'asked') return { type: 'asked', task, text: event.question, options: event.choice?.options };
  if (event.type === 'answered') return { type: 'answered', task, text: event.text, by: event.by };
  // Slipway's own steps show only where an agent has worked on them.
  if (task === ROOT || errand || (!authored && node.attempts === 0)) return undefined;
  switch (event.type) {
    case 'started':
      return { type: 'started', task, attempt: node.attempts };
    case 'ended':
      return event.ending.type === 'died' ? { type: 'setback', task, text: event.ending.reason } : undefined;
    case 'postponed':
      return { type: 'setback', task, text: node.ending && 'reason' in node.ending ? node.ending.reason : '' };
    case 'objected':
      return { type: 'setback', task, text: event.objection.reason };
    case 'superseded':
    case 'reopened':
      return { type: 'reopened', task };
    case 'parked':
      return { type: 'parked', task };
    case 'settled':
      return { type: 'settled', task, status: event.status, text: event.reason, commit: node.landedAs };
    default:
      return undefined;
  }
}
