import type { Event } from '../../core/events.ts';
import { ROOT } from '../../core/graph.ts';
import { known, type Node } from '../../core/state.ts';
import type { Run } from '../../engine/run.ts';
import { usageOf } from '../../engine/views/status.ts';
import { PREFLIGHT, subjectOf } from '../../plan/subject.ts';
import type { Entry } from '../../store/journal.ts';
import { formatDuration } from '../../system/duration.ts';
import { clip, type Paint, plain } from './terminal.ts';
import { cost, joined, mark } from './words.ts';

/** The lines that a transaction is worth. The live view shows what is under way, so it asks only for what has ended. */
export function progressLines(run: Run, { events, at }: Entry, paint: Paint, withStarts: boolean): string[] {
  return events.flatMap((event) => {
    const line =
      'id' in event
        ? aboutNode(run, known(run.state.nodes, event.id), event, at, paint, withStarts)
        : aboutRun(run, event, at, paint, withStarts);
    return line || [];
  });
}

function aboutNode(run: Run, node: Node, event: Event, at: number, paint: Paint, withStarts: boolean): string | false {
  const { title, authored } = subjectOf(node.spec);
  const id = plain(node.spec.id);
  const aside = (text: string) => `${paint('yellow', '↻')} ${id} ${clip(text, 300)}`;
  switch (event.type) {
    case 'started':
      return (
        withStarts &&
        `${mark(paint, 'running')} ${id} ${node.attempts > 1 || !authored ? `attempt ${node.attempts}` : clip(title, 100)}`
      );
    case 'ended':
      return event.ending.type === 'died' && aside(`died: ${event.ending.reason}`);
    case 'postponed':
      return aside(
        `failed, and is retried in ${formatDuration(event.until - at)}: ${node.ending && 'reason' in node.ending ? node.ending.reason : ''}`,
      );
    case 'objected':
      if (node.status !== 'done') return aside(`was turned back: ${event.objection.reason}`);
      return (
        id === PREFLIGHT &&
        aside(`is red at the start: ${event.objection.reason}. The branch waits until a later check passes.`)
      );
    case 'asked':
      return `${mark(paint, 'waiting')} ${id} asks: ${clip(event.question, 300)}`;
    case 'blocked':
      return `${mark(paint, 'blocked')} ${id} is blocked: ${clip(event.reason, 300)}`;
    case 'settled': {
      if (event.status !== 'done')
        return `${mark(paint, event.status)} ${id} ${event.status}: ${clip(event.reason ?? '', 300)}`;
      if (node.spec.kind === 'group' || (!authored && node.attempts === 0)) return false;
      const facts = joined(
        formatDuration(at - (node.startedAt ?? at)),
        node.spend.usd > 0 && cost(usageOf(node.spend)),
        !!node.landedAs && landed(run, node),
      );
      return `${mark(paint, 'done')} ${id} ${clip(title, 72)}  ${paint('dim', facts)}`;
    }
    default:
      return false;
  }
}

function landed({ state }: Run, { spec }: Node): string {
  const tip = spec.kind === 'work' ? state.tips.get(spec.tip ?? '') : undefined;
  return tip?.id === ROOT && !tip.unproven.has(spec.id) ? 'landed' : 'merged, for a later check';
}

function aboutRun({ record }: Run, event: Event, at: number, paint: Paint, withStarts: boolean): string | false {
  const warn = (text: string) => `${paint('yellow', '!')} ${plain(text)}`;
  switch (event.type) {
    case 'batched':
      if (!withStarts || !event.checked || !record.check) return false;
      return plain(
        `· ${event.ids[0] === PREFLIGHT ? 'trying the setup and check in a fresh worktree' : `checking ${event.ids.join(', ')}`}`,
      );
    case 'paused':
      return warn(
        `The ${event.pool} ${event.until ? `is paused for ${formatDuration(event.until - at)}` : 'cannot work'}: ${event.reason}`,
      );
    case 'published':
      return event.problem !== undefined && warn(event.problem);
    case 'stopped':
      return warn('Stopping the agents and saving their work…');
    default:
      return false;
  }
}
