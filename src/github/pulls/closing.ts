import type { Run } from '../../engine/run/index.ts';
import { lastReading } from '../../engine/text-edits/readings.ts';
import type { TaskStatus } from '../../engine/views/types.ts';
import { shortName } from '../../formats/mandrel/references.ts';

/** The stories among these tasks, and with `isWhole` the epic too if none is left, as they are written in `home`. */
export async function issuesClosedBy(run: Run, done: TaskStatus[], home: string, isWhole = false): Promise<string[]> {
  const { epic } = run.record;
  if (!epic) return [];
  // A task that was added by hand is no story, whatever its id.
  const { tasks } = (await lastReading(run, 'file')).plan;
  const delivered = new Set(done.map(({ id }) => id));
  const numbers = tasks.flatMap(({ id, done: wasDone }) => (!wasDone && delivered.has(id) && Number(id)) || []);
  const isComplete = isWhole && tasks.every(({ id }) => delivered.has(id));
  return [...numbers.sort((a, b) => a - b), ...(isComplete ? [epic.number] : [])].map((number) =>
    shortName({ repo: epic.repo, number }, home.toLowerCase()),
  );
}
