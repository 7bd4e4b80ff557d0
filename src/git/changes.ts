import { git, gitList, type Place, runGit } from './git.ts';

/** A file that differs between two trees, with the ids of its two blobs. A side that lacks it has none. */
export interface Change {
  path: string;
  before?: string;
  after?: string;
}

/** A renamed file is two of them. */
export async function changesBetween(place: Place, from: string, to: string): Promise<Change[]> {
  const fields = await gitList(place, ['diff-tree', '-r', '-z', '--no-renames', from, to]);
  const blob = (mode = '', id?: string) => (mode.startsWith('100') ? id : undefined);
  return fields.flatMap((path, index) => {
    if (index % 2 === 0) return [];
    const [oldMode, newMode, oldId, newId] = fields[index - 1]?.slice(1).split(' ') ?? [];
    return { path, before: blob(oldMode, oldId), after: blob(newMode, newId) };
  });
}

/** The texts of these blobs, taken in order for as long as there is room. The others are left out. */
export async function readTexts(
  place: Place,
  ids: string[],
  bytes: { each: number; all: number },
): Promise<Map<string, string>> {
  const lines = (names: string[]) => ({ input: names.map((name) => `${name}\n`).join('') });
  const distinct = [...new Set(ids)];
  const sizes = (await git(place, ['cat-file', '--batch-check=%(objectsize)'], lines(distinct))).split('\n');
  let room = bytes.all;
  const taken = distinct.flatMap((id, index) => {
    const size = Number(sizes[index]);
    if (!(size <= Math.min(bytes.each, room))) return [];
    room -= size;
    return { id, size };
  });

  const { stdout } = await runGit(place, ['cat-file', '--batch'], lines(taken.map(({ id }) => id)));
  const texts = new Map<string, string>();
  let at = 0;
  for (const { id, size } of taken) {
    const start = stdout.indexOf('\n', at) + 1;
    texts.set(id, stdout.toString('utf8', start, start + size));
    at = start + size + 1;
  }
  return texts;
}
