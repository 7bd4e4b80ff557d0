import type { Event, Objection } from '../../core/events.ts';
import { ROOT } from '../../core/graph.ts';
import { isWork, known, type Node } from '../../core/state.ts';
import { REPLANNER } from '../../plan/edits/replanners.ts';
import { REVIEW } from '../../plan/lowering/review.ts';
import { PREFLIGHT, subjectOf } from '../../plan/subject.ts';
import type { Entry } from '../../store/journal.ts';
import { formatDuration } from '../../system/duration.ts';
import { memoOf } from '../attempt/memo.ts';
import { flagNews } from '../cheats/repairs.ts';
import { briefly } from '../drive/batch.ts';
import { isNotional } from '../run/billing.ts';
import type { Run } from '../run/index.ts';
import { usageOf } from './status.ts';
import type { UsageStatus } from './types.ts';

/** Something that a person who watches the run would want to be told. */
export interface News {
  kind:
    | 'running'
    | 'checking'
    | 'remark'
    | 'outside'
    | 'setback'
    | 'warning'
    | 'waiting'
    | 'blocked'
    | 'done'
    | 'failed'
    | 'skipped'
    | 'cancelled';
  task?: string;
  text: string;
  /** Of a task that is done. */
  result?: { took: number; usage: UsageStatus; landing?: string };
}

/** For the transaction that was committed last. */
export function newsOf(run: Run, { events, at }: Entry): News[] {
  return events.flatMap((event, index): News | News[] => {
    if (!('id' in event)) return aboutRun(run, event, at, events[index - 1]?.type === 'unbatched') ?? [];
    if (event.id === ROOT) return [];
    const node = known(run.state.nodes, event.id);
    const news = withTitle(aboutNode(run, node, event, at), node);
    const flagged = event.type === 'ended' && flagNews(event.id, event.ending);
    const warnings: News[] = flagged ? [{ kind: 'warning', text: flagged }] : [];
    return news ? [...warnings, { task: news.kind === 'warning' ? undefined : event.id, ...news }] : warnings;
  });
}

const isForEach = (node: Node | undefined) => node && subjectOf(node.spec).construct?.kind === 'forEach';

/** An item's id is only a number. */
function withTitle(news: News | undefined, { spec, parent }: Node): News | undefined {
  const { title } = subjectOf(spec);
  // An untitled one goes by the field that holds it.
  const lacksIt = news && isForEach(parent) && ![news.text, spec.id, 'do'].includes(title);
  return lacksIt ? { ...news, text: `(${title.slice(0, 60)}) ${news.text}` } : news;
}

function aboutNode(run: Run, node: Node, event: Event, at: number): News | undefined {
  const { title, authored, construct, errand, hold, awaits, proposal } = subjectOf(node.spec);
  const isReplanner = node.spec.id.startsWith(REPLANNER);
  // A group that only holds others has no news of its own.
  if (!authored && node.spec.kind === 'group' && event.type !== 'blocked') return undefined;
  switch (event.type) {
    case 'started':
      if (errand) return undefined;
      if (event.fallback) return { kind: 'setback', text: `goes to the fallback agent: ${title}` };
      if (event.id === REVIEW) return { kind: 'running', text: title };
      return {
        kind: 'running',
        text: node.attempts > 1 || !(authored || isReplanner) ? `attempt ${node.attempts}` : title,
      };
    case 'ended':
      return event.ending.type === 'died' ? { kind: 'setback', text: `died: ${event.ending.reason}` } : undefined;
    case 'postponed': {
      const reason = node.ending && 'reason' in node.ending ? node.ending.reason : '';
      return { kind: 'setback', text: `failed, and is retried in ${formatDuration(event.until - at)}: ${reason}` };
    }
    case 'objected':
      if (node.status !== 'done') return { kind: 'setback', text: `was turned back: ${event.objection.reason}` };
      return event.id === PREFLIGHT ? { kind: 'warning', text: redAtStart(run, event.objection) } : undefined;
    case 'superseded': {
      const { feedback } = event;
      return feedback && { kind: 'setback', text: `is sent back by ${feedback.from}: ${feedback.reason}` };
    }
    case 'parked':
      return { kind: 'cancelled', text: hold?.reason ?? 'is parked' };
    case 'delegated':
      return { kind: 'running', text: 'waits for its sub-tasks' };
    case 'asked':
      if (proposal) return undefined;
      if (awaits) return { kind: 'checking', text: 'waits for another run' };
      return { kind: 'waiting', text: `asks: ${event.question}` };
    case 'blocked':
      return { kind: 'blocked', text: `is blocked: ${event.reason}` };
    case 'settled': {
      // The notes at the start have named it, unless it was set aside while it worked.
      if (event.status === 'skipped' && node.spec.aside && node.attempts === 0) return undefined;
      if (event.status !== 'done') return { kind: event.status, text: `${event.status}: ${event.reason}` };
      if ((node.spec.kind === 'group' && !construct) || (!authored && node.attempts === 0 && !node.landedAs) || errand)
        return undefined;
      const result = {
        took: at - (node.startedAt ?? at),
        usage: usageOf(node.spend, isNotional(run)),
        landing: landingOf(run, node),
      };
      const declined = isReplanner && !run.state.edits.some(({ author }) => author === node.spec.id);
      const isEmpty = isForEach(node) && node.children.length === 0;
      return { kind: 'done', text: declined ? 'The plan stays as it is' : isEmpty ? 'had no items' : title, result };
    }
    default:
      return undefined;
  }
}

function redAtStart({ landing: { newProject, setup } }: Run, objection: Objection): string {
  const until = 'Work merges unchecked, and the branch waits until a check passes.';
  if (!newProject) return `Before any change, ${briefly(objection)}\n${until}`;
  const advice = setup
    ? ''
    : ' Checks run in a clean worktree: if the project will need packages, start again with --setup.';
  return `The plan creates the project, and so far ${objection.reason}. ${until}${advice}`;
}

function landingOf({ state }: Run, node: Node): string | undefined {
  if (memoOf(node).cached) return 'from the cache';
  if (node.doneWith) return `with ${node.doneWith}`;
  if (!isWork(node) || !node.landedAs) return undefined;
  const tip = known(state.tips, node.spec.tip);
  if (subjectOf(known(state.nodes, tip.id).spec).opened) return 'landed';
  if (tip.id !== ROOT) return known(state.nodes, tip.id).spec.spare ? 'entered' : `merged into ${tip.id}`;
  return tip.unproven.has(node.spec.id) ? 'merged, for a later check' : 'landed';
}

function aboutRun({ record, state }: Run, event: Event, at: number, wasChecked: boolean): News | undefined {
  switch (event.type) {
    case 'batched': {
      const text =
        event.ids[0] === PREFLIGHT
          ? `trying the ${record.landing?.setup ? 'setup and ' : ''}check in a fresh worktree`
          : `checking ${event.ids.join(', ')}`;
      return event.checked && record.check ? { kind: 'checking', text } : undefined;
    }
    case 'landed': {
      if (event.flaky)
        return {
          kind: 'warning',
          text: `The check is flaky: it failed, and then passed on the same files. See ${event.flaky}`,
        };
      const [first] = event.merged;
      const node = known(state.nodes, first?.id);
      const wasAwaited = isWork(node) && node.spec.landing?.checkpoint && node.spec.id !== PREFLIGHT && wasChecked;
      return wasAwaited && event.passed && record.check
        ? { kind: 'done', text: 'The check passes with all the work so far.' }
        : undefined;
    }
    case 'patched': {
      const group = state.nodes.get(event.patch.by ?? '');
      const items = isForEach(group) && group?.children.filter((child) => !child.isRetired).length;
      return items
        ? { kind: 'remark', task: group?.spec.id, text: `has ${items} item${items > 1 ? 's' : ''}` }
        : undefined;
    }
    case 'edited':
      return { kind: 'warning', text: aboutEdit(event) };
    case 'paused': {
      const trouble = event.until ? `is paused for ${formatDuration(event.until - at)}` : 'cannot work';
      return { kind: 'warning', text: `The ${event.pool} ${trouble}: ${event.reason}` };
    }
    case 'published':
      return event.problem ? { kind: 'warning', text: event.problem } : undefined;
    case 'stopped':
      return { kind: 'warning', text: 'Stopping the agents and saving their work…' };
    default:
      return undefined;
  }
}

interface Told {
  op: string;
  id?: string;
  message?: string;
  node?: { id?: string };
  on?: string;
  reason?: string;
  ref?: string;
  sections?: { section?: number; group?: number }[];
}

function aboutEdit({ author, commands }: { author: string; commands: Told[] }): string {
  const [first] = commands;
  if (first?.op === 'suggest') return `${first.id} suggests a replan, so unstarted sections wait: ${first.message}`;
  if (first?.op === 'wait') return `${first.id} needs ${first.on} first, so that is brought forward: ${first.reason}`;
  const told = commands.map(({ op, id, message, node, ref, sections }) => {
    const revised = sections?.map(({ group, section = group }) => `section ${section}`).join(' and ');
    return [op, id ?? node?.id ?? ref ?? revised, message].filter(Boolean).join(' ');
  });
  // The usual author is whoever typed the command.
  const by = author === 'planner' ? '' : ` by ${author.startsWith(REPLANNER) ? author : `the ${author}`}`;
  return `Edit${by}: ${told.slice(0, 8).join(', ') || 'the text alone'}${told.length > 8 ? ', …' : ''}`;
}
