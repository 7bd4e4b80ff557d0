import type { Verdict } from '../../../core/events.ts';
import type { Node, Work } from '../../../core/state.ts';
import { removeWorktree } from '../../../git/worktree.ts';
import type { Errand } from '../../../plan/subject.ts';
import { withLock } from '../../../system/lock.ts';
import type { Workforce } from '../../drive/workforce.ts';
import { benchOf, type Ground } from '../../run/bench.ts';
import type { Run } from '../../run/index.ts';
import { obstacleIn, open } from './open.ts';
import { publish } from './publish.ts';

/** Either errand can be run twice, so one that a crash cut short needs no recovery. */
export async function runErrand(run: Run, node: Work, errand: Errand, workforce: Workforce): Promise<Verdict> {
  const succeeded = (text: string, result: unknown): Verdict => ({
    type: 'succeeded',
    output: run.world.keep({ text, result }),
    lands: false,
  });
  if ('open' in errand) {
    const opened = await open(run, node.parent as Node, errand.open);
    // The run's own preflight has tried its setup and check.
    const obstacle = errand.open.own ? undefined : await obstacleIn(run, node, opened.ground as Ground, workforce);
    return obstacle ?? succeeded('', opened);
  }
  const { name, base, branch, ground } = errand.publish.opened;
  try {
    for (const tip of node.parent?.children ?? [])
      await removeWorktree(benchOf(ground as Ground, `check-${tip.index}`));
    const result = await withLock((ground as Ground).lock, () => publish(node, errand.publish));
    const fate = result.merged ? `merged into ${base}` : `not merged into ${base}`;
    return succeeded(`The work is on the branch ${branch} of ${name}, and is ${fate}.`, result);
  } catch (error) {
    return { type: 'blocked', reason: (error as Error).message };
  }
}
