import { overviewIn } from '../../engine/views/overview.ts';
import type { AsideStatus, BoxCounts, RunStatus, TaskStatus } from '../../engine/views/types.ts';
import { isStuck, listSteps, nextSteps } from './next.ts';
import { describeDoubts, doubtsInBrief } from './review.ts';
import { clip, count, indent, type Paint, widest } from './terminal.ts';
import { cost, joined, mark, progressIn, timeLeft, tokens } from './words.ts';

const MOST_LANDED_SHOWN = 40;
const TITLE_WIDTH = 60;

const HEADLINES = {
  running: ['cyan', 'is running'],
  waiting: ['yellow', 'waits for you'],
  elsewhere: ['yellow', 'waits for another run'],
  github: ['yellow', 'waits for GitHub'],
  blocked: ['red', 'is blocked'],
  done: ['green', 'is done'],
  failed: ['red', 'failed'],
  stopped: ['yellow', 'is stopped'],
} as const;

export interface Report extends RunStatus {
  /** Why each unfinished task is where it is. */
  reasons: [id: string, reason: string][];
  isLatest: boolean;
  /** The text is what the run is for. */
  showsOutput: boolean;
  neverStarted: boolean;
  offersReview: boolean;
  /** How many attempts have outlived the coordinator. */
  stillWorking: number;
}

export const progressOf = (status: RunStatus): string => progressIn(overviewIn(status));

/** What landed, what did not and why, and the next command to type. */
export function describeReport(report: Report, paint: Paint, detail: 'summary' | 'all'): string {
  const reasons = new Map(report.reasons);
  // A group is told by what is in it, unless it has nothing in it or a trouble of its own.
  const holders = new Set(report.parts.map((part) => part.group));
  const speaksForItself = ({ id, kind, construct, status }: TaskStatus) =>
    kind === 'task' || (construct && !holders.has(id)) || ['waiting', 'blocked', 'failed', 'parked'].includes(status);
  const told = new Set([...report.tasks, ...report.parts].map(({ commit }) => commit));
  const owners = new Map(report.tasks.map(({ id }, place) => [id, place]));
  const placeOf = ({ id }: TaskStatus) => owners.get(id) ?? owners.get(id.slice(0, id.indexOf('/'))) ?? 0;
  const tasks = [
    ...[...report.tasks, ...report.parts]
      .filter((task) => !task.doneBefore && !(task.aside && task.status !== 'failed') && speaksForItself(task))
      .sort((a, b) => placeOf(a) - placeOf(b)),
    ...report.checks.filter(
      (check) =>
        isStuck(check) ||
        check.status === 'running' ||
        check.status === 'waiting' ||
        (check.commit && !told.has(check.commit)),
    ),
  ];
  const width = widest([...tasks, ...report.dropped].map((task) => task.id));
  const row = (task: TaskStatus) => {
    const facts = joined(
      task.commit?.slice(0, 7),
      task.outcome !== 'changed' && task.outcome,
      task.doneWith && `with ${task.doneWith}`,
      task.attested && 'attested',
      task.cached && 'from the cache',
      task.generation !== undefined && `generation ${task.generation}`,
      task.repairs
        ? count(task.repairs, 'repair')
        : task.attempts > (task.generation ?? 1) && `${task.attempts} attempts`,
      task.usage.knownUsd > 0 && cost(task.usage),
    );
    const details = [
      // A problem of the whole run is told once, below.
      task.status !== 'done' && !(task.status === 'ready' && report.problems.length > 0) && reasons.get(task.id),
      task.ref && task.status !== 'done' && `Its work is saved on ${task.ref}`,
    ];
    const line =
      `  ${mark(paint, task.status)} ${task.id.padEnd(width)}  ${task.title === task.id ? '' : clip(task.title, TITLE_WIDTH)}  ${paint('dim', facts)}`.trimEnd();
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

  const isDropped = ({ status, passedOver, onBranch }: TaskStatus) =>
    status === 'cancelled' || (passedOver === true && !onBranch);
  const done = tasks.filter((task) => task.status === 'done' && !isDropped(task));
  const isWaiting = ({ status }: TaskStatus) => status === 'pending' || status === 'ready';
  const before = report.tasks.filter((task) => task.doneBefore && task.kind === 'task').length;
  const waiting = report.status === 'waiting' ? tasks.filter((task) => task.status === 'waiting') : [];
  const waitsForNobody = waiting.length > 0 && waiting.every((task) => task.waitsFor || task.held);
  const awaited = report.epic || report.tasks.some((task) => task.repo?.pullRequest) ? 'github' : 'elsewhere';
  const unlanded = done.filter((task) => task.onBranch === undefined);
  const [colour, headline] = HEADLINES[waitsForNobody ? awaited : report.status];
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
      report.branch && !unlanded.some(({ commit }) => commit) ? 'Done, with nothing to land' : 'Done',
      unlanded,
      MOST_LANDED_SHOWN,
    ),
    section(
      'Skipped',
      tasks.filter((task) => task.status === 'skipped' && !isDropped(task)),
      10,
    ),
    section('Not needed', tasks.filter(isDropped), 10),
    section(
      'Not done',
      tasks.filter(
        (task) => !isWaiting(task) && !isDropped(task) && task.status !== 'done' && task.status !== 'skipped',
      ),
    ),
    section(
      'Still to do',
      tasks.filter((task) => isWaiting(task) && !isDropped(task)),
      5,
    ),
    section('Dropped', report.dropped, 10),
    ...ASIDE.map(([kind, title]) =>
      setAside(report, kind, title, paint, detail === 'all' || kind === 'yours' ? Infinity : 5),
    ),
    report.findings.length > 0 &&
      [
        paint('bold', 'Findings'),
        ...report.findings.map(({ author, task, message }) => indent(`${joined(author, task)}: ${message}`, 2)),
      ].join('\n'),
    otherBranches([...report.tasks, ...report.parts], report.epic !== undefined, paint),
    handoffs(tasks, paint),
    denials(tasks, paint),
    describeDoubts(report, paint, detail),
    report.showsOutput && !!report.output?.trim() && `${paint('bold', 'Output')}\n${report.output.trimEnd()}`,
    report.problems.map((problem) => paint('red', problem)).join('\n'),
    [
      `${paint(['bold', colour], `Run ${report.run} ${headline}`)}: ${joined(progressOf(report), timeLeft(report.secondsLeft), before > 0 && `${before} ${report.epic ? 'done' : 'ticked'} before`, !!report.replans && count(report.replans, 'replan'), cost(report.usage), tokens(report.usage))}`,
      boxLine(report.boxes),
      report.stillWorking > 0 && `Nothing drives it, but work goes on in ${count(report.stillWorking, 'task')}.`,
      verdict(report, done),
      doubtsInBrief(report, paint),
      uncheckedWork(report),
      pullRequestLine(report, done, paint),
      report.epic?.comment && `On GitHub: ${report.epic.comment}`,
    ]
      .filter(Boolean)
      .join('\n'),
    listSteps(nextSteps(report), paint),
  ]
    .filter(Boolean)
    .join('\n\n');
}

const ASIDE = [
  ['not work', 'Not work'],
  ['left out', 'Left out'],
  ['yours', 'Yours to do'],
] as const;

function setAside(
  report: Report,
  kind: AsideStatus['kind'],
  title: string,
  paint: Paint,
  most: number,
): string | false {
  const dropped = new Set(report.dropped.map(({ id }) => id));
  const waiting = new Set(report.tasks.flatMap(({ id, status }) => (status === 'waiting' ? id : [])));
  const all = report.aside?.filter((one) => one.kind === kind && !dropped.has(one.id)) ?? [];
  const shown = all.slice(0, most);
  const width = widest(shown.map(({ id }) => id));
  const rows = shown.map(({ id, title: its, reason }) => {
    const ref = report.tasks.find((task) => task.id === id)?.ref;
    const facts = joined(reason, waiting.has(id) && 'other tasks wait for it', ref && `its agent's work is on ${ref}`);
    return `  ${mark(paint, waiting.has(id) ? 'waiting' : 'skipped')} ${id.padEnd(width)}  ${clip(its, TITLE_WIDTH)}  ${paint('dim', facts)}`;
  });
  const rest = all.length > most ? [`  and ${all.length - most} more, which \`slipway status\` lists`] : [];
  return all.length > 0 && [paint('bold', title), ...rows, ...rest].join('\n');
}

function boxLine(boxes: BoxCounts | undefined): string | false {
  if (!boxes?.total) return false;
  const { total, ...fates } = boxes;
  const inWords = (fate: string) => fate.replace(/[A-Z]/, (letter) => ` ${letter.toLowerCase()}`);
  const counts = Object.entries(fates).flatMap(([fate, many]) => (many > 0 ? `${many} ${inWords(fate)}` : []));
  return `${total} ${total === 1 ? 'box' : 'boxes'}: ${counts.join(', ')}.`;
}

function otherBranches(tasks: TaskStatus[], isEpic: boolean, paint: Paint): string {
  const lines = tasks.flatMap(({ id, repo }) =>
    repo && !repo.pullRequest
      ? `  ${id}: ${repo.branch} in ${repo.name}, ${repo.merged ? '' : 'not '}merged into ${repo.base}`
      : [],
  );
  const pulls = tasks.flatMap(({ id, repo: { pullRequest: pull } = {} }) =>
    pull ? `  ${id}: ${pull.url} ${pull.standing}` : [],
  );
  const section = (title: string, rows: string[]) =>
    rows.length > 0 ? [paint('bold', title), ...rows].join('\n') : [];
  return [section('Pull requests', pulls), section(isEpic ? 'Branches' : 'Branches in other repositories', lines)]
    .flat()
    .join('\n\n');
}

/** Evidence that is borne out is only counted. */
function handoffs(tasks: TaskStatus[], paint: Paint): string | false {
  const doubts = tasks.flatMap(({ id, handoff }) => {
    if (!handoff) return [];
    if ('refused' in handoff) return `${id}: its packet was refused: ${handoff.refused}`;
    return handoff.audit.verdict === 'unconfirmed' ? `${id}: evidence unconfirmed, ${handoff.audit.reason}` : [];
  });
  const confirmed = tasks.filter(
    ({ handoff }) => handoff && 'audit' in handoff && handoff.audit.verdict === 'confirmed',
  );
  const lines = [
    ...doubts,
    ...(confirmed.length > 0 ? [`Evidence confirmed for ${count(confirmed.length, 'task')}.`] : []),
  ];
  return lines.length > 0 && [paint('bold', 'Handoffs'), ...lines.map((line) => indent(line, 2))].join('\n');
}

function denials(tasks: TaskStatus[], paint: Paint): string | false {
  const lines = tasks.flatMap((task) => (task.denied ?? []).map((call) => `  ${task.id}  ${clip(call, 100)}`));
  return (
    lines.length > 0 && [paint('bold', 'Denied tool calls (--allow COMMAND permits a command)'), ...lines].join('\n')
  );
}

function verdict({ branch, check, status, epic }: Report, done: TaskStatus[]): string | false {
  if (!branch || ((status !== 'done' || epic) && !done.some((task) => task.onBranch))) return false;
  return check ? `The branch ${branch} passes: ${check}` : `The branch ${branch} is unchecked: the run has no check.`;
}

function pullRequestLine({ pullRequest }: Report, done: TaskStatus[], paint: Paint): string | undefined {
  if (!pullRequest) return undefined;
  const { url, closed, upToDate, problem } = pullRequest;
  if (upToDate) return `Pull request: ${url}${closed ? ' (merged or closed)' : ''}`;
  if (!url && !problem && !done.some((task) => task.onBranch))
    return 'There is no pull request, as nothing has landed.';
  const behind = url ? `The pull request ${url} is not up to date.` : 'The pull request is not open yet.';
  return problem ? paint('red', `${behind} ${problem}`) : behind;
}

/** Where to find work that is merged, but that no check has passed with. */
export function uncheckedWork({ tasks, tip, branch }: RunStatus): string | false {
  const isHeldBack = tasks.some((task) => task.onBranch === false);
  return isHeldBack && `Finished work is not on the branch yet. To see it: git diff ${branch} ${tip?.slice(0, 12)}`;
}
