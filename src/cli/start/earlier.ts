import { isNo, isYes } from '../../engine/actions/people.ts';
import { RefusalError } from '../../engine/errors.ts';
import type { Project } from '../../engine/project/home.ts';
import { Run } from '../../engine/run/index.ts';
import {
  begunRun,
  earlierRun,
  isRunOf,
  isTouchedSince,
  latestRun,
  requireSameWork,
} from '../../engine/start/earlier.ts';
import { steerByFile } from '../../engine/text-edits/file.ts';
import type { Plan, Selection } from '../../plan/plan.ts';
import { ask, confirm, isAttended } from '../ask.ts';
import { describeSteered } from '../print/edits.ts';
import { plain, say, shellWord, warn } from '../print/terminal.ts';

/** The earlier run of this plan that the user wants to go on from. Without a flag or a terminal, it only gives the hint. */
export async function runToContinue(
  project: Project,
  plan: Plan,
  options: Selection & { id?: string; yes?: boolean; continue?: boolean },
  inputs: Record<string, string>,
): Promise<Run | undefined> {
  const { id } = options;
  if (options.continue) {
    const run = id === undefined ? latestRun(project, plan) : Run.open(project, id);
    if (run && !isRunOf(run, plan))
      throw new RefusalError(
        `Run ${id} is of ${run.record.plan}, not of ${plan.file}. Name that file, or leave out --id.`,
      );
    if (run) requireSameWork(run, plan, options, inputs);
    if (!run) say(plain(`${plan.file} has no run to go on from, so this is a new one.`));
    return run;
  }

  // A list whose earlier work has been accepted starts best from the user's own branch.
  const run = id === undefined && (!plan.checklist || earlierRun(project, plan)) ? latestRun(project, plan) : undefined;
  const preview = run && (await unapplied(run));
  if (!preview) return undefined;
  const news = `${plan.file} has changed since run ${preview.run}.`;
  if (options.yes || !isAttended()) {
    say(plain(`${news} To go on from that run, use ${continuing(plan.file, preview.run)}.`));
    return undefined;
  }
  const reply = await ask(plain(`${news} ${describeSteered(preview)}\nGo on from that run, with its settings? [Y/n] `));
  if (reply === '' || isYes(reply ?? '')) return run;
  if (isNo(reply ?? '')) return undefined;
  throw new RefusalError('Nothing was started.');
}

/** What an earlier run has been paid for is not done again by mistake. */
export async function confirmRepeat(
  project: Project,
  plan: Plan,
  { yes, pr }: { yes?: boolean; pr?: boolean },
  inputs: Record<string, string>,
): Promise<void> {
  const earlier = plan.checklist ? earlierRun(project, plan) : begunRun(project, plan, inputs);
  if (!earlier) return;
  const { id, isLive } = earlier;
  const advice = earlier.advice + (pr ? ` \`slipway resume ${id} --pr\` gives it a pull request.` : '');
  if (!isLive && (yes || !isAttended())) return warn(`this run does every open task again. ${advice}`);
  if (!isLive && (await confirm(`${advice}\nDo every open task again, in a new run?`, false))) return;
  throw new RefusalError(
    `${isLive ? advice : 'Nothing was started.'} For a second run all the same, name it with --id.`,
  );
}

/** Whoever has mended the plan file and resumes would otherwise pay for its old text unawares. */
export async function mentionChanges(run: Run): Promise<void> {
  if (run.isDriven || !isTouchedSince(run) || !(await unapplied(run))) return;
  const { plan, id } = run.record;
  warn(`${plan} has changed, and the run goes on without that. To apply it: ${continuing(plan, id)}`);
}

/** What the plan file would change in the run, if anything. A file that the run cannot take stands in nobody's way. */
async function unapplied(run: Run) {
  const preview = await steerByFile(run, { isMeant: true, dryRun: true }).catch(() => undefined);
  return preview?.changes.length ? preview : undefined;
}

const continuing = (file: string, id: string) => `\`slipway run ${shellWord(file)} --continue --id ${id}\``;
