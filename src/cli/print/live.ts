import type { Usage } from '../../agents/agent.ts';
import { known, type Spend } from '../../core/state.ts';
import { batchFolder } from '../../engine/batch.ts';
import type { Run } from '../../engine/run.ts';
import { usageOf } from '../../engine/views/status.ts';
import { PREFLIGHT, subjectOf } from '../../plan/subject.ts';
import { formatDuration } from '../../system/duration.ts';
import { activityReader } from '../../workers/activity.ts';
import { jobFiles } from '../../workers/folder.ts';
import { clip, type Paint } from './terminal.ts';
import { activityText, cost, joined, tokens } from './words.ts';

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const BAR = 20;

interface Feed {
  read: ReturnType<typeof activityReader>;
  latest?: string;
  usage?: Usage;
}

/** Follows the logs of the jobs under way, to show what each is doing now. */
export class LiveView {
  readonly #feeds = new Map<string, Feed>();
  readonly #began = Date.now();
  #tally = { version: -1, done: 0, total: 0, stuck: 0 };

  constructor(private readonly run: Run) {}

  /** Takes in what was logged since the last call, and gives the tool calls that were denied in it. */
  catchUp(): string[] {
    const { state, layout } = this.run;
    const jobs = new Map([
      ...Array.from(state.attempting, (node) => [layout.attempt(node, node.attempts), node.spec.id] as const),
      ...[...state.busyTips].filter((tip) => tip.batch).map((tip) => [batchFolder(this.run, tip), tip.id] as const),
    ]);
    for (const folder of this.#feeds.keys()) if (!jobs.has(folder)) this.#feeds.delete(folder);
    return [...jobs].flatMap(([folder, id]) => {
      const feed = this.#feeds.get(folder) ?? { read: activityReader(jobFiles(folder).activity) };
      this.#feeds.set(folder, feed);
      const news = feed.read();
      feed.latest = news.map(activityText).findLast((text) => text?.trim()) ?? feed.latest;
      feed.usage = news.findLast((entry) => entry.type === 'usage')?.usage ?? feed.usage;
      return news.flatMap((entry) => (entry.type === 'denied' ? `${id} was denied: ${entry.text}` : []));
    });
  }

  frame(paint: Paint, { columns, rows }: { columns: number; rows: number }): string {
    const { state, layout, record } = this.run;
    const now = Date.now();
    const spinner = paint('cyan', SPINNER.charAt(Math.floor(now / 100) % SPINNER.length));
    const row = (title: string, facts: string, feed?: Feed) => [
      `${spinner} ${clip(title, Math.max(10, columns - facts.length - 5))}  ${paint('dim', facts)}`,
      paint('dim', `    ${clip(feed?.latest ?? '…', columns - 5)}`),
    ];

    const attempts = Array.from(state.attempting, (node) => {
      const feed = this.#feeds.get(layout.attempt(node, node.attempts));
      const usage = usageOf(withRunning(node.spend, [feed]));
      const facts = joined(
        !!node.objection && 'repairing',
        formatDuration(Math.max(1000, now - (node.attemptAt ?? now))),
        usage.knownUsd > 0 ? cost(usage) : tokens(usage),
      );
      return row(`${node.spec.id} ${subjectOf(node.spec).title}`, facts, feed);
    });
    const landings = [...state.busyTips].flatMap((tip) => {
      if (!tip.batch) return [];
      const { members, checked, at } = tip.batch;
      const ids = members.map(({ spec }) => spec.id);
      const title =
        ids[0] === PREFLIGHT
          ? subjectOf(known(state.nodes, PREFLIGHT).spec).title
          : `${checked && record.check ? 'Checking' : 'Merging'} ${ids.join(', ')}`;
      const queued = tip.queue.size - members.length;
      return [
        row(
          title,
          joined(queued > 0 && `${queued} queued`, formatDuration(Math.max(1000, now - at))),
          this.#feeds.get(batchFolder(this.run, tip)),
        ),
      ];
    });
    const all = [...landings, ...attempts];
    const shown = all.slice(0, Math.max(1, Math.floor((rows - 4) / 2)));
    const hidden = all.length > shown.length ? [paint('dim', `  and ${all.length - shown.length} more`)] : [];
    return ['', ...shown.flat(), ...hidden, this.#overall(paint, columns)].join('\n');
  }

  #overall(paint: Paint, columns: number): string {
    const { state, version } = this.run;
    if (this.#tally.version !== version) {
      const work = [...state.nodes.values()].filter(
        ({ spec }) => spec.kind !== 'group' && !spec.done && subjectOf(spec).authored,
      );
      const having = (...statuses: string[]) => work.filter(({ status }) => statuses.includes(status)).length;
      this.#tally = {
        version,
        total: work.length,
        done: having('done', 'skipped'),
        stuck: having('failed', 'blocked'),
      };
    }
    const { done, total, stuck } = this.#tally;
    const filled = Math.floor((BAR * done) / Math.max(total, 1));
    const usage = usageOf(withRunning(state.spend, [...this.#feeds.values()]));
    const facts = joined(
      `${done}/${total} done`,
      stuck > 0 && `${stuck} stuck`,
      formatDuration(Math.max(1000, Date.now() - this.#began)),
      cost(usage),
      tokens(usage),
    );
    return `${paint('green', '━'.repeat(filled))}${paint('dim', '─'.repeat(BAR - filled))} ${clip(facts, columns - BAR - 1)}`;
  }
}

/** What is journaled, and what the running turns have reported so far. */
function withRunning(spend: Spend, feeds: (Feed | undefined)[]): Spend {
  const total = { ...spend };
  for (const usage of feeds.flatMap((feed) => feed?.usage ?? [])) {
    total.inputTokens += usage.inputTokens;
    total.outputTokens += usage.outputTokens;
    total.usd += usage.usd ?? 0;
  }
  return total;
}
