import type { PlanView } from '../../../engine/views/plan.ts';
import type { Wave } from '../../../planner/waves.ts';
import { clip, count, type Paint, widest } from '../terminal.ts';
import { joined } from '../words.ts';

export function describeWaves({ waves, tasks, notes }: PlanView & { waves: Wave<string>[] }, paint: Paint): string {
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const lanes = waves.flatMap(({ batches }) => batches.flat());
  const width = widest(lanes.flat());
  const taskLine = (id: string) => {
    const { title = '', tier, model, effort } = byId.get(id) ?? {};
    const facts = joined(tier && `tier ${tier}`, model, effort && `${effort} effort`);
    return `${id.padEnd(width)}  ${clip(title, 70)}  ${paint('dim', facts)}`.trimEnd();
  };
  const lines = waves.flatMap(({ kind, section, batches }, number) => [
    paint(
      'bold',
      kind === 'tests' ? 'Test wave' : joined(`Wave ${number + 1}`, section, kind === 'red' && 'tests first'),
    ),
    ...batches.flatMap((batch, index) => [
      ...(batches.length > 1 ? [paint('dim', `  batch ${index + 1}`)] : []),
      ...batch.flatMap((lane, place) =>
        lane.map((id, at) => `    ${(at === 0 ? `lane ${place + 1}` : '').padEnd(8)} ${taskLine(id)}`),
      ),
    ]),
    '',
  ]);
  return [
    ...lines,
    `${count(lanes.flat().length, 'task')} in ${count(waves.length, 'wave')} and ${count(lanes.length, 'lane')}. A run waits for no wave or batch, and forms its lanes as it goes.`,
    ...notes,
  ].join('\n');
}
