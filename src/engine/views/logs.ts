import { known, lineage, type Node } from '../../core/state.ts';
import { readFrom } from '../../system/files.ts';
import { activityReader, type Logged } from '../../workers/activity.ts';
import { callName, callReader } from '../../workers/calls.ts';
import { jobFiles } from '../../workers/folder.ts';
import type { Run } from '../run/index.ts';

/** `job` is what the entry belongs to: `attempt 2`, or `landing 5`. */
export type LogEntry = Logged & { job: string };

/** The prompt of an attempt, as it was sent. */
export function promptOf(run: Run, node: Node, attempt = node.attempts): string | undefined {
  const folder = run.layout.attempt(node, attempt);
  const ofCall = () => {
    const name = callName(folder);
    const line = callReader(run.layout.calls)().find(({ call }) => call === name);
    return line?.type === 'prompt' ? line.text : undefined;
  };
  return readFrom(jobFiles(folder).prompt, 0).toString() || ofCall();
}

/** Each call gives what was logged since the call before, by the attempts and landings of the task and of all in it. */
export function logReader(run: Run, node: Node): () => LogEntry[] {
  const jobs = new Map<string, { job: string; read: () => Logged[]; said: Logged[] }>();
  const follow = (job: string, folder: string) =>
    jobs.set(folder, { job, read: activityReader(jobFiles(folder).activity), said: [] });
  const readCalls = callReader(run.layout.calls);
  const counts = new Map<string, number>();
  const next = (key: string) => counts.set(key, (counts.get(key) ?? 0) + 1).get(key) ?? 1;
  const nodeOf = (id: string) => known(run.state.nodes, id);
  const isInside = (id: string) => lineage(nodeOf(id)).some(({ spec }) => spec.id === node.spec.id);
  let seen = 0;
  return () => {
    // Before the journal, which has an attempt's start before anything of it is logged.
    const calls = readCalls();
    const entries = [...run.journal.entriesAfter(seen)];
    run.refresh();
    for (const { seq, events } of entries.filter((entry) => entry.seq <= run.version)) {
      seen = seq;
      for (const event of events) {
        if (event.type === 'started' && isInside(event.id)) {
          const attempt = next(`attempt ${event.id}`);
          const whose = event.id === node.spec.id ? '' : `${event.id} `;
          follow(`${whose}attempt ${attempt}`, run.layout.attempt(nodeOf(event.id), attempt));
        }
        if (event.type !== 'batched') continue;
        const batch = next(`batch ${event.tip}`);
        if (event.ids.some(isInside)) follow(`landing ${batch}`, run.layout.batch(nodeOf(event.tip), batch));
      }
    }
    for (const { call, ...line } of calls)
      if (line.type !== 'prompt') jobs.get(`${run.layout.tasks}/${call}`)?.said.push(line);
    return [...jobs.values()].flatMap(({ job, read, said }) =>
      [...read(), ...said.splice(0)].map((entry) => ({ job, ...entry })),
    );
  };
}
