import type { PlanEntry, PlanView } from '../../../engine/views/plan.ts';
import { clip, count, type Paint, widest } from '../terminal.ts';
import { joined } from '../words.ts';
import { constructText, gateText, steeringTexts } from './steering.ts';

export function tally(tasks: PlanEntry[], format: string): string {
  const done = tasks.filter((task) => task.done).length;
  const aside = (['yours', 'not work', 'left out'] as const).flatMap((kind) => {
    const { length } = tasks.filter((task) => task.aside?.kind === kind);
    return length > 0 ? `, ${length} ${kind}` : [];
  });
  return `${count(tasks.length, 'task')}${done > 0 ? `, ${done} of them ${format === 'epic' ? 'done' : 'ticked'}` : ''}${aside.join('')}`;
}

export function describePlan({ format, tasks, checkpoints, notes, gate }: PlanView, paint: Paint): string {
  const lines = [
    ...rowsOf(bySection(tasks), checkpoints, 2, paint),
    ...(gate ? [paint('cyan', `  ◆ at the end, ${gateText(gate)}`)] : []),
  ];
  return [...lines, '', `${tally(tasks, format)} (${format}).`, ...notes].join('\n').replace(/^\n/, '');
}

const isNumbered = ({ sectionNumber, test }: PlanEntry) => sectionNumber !== undefined || test === true;

/** Numbered sections may be written in any order, and their tests anywhere. */
function bySection(tasks: PlanEntry[]): PlanEntry[] {
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const placeOf = ({ partOf = '', test, red, sectionNumber = Number.MIN_SAFE_INTEGER }: PlanEntry): number => {
    const owner = byId.get(partOf);
    return owner ? placeOf(owner) : test && !red ? Number.MAX_SAFE_INTEGER : sectionNumber;
  };
  return tasks.toSorted((a, b) => placeOf(a) - placeOf(b));
}

/** Of one plan or body, `margin` columns in. */
function rowsOf(tasks: PlanEntry[], checkpoints: PlanView['checkpoints'], margin: number, paint: Paint): string[] {
  const lead = ' '.repeat(margin);
  const width = widest(tasks.map((task) => task.id));
  // A task's rows end with its last step.
  const lineOf = new Map(tasks.map((task, index) => [task.id, index]));
  for (const [index, { kind, partOf = '' }] of tasks.entries()) if (kind === 'step') lineOf.set(partOf, index);
  const checkpointsAt = new Map(
    checkpoints.map(({ id, after, skipped, pauses }) => [
      after.reduce((last, need) => Math.max(last, lineOf.get(need) ?? 0), 0),
      (skipped ? `◇ no check here: ${skipped}` : `◆ ${id}: the check runs here, unless it has already passed`) +
        (pauses ? '; the run then asks you' : ''),
    ]),
  );
  const groupOf = new Map(tasks.map(({ id, partOf }) => [id, partOf]));
  return tasks.flatMap((task, index) => {
    const previous = tasks[index - 1];
    const heading = task.section.join(' › ');
    const construct = constructText(task);
    // A construct's id is its title, unless it is given one.
    const isUntitled = construct !== undefined && task.title === task.id;
    const text = isUntitled ? construct : clip(task.title, 100);
    const title = `${lead}${task.done ? '✓' : task.aside ? '-' : '·'} ${task.id.padEnd(width)}  ${task.partOf ? '  ' : ''}${text}`;
    const repeatsItsTask =
      task.kind === 'step' &&
      task.aside?.reason === previous?.aside?.reason &&
      (previous?.id === task.partOf ||
        (previous?.kind === 'step' && previous.partOf === task.partOf && !previous.done));
    const own = [
      ...(construct && !isUntitled ? [construct] : []),
      ...detailsOf(task, (id) => groupOf.get(id) === task.id),
    ];
    const details = task.done || repeatsItsTask ? [] : own;
    return [
      ...(heading && heading !== previous?.section.join(' › ') ? ['', lead.slice(2) + paint('bold', heading)] : []),
      task.done ? paint('dim', title) : title,
      ...details.map((detail) => paint('dim', `${lead}${' '.repeat(width + 6)}${detail}`)),
      ...(task.body ? rowsOf(task.body, [], margin + 4, paint) : []),
      ...(checkpointsAt.has(index) ? [paint('cyan', lead + checkpointsAt.get(index))] : []),
    ];
  });
}

function detailsOf(task: PlanEntry, isMember: (id: string) => boolean): string[] {
  const { aside } = task;
  if (aside) return [`${aside.kind}: ${aside.reason}${aside.awaited ? '; what needs it waits for you' : ''}`];
  const { kind, partOf, needs, join = 'all', conditions = [], inferred, after, paths, red, if: condition } = task;
  const stated = needs
    .filter((id) => !isMember(id) && !inferred.some((need) => need.id === id))
    .map((id) => [id, ...conditions.flatMap((need) => (need.id === id ? `(if ${clip(need.if, 80)})` : []))].join(' '));
  const howMany = typeof join === 'object' ? `${join.quorum} of ` : join === 'any' ? 'any of ' : '';
  // The headings of numbered sections show their order.
  const byReason = [...new Set(isNumbered(task) ? [] : inferred.map(({ reason }) => reason))].map(
    (reason) =>
      `needs ${inferred.flatMap((need) => (need.reason === reason ? need.id : [])).join(', ')} (inferred: ${reason})`,
  );
  const onlyOrdered = after.filter((id) => !needs.includes(id));
  return [
    task.hold?.reason,
    task.verify && `has to pass: ${task.verify.join('; ')}`,
    kind === 'group' && 'a container: it gets no agent, and is done when its tasks are',
    kind === 'checkpoint' && 'the check runs here, unless it has already passed',
    kind === 'step' && `these steps are one task, ${partOf}`,
    joined(
      stated.length > 0 && `needs ${howMany}${stated.join(', ')}${join === 'settled' ? ', however they end' : ''}`,
      ...byReason,
      onlyOrdered.length > 0 &&
        `after ${onlyOrdered.join(', ')} (${task.tiny && task.tier ? 'they can share a turn' : 'paths overlap'})`,
    ),
    joined(
      task.tier && `tier ${task.tier}`,
      task.tier && task.model,
      task.tier && task.effort && `${task.effort} effort`,
      task.tiny && 'tiny: may share a turn',
      task.fresh && 'a new agent',
      !!condition && `if ${clip(condition, 200)}`,
      red && 'tests first: expected to fail for now',
      paths.length > 0 && `paths: ${paths.join(', ')}`,
    ),
    ...steeringTexts(task),
  ].flatMap((detail) => detail || []);
}
