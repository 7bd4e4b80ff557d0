import { outputOf } from '../engine/run/deliveries.ts';
import type { RunEvent } from '../engine/run/history.ts';
import type { Run } from '../engine/run/index.ts';
import { diffOf } from '../engine/views/diff.ts';
import { logReader } from '../engine/views/logs.ts';
import { statusOf } from '../engine/views/status.ts';
import type { RunStatus, TaskStatus } from '../engine/views/types.ts';
import { why } from '../engine/views/why.ts';
import { clipped } from './compact.ts';

const MOST_EVENTS = 15;
const MOST_LOGGED = 20;

const NEXT: Record<RunStatus['status'], string> = {
  running: 'Call wait.',
  stopped: 'Call resume to go on.',
  waiting: 'It waits for a person: put its questions to the user, then call answer. A parked task needs an edit.',
  blocked: 'Call explain, then mend it with edit or resume.',
  failed: 'Call explain, then mend it with edit or resume.',
  done: 'It is done.',
};

const everyTask = ({ tasks, parts, checks }: RunStatus): TaskStatus[] => [...tasks, ...parts, ...checks];

/** Where the run stands: each task's id under its status, and more only of those that need someone. */
export function standingOf(run: Run, events: RunEvent[] = []) {
  const whole = statusOf(run);
  const { status, branch, problems, findings, usage } = whole;
  const tasks: Partial<Record<TaskStatus['status'], string[]>> = {};
  for (const task of whole.tasks) {
    const ids = tasks[task.status] ?? [];
    ids.push(task.id);
    tasks[task.status] = ids;
  }
  const needYou = everyTask(whole)
    .filter((task) => ['waiting', 'blocked', 'failed'].includes(task.status) && !task.passedOver)
    .map(({ id, status, question, options, approvers, reason, needsGrant }) => ({
      id,
      status,
      question,
      options,
      approvers,
      reason,
      needsGrant,
    }));
  return {
    run: whole.run,
    status,
    branch,
    usd: usage.usd,
    repairFlags: whole.repairFlags?.slice(0, MOST_LOGGED),
    unverified: whole.review?.unverified.map(({ task }) => task),
    tasks,
    needYou,
    problems,
    findings: findings.toReversed(),
    output: status === 'done' ? whole.output : undefined,
    earlierEvents: events.length > MOST_EVENTS ? events.length - MOST_EVENTS : undefined,
    events: events.slice(-MOST_EVENTS).map(({ seq: _seq, time: _time, run: _run, ...event }) => event),
    next: status === 'done' && branch ? `The user can take the branch with: slipway accept ${whole.run}` : NEXT[status],
  };
}

export async function explanationOf(run: Run, task: string) {
  const whole = statusOf(run);
  const node = run.task(task);
  const log = logReader(run, node)().flatMap((entry) => ('text' in entry ? `${entry.type}: ${entry.text}` : []));
  return {
    ...[...everyTask(whole), ...whole.dropped].find(({ id }) => id === task || id === node.spec.id),
    why: why(run, node),
    output: node.output && outputOf(run.layout, node),
    changes: run.record.landing && (await diffOf(run, node, 'stat')),
    endOfLog: log.slice(-MOST_LOGGED).map((line) => clipped(line, 300)),
  };
}
