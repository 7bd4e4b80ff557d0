import { existsSync } from 'node:fs';
import { ROOT } from '../../core/graph.ts';
import { git, literally, type Place } from '../../git/git.ts';
import { markerOf } from '../../git/marker.ts';
import {
  type Blob,
  blobAt,
  changedFiles,
  commitTree,
  isAncestor,
  mergeTrees,
  readBlob,
  resolveCommit,
  treeOf,
  withBlobs,
  withWorkingFiles,
  writeBlob,
} from '../../git/objects.ts';
import { setRef } from '../../git/refs.ts';
import { findCheckout, isRebasing, uncommittedFiles } from '../../git/repository.ts';
import { isJson } from '../../git/statuses.ts';
import { nearest } from '../../git/ticks.ts';
import { RefusalError } from '../errors.ts';
import type { Run } from '../run/index.ts';
import { listVersions } from '../text-edits/readings.ts';

export interface Accepted {
  run: string;
  /** The user's HEAD afterwards. */
  commit: string;
  how: 'nothing new' | 'fast-forward' | 'merge';
  /** Plan files with edits of the user's own, which stay uncommitted on top. */
  edited: string[];
}

/** Brings the run's branch onto the user's own. All is worked out first, so a refusal leaves the checkout as it was. */
export async function accept(run: Run, cwd: string): Promise<Accepted> {
  const { landing } = run;
  const { id } = run.record;
  const place = { ...landing.repository, ...(await findCheckout(cwd)) };
  const head = await resolveCommit(place, 'HEAD');
  const theirs = (await resolveCommit(place, `refs/heads/${landing.branch}`)) ?? run.state.tips.get(ROOT)?.green;
  if (!head || !theirs) throw new RefusalError(`Run ${id} has no branch to accept. See \`slipway status ${id}\`.`);
  if (await isAncestor(place, theirs, head)) return { run: id, commit: head, how: 'nothing new', edited: [] };
  if (await resolveCommit(place, 'MERGE_HEAD'))
    throw new RefusalError('You are in the middle of a merge. Finish or abort it first.');
  if (await isRebasing(place)) throw new RefusalError('You are in the middle of a rebase. Finish or abort it first.');
  await refuseLostBase(place, run, head, theirs);

  // `tree` is what gets committed, `working` is HEAD with the plan files as they lie, and `reconciled` is how they will lie.
  const headTree = await treeOf(place, head);
  const isBehind = await isAncestor(place, head, theirs);
  const tree = await merged(place, run, head, headTree, theirs);
  const commit = isBehind
    ? theirs
    : await commitTree(place, tree, [head, theirs], `Merge branch '${landing.branch}'`, landing.repository.signs);

  const incoming = new Set(await changedFiles(place, head, commit));
  const planFiles = new Set([...landing.carried, landing.checklist?.file]);
  const dirty = (await uncommittedFiles(place)).filter((file) => incoming.has(file));
  const inTheWay = dirty.filter((file) => !planFiles.has(file));
  if (inTheWay.length > 0)
    throw new RefusalError(
      `The branch changes ${inTheWay.join(', ')}, and so have you. Commit that, or set it aside with \`git stash -u\`, and accept again.`,
    );

  // A plan file may be ignored, and then git does not list it as uncommitted.
  const own = [...planFiles].filter((file): file is string => file !== undefined && incoming.has(file));
  const working = await withWorkingFiles(place, headTree, own);
  const files = await changedFiles(place, headTree, working);
  const reconciled = files.length > 0 ? await merged(place, run, head, working, theirs) : tree;
  if (files.length > 0)
    await setRef(
      place,
      `${run.layout.refs}/before-accept`,
      await commitTree(place, working, [head], 'Plan files before accept'),
    );

  const restore = async (source: string, paths: string[], ...where: string[]) =>
    paths.length > 0 && git(place, ['restore', `--source=${source}`, ...where, '--', ...paths.map(literally)]);
  const indexLock = await git(place, ['rev-parse', '--path-format=absolute', '--git-path', 'index.lock']);
  if (existsSync(indexLock))
    throw new RefusalError(
      `Another git command holds ${indexLock}. Wait for it, or remove that file if none is running.`,
    );
  try {
    // With the branch's version in place, git has nothing to refuse.
    await restore(commit, files, '--staged', '--worktree');
    await git(place, ['merge', '--quiet', '--ff-only', '--no-overwrite-ignore', commit], { asUser: true });
  } catch (error) {
    await restore(working, files, '--worktree');
    await restore(head, files, '--staged');
    throw new RefusalError(`${(error as Error).message}\nYour checkout is as it was. Mend that, and accept again.`);
  }
  const edited = (await changedFiles(place, tree, reconciled)).filter((file) => files.includes(file));
  await restore(reconciled, edited, '--worktree');
  return { run: id, commit, how: isBehind ? 'fast-forward' : 'merge', edited };
}

/** After a reset or a rebase, the branch would also bring commits of the user's own that they have left behind. */
async function refuseLostBase(place: Place, { landing }: Run, head: string, theirs: string): Promise<void> {
  const { base, branch } = landing;
  const isInBranch = (await resolveCommit(place, base)) && (await isAncestor(place, base, theirs));
  if (!isInBranch || (await isAncestor(place, base, head))) return;
  const holders = await git(place, ['for-each-ref', '--format=%(refname)', `--contains=${base}`, 'refs/heads/']);
  if (holders.split('\n').some((ref) => ref && !ref.startsWith('refs/heads/slipway/'))) return;
  const start = base.slice(0, 12);
  throw new RefusalError(
    `The run started from ${start}, which none of your branches holds any more. To take that too: git merge ${branch}\n` +
      `To leave it out, run \`git rebase --onto HEAD ${start} ${branch}\`, switch back, and accept again.`,
  );
}

/** Merges the branch into `tree`, whose plan files count as edits of those that the run's first commit carried. */
async function merged(place: Place, run: Run, head: string, tree: string, theirs: string): Promise<string> {
  const { first, base, carried, branch, checklist } = run.landing;
  const isNews = !(await isAncestor(place, first, head)) && (await isAncestor(place, base, head));
  const lacking: [string, Blob | undefined][] = [];
  for (const file of isNews ? carried : []) {
    const [now, before] = await Promise.all([blobAt(place, tree, file), blobAt(place, base, file)]);
    if (now?.id === before?.id) lacking.push([file, await blobAt(place, first, file)]);
  }
  const ours = await commitTree(place, await withBlobs(place, tree, lacking), isNews ? [head, first] : [head], 'Ours');
  const merge = await mergeTrees(place, ours, theirs);
  const conflicts = merge.conflicts.filter((file) => file !== checklist?.file);
  if (conflicts.length > 0) {
    throw new RefusalError(
      `Your changes conflict with the branch in ${conflicts.join(', ')}. Commit them, and merge by hand: git merge ${branch}`,
    );
  }
  if (!checklist) return merge.tree;
  const { file, status } = checklist;
  const [atFirst, ticked, edited] = await Promise.all(
    [first, theirs, ours].map((commit) => blobAt(place, commit, file)),
  );
  // Statuses that were accepted before, and have been changed since, are not given again.
  const original = (status && (await blobAt(place, await git(place, ['merge-base', ours, theirs]), file))) ?? atFirst;
  // A status has a line of its own, so git would gladly give it to a task that has become another.
  const isDoubtful = status && new Set([original?.id, ticked?.id, edited?.id]).size === 3;
  if (merge.conflicts.length === 0 && !isDoubtful) return merge.tree;

  // To git, an edit beside a tick is a conflict. So the list is merged box by box, from the version that the user edited.
  if (!original || !ticked || !edited) return withBlobs(place, merge.tree, [[file, edited]]);
  const [start, own] = await Promise.all([readBlob(place, original), readBlob(place, edited)]);
  if (status && !isJson(own)) throw new RefusalError(`Your ${file} is not valid JSON. Mend it first.`);
  const source = nearest(own, [start, ...listVersions(run)]) ?? start;
  const content = markerOf(status).merge(source, own, await readBlob(place, ticked));
  return withBlobs(place, merge.tree, [[file, await writeBlob(place, content, edited.mode, file)]]);
}
