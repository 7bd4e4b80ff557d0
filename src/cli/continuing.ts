import { isNo, isYes } from '../engine/actions/people.ts';
import { RefusalError } from '../engine/errors.ts';
import type { Project } from '../engine/project/home.ts';
import { Run } from '../engine/run/index.ts';
import { earlierRun, isRunOf, latestRun, requireSameSelection } from '../engine/start/earlier.ts';
import { steerByFile } from '../engine/text-edits/file.ts';
import type { Plan, Selection } from '../plan/plan.ts';
import { ask, isAttended } from './ask.ts';
import { describeSteered } from './print/steered.ts';
import { plain, say, shellWord } from './print/terminal.ts';

/** The earlier run of this plan that the user wants to go on from. Without a flag or a terminal, it only gives the hint. */
export async function runToContinue(
  project: Project,
  plan: Plan,
  options: Selection & { id?: string; yes?: boolean; continue?: boolean },
): Promise<Run | undefined> {
  const { id } = options;
  if (options.continue) {
    const run = id === undefined ? latestRun(project, plan) : Run.open(project, id);
    if (run && !isRunOf(run, plan)) throw new RefusalError(`Run ${id} is of ${run.record.plan}, not of ${plan.file}.`);
    if (run) requireSameSelection(run, options);
    if (!run) say(plain(`${plan.file} has no run to go on from, so this is a new one.`));
    return run;
  }

  // A list whose earlier work has been accepted starts best from the user's own branch.
  const run = id === undefined && (!plan.checklist || earlierRun(project, plan)) ? latestRun(project, plan) : undefined;
  // Whatever keeps the earlier run from taking the change is no reason to refuse a new one.
  const preview = run && (await steerByFile(run, { isMeant: true, dryRun: true }).catch(() => undefined));
  if (!preview || preview.changes.length === 0) return undefined;
  const news = `${plan.file} has changed since run ${preview.run}.`;
  if (options.yes || !isAttended()) {
    say(
      plain(
        `${news} To go on from that run, use \`slipway run ${shellWord(plan.file)} --continue --id ${preview.run}\`.`,
      ),
    );
    return undefined;
  }
  const reply = await ask(plain(`${news} ${describeSteered(preview)}\nGo on from that run, with its settings? [Y/n] `));
  if (reply === '' || isYes(reply ?? '')) return run;
  if (isNo(reply ?? '')) return undefined;
  throw new RefusalError('Nothing was started.');
}
