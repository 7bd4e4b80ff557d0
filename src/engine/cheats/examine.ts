import { type Change, changesBetween, readTexts } from '../../git/changes.ts';
import { git, type Place } from '../../git/git.ts';
import { blobAt, mergeTrees, readBlob } from '../../git/objects.ts';
import { wordsOfCheck } from './check.ts';
import type { Edit, Flag } from './flag.ts';
import { flagsFor, matters } from './rules.ts';

const MOST_BYTES = { each: 1_000_000, all: 4_000_000 };
const MOST_FILES = 2000;
const MOST_CONFLICTS = 50;
const MOST_FLAGS = 30;

/**
 * Looks at what repairs have made of the commit `origin`, which could not land. `work` is a child of the tip, so with
 * `origin` merged onto that tip, all that still differs is their own doing. A checkpoint has no `origin`.
 */
export async function examine(place: Place, origin: string | undefined, work: string, check?: string): Promise<Flag[]> {
  const tip = await git(place, ['rev-parse', `${work}^`]);
  const { tree, conflicts } = origin ? await mergeTrees(place, tip, origin) : { tree: tip, conflicts: [] };
  const manifest = await blobAt(place, conflicts.includes('package.json') ? tip : tree, 'package.json');
  const words = wordsOfCheck(check, manifest && (await readBlob(place, manifest)).toString());
  // New files first: without them, a test that has moved would seem lost.
  const changes = (await changesBetween(place, tree, work))
    .filter(({ path }) => matters(path, words))
    .sort((a, b) => Number(a.before !== undefined) - Number(b.before !== undefined));

  const sides = new Map<string, (string | undefined)[]>();
  const inConflict = changes.filter(({ path }) => conflicts.includes(path)).slice(0, MOST_CONFLICTS);
  const commits = origin && inConflict.length > 0 ? [tip, origin, await git(place, ['merge-base', tip, origin])] : [];
  for (const { path } of inConflict) {
    sides.set(path, await Promise.all(commits.map(async (commit) => (await blobAt(place, commit, path))?.id)));
  }

  const blobsOf = ({ path, before, after }: Change) =>
    [before, after, ...(sides.get(path) ?? [])].filter((id) => id !== undefined);
  const considered = changes.slice(0, MOST_FILES);
  const texts = await readTexts(place, considered.flatMap(blobsOf), MOST_BYTES);
  const read = new Set(considered.filter((change) => blobsOf(change).every((id) => texts.has(id))));
  const textOf = (id = '') => texts.get(id);
  const edits = Array.from(read, ({ path, before, after }): Edit => {
    const versions = sides.get(path)?.map(textOf) as Edit['sides'];
    return { path, before: textOf(before), after: textOf(after), sides: versions };
  });

  const flags = flagsFor(edits, words).sort((a, b) => Number(a.kind === 'changed') - Number(b.kind === 'changed'));
  const unread = changes.filter((change) => change.before && !read.has(change)).map(({ path }) => path);
  const rest = flags.slice(MOST_FLAGS);
  return [
    ...flags.slice(0, MOST_FLAGS),
    ...rest.slice(0, 1).map((flag) => ({ ...flag, text: flag.text + andMore(rest.length - 1, 'flags') })),
    ...unread.slice(0, 1).map(
      (file): Flag => ({
        file,
        kind: 'unread',
        text: `changed, but the repair is too large to read it${andMore(unread.length - 1, 'files')}`,
      }),
    ),
  ];
}

const andMore = (number: number, noun: string): string => (number > 0 ? ` (and ${number} more ${noun})` : '');
