import { type Sample, samplesIn } from '../../planner/forecast/samples.ts';
import type { Project } from '../project/home.ts';
import { ifReadable, Run } from '../run/index.ts';

const LATEST_RUNS = 10;
const MOST_ENTRIES = 5000;

/** What the project's latest runs have timed, of this check and this agent. */
export function samplesOf(
  project: Project,
  check: string | undefined,
  agent: string | undefined,
  except?: string,
): Sample[] {
  return Run.all(project).flatMap((run, age) => {
    const samples =
      (age < LATEST_RUNS &&
        run.record.id !== except &&
        ifReadable(() => run.journal.reading(() => samplesIn(firstEntries(run))))) ||
      [];
    run.journal.close();
    return samples.filter((sample) =>
      sample.kind === 'check'
        ? run.record.check === check
        : sample.kind !== 'prompt' || sample.agent === (agent ?? sample.agent),
    );
  });
}

function* firstEntries({ journal }: Run) {
  for (const entry of journal.entriesAfter(0)) {
    if (entry.seq > MOST_ENTRIES) return;
    yield entry;
  }
}
