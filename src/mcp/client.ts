import { setTimeout as sleep } from 'node:timers/promises';
import { goOn } from '../engine/drive/detach.ts';
import type { Project } from '../engine/project/home.ts';
import { deservesAttention, historyReader, type RunEvent } from '../engine/run/history.ts';
import { Run } from '../engine/run/index.ts';
import { standingOf } from './views.ts';

const LOOK_EVERY = 100;

export interface Wait {
  until: 'needed' | 'change';
  seconds: number;
  signal: AbortSignal;
}

/** One client's dealings with a project's runs. It remembers only which events the client has been shown. */
export class Client {
  readonly #shown = new Map<string, number>();

  constructor(readonly project: Project) {}

  async withRun<T>(id: string | undefined, use: (run: Run) => T | Promise<T>): Promise<T> {
    const run = Run.open(this.project, id);
    try {
      return await use(run);
    } finally {
      await run.notifier.idle;
      run.journal.close();
    }
  }

  /** Where the run stands, with what has happened since the last report. */
  async report(run: Run, wait?: Wait) {
    // A run that could not start gives its id up to the next.
    const key = `${run.record.id} ${run.record.createdAt}`;
    const read = historyReader(run, this.#shown.get(key));
    const deadline = Date.now() + (wait?.seconds ?? 0) * 1000;
    let events: RunEvent[] = [];
    for (;;) {
      const { isDriven } = run;
      const latest = read();
      events = events.concat(latest);
      const isNews = wait?.until === 'change' ? latest.length > 0 : latest.some(deservesAttention);
      if (isNews || !isDriven || Date.now() >= deadline) break;
      await sleep(LOOK_EVERY, undefined, { signal: wait?.signal });
    }
    const last = events.at(-1);
    if (last) this.#shown.set(key, last.seq);
    return standingOf(run, events);
  }

  /** After an answer or an edit, which a run at rest would otherwise only store. One that was told to stop stays so. */
  async reportGoingOn(run: Run) {
    if (!run.state.stopped) await goOn(run);
    return this.report(run);
  }
}
