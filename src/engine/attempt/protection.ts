import type { Ending } from '../../core/events.ts';
import { lineage, type Work } from '../../core/state.ts';
import type { Place } from '../../git/git.ts';
import { changedFiles, commitTree, entryAt, resolveCommit, treeOf, withBlobs } from '../../git/objects.ts';
import { setRef } from '../../git/refs.ts';
import { DEMANDS } from '../../plan/edits/demands.ts';
import { someOf } from '../../plan/lists.ts';
import { subjectOf } from '../../plan/subject.ts';
import { digest } from '../../system/digest.ts';
import { groundOf } from '../run/bench.ts';
import type { Run } from '../run/index.ts';
import { matcherOf } from '../start/preparation.ts';
import { type Memo, memoOf, type Version } from './memo.ts';

const RULINGS = ['allow', 'undo'];
const MOST_NAMED = 20;

/** Work that changes a protected file does not land until a person has seen that very change. */
export async function guarded(run: Run, node: Work, ending: Ending): Promise<Ending> {
  const work = ending.work ?? node.work;
  if (ending.type !== 'succeeded' || !ending.lands || !node.spec.landing || !work || node.isRecalled) return ending;
  const { repository, protect = [] } = groundOf(run, node);
  const memo = (ending.memo ?? memoOf(node)) as Memo;
  // What an atomic group or a merge brings along was approved as it landed there, or is other people's.
  const brought = node.spec.landing.upFront?.commit;
  const files: Version[] = [];
  for (const path of (await changedFiles(repository, `${work}^`, work)).filter(matcherOf(protect))) {
    const content = await contentAt(repository, work, path);
    const isApproved = memo.approved?.some((one) => one[0] === path && one[1] === content);
    if (!isApproved && !(brought && content === (await contentAt(repository, brought, path))))
      files.push([path, content]);
  }
  if (files.length === 0) return ending;

  const { type: _, lands: __, output, ...rest } = ending;
  const question = [
    `The work changes what is protected: ${someOf(
      files.map(([path]) => path),
      MOST_NAMED,
    )}.`,
    `\`slipway diff ${node.spec.id}\` shows it. Allow that, or undo it and land the rest?`,
  ].join('\n');
  const choice = { options: RULINGS, approving: RULINGS };
  return {
    ...rest,
    type: 'asked',
    question,
    choice,
    memo: { ...memo, guarded: { files, output, words: wordsOf(node) } } satisfies Memo,
  };
}

/** The ending of work that has had its ruling. No agent is needed for it. */
export async function afterRuling(run: Run, node: Work): Promise<Ending | undefined> {
  const { guarded, approved = [], ...memo } = memoOf(node);
  const ruling = node.answers.at(-1);
  if (!guarded || !node.work || ruling?.about !== 'work' || ruling.attempt !== node.attempts - 1) return undefined;
  const { files, output, words = wordsOf(node) } = guarded;
  // Work that was done to the old words must not land under the new ones. The ruling holds for the next attempt.
  const ending: Ending =
    words === wordsOf(node)
      ? { type: 'succeeded', output, lands: true, free: true }
      : { type: 'interrupted', free: true };
  if (ruling.text === 'allow') return { ...ending, memo: { ...memo, approved: [...approved, ...files] } };

  const { repository } = groundOf(run, node);
  const [base, ref] = [`${node.work}^`, run.layout.workRef(node)];
  const originals = await Promise.all(files.map(([path]) => entryAt(repository, base, path)));
  const tree = await withBlobs(
    repository,
    await treeOf(repository, node.work),
    files.map(([path], index) => [path, originals[index]]),
  );
  const work = await commitTree(repository, tree, [base], `Work of ${node.spec.id}`);
  // What was undone stays in the ref's history.
  const before = (await resolveCommit(repository, ref)) ?? node.work;
  await setRef(repository, ref, await commitTree(repository, tree, [work, before], `All work of ${node.spec.id}`));
  return { ...ending, work, memo: { ...memo, approved } };
}

/** What the task is asked for, as against when and by whom it is done. */
function wordsOf(node: Work): string {
  const { action, conclusion, verify } = subjectOf(node.spec);
  const asked = Object.entries(action ?? {}).filter(([field]) => DEMANDS.has(field));
  const amendments = lineage(node).map(({ spec }) => subjectOf(spec).amendment ?? '');
  return digest([Object.fromEntries(asked), amendments, { conclusion, verify }]);
}

async function contentAt(place: Place, commit: string, path: string): Promise<string> {
  const blob = await entryAt(place, commit, path);
  return blob ? `${blob.mode} ${blob.id}` : '';
}
