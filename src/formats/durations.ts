import type { Plan } from '../plan/plan.ts';
import { fileError, throwAny } from '../plan/problem.ts';
import { plain } from '../plan/source.ts';
import { allTasks } from '../plan/task.ts';
import { nearestAmong, remedy, shown } from '../plan/wording.ts';
import { idOf } from './foreign/ids.ts';
import { Findings } from './syntax/findings.ts';
import { sourceOfJson } from './syntax/json.ts';
import { requireText } from './syntax/text.ts';

/** A JSON object of seconds, by the id of one of the plan's tasks, or of a part such as `migrate/3`. */
export async function readDurations(file: string, plan: Plan): Promise<Map<string, number>> {
  const findings = new Findings(file);
  const root = sourceOfJson(await requireText(file), findings);
  throwAny(findings.problems);
  if (root?.kind !== 'mapping')
    throw fileError(file, 'this file holds no durations; write an object of seconds by task id, such as {"1.1": 90}');

  const ids = new Set(allTasks(plan.tasks).map(({ id }) => id));
  const durations = new Map<string, number>();
  for (const [written, source] of root.entries) {
    const id = ids.has(written.split('/')[0] ?? '') ? written : idOf(written);
    const seconds = plain(source);
    if (!ids.has(id.split('/')[0] ?? '')) {
      const hint = remedy(nearestAmong([...ids])(written), '`slipway plan` lists the ids');
      findings.report('', source, `the plan has no task ${shown(written)}; ${hint}`);
    } else if (typeof seconds === 'number' && seconds >= 0 && seconds < Infinity) durations.set(id, seconds);
    else findings.report('', source, `the duration of ${shown(written)} must be a number of seconds, 0 or more`);
  }
  throwAny(findings.problems);
  return durations;
}
