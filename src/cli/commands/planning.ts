import { PlanError } from '../../engine/errors.ts';
import { findProject } from '../../engine/home.ts';
import { settingsFor, vet } from '../../engine/settings.ts';
import { type PlanEntry, type PlanView, planView } from '../../engine/views/plan.ts';
import { readPlan } from '../../formats/read.ts';
import { EXIT } from '../exit.ts';
import { flagSettings, givenInputs, type PlanOptions } from '../options.ts';
import { clip, count, type Paint, plain, printJson, shellWord, show, widest } from '../print/terminal.ts';
import { joined } from '../print/words.ts';

export async function validate(file: string, options: PlanOptions): Promise<void> {
  try {
    const { format, tasks, notes } = await load(file, options);
    show(options, { valid: true, problems: [], file, notes }, (view) =>
      [`${view.file} is valid (${format}): ${tally(tasks)}.`, ...view.notes].join('\n'),
    );
  } catch (error) {
    if (!(error instanceof PlanError && options.json)) throw error;
    printJson({ valid: false, problems: error.problems });
    process.exitCode = EXIT.badInput;
  }
}

export async function plan(file: string, options: PlanOptions): Promise<void> {
  const next = `To run it: slipway run ${shellWord(plain(file))}`;
  show(options, await load(file, options), (view, paint) => `${describePlan(view, paint)}\n${next}`);
}

async function load(file: string, options: PlanOptions): Promise<PlanView> {
  const read = await readPlan(file);
  const settings = await settingsFor(await findProject(process.cwd()), read, flagSettings(options));
  // A plan is valid without its inputs. Those that are given are checked.
  vet(read, settings, options.input && givenInputs(options), options.agentCommand !== undefined);
  return planView(read, settings);
}

const tally = (tasks: PlanEntry[]) => {
  const done = tasks.filter((task) => task.done).length;
  return `${count(tasks.length, 'task')}${done > 0 ? `, ${done} of them ticked` : ''}`;
};

function describePlan({ format, tasks, checkpoints, notes }: PlanView, paint: Paint): string {
  const width = widest(tasks.map((task) => task.id));
  // A task's rows end with its last step.
  const lineOf = new Map(tasks.map((task, index) => [task.id, index]));
  for (const [index, { kind, partOf = '' }] of tasks.entries()) if (kind === 'step') lineOf.set(partOf, index);
  const checkpointsAt = new Map(
    checkpoints.map(({ id, after }) => [Math.max(...after.map((need) => lineOf.get(need) ?? 0)), id]),
  );
  const membersOf = ({ id, kind }: PlanEntry) =>
    new Set(kind === 'group' ? tasks.filter((task) => task.partOf === id).map((task) => task.id) : []);
  const lines = tasks.flatMap((task, index) => {
    const previous = tasks[index - 1];
    const heading = task.section.join(' › ');
    const title = `  ${task.done ? '✓' : '·'} ${task.id.padEnd(width)}  ${task.partOf ? '  ' : ''}${clip(task.title, 100)}`;
    const repeatsItsTask =
      task.kind === 'step' &&
      (previous?.id === task.partOf ||
        (previous?.kind === 'step' && previous.partOf === task.partOf && !previous.done));
    const details = task.done || repeatsItsTask ? [] : detailsOf(task, membersOf(task));
    return [
      ...(heading && heading !== previous?.section.join(' › ') ? ['', paint('bold', heading)] : []),
      task.done ? paint('dim', title) : title,
      ...details.map((detail) => paint('dim', `${' '.repeat(width + 8)}${detail}`)),
      ...(checkpointsAt.has(index)
        ? [paint('cyan', `  ◆ ${checkpointsAt.get(index)}: the check runs here, unless it has already passed`)]
        : []),
    ];
  });
  return [...lines, '', `${tally(tasks)} (${format}).`, ...notes].join('\n').replace(/^\n/, '');
}

function detailsOf(
  { kind, partOf, needs, inferred, after, paths, red, if: condition }: PlanEntry,
  members: Set<string>,
): string[] {
  const stated = needs.filter((id) => !members.has(id) && !inferred.some((need) => need.id === id));
  const byReason = [...new Set(inferred.map(({ reason }) => reason))].map(
    (reason) =>
      `needs ${inferred.flatMap((need) => (need.reason === reason ? need.id : [])).join(', ')} (inferred: ${reason})`,
  );
  const onlyOrdered = after.filter((id) => !needs.includes(id));
  return [
    kind === 'group' && 'a container: it gets no agent, and is done when its tasks are',
    kind === 'checkpoint' && 'the check runs here, unless it has already passed',
    kind === 'step' && `these steps are one task, ${partOf}`,
    joined(
      stated.length > 0 && `needs ${stated.join(', ')}`,
      ...byReason,
      onlyOrdered.length > 0 && `after ${onlyOrdered.join(', ')} (paths overlap)`,
    ),
    joined(
      !!condition && `if ${condition}`,
      red && 'tests first: expected to fail for now',
      paths.length > 0 && `paths: ${paths.join(', ')}`,
    ),
  ].flatMap((detail) => detail || []);
}
