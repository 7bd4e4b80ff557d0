import { existsSync } from 'node:fs';
import { basename, join, relative, resolve } from 'node:path';
import { distance } from 'fastest-levenshtein';
import { git } from '../../git/git.ts';
import type { Project } from './home.ts';

const MOST_OFFERED = 3;

/** For a path that leads nowhere: the repository's files of that name, as they would be typed, the likeliest first. */
export async function namesakesOf({ checkout, cwd }: Project, path: string): Promise<string[]> {
  if (!checkout || existsSync(resolve(cwd, path))) return [];
  const files = await git(checkout, ['ls-files', '-z', '--cached', '--others', '--exclude-standard']);
  return (
    files
      .split('\0')
      .filter((file) => basename(file) === basename(path) && existsSync(join(checkout.root, file)))
      // Among numbered features that are as near, the latest.
      .sort((a, b) => distance(path, a) - distance(path, b) || b.localeCompare(a))
      .slice(0, MOST_OFFERED)
      .map((file) => relative(cwd, join(checkout.root, file)))
  );
}
