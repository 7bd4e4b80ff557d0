import type { NodeSpec } from '../../core/graph.ts';
import type { FullSettings } from '../../plan/defaults.ts';
import { lower } from '../../plan/lowering/index.ts';
import { overlap } from '../../plan/overlap.ts';
import type { Plan } from '../../plan/plan.ts';
import { type Adjustment, overall } from '../../plan/planning/adjustments.ts';
import { capOf, isSolo } from '../../plan/planning/lanes.ts';
import { allTasks } from '../../plan/task.ts';
import { layered } from '../../planner/layers.ts';
import { layersOf, type Wave, wavesOf } from '../../planner/waves.ts';
import { RefusalError } from '../errors.ts';

/** Each pair of tasks in a layer is compared. */
const MOST_IN_WAVES = 1000;

export function wavesView(plan: Plan, settings: FullSettings): Wave<string>[] {
  const sections = layered(plan, settings, lower(plan, settings).nodes);
  const all = sections.flatMap(({ tasks }) => layersOf(tasks).flat());
  if (all.length > MOST_IN_WAVES)
    throw new RefusalError(
      `--waves lays out at most ${MOST_IN_WAVES} tasks, and this plan has ${all.length}. Leave it out, or use \`slipway simulate\`.`,
    );
  const waves: Wave[] = isSolo(plan, settings)
    ? [{ kind: 'work', section: '', batches: [[all]] }]
    : wavesOf(sections, { jobs: settings.jobs, capOf: (tier) => capOf(settings, tier) });
  return waves.map((wave) => ({
    ...wave,
    batches: wave.batches.map((lanes) => lanes.map((lane) => lane.map(({ id }) => id))),
  }));
}

/** What the shape of a plan with tiers or sections costs: its collisions, and layers that are too wide or too many. */
export function shapeAdjustments(plan: Plan, settings: FullSettings, specs: NodeSpec[]): Adjustment[] {
  const tasks = allTasks(plan.tasks);
  const isClassified = tasks.some((task) => task.sectionNumber !== undefined || (task.kind === 'prompt' && task.tier));
  if (!isClassified || isSolo(plan, settings)) return [];

  const paths = new Map(tasks.map((task) => [task.id, 'paths' in task ? task.paths : []]));
  const collisions = specs.flatMap(({ id, after = [] }): Adjustment[] => {
    const shared = after.flatMap((earlier) => {
      const path = paths.get(id)?.find((own) => paths.get(earlier)?.some((its) => overlap(own, its)));
      return path === undefined ? [] : `${earlier} (${path})`;
    });
    const text = `${id} shares paths, so it goes after ${shared.join(', ')}.`;
    return shared.length > 0 ? [{ kind: 'collision', tasks: [id], text }] : [];
  });
  const widths = layered(plan, settings, specs).flatMap((section) =>
    layersOf(section.tasks).map(({ length }) => length),
  );
  const [widest, total] = [widths.reduce((a, b) => Math.max(a, b), 0), widths.reduce((a, b) => a + b, 0)];
  return [
    ...collisions,
    ...overall(
      'shape',
      widest > settings.jobs && `${widest} tasks could work at once, and jobs lets ${settings.jobs}.`,
    ),
    ...overall(
      'shape',
      total > 2 &&
        widths.length > total * 0.75 &&
        `The plan is nearly serial: ${total} tasks in ${widths.length} layers.`,
    ),
    ...overall('shape', tasks.every((task) => task.test) && 'The plan has only tests.'),
  ];
}
