import type { Activity, Usage } from '../../agents/agent.ts';
import { noSpend, type Spend } from '../../core/state.ts';
import { PREFLIGHT, subjectOf } from '../../plan/subject.ts';
import { activityReader, type Logged } from '../../workers/activity.ts';
import { jobFiles } from '../../workers/folder.ts';
import { batchFolder } from '../drive/batch.ts';
import { isNotional } from '../run/billing.ts';
import type { Run } from '../run/index.ts';
import { type Progress, progressOf } from './progress.ts';
import { usageOf } from './status.ts';
import type { UsageStatus } from './types.ts';

export interface LiveStatus {
  jobs: { title: string; remark?: string; since: number; latest?: Activity; usage: UsageStatus }[];
  /** The tool calls that were denied since the last look. */
  denied: { task: string; call: string }[];
  /** Likewise, what has held up jobs on other machines. */
  hitches: { task: string; text: string }[];
  progress: Progress;
  usage: UsageStatus;
}

interface Feed {
  read(): Logged[];
  latest?: Activity;
  usage?: Usage;
}

/** Each call tells what the jobs under way are doing now, from their logs. */
export function liveReader(run: Run): () => LiveStatus {
  let feeds = new Map<string, Feed>();
  let counted: { version: number; progress: Progress } | undefined;
  return () => {
    const earlier = feeds;
    feeds = new Map();
    const notional = isNotional(run);
    const denied: LiveStatus['denied'] = [];
    const hitches: LiveStatus['hitches'] = [];
    const jobs = underWay(run).map(({ task, folder, spend, ...job }) => {
      const feed = earlier.get(folder) ?? { read: activityReader(jobFiles(folder).activity) };
      feeds.set(folder, feed);
      for (const entry of feed.read()) {
        if (entry.type === 'usage') feed.usage = entry.usage;
        if (entry.type === 'denied') denied.push({ task, call: entry.text });
        if (entry.isHitch && 'text' in entry) hitches.push({ task, text: entry.text });
        if ('text' in entry && entry.text.trim()) feed.latest = entry;
      }
      return { ...job, latest: feed.latest, usage: soFar(spend, [feed], notional) };
    });
    if (counted?.version !== run.version) counted = { version: run.version, progress: progressOf(run.state) };
    return {
      jobs,
      denied,
      hitches,
      progress: counted.progress,
      usage: soFar(run.state.spend, [...feeds.values()], notional),
    };
  };
}

function underWay(run: Run) {
  const { state, layout, record } = run;
  const landings = [...state.busyTips].flatMap((tip) => {
    if (!tip.batch) return [];
    const { members, checked, at } = tip.batch;
    const ids = members.map(({ spec }) => spec.id).join(', ');
    const title =
      ids === PREFLIGHT ? 'Trying a fresh worktree' : `${checked && record.check ? 'Checking' : 'Merging'} ${ids}`;
    const queued = tip.queue.size - members.length;
    const remark = queued > 0 ? `${queued} queued` : undefined;
    return { task: ids, folder: batchFolder(run, tip), spend: noSpend(), title, remark, since: at };
  });
  const attempts = Array.from(state.attempting, (node) => ({
    task: node.spec.id,
    folder: layout.attempt(node, node.attempts),
    spend: node.spend,
    title: [...new Set([node.spec.id, subjectOf(node.spec).title])].join(' '),
    remark: node.objection && 'repairing',
    since: node.attemptAt ?? 0,
  }));
  return [...landings, ...attempts];
}

/** What is journaled, and what the running turns have reported. */
function soFar(spend: Spend, feeds: Feed[], notional: boolean): UsageStatus {
  const total = { ...spend };
  for (const usage of feeds.flatMap((feed) => feed.usage ?? [])) {
    total.inputTokens += usage.inputTokens;
    total.outputTokens += usage.outputTokens;
    total.usd += usage.usd ?? 0;
    total.unpriced += Number(usage.usd === null);
  }
  return usageOf(total, notional);
}
