import { existsSync, mkdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { type Conflict, unresolved } from '../git/conflicts.ts';
import { git } from '../git/git.ts';
import { blobAt, commitTree, mergeTrees, treeOf, withBlobs } from '../git/objects.ts';
import { setRef } from '../git/repository.ts';
import { startMerge } from '../git/worktree.ts';
import { prepareBench, snapshotBench, withLastLines } from './bench.ts';
import type { Saved, TaskWorktree } from './job.ts';
import type { Shift } from './process.ts';

export interface Prepared {
  /** This attempt's, and those that earlier ones have not resolved. */
  conflicts: Conflict[];
  /** What the agent should know about the state of its worktree. */
  notes: string[];
}

/** Gives the task a worktree that holds the tip, with its own earlier work merged in. */
export async function prepareWorktree(shift: Shift, workspace: TaskWorktree): Promise<Prepared> {
  const { repository, tip, earlier } = workspace;
  const prepared: Prepared = { conflicts: earlier?.goOn ? [...earlier.conflicts] : [], notes: [] };
  let start = tip;
  let files: string[] = [];
  if (earlier?.goOn) {
    const merge = await mergeTrees(repository, tip, earlier.work);
    files = merge.conflicts;
    start = files.length > 0 ? earlier.work : await commitTree(repository, merge.tree, [tip], 'Work so far');
  }

  const { worktree, failure } = await prepareBench(shift, workspace, start);
  if (failure && workspace.isGreen && start === tip) throw new Error(withLastLines(failure));
  if (failure) prepared.notes.push(`The project is not set up in this worktree: ${withLastLines(failure)}`);

  if (files.length > 0) {
    await startMerge(worktree, tip);
    prepared.conflicts.push({ files, mine: start, theirs: tip });
    prepared.notes.push(
      `The work of other tasks has been merged into your worktree, and git left conflicts in:\n${files.map((file) => `- ${file}`).join('\n')}\n` +
        'Edit these files so that both your change and theirs survive, and no conflict marker remains.',
    );
  } else if (start !== tip) {
    await git(worktree, ['reset', '--quiet', '--soft', tip]);
    prepared.notes.push('Your earlier changes are in the worktree, on top of all that other tasks have landed.');
  }
  return prepared;
}

/** Commits all that the task left, onto its own ref. The ref's history keeps every earlier attempt. */
export async function saveWork(
  shift: Shift,
  task: string,
  workspace: TaskWorktree,
  { conflicts }: Prepared,
): Promise<Saved> {
  const { repository, tip, earlier, checklist } = workspace;
  const left = await snapshotBench(shift, workspace).catch((error: Error) => rescue(shift, workspace, error));
  const base = await treeOf(repository, tip);
  if (left === base && !earlier) return { changed: false, conflicts, marked: [], overwritten: [] };

  let tree = left;
  let work = await commitTree(repository, left, earlier ? [tip, earlier.work] : [tip], `Work of ${task}`);
  if (checklist) {
    const [original, theirs] = await Promise.all([
      blobAt(repository, tip, checklist),
      blobAt(repository, left, checklist),
    ]);
    if (original?.id !== theirs?.id || original?.mode !== theirs?.mode) {
      tree = await withBlobs(repository, left, [[checklist, original]]);
      work = await commitTree(repository, tree, [work], `Leave ${checklist} to Slipway`);
    }
  }
  await setRef(repository, workspace.ref, work).catch((error: Error) => rescue(shift, workspace, error));
  return { work, changed: tree !== base, conflicts, ...(await unresolved(repository, conflicts, tree)) };
}

/** The worktree is about to serve another task, and it holds the only copy. */
function rescue({ files }: Shift, { path }: TaskWorktree, cause: Error): never {
  const refuge = join(files.rescued, 'worktree');
  if (existsSync(path)) {
    mkdirSync(files.rescued, { recursive: true });
    renameSync(path, refuge);
  }
  throw new Error(
    `its work could not be committed (${cause.message})${existsSync(refuge) ? `. The files are in ${refuge}` : ''}`,
  );
}
