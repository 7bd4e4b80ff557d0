import { asideOfAll, openLeaves } from '../../plan/planning/aside.ts';
import { settingsOf, subjectOf } from '../../plan/subject.ts';
import { type Aside, allTasks, type Step, type Task } from '../../plan/task.ts';
import type { Run } from '../run/index.ts';
import { boxesOf } from '../text-edits/boxes.ts';
import { listedPlan } from '../text-edits/readings.ts';
import type { AsideStatus, BoxCounts, RunStatus, TaskStatus } from './types.ts';

type Fate = Exclude<keyof BoxCounts, 'total'>;

const FATES = { yours: 'yours', 'not work': 'notWork', 'left out': 'leftOut' } as const;
const DROPPED: Aside = { kind: 'left out', reason: 'it was dropped from the run' };

/** What has become of each box of the run's list, and what is set aside. `tasks` are the plan's own. */
export function accountOf(run: Run, tasks: TaskStatus[]): Pick<RunStatus, 'boxes' | 'aside'> {
  const plan = run.record.landing?.checklist && listedPlan(run);
  if (!plan) {
    const aside = tasks.flatMap(({ id, title, kind, construct, aside }) =>
      aside && (kind === 'task' || construct) ? { id, title, ...aside } : [],
    );
    return { aside: aside.length > 0 ? aside : undefined };
  }

  const statuses = new Map(tasks.map((task) => [task.id, task]));
  const open = boxesOf(run, plan);
  const finished = new Set(open.flatMap(({ line, awaited }) => (awaited.length === 0 ? String(line) : [])));
  const isReplaced = (id: string) => open.some(({ owner, awaited }) => owner.id === id && !awaited.includes(id));
  const asideOfLeaf = ({ id }: Task) => {
    const node = run.state.nodes.get(id);
    return node && !node.isDropped ? subjectOf(node.spec).aside : isReplaced(id) ? undefined : DROPPED;
  };
  const asideOf = (task: Task) =>
    asideOfAll(
      openLeaves(task)
        .filter(({ id }) => statuses.get(id)?.status !== 'done')
        .map(asideOfLeaf),
    );
  const asideOfStep = ({ aside }: Step) => (aside?.optional && settingsOf(run.state).optional ? undefined : aside);

  const boxes = { total: 0, landed: 0, verified: 0, alreadyDone: 0, yours: 0, notWork: 0, leftOut: 0, notDone: 0 };
  const aside: AsideStatus[] = [];
  const count = (fate: Fate) => {
    boxes.total++;
    boxes[fate]++;
  };
  for (const task of allTasks(plan.tasks)) {
    const { box, line, steps = [] } = task;
    const own = box && { id: task.id, title: task.title, line, ticked: box.ticked, spot: box.spot ?? line };
    const parts = steps.map((step) => ({ ...step, spot: step.line, why: asideOfStep(step) }));
    for (const { id, title, line, ticked, spot, why } of [...(own ? [{ ...own, why: undefined }] : []), ...parts]) {
      const { kind, reason = '' } = why ?? asideOf(task) ?? {};
      if (ticked) count('alreadyDone');
      else if (finished.has(String(spot))) count(fateOf(statuses.get(task.id)));
      else count(kind ? FATES[kind] : 'notDone');
      // A container and a step are told by their task, unless they have a reason of their own.
      const isTold = why !== undefined || (task.kind !== 'group' && id === task.id);
      if (kind && isTold && !ticked && !finished.has(String(spot))) aside.push({ id, title, line, kind, reason });
    }
    const whole = box || task.kind === 'group' || steps.some((step) => step.aside) ? undefined : asideOf(task);
    if (whole) aside.push({ id: task.id, title: task.title, line, kind: whole.kind, reason: whole.reason });
  }
  for (const { id, title, line, reason } of plan.checklist?.leftOut ?? []) {
    count('leftOut');
    aside.push({ id, title, line, kind: 'left out', reason });
  }
  return { boxes, aside: aside.length > 0 ? aside.sort((a, b) => (a.line ?? 0) - (b.line ?? 0)) : undefined };
}

/** Of a box whose tasks are done. A task that was replaced has no status, and its successor's work has landed. */
function fateOf(task: TaskStatus | undefined): Fate {
  if (task && (task.status !== 'done' || task.onBranch === false)) return 'notDone';
  if (task?.attested || task?.outcome === 'already done') return 'alreadyDone';
  return task?.outcome === 'verified' ? 'verified' : 'landed';
}
