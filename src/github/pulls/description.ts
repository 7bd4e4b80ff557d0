import type { RunStatus, TaskStatus, UsageStatus } from '../../engine/views/types.ts';
import { paragraphs, quoted, standing } from '../words.ts';

const [OPENING, CLOSING] = ['<!-- slipway -->', '<!-- /slipway -->'];
const OWN_PART = new RegExp(`^${OPENING}\\r?$.*?^${CLOSING}(?=\\r?$)`, 'ms');
/** GitHub takes 65,536 characters. The rest is left to people. */
const ROOM_FOR_TASKS = 40_000;
const MOST_CLOSED = 500;

const pushedMark = (commit: string) => `<!-- pushed ${commit} -->`;

/** A description is written after its push, so this holds whatever people have added to the branch since. */
export const saysPushed = (body: string | null, commit: string): boolean =>
  body?.split(/\r?\n/).includes(pushedMark(commit)) ?? false;

interface Facts {
  pushed: string;
  /** The last commit that the run itself put on the branch. */
  own?: string;
  /** The issues that merging it closes, as they are written in its repository. */
  closes?: string[];
}

/** Slipway's part of the text of a run's pull request. */
export function describe(status: RunStatus, facts: Facts): string {
  const { run } = status;
  const work = status.tasks.filter((task) => (task.kind === 'task' || task.construct) && !task.doneBefore);
  const opening =
    status.status === 'done'
      ? `Slipway's run ${quoted(run)} is done.`
      : `**Not finished.** Slipway's run ${quoted(run)} ${standing(status.status)}.`;
  return wordsOn(status, opening, work, facts);
}

/** Likewise for the pull request of one task. `check` is that of its repository. */
export function describeTask(status: RunStatus, task: TaskStatus, check: string | null, facts: Facts): string {
  const isPart = ({ id }: { id: string }) => id.startsWith(`${task.id}/`);
  const repairFlags = status.repairFlags?.filter((flag) => isPart({ id: flag.task }));
  const parts = status.parts.filter((part) => isPart(part) && part.kind === 'task');
  const opening = `Slipway's run ${quoted(status.run)} has done ${quoted(task.id)}.`;
  return wordsOn({ check, repairFlags, usage: task.usage }, opening, parts, facts);
}

type Account = Pick<RunStatus, 'check' | 'repairFlags' | 'flakyChecks' | 'usage'>;

function wordsOn(
  { check, repairFlags = [], flakyChecks, usage }: Account,
  opening: string,
  work: TaskStatus[],
  facts: Facts,
) {
  const { pushed, own, closes = [] } = facts;
  const isOpen = (task: TaskStatus) => (task.aside ? task.aside.kind === 'yours' : true) && !isFinished(task);
  const repaired = [...new Set(repairFlags.flatMap(({ task, landed }) => (landed ? task : [])))];
  return paragraphs(
    OPENING,
    opening,
    '### Tasks',
    listOf([...work.filter(isOpen), ...work.filter(isFinished)]),
    '### Checks',
    check && own ? `${quoted(check)} passes at ${own.slice(0, 12)}.` : 'The branch is unchecked.',
    repaired.length > 0 && `A repair may have weakened the tests or the check, in ${quoted(repaired.join(', '))}.`,
    flakyChecks && 'The check is flaky: it has failed, and then passed on the same files.',
    '### Cost',
    costOf(usage),
    closes.length > 0 &&
      `### Issues\n\n${closes
        .slice(0, MOST_CLOSED)
        .map((name) => `Closes ${name}`)
        .join(', ')}.`,
    pushedMark(pushed),
    CLOSING,
  );
}

/** What people wrote around Slipway's part stays. */
export const withDescription = (body: string, description: string): string =>
  OWN_PART.test(body) ? body.replace(OWN_PART, () => description) : `${body}\n\n${description}`.trimStart();

const isFinished = ({ status, onBranch }: TaskStatus) => status === 'done' && onBranch !== false;

function listOf(tasks: TaskStatus[]): string {
  const rows: string[] = [];
  let room = ROOM_FOR_TASKS;
  for (const task of tasks) {
    const { id, title, status, aside, commit } = task;
    const unfinished = aside ? 'left to a person' : status === 'done' ? 'not on the branch yet' : status;
    const words = [
      quoted(title === id ? id : `${id} ${title}`),
      isFinished(task) ? commit?.slice(0, 12) : `(${unfinished})`,
    ];
    const row = `- [${isFinished(task) ? 'x' : ' '}] ${words.filter(Boolean).join(' ')}`;
    room -= row.length + 1;
    if (room < 0) return [...rows, `- and ${tasks.length - rows.length} more`].join('\n');
    rows.push(row);
  }
  return rows.join('\n');
}

function costOf({ usd, knownUsd, notional, inputTokens, outputTokens }: UsageStatus): string {
  const dollars = `$${knownUsd.toFixed(2)}${notional ? ' at API prices, on a subscription' : ''}`;
  const money = usd !== null ? dollars : knownUsd > 0 ? `${dollars}, and more that is not known` : 'Not known';
  const [read, written] = [inputTokens, outputTokens].map((tokens) => tokens.toLocaleString('en'));
  return inputTokens + outputTokens > 0 ? `${money}; ${read} tokens in and ${written} out.` : `${money}.`;
}
