import { isPassedOver, isStuck, subtree } from '../../core/state.ts';
import { asksPerson } from '../../engine/actions/people.ts';
import { sightingOf } from '../../engine/outside/github.ts';
import type { Run } from '../../engine/run/index.ts';
import type { EpicRecord } from '../../engine/run/record.ts';
import { neverStarted } from '../../engine/run/standing.ts';
import { statusOf } from '../../engine/views/status.ts';
import type { TaskStatus } from '../../engine/views/types.ts';
import { LABELS } from '../../formats/mandrel/labels.ts';
import { fileUnder, someOf } from '../../plan/lists.ts';
import { markerOf } from '../epic/claims.ts';
import type { Epic } from '../epic/index.ts';
import type { Story } from '../epic/story.ts';
import { paragraphs, quoted, standing } from '../words.ts';
import { labelFor } from './labels.ts';

const MOST_ROWS = 60;
const MOST_NAMED = 800;

const LISTS = ['At work', 'To do', 'Left out of this run', 'Done'] as const;

/** The run's status comment. It has no time in it, so it changes only when something has happened. */
export function statusComment(run: Run, { nonce, idleMinutes }: EpicRecord, epic: Epic | undefined): string {
  const now = statusOf(run);
  const tasks = new Map(now.tasks.map((task) => [task.id, task]));
  const lists = new Map<(typeof LISTS)[number], string[]>();
  const rows = (now.epic?.stalled ?? []).map(
    (number) => `- #${number} is stalled: no sign of work for ${idleMinutes} min`,
  );
  const stories =
    epic?.stories.filter(({ issue, number }) => issue.state !== 'dropped' || tasks.has(String(number))) ?? [];
  for (const story of stories) {
    const task = tasks.get(String(story.number));
    const trouble = task && troubleOf(run, task);
    if (trouble) rows.push(`- #${story.number} ${trouble}`);
    else fileUnder(lists, listOf(run, story, task), `#${story.number}`);
  }
  for (const name of epic?.elsewhere ?? []) rows.push(`- ${name.repo}#${name.number} is in another repository`);

  const holds = now.status !== 'done' && !neverStarted(run);
  const progress = epic ? `: ${lists.get('Done')?.length ?? 0} of ${stories.length} stories done` : '';
  const { url } = now.pullRequest ?? {};
  const where = url ?? `the branch ${quoted(now.branch ?? '')}, which is not pushed${now.pullRequest ? ' yet' : ''}`;
  const titleOf = (list: string) => (list === 'At work' && now.status !== 'running' ? 'Begun' : list);
  return paragraphs(
    markerOf({ run: now.run, nonce, holds }),
    `### Slipway's run ${quoted(now.run)} ${neverStarted(run) ? 'could not start' : standing(now.status)}${progress}`,
    [...rows.slice(0, MOST_ROWS), ...(rows.length > MOST_ROWS ? [`- and ${rows.length - MOST_ROWS} more`] : [])].join(
      '\n',
    ),
    ...LISTS.map((name) => lists.has(name) && `**${titleOf(name)}:** ${someOf(lists.get(name) ?? [], MOST_NAMED)}`),
    now.problems.some((problem) => problem !== sightingOf(run).problem) && 'The run needs the person who started it.',
    now.tasks.some((task) => task.onBranch) && `The work is ${url ? 'in' : 'on'} ${where}.`,
    holds && '<sub>No other run starts on this epic while this comment says that it is unfinished.</sub>',
  );
}

/** An agent's words, and what a command printed, are quoted. */
function troubleOf(run: Run, { id, held, reason, repo, status }: TaskStatus): string | undefined {
  if (held) return reason;
  const parts = subtree(run.task(id)).filter((part) => !isPassedOver(part));
  const [stuck, asking] = [parts.findLast(isStuck), parts.find(asksPerson)];
  if (stuck)
    return `${stuck.status === 'failed' ? 'has failed' : 'is blocked'}: ${quoted(stuck.reason?.split('\n')[0] ?? '')}`;
  if (asking) return asking.choice?.commands ? "waits for the run's owner to allow a command" : 'has a question';
  if (status === 'parked') return 'is parked';
  const isAwaited = repo?.pullRequest && parts.some((part) => part.status === 'waiting');
  return isAwaited ? `waits for ${repo.pullRequest?.url}: it ${repo.pullRequest?.standing}` : undefined;
}

function listOf(run: Run, { stage }: Story, task: TaskStatus | undefined): (typeof LISTS)[number] {
  if (!task) return stage === 'done' ? 'Done' : 'Left out of this run';
  if (task.status === 'skipped') return 'Left out of this run';
  const label = labelFor(run, run.task(task.id), false);
  if (task.status === 'done' && label !== LABELS.closing) return 'Done';
  return label ? 'At work' : 'To do';
}
