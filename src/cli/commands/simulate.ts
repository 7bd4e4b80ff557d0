import { RefusalError } from '../../engine/errors.ts';
import { forecast } from '../../engine/forecast/index.ts';
import { readDurations } from '../../formats/durations.ts';
import { givenInputs, type PlanOptions } from '../options.ts';
import { show } from '../print/terminal.ts';
import { describeForecast } from '../print/timeline.ts';
import { load } from './planning.ts';

interface SimulateOptions extends PlanOptions {
  startup?: number;
  checkTime?: number;
  durations?: string;
}

export async function simulate(file: string, options: SimulateOptions): Promise<void> {
  const { startup, checkTime, agentCommand } = options;
  for (const [flag, seconds = 0] of Object.entries({ startup, 'check-time': checkTime }))
    if (!(seconds >= 0 && seconds < Infinity)) throw new RefusalError(`--${flag} is a number of seconds, 0 or more.`);
  const { project, plan, settings } = await load(file, options);
  const view = forecast(project, plan, settings, {
    inputs: givenInputs(options),
    agent: agentCommand === undefined ? settings.agent : 'command',
    startup,
    check: checkTime,
    durations: options.durations === undefined ? undefined : await readDurations(options.durations, plan),
  });
  show(options, view, (shown, paint) => describeForecast(shown, paint, process.stdout.columns || 100));
}
