import type { AsideStatus, TaskStatus } from '../../../engine/views/types.ts';
import { clip, count, indent, lines, widest } from '../terminal.ts';
import { cost, joined, mark } from '../words.ts';
import type { Report } from './index.ts';
import { isStuck } from './next.ts';
import { type Look, MOST_ROWS, section } from './section.ts';

const TITLE_WIDTH = 60;

/** Those that get a row, in the order written. */
export function toldTasks({ tasks, parts, checks }: Report): TaskStatus[] {
  // A group is told by what is in it, unless it has nothing in it or a trouble of its own.
  const holders = new Set(parts.map((part) => part.group));
  const speaksForItself = ({ id, kind, construct, status }: TaskStatus) =>
    kind === 'task' || (construct && !holders.has(id)) || ['waiting', 'blocked', 'failed', 'parked'].includes(status);
  const authored = [...tasks, ...parts];
  const told = new Set(authored.map(({ commit }) => commit));
  const owners = new Map(tasks.map(({ id }, place) => [id, place]));
  const placeOf = ({ id }: TaskStatus) => owners.get(id) ?? owners.get(id.slice(0, id.indexOf('/'))) ?? 0;
  return [
    ...authored
      .filter((task) => !task.doneBefore && !(task.aside && task.status !== 'failed') && speaksForItself(task))
      .sort((a, b) => placeOf(a) - placeOf(b)),
    ...checks.filter(
      (check) =>
        isStuck(check) || ['running', 'waiting'].includes(check.status) || (check.commit && !told.has(check.commit)),
    ),
  ];
}

export function fateOf({ status, passedOver, onBranch }: TaskStatus) {
  if (status === 'cancelled' || (passedOver && !onBranch)) return 'not needed';
  if (status === 'done') return onBranch === undefined ? 'done' : onBranch ? 'landed' : 'held back';
  if (status === 'pending' || status === 'ready') return 'to do';
  return status === 'skipped' || status === 'running' ? status : 'trouble';
}

/** A section for each thing that can become of a task. */
export function taskSections(report: Report, tasks: TaskStatus[], look: Look): (string | false)[] {
  const row = rowWriter(report, widest([...tasks, ...report.dropped].map((task) => task.id)), look);
  const of = (fate: ReturnType<typeof fateOf>) => tasks.filter((task) => fateOf(task) === fate);
  const listed = (title: string, members: TaskStatus[], most?: number) => section(look, title, members.map(row), most);
  const hasNothingToLand = report.branch && !of('done').some(({ commit }) => commit);
  return [
    listed(`Landed on ${report.branch}`, of('landed'), MOST_ROWS),
    listed('Done, but not on the branch until a check passes with it', of('held back'), MOST_ROWS),
    listed(hasNothingToLand ? 'Done, with nothing to land' : 'Done', of('done'), MOST_ROWS),
    listed('Skipped', of('skipped'), 10),
    listed('Not needed', of('not needed'), 10),
    listed('Under way', of('running')),
    listed('Not done', of('trouble')),
    // They would only bury the reason that nothing could start.
    !(report.neverStarted && look.detail === 'summary') && listed('Still to do', of('to do'), 5),
    listed('Dropped', report.dropped, 10),
    section(look, 'Not work', asideRows(report, 'not work', look), 5),
    section(look, 'Left out', asideRows(report, 'left out', look), 5),
    section(look, 'Yours to do', asideRows(report, 'yours', look)),
  ];
}

function rowWriter(report: Report, width: number, { paint }: Look): (task: TaskStatus) => string {
  const reasons = new Map(report.reasons);
  return (task) => {
    const { id, title, status, ref } = task;
    const details = lines(
      // A problem of the whole run is told once, below.
      status !== 'done' && !(status === 'ready' && report.problems.length > 0) && reasons.get(id),
      ref &&
        status !== 'done' &&
        (status !== 'running' || report.status !== 'running') &&
        `Its work is saved on ${ref}`,
    );
    return lines(
      `  ${mark(paint, status)} ${id.padEnd(width)}  ${title === id ? '' : clip(title, TITLE_WIDTH)}  ${paint('dim', factsOf(task))}`.trimEnd(),
      details && paint('dim', indent(details, width + 6)),
    );
  };
}

const factsOf = (task: TaskStatus): string =>
  joined(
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

function asideRows({ aside = [], tasks, dropped }: Report, kind: AsideStatus['kind'], { paint }: Look): string[] {
  const gone = new Set(dropped.map(({ id }) => id));
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const members = aside.filter((one) => one.kind === kind && !gone.has(one.id));
  const width = widest(members.map(({ id }) => id));
  return members.map(({ id, title, reason }) => {
    const { status, ref } = byId.get(id) ?? {};
    const isAwaited = status === 'waiting';
    const facts = joined(reason, isAwaited && 'other tasks wait for it', ref && `its agent's work is on ${ref}`);
    return `  ${mark(paint, isAwaited ? 'waiting' : 'skipped')} ${id.padEnd(width)}  ${clip(title, TITLE_WIDTH)}  ${paint('dim', facts)}`;
  });
}
