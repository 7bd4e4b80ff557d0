import type { Command } from '../../plan/edits/commands.ts';
import { without } from '../../plan/edits/tasks.ts';
import type { Plan } from '../../plan/plan.ts';
import type { Run } from '../run/index.ts';
import { difference, type Stage } from './difference.ts';
import { lastReading } from './readings.ts';
import { type Steered, stagesIn, steer } from './steer.ts';

/** What a source that is no file says now, and the commands that go before its difference. */
export interface Revised {
  plan: Plan;
  /** Finished tasks that are to be done after all. */
  again: string[];
  /** Has the last word on the commands. */
  complete(commands: Command[], live: Plan): Promise<Command[]>;
}

/** Applies what such a source has changed since `base`, when it was last read. */
export function steerBySource(
  run: Run,
  author: string,
  revise: (base: Plan, stageOf: (id: string) => Stage) => Revised,
): Promise<Steered> {
  return steer(run, { author }, async (live) => {
    const [{ plan: base }, stages] = [await lastReading(run, 'file'), stagesIn(run, live)];
    // What waits to land can still be held.
    const stageOf = (id: string) => (stages(id) === 'landing' ? 'started' : stages(id));
    const { plan: next, again, complete } = revise(base, stageOf);
    if (JSON.stringify(next.tasks) === JSON.stringify(base.tasks)) return { commands: [], left: [], readings: {} };
    const less = (plan: Plan) => ({ ...plan, tasks: without(plan.tasks, new Set(again)) });
    const { commands, left } = difference({ base: less(base), next, live: less(live), stageOf });
    const drops = again.map((id): Command => ({ op: 'drop', id, dependents: 'detach' }));
    return {
      commands: await complete([...drops, ...commands], live),
      left,
      readings: { file: { text: '', plan: next } },
    };
  });
}
