import { createHash } from 'node:crypto';
import { createReadStream, statSync } from 'node:fs';
import { posix, resolve } from 'node:path';
import picomatch from 'picomatch';
import { gitList, type Place } from '../../git/git.ts';
import { resolveCommit } from '../../git/objects.ts';
import { digest } from '../../system/digest.ts';

/** The files that a task sees: a folder on disk, or a commit's. */
export type View = { folder: string } | { repository: Place; commit: string; folder: string };

/** What `git:REF`, `glob:PATTERN`, `file:PATH` or `env:NAME` stands for now. */
export async function fingerprint(written: string, view: View): Promise<string> {
  const kind = written.slice(0, written.indexOf(':'));
  const name = written.slice(kind.length + 1);
  if (kind === 'env') return digest(process.env[name]);
  if (kind === 'git') {
    const commit = await resolveCommit('repository' in view ? view.repository : { root: view.folder }, name);
    if (!commit) throw new Error(`git knows no ${name}`);
    return commit;
  }
  if ('commit' in view) {
    const wanted = posix.join(view.folder, name).replace(/\/$/, '');
    const matches =
      kind === 'glob'
        ? picomatch(wanted, { dot: true })
        : (path: string) => wanted === '.' || `${path}/`.startsWith(`${wanted}/`);
    return digest(
      nonEmpty(await committedFiles(view.repository, view.commit, matches), `${written} names no committed file`),
    );
  }
  const isFolder = statSync(resolve(view.folder, name), { throwIfNoEntry: false })?.isDirectory();
  if (kind === 'file' && !isFolder) return contentOf(resolve(view.folder, name));

  const { glob } = await import('tinyglobby');
  const cwd = kind === 'file' ? resolve(view.folder, name) : view.folder;
  const contents: string[][] = [];
  for (const path of (await glob(kind === 'file' ? '**' : name, { cwd, dot: true, ignore: '**/.git/**' })).sort()) {
    contents.push([path, await contentOf(resolve(cwd, path))]);
  }
  return digest(kind === 'glob' ? nonEmpty(contents, `${written} matches no file`) : contents);
}

/** One that names nothing is most likely mistyped, and would never change. */
function nonEmpty<T>(files: T[], fault: string): T[] {
  if (files.length === 0) throw new Error(fault);
  return files;
}

export async function committedFiles(
  place: Place,
  commit: string,
  matches: (path: string) => boolean,
): Promise<string[]> {
  const entries = await gitList(place, ['ls-tree', '-rz', '--full-tree', commit]);
  return entries.filter((entry) => matches(entry.slice(entry.indexOf('\t') + 1)));
}

export async function contentOf(file: string): Promise<string> {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return 'absent';
  const hash = createHash('sha256');
  for await (const chunk of createReadStream(file)) hash.update(chunk);
  return hash.digest('hex');
}
