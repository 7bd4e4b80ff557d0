import { known, type Node } from '../../core/state.ts';
import { readFrom } from '../../system/files.ts';
import { activityReader, type Logged } from '../../workers/activity.ts';
import { jobFiles } from '../../workers/folder.ts';
import type { Run } from '../run.ts';

/** `job` is what the entry belongs to: `attempt 2`, or `landing 5`. */
export type LogEntry = Logged & { job: string };

/** The prompt of the task's last attempt, as it was sent. */
export function promptOf(run: Run, node: Node): string | undefined {
  return readFrom(jobFiles(run.layout.attempt(node, node.attempts)).prompt, 0).toString() || undefined;
}

/** Each call gives what the task's attempts, and the landings that it was in, have logged since the call before. */
export function logReader(run: Run, node: Node): () => LogEntry[] {
  const jobs: { job: string; read: () => Logged[] }[] = [];
  const follow = (job: string, folder: string) => jobs.push({ job, read: activityReader(jobFiles(folder).activity) });
  const batches = new Map<string, number>();
  let attempts = 0;
  let seen = 0;
  return () => {
    for (const { seq, events } of run.journal.entriesAfter(seen)) {
      seen = seq;
      for (const event of events) {
        if (event.type === 'started' && event.id === node.spec.id)
          follow(`attempt ${++attempts}`, run.layout.attempt(node, attempts));
        if (event.type !== 'batched') continue;
        const batch = (batches.get(event.tip) ?? 0) + 1;
        batches.set(event.tip, batch);
        if (event.ids.includes(node.spec.id))
          follow(`landing ${batch}`, run.layout.batch(known(run.state.nodes, event.tip), batch));
      }
    }
    return jobs.flatMap(({ job, read }) => read().map((entry) => ({ job, ...entry })));
  };
}
