import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { isLocked } from '../../system/lock.ts';
import { RefusalError } from '../errors.ts';
import { homeFolder, layoutOf, type Project, runIds } from '../project/home.ts';
import { ifReadable, Run } from '../run/index.ts';
import type { RunRecord } from '../run/record.ts';
import { summaryOf } from './index.ts';
import type { RunSummary } from './types.ts';
import { isOrphan } from './whereabouts.ts';

const projectNames = (): string[] => (existsSync(homeFolder()) ? readdirSync(homeFolder()) : []);

export const projectNamed = (name: string): Project => ({ cwd: process.cwd(), folder: join(homeFolder(), name) });

/** Both names are looked up among those that there are, so neither can lead out of the state folder. */
export function openAnywhere(project: string, id: string): Run {
  if (!projectNames().includes(project))
    throw new RefusalError(
      `There is no project ${project} on this machine. The list of runs has those that there are.`,
    );
  return Run.open(projectNamed(project), id);
}

interface Reading {
  stamp: string;
  born?: number;
  record?: RunRecord;
  summary?: RunSummary;
  problem?: string;
  run?: Run;
}

/** The newest first. An orphan, or a stuck run whose plan has been run again, has no cards: they would stay on top for good. */
function listed(readings: Reading[]): RunSummary[] {
  const runs = readings.flatMap(({ summary, record }) => (summary && record ? { summary, record } : []));
  const plans = new Set<string>();
  return runs
    .sort((a, b) => b.summary.startedAt - a.summary.startedAt)
    .map(({ summary, record }) => {
      const plan = `${summary.project}/${summary.plan}`;
      const isGivenUp = plans.has(plan) && ['failed', 'blocked'].includes(summary.status);
      plans.add(plan);
      return isGivenUp || isOrphan(record) ? { ...summary, cards: [] } : summary;
    });
}

/** Each call gives every run on this machine, and what is wrong with those that cannot be read. */
export function machineReader(): () => { runs: RunSummary[]; unreadable: string[] } {
  /** A run that is being driven stays open, so that its journal is read only once. */
  let known = new Map<string, Reading>();
  return () => {
    const earlier = known;
    known = new Map();
    for (const project of projectNames().map(projectNamed)) {
      for (const id of runIds(project)) {
        const { journal, lock } = layoutOf(project, id);
        // A file manager may have left a file of its own among the runs.
        if (!existsSync(journal)) continue;
        const [main, log] = [journal, `${journal}-wal`].map((file) => statSync(file, { throwIfNoEntry: false }));
        const isDriven = isLocked(lock);
        const stamp = JSON.stringify([main?.mtimeMs, log?.size && log.mtimeMs, isDriven]);
        const before = earlier.get(journal);
        if (before?.stamp === stamp) {
          known.set(journal, before);
          continue;
        }
        let problem: string | undefined;
        const note = (error: Error) => (problem = error.message);
        const run =
          (before?.born === main?.birthtimeMs && before?.run) || ifReadable(() => Run.find(project, id), note);
        const summary = run && !run.isDraft ? ifReadable(() => summaryOf(run), note) : undefined;
        if (!isDriven) run?.journal.close();
        known.set(journal, {
          stamp,
          born: main?.birthtimeMs,
          record: run?.record,
          summary,
          problem,
          run: isDriven ? run : undefined,
        });
      }
    }
    for (const [journal, { run }] of earlier) if (run !== known.get(journal)?.run) run?.journal.close();
    const all = [...known.values()];
    return {
      runs: listed(all),
      unreadable: all.flatMap(({ problem }) => problem ?? []),
    };
  };
}
