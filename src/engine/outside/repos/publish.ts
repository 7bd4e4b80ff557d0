import type { Work } from '../../../core/state.ts';
import { isAncestor } from '../../../git/objects.ts';
import { advanceBranch, checkoutUsing } from '../../../git/refs.ts';
import { type Errand, type Published, subjectOf } from '../../../plan/subject.ts';
import { withLock } from '../../../system/lock.ts';
import type { Ground } from '../../run/bench.ts';
import type { Run } from '../../run/index.ts';
import { tipOf } from './index.ts';

/** Moves the branch to the task's work, and the base too where the task is to be merged. */
export async function publish(
  node: Work,
  { opened, head, merged }: Extract<Errand, { publish: unknown }>['publish'],
): Promise<Published> {
  const { name, base, branch, merge } = opened;
  const { repository } = opened.ground as Ground;
  await advanceBranch(repository, branch, head);
  const outcome = { repo: name, branch, base };
  if (!merge) return { ...outcome, merged: false };

  const [target, current = head] = await Promise.all([base, branch].map((one) => tipOf(repository, one)));
  if (!target) throw new Error(`${name} no longer has the branch ${base}. Bring it back, and then retry.`);
  const work = merged ?? current;
  const holds = (commit: string) => isAncestor(repository, commit, target);
  if ((await holds(work)) || (await holds(current))) return { ...outcome, merged: true };
  const user = await checkoutUsing(repository, base);
  if (user) {
    throw new Error(
      `${base} is checked out in ${user}, so it was not moved. There, run \`git merge ${branch}\` or \`git switch --detach\`, and then retry.`,
    );
  }
  // Only a commit that was checked as it is may become the base. Someone may have added to the branch.
  if (work !== (merged ?? head) || !(await isAncestor(repository, target, work)))
    return { ...outcome, merged: false, behind: { base: target, work } };
  if (node.isRecalled) return { ...outcome, merged: false };
  await advanceBranch(repository, base, work);
  return { ...outcome, merged: true };
}

/**
 * Has each branch in another repository follow its tip, as far as that has passed. `followed` is what this process has
 * done so far; after a crash it starts anew. A branch that cannot move is reported when it is published.
 */
export async function followTips({ state }: Run, followed: Map<string, string>): Promise<void> {
  for (const { id, start, green = start } of state.tips.values()) {
    if (followed.get(id) === green) continue;
    followed.set(id, green);
    const owner = state.nodes.get(id);
    const { opened, isBranch } = owner ? subjectOf(owner.spec) : {};
    if (!opened || !isBranch || owner?.parent?.status === 'done') continue;
    const { repository, lock } = opened.ground as Ground;
    await withLock(lock, () => advanceBranch(repository, opened.branch, green)).catch(() => {});
  }
}
