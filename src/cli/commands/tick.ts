import { findProject } from '../../engine/project/home.ts';
import { inFlightOf, readLedger } from '../../formats/mandrel/ledger.ts';
import { parseIssueName } from '../../formats/mandrel/references.ts';
import { connect } from '../../github/api/client.ts';
import { explain } from '../../github/api/errors.ts';
import { Issues } from '../../github/api/issues.ts';
import { findStalls, stillInFlight } from '../../github/epic/idle.ts';
import { failing, findEpic, readEpic, refusal } from '../../github/epic/index.ts';
import { tick as decide } from '../../github/epic/tick.ts';
import { EXIT } from '../exit.ts';
import type { Options } from '../options.ts';
import { printJson, show, warn } from '../print/terminal.ts';
import { describeStalls, describeTick, remarksOn } from '../print/tick.ts';

interface TickOptions extends Options {
  jobs: number;
  checkIdle?: number;
}

export async function tick(argument: string, options: TickOptions): Promise<void> {
  const { jobs, checkIdle } = options;
  const name = parseIssueName(argument);
  if (!name)
    throw refusal('invalid-input', `"${argument}" names no epic. Write OWNER/REPO#NUMBER, or the issue's address.`);
  if (!(Number.isInteger(jobs) && jobs >= 1)) throw refusal('invalid-input', '--jobs is a whole number, 1 or more.');
  if (checkIdle !== undefined && !(checkIdle > 0 && checkIdle < Infinity))
    throw refusal('invalid-input', '--check-idle is a number of minutes, above 0.');

  const { checkout, cwd } = await findProject(process.cwd());
  const ledger = await readLedger(checkout?.root ?? cwd, name.number, warn);
  const issues = new Issues(await connect(warn));

  if (checkIdle !== undefined) {
    const started = inFlightOf(ledger);
    const ask = async () => stillInFlight(issues, (await findEpic(issues, name)).repo, ledger);
    // A watchdog has to work when GitHub does not.
    const byLedger = (error: Error) => {
      warn(`going by the ledger alone. ${explain(error)}`);
      return started;
    };
    const inFlight = started.length > 0 ? await ask().catch(byLedger) : [];
    const stalls = await findStalls({ epicId: name.number, thresholdMinutes: checkIdle, inFlight }, ledger, checkout);
    show(options, stalls, describeStalls);
    process.exitCode = stalls.stalled.length > 0 ? EXIT.notDone : EXIT.done;
    return;
  }

  const epic = await readEpic(issues, name);
  const inFlight = await stillInFlight(issues, epic.repo, ledger).catch(failing('story-fetch'));
  const verdict = decide(epic, { ledger, inFlight, jobs });
  epic.warnings.forEach(warn);
  if (!options.json) return show(options, { epic, ...verdict }, describeTick);
  // The envelope has no place for why a person is needed.
  remarksOn({ epic, ...verdict }).forEach(warn);
  printJson(verdict.envelope);
}
