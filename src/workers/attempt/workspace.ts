import { cpSync, existsSync, lstatSync, mkdirSync, readlinkSync, renameSync } from 'node:fs';
import { join, sep } from 'node:path';
import { type Conflict, mergeWork, unresolved } from '../../git/conflicts.ts';
import type { Place } from '../../git/git.ts';
import { commitTree, resolveCommit, treeOf, withFileOf } from '../../git/objects.ts';
import { setRef } from '../../git/refs.ts';
import { restoreShared, type Shared, sharedState } from '../../git/shared.ts';
import { snapshot } from '../../git/snapshot.ts';
import { existingWorktree, protect, release, worktreeAt } from '../../git/worktree.ts';
import { readJson } from '../../system/files.ts';
import { takeBench } from '../bench.ts';
import type { JobFiles } from '../folder.ts';
import type { Saved, TaskWorktree } from '../job.ts';
import type { Shift } from '../process.ts';
import { distrustIfChanged, productTest, setUp } from '../setup.ts';
import { inBrief } from '../step.ts';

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
  const { repository, ref } = workspace;
  const left = await whatIsLeft(shift, workspace).catch((error: Error) => rescue(shift, workspace, error));
  const popped = shared ? await restoreShared(repository, shared, left.base, left.tree) : [];
  const committed = await commitWork(task, workspace, left);
  if (!committed) return { changed: false, conflicts, marked: [], overwritten: [] };

  const { work, kept, tree, changed } = committed;
  await setRef(repository, ref, kept).catch((error: Error) => rescue(shift, workspace, error));
  if (popped.length > 0) {
    throw new Error(
      `it popped "${popped.join('", "')}" from the stash, which all worktrees share. That is back on the stash, and the attempt's work stays on ${ref}`,
    );
  }
  return { work, changed, conflicts, ...(await unresolved(repository, conflicts, tree)) };
}

/** What an attempt under way has done by now. Its worktree and its ref stay as they are. */
export async function workSoFar(files: JobFiles, task: string, workspace: TaskWorktree) {
  const [prepared, worktree] = [readJson<Prepared>(files.prepared), worktreeAt(workspace)];
  if (!prepared || !worktree) return undefined;
  const index = join(files.scratch, 'index');
  cpSync(join(worktree.gitDir ?? '', 'index'), index, { preserveTimestamps: true });
  const left = await snapshot({ ...worktree, index }, workspace.tip, omissions(workspace, worktree));
  // Once the attempt is over, the worktree may hold the next task's work.
  const committed = existsSync(files.acted) ? undefined : await commitWork(task, workspace, left);
  return committed && { ...committed, conflicts: prepared.conflicts };
}

/** `kept` is for the task's ref, and has all that was there in its history. Nothing, if no attempt has changed anything. */
async function commitWork(task: string, workspace: TaskWorktree, { tree: left, base }: { tree: string; base: string }) {
  const { repository, checklist, ref } = workspace;
  const before = await treeOf(repository, base);
  if (left === before && !workspace.earlier) return undefined;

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
  return { work, kept, tree, changed: tree !== before };
}

/** Claude Code writes a file under such a name and then renames it, so one stays if it is cut short in between. */
const HALF_WRITTEN = /\.tmp\.\d+\.[\da-f]{12}$/;

async function whatIsLeft({ files }: Shift, workspace: TaskWorktree): Promise<{ tree: string; base: string }> {
  const worktree = existingWorktree(workspace);
  if (!worktree) throw new Error('its worktree is gone');
  const left = await snapshot(worktree, workspace.tip, omissions(workspace, worktree), files.rescued);
  await distrustIfChanged(workspace, worktree);
  await release(worktree);
  return left;
}

/** Tells the new files that are not the task's work. */
function omissions(workspace: TaskWorktree, worktree: Place): (path: string) => boolean {
  const copied = new Set(workspace.copy);
  const isProduct = productTest(worktree);
  return (path) => copied.has(path) || isProduct(path) || HALF_WRITTEN.test(path) || linksToCheckout(workspace, path);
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
    `its work could not be committed (${cause.message})${existsSync(refuge) ? `. Copy out what you need, as a retry starts without it. The files are in ${refuge}` : ''}`,
  );
}
