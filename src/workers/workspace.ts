import { existsSync, lstatSync, mkdirSync, readlinkSync, renameSync } from 'node:fs';
import { join, sep } from 'node:path';
import { type Conflict, mergeWork, unresolved } from '../git/conflicts.ts';
import { commitTree, resolveCommit, treeOf, withFileOf } from '../git/objects.ts';
import { setRef } from '../git/repository.ts';
import { restoreShared, type Shared, sharedState } from '../git/shared.ts';
import { snapshot } from '../git/snapshot.ts';
import { existingWorktree, protect, release } from '../git/worktree.ts';
import { takeBench } from './bench.ts';
import type { Saved, TaskWorktree } from './job.ts';
import type { Shift } from './process.ts';
import { distrustIfChanged, productTest, setUp } from './setup.ts';
import { inBrief } from './step.ts';

export interface Prepared {
  /** This attempt's, and those that earlier ones have not resolved. */
  conflicts: Conflict[];
  /** What the agent should know about the state of its worktree. */
  notes: string[];
  /** As it was before the attempt. */
  shared?: Shared;
}

/** Gives the task a worktree that holds the tip, with its own earlier work merged in. */
export async function prepareWorktree(shift: Shift, workspace: TaskWorktree): Promise<Prepared> {
  const earlier = workspace.earlier?.goOn ? workspace.earlier : undefined;
  const worktree = await takeBench(workspace, workspace.tip);
  protect(worktree);
  const conflict = earlier && (await mergeWork(worktree, workspace.tip, earlier.work));
  if (conflict) await keepConflict(workspace, conflict);
  const failure = await setUp(shift, workspace, worktree);
  if (failure && workspace.isGreen && !earlier) throw new Error(inBrief(failure));

  const notes = [
    earlier && 'Your earlier changes are in the worktree, merged with all that other tasks have landed.',
    conflict && `Git left conflicts in:\n${conflict.files.map((file) => `- ${file}`).join('\n')}\n${HOW_TO_RESOLVE}`,
    failure && `The project is not set up in this worktree: ${inBrief(failure)}`,
  ];
  return {
    conflicts: [...(earlier?.conflicts ?? []), ...(conflict ? [conflict] : [])],
    notes: notes.flatMap((note) => note ?? []),
    shared: await sharedState(workspace.repository),
  };
}

/** The resolution is judged against the files as git left them, so `git gc` must not take those. */
async function keepConflict({ repository, ref }: TaskWorktree, { mine, theirs, left }: Conflict): Promise<void> {
  const kept = (await resolveCommit(repository, ref)) ?? mine;
  const parents = [kept, await commitTree(repository, left, [theirs], 'A conflict, as git left it')];
  await setRef(repository, ref, await commitTree(repository, `${kept}^{tree}`, parents, 'All work, before a repair'));
}

const HOW_TO_RESOLVE =
  'Edit these files so that both your change and theirs survive, and no conflict marker remains. ' +
  'If one side has to give way, end your answer with the line "OUTCOME: supersedes - why".';

/** Commits all that the task left, onto its own ref. The ref's history keeps every earlier attempt. */
export async function saveWork(
  shift: Shift,
  task: string,
  workspace: TaskWorktree,
  { conflicts, shared }: Prepared,
): Promise<Saved> {
  const { repository, checklist, ref } = workspace;
  const { tree: left, base } = await whatIsLeft(shift, workspace).catch((error: Error) =>
    rescue(shift, workspace, error),
  );
  const before = await treeOf(repository, base);
  const popped = shared ? await restoreShared(repository, shared, base, left) : [];
  if (left === before && !workspace.earlier) return { changed: false, conflicts, marked: [], overwritten: [] };

  const tree = checklist ? await withFileOf(repository, left, checklist, base) : left;
  const work = await commitTree(repository, tree, [base], `Work of ${task}`);
  // These stay out of the work's own history, where they would mislead a merge.
  const alsoKept = [
    tree === left
      ? undefined
      : await commitTree(repository, left, [base], `Work of ${task}, with its edits to ${checklist}`),
    await resolveCommit(repository, ref),
  ].filter((commit) => commit !== undefined);
  const kept =
    alsoKept.length > 0 ? await commitTree(repository, tree, [work, ...alsoKept], `All work of ${task}`) : work;
  await setRef(repository, ref, kept).catch((error: Error) => rescue(shift, workspace, error));
  if (popped.length > 0) {
    throw new Error(
      `it popped "${popped.join('", "')}" from the stash, which all worktrees share. That is back on the stash, and the attempt's work stays on ${ref}`,
    );
  }
  return { work, changed: tree !== before, conflicts, ...(await unresolved(repository, conflicts, tree)) };
}

/** Claude Code writes a file under such a name and then renames it, so one stays if it is cut short in between. */
const HALF_WRITTEN = /\.tmp\.\d+\.[\da-f]{12}$/;

async function whatIsLeft({ files }: Shift, workspace: TaskWorktree): Promise<{ tree: string; base: string }> {
  const worktree = existingWorktree(workspace);
  if (!worktree) throw new Error('its worktree is gone');
  const copied = new Set(workspace.copy);
  const isProduct = productTest(worktree);
  const omit = (path: string) =>
    copied.has(path) || isProduct(path) || HALF_WRITTEN.test(path) || linksToCheckout(workspace, path);
  const left = await snapshot(worktree, workspace.tip, omit, files.rescued);
  await distrustIfChanged(workspace, worktree);
  await release(worktree);
  return left;
}

/** A rule such as `node_modules/` ignores no link. If one landed, each later setup would write to the user's own files. */
function linksToCheckout({ repository, path }: TaskWorktree, file: string): boolean {
  const link = join(path, file);
  const isLink = lstatSync(link, { throwIfNoEntry: false })?.isSymbolicLink() === true;
  return isLink && (readlinkSync(link) + sep).startsWith(repository.root + sep);
}

/** The worktree is about to serve another task, and it holds the only copy. */
function rescue({ files, isDiskFull }: Shift, { path }: TaskWorktree, cause: Error): never {
  // The attempt is not over, and saves its work once there is room.
  if (isDiskFull()) throw cause;
  const refuge = join(files.rescued, 'worktree');
  if (existsSync(path)) {
    mkdirSync(files.rescued, { recursive: true });
    renameSync(path, refuge);
  }
  throw new Error(
    `its work could not be committed (${cause.message})${existsSync(refuge) ? `. The files are in ${refuge}` : ''}`,
  );
}
