import { setTimeout as sleep } from 'node:timers/promises';
import { RefusalError } from '../../engine/errors.ts';
import { historyReader } from '../../engine/run/history.ts';
import { openRun } from '../options.ts';
import { printJson } from '../print/terminal.ts';

const FOLLOW_EVERY = 100;

export async function events(id: string | undefined, options: { follow?: boolean; after?: string }): Promise<void> {
  const { follow, after = '0' } = options;
  if (!/^\d+$/.test(after))
    throw new RefusalError(`--after takes the seq of an event, and got "${after}". Give a whole number.`);
  const run = await openRun(id);
  const read = historyReader(run, Number(after));
  let isWanted = true;
  process.stdout.once('error', () => (isWanted = false));
  for (let isLast = false; !isLast && isWanted; ) {
    // Before the reading, so that a coordinator's last events are not missed.
    isLast = !follow || !run.isDriven;
    for (const event of read()) printJson(event, 0);
    if (!isLast) await sleep(FOLLOW_EVERY);
  }
}
