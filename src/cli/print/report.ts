import type { RunStatus, TaskStatus } from '../../engine/views/types.ts';
import { clip, count, indent, type Paint, shellWord, widest } from './terminal.ts';
import { cost, joined, mark, tokens } from './words.ts';

const MOST_LANDED_SHOWN = 40;
const TITLE_WIDTH = 60;

const HEADLINES = {
  running: ['cyan', 'is running'],
  waiting: ['yellow', 'waits for you'],
  blocked: ['red', 'is blocked'],
  done: ['green', 'is done'],
  failed: ['red', 'failed'],
  stopped: ['yellow', 'is stopped'],
} as const;

export interface Report extends RunStatus {
  /** Why each unfinished task is where it is. */
  reasons: [id: string, reason: string][];
  isLatest: boolean;
  neverStarted: boolean;
}

const isStuck = ({ status }: TaskStatus): boolean => status === 'failed' || status === 'blocked';

/** The tasks that this run has to do: not containers, and not what was ticked before it. */
const workOf = (status: RunStatus): TaskStatus[] =>
  status.tasks.filter((task) => task.kind === 'task' && !task.doneBefore);

export const progressOf = (status: RunStatus): string => {
  const work = workOf(status);
  return `${work.filter((task) => task.status === 'done').length} of ${count(work.length, 'task')} done`;
};

/** What landed, what did not and why, and the next command to type. */
export function describeReport(report: Report, paint: Paint, detail: 'summary' | 'all'): string {
  const reasons = new Map(report.reasons);
  const tasks = [
    ...report.tasks.filter((task) => !task.doneBefore && (task.kind === 'task' || isStuck(task))),
    ...report.checks.filter(
      (check) => isStuck(check) || check.status === 'running' || (check.attempts > 0 && check.commit),
    ),
  ];
  const width = widest(tasks.map((task) => task.id));
  const row = (task: TaskStatus) => {
    const facts = joined(
      task.commit?.slice(0, 7),
      task.outcome !== 'changed' && task.outcome,
      task.repairs ? count(task.repairs, 'repair') : task.attempts > 1 && `${task.attempts} attempts`,
      task.usage.knownUsd > 0 && cost(task.usage),
    );
    const details = [
      task.status !== 'done' && reasons.get(task.id),
      task.ref && task.status !== 'done' && `Its work is saved on ${task.ref}`,
    ];
    const line =
      `  ${mark(paint, task.status)} ${task.id.padEnd(width)}  ${clip(task.title, TITLE_WIDTH)}  ${paint('dim', facts)}`.trimEnd();
    return [line, ...details.flatMap((text) => (text ? paint('dim', indent(text, width + 6)) : []))].join('\n');
  };
  const section = (title: string, members: TaskStatus[], most = Infinity) => {
    const shown = detail === 'all' ? members : members.slice(0, most);
    const rest =
      shown.length < members.length
        ? [`  and ${members.length - shown.length} more, which \`slipway status\` lists`]
        : [];
    return members.length > 0 && [paint('bold', title), ...shown.map(row), ...rest].join('\n');
  };

  const done = tasks.filter((task) => task.status === 'done');
  const isWaiting = ({ status }: TaskStatus) => status === 'pending' || status === 'ready';
  const before = report.tasks.filter((task) => task.doneBefore && task.kind === 'task').length;
  const [colour, headline] = HEADLINES[report.status];
  return [
    section(
      `Landed on ${report.branch}`,
      done.filter((task) => task.onBranch),
      MOST_LANDED_SHOWN,
    ),
    section(
      'Done, but not on the branch until a check passes with it',
      done.filter((task) => task.onBranch === false),
    ),
    section(
      report.branch ? 'Done, with nothing to land' : 'Done',
      done.filter((task) => task.onBranch === undefined),
      MOST_LANDED_SHOWN,
    ),
    section(
      'Skipped',
      tasks.filter((task) => task.status === 'skipped'),
      10,
    ),
    section(
      'Not done',
      tasks.filter((task) => !isWaiting(task) && task.status !== 'done' && task.status !== 'skipped'),
    ),
    section('Still to do', tasks.filter(isWaiting), 5),
    denials(tasks, paint),
    report.problems.map((problem) => paint('red', problem)).join('\n'),
    [
      `${paint(['bold', colour], `Run ${report.run} ${headline}`)}: ${joined(progressOf(report), before > 0 && `${before} ticked before`, cost(report.usage), tokens(report.usage))}`,
      verdict(report, done),
    ]
      .filter(Boolean)
      .join('\n'),
    nextSteps(report, paint),
  ]
    .filter(Boolean)
    .join('\n\n');
}

function denials(tasks: TaskStatus[], paint: Paint): string | false {
  const lines = tasks.flatMap((task) => (task.denied ?? []).map((call) => `  ${task.id}  ${clip(call, 100)}`));
  return (
    lines.length > 0 && [paint('bold', 'Denied tool calls (--allow COMMAND permits a command)'), ...lines].join('\n')
  );
}

function verdict({ branch, check, status }: Report, done: TaskStatus[]): string | false {
  if (!branch || (status !== 'done' && !done.some((task) => task.onBranch))) return false;
  return check ? `The branch ${branch} passes: ${check}` : `The branch ${branch} is unchecked: the run has no check.`;
}

function nextSteps(report: Report, paint: Paint): string | false {
  const { run, status, isLatest, plan } = report;
  const [id, flag] = isLatest ? ['', ''] : [` ${run}`, ` --run ${run}`];
  const all = [...report.checks, ...report.tasks];
  const on = (task: TaskStatus) => `${shellWord(task.id)}${flag}`;
  const asking = all.find((task) => task.status === 'waiting');
  const stuck = all.find(isStuck);
  const working = all.find((task) => task.status === 'running' && task.kind === 'task');
  const hasLanded = all.some((task) => task.onBranch);

  const steps: (false | undefined | [command: string, purpose: string])[] = report.neverStarted
    ? [
        [`run ${shellWord(plan)} …`, 'start again with other settings; nothing was spent'],
        [`resume${id}`, 'or try these again'],
      ]
    : [
        asking && [`approve ${on(asking)}`, 'or reject it, or answer it with text'],
        stuck && [`logs ${on(stuck)}`, 'see what happened'],
        stuck && [`retry ${on(stuck)}`, 'give it another attempt'],
        status === 'running' && working && [`logs ${on(working)} --follow`, 'watch it work'],
        status !== 'running' &&
          status !== 'done' && [`resume${id}`, stuck ? 'go on; --retry retries all that failed' : 'go on'],
        hasLanded && [`diff${flag}`, 'review the branch'],
        hasLanded &&
          status !== 'running' && [
            `accept${id}`,
            `bring ${status === 'done' ? 'it' : 'what has landed'} onto your own branch`,
          ],
      ];
  const listed = steps.filter((step) => !!step);
  const width = Math.max(...listed.map(([command]) => command.length));
  return (
    listed.length > 0 &&
    [
      paint('bold', 'Next'),
      ...listed.map(([command, purpose]) => `  slipway ${command.padEnd(width)}  ${paint('dim', purpose)}`),
    ].join('\n')
  );
}
