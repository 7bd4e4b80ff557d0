import { mkdirSync } from 'node:fs';
import { resolveCommit } from '../../git/objects.ts';
import { type Lock, tryLock } from '../../system/lock.ts';
import { discard } from '../actions/clean.ts';
import { RefusalError } from '../errors.ts';
import { layoutOf, type Project, slug } from '../project/home.ts';
import { ifReadable, Run } from '../run/index.ts';
import { neverStarted } from '../run/standing.ts';

export interface IdWish {
  id?: string;
  /** The remote's branches, whose names the run's own keeps clear of. */
  takenBranches?: Set<string>;
}

export const branchOf = (id: string) => `slipway/${id}`;

/** An id that no run and no branch has yet, with its lock. */
export async function reserveId(
  project: Project,
  name: string,
  { id: wanted, takenBranches }: IdWish,
): Promise<{ id: string; charge: Lock }> {
  if (wanted !== undefined && (wanted === '' || slug(wanted) !== wanted)) {
    throw new RefusalError(
      `A run's id is up to 48 letters, digits, "_", "-" and ".", such as ${slug(wanted) || name}.`,
    );
  }
  if (project.checkout && (await resolveCommit(project.checkout, 'refs/heads/slipway'))) {
    throw new RefusalError(
      'A branch is named slipway, so git cannot make branches under slipway/. Rename it with `git branch -m slipway NAME`.',
    );
  }
  for (let count = 1; ; count++) {
    const id = wanted ?? (count === 1 ? name : `${slug(name.slice(0, 42))}-${count}`);
    const layout = layoutOf(project, id);
    mkdirSync(layout.folder, { recursive: true, mode: 0o700 });
    const charge = tryLock(layout.lock);
    let earlier = false;
    const found = ifReadable(
      () => Run.find(project, id),
      () => (earlier = true),
    );
    // Starting again with a corrected setup or check takes the place of the run that could not start.
    if (charge && found && ifReadable(() => neverStarted(found))) await discard(found);
    else earlier ||= found !== undefined;
    found?.journal.close();
    const hasBranch =
      takenBranches?.has(branchOf(id)) ||
      (project.checkout && (await resolveCommit(project.checkout, `refs/heads/${branchOf(id)}`)));
    if (charge && !earlier && !hasBranch) return { id, charge };
    charge?.release();
    if (wanted === undefined) continue;
    throw new RefusalError(
      hasBranch && !earlier
        ? `The branch ${branchOf(id)} exists. Choose another --id.`
        : `Run ${id} exists. Go on with \`slipway resume ${id}\`, or choose another --id.`,
    );
  }
}
