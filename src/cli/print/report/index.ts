import type { BoxCounts, RunStatus, TaskStatus } from '../../../engine/views/types.ts';
import { count, indent, lines, type Paint } from '../terminal.ts';
import { cost, joined, progressIn, sentence, timeLeft, tokens } from '../words.ts';
import { doubtSections, doubtsInBrief } from './doubts.ts';
import { listSteps, nextSteps } from './next.ts';
import { type Look, section } from './section.ts';
import { fateOf, taskSections, toldTasks } from './tasks.ts';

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
  tally: { done: number; total: number };
  isLatest: boolean;
  /** The text is what the run is for. */
  showsOutput: boolean;
  neverStarted: boolean;
  /** Its own `expect` or gate says no, which going on cannot change. */
  isFaultOfPlan: boolean;
  offersReview: boolean;
  /** How many attempts have outlived the coordinator. */
  stillWorking: number;
}

/** What landed, what did not and why, and the next command to type. */
export function describeReport(report: Report, look: Look): string {
  const { paint } = look;
  const tasks = toldTasks(report);
  const findings = report.findings.map(({ author, task, message }) => indent(`${joined(author, task)}: ${message}`, 2));
  const hasLanded = tasks.some((task) => fateOf(task) === 'landed');
  return [
    ...taskSections(report, tasks, look),
    section(look, 'Findings', findings),
    ...otherBranches(report, look),
    ...doubtSections(report, tasks, look),
    report.showsOutput && !!report.output?.trim() && `${paint('bold', 'Output')}\n${report.output.trimEnd()}`,
    report.problems.map((problem) => paint('red', sentence(problem))).join('\n'),
    lines(
      headline(report, tasks, paint),
      boxLine(report.boxes),
      report.stillWorking > 0 && `Nothing drives it, but work goes on in ${count(report.stillWorking, 'task')}.`,
      verdict(report, hasLanded),
      doubtsInBrief(report, paint),
      uncheckedWork(report),
      pullRequestLine(report, hasLanded, paint),
      report.epic?.comment && `On GitHub: ${report.epic.comment}`,
    ),
    listSteps(nextSteps(report), paint),
  ]
    .filter(Boolean)
    .join('\n\n');
}

function headline(report: Report, tasks: TaskStatus[], paint: Paint): string {
  const { run, status, epic, replans, usage } = report;
  const before = report.tasks.filter((task) => task.doneBefore && task.kind === 'task').length;
  const waiting = status === 'waiting' ? tasks.filter((task) => task.status === 'waiting') : [];
  const waitsForNobody = waiting.length > 0 && waiting.every((task) => task.waitsFor || task.held);
  const awaited = epic || report.tasks.some((task) => task.repo?.pullRequest) ? 'github' : 'elsewhere';
  const [colour, words] = HEADLINES[waitsForNobody ? awaited : status];
  const facts = joined(
    progressIn(report.tally),
    timeLeft(report.secondsLeft),
    before > 0 && `${before} ${epic ? 'done' : 'ticked'} before`,
    !!replans && count(replans, 'replan'),
    cost(usage),
    tokens(usage),
  );
  return `${paint(['bold', colour], `Run ${run} ${words}`)}: ${facts}`;
}

function boxLine(boxes: BoxCounts | undefined): string | false {
  if (!boxes || boxes.notDone === boxes.total) return false;
  const { total, ...fates } = boxes;
  const inWords = (fate: string) => fate.replace(/[A-Z]/, (letter) => ` ${letter.toLowerCase()}`);
  const counts = Object.entries(fates).flatMap(([fate, many]) => (many > 0 ? `${many} ${inWords(fate)}` : []));
  return `${total} ${total === 1 ? 'box' : 'boxes'}: ${counts.join(', ')}.`;
}

function otherBranches({ tasks, parts, epic }: Report, look: Look): (string | false)[] {
  const repos = [...tasks, ...parts].flatMap(({ id, repo }) => (repo ? { id, ...repo } : []));
  const pulls = repos.flatMap(({ id, pullRequest: pull }) => (pull ? `  ${id}: ${pull.url} ${pull.standing}` : []));
  const branches = repos.flatMap(({ id, pullRequest, branch, name, merged, base }) =>
    pullRequest ? [] : `  ${id}: ${branch} in ${name}, ${merged ? '' : 'not '}merged into ${base}`,
  );
  return [
    section(look, 'Pull requests', pulls),
    section(look, epic ? 'Branches' : 'Branches in other repositories', branches),
  ];
}

function verdict({ branch, check, status, epic }: Report, hasLanded: boolean): string | false {
  if (!branch || ((status !== 'done' || epic) && !hasLanded)) return false;
  return check ? `The branch ${branch} passes: ${check}` : `The branch ${branch} is unchecked: the run has no check.`;
}

function pullRequestLine({ pullRequest }: Report, hasLanded: boolean, paint: Paint): string | undefined {
  if (!pullRequest) return undefined;
  const { url, closed, upToDate, problem } = pullRequest;
  if (upToDate) return `Pull request: ${url}${closed ? ' (merged or closed)' : ''}`;
  if (!url && !problem && !hasLanded) return 'There is no pull request, as nothing has landed.';
  const behind = url ? `The pull request ${url} is not up to date.` : 'The pull request is not open yet.';
  return problem ? paint('red', `${behind} ${problem}`) : behind;
}

/** Where to find work that is merged, but that no check has passed with. */
export function uncheckedWork({ tasks, tip, branch }: RunStatus): string | false {
  const isHeldBack = tasks.some((task) => task.onBranch === false);
  return isHeldBack && `Finished work is not on the branch yet. To see it: git diff ${branch} ${tip?.slice(0, 12)}`;
}
