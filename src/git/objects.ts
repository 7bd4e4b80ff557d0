import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { git, gitList, literally, type Place, runGit } from './git.ts';

export interface Blob {
  mode: string;
  id: string;
}

const SUBMODULE = '160000';

export async function resolveCommit(place: Place, name: string): Promise<string | undefined> {
  return (
    (await git(place, ['rev-parse', '--quiet', '--verify', '--end-of-options', `${name}^{commit}`], { allow: [1] })) ||
    undefined
  );
}

export const treeOf = (place: Place, commit: string): Promise<string> => git(place, ['rev-parse', `${commit}^{tree}`]);

export async function isAncestor(place: Place, older: string, newer: string): Promise<boolean> {
  return (await runGit(place, ['merge-base', '--is-ancestor', older, newer], { allow: [1] })).code === 0;
}

/** A key that asks for its passphrase, with nobody there, would wait for good. */
const TIME_TO_SIGN = 60_000;

export function commitTree(
  place: Place,
  tree: string,
  parents: string[],
  message: string,
  signs = false,
): Promise<string> {
  const input = `${message.replaceAll('\0', '')}\n`;
  const args = [...(signs ? ['--gpg-sign'] : []), ...[...new Set(parents)].flatMap((parent) => ['-p', parent]), tree];
  return git(place, ['commit-tree', ...args], { input, timeout: signs ? TIME_TO_SIGN : undefined });
}

/** Merges without a working tree. Where there are conflicts, the tree holds their markers. */
export async function mergeTrees(
  place: Place,
  ours: string,
  theirs: string,
): Promise<{ tree: string; conflicts: string[] }> {
  const { code, stdout } = await runGit(
    place,
    ['merge-tree', '--write-tree', '--name-only', '--no-messages', '-z', ours, theirs],
    {
      allow: [1],
    },
  );
  const [tree, ...conflicts] = stdout.toString().split('\0').filter(Boolean);
  // Exit 1 also means a bad name, and some conflicts between renamed folders name no file.
  if (!tree)
    throw new Error(
      `git could not merge ${theirs} into ${ours}: one of them is missing from the repository. Restore it, or run the plan again from the run's branch.`,
    );
  return { tree, conflicts: code === 1 && conflicts.length === 0 ? ['.'] : conflicts };
}

export async function blobAt(place: Place, tree: string, path: string): Promise<Blob | undefined> {
  const entry = await entryAt(place, tree, path);
  return entry?.mode === SUBMODULE ? undefined : entry;
}

/** A file, or the commit of a submodule. */
export async function entryAt(place: Place, tree: string, path: string): Promise<Blob | undefined> {
  const [entry] = await gitList(place, ['ls-tree', '-z', tree, '--', literally(path)]);
  const [, mode, id] = /^(\d+) (?:blob|commit) (\w+)\t/.exec(entry ?? '') ?? [];
  return mode && id ? { mode, id } : undefined;
}

export async function readBlob(place: Place, { id }: Blob): Promise<Buffer> {
  return (await runGit(place, ['cat-file', 'blob', id])).stdout;
}

/** With `path`, line ends are converted as for a file there. */
export async function writeBlob(place: Place, content: Buffer, mode = '100644', path?: string): Promise<Blob> {
  const as = path === undefined ? [] : [`--path=${path}`];
  return { mode, id: await git(place, ['hash-object', '-w', '--stdin', ...as], { input: content }) };
}

/** `tree` with these files replaced. One without a blob is removed. */
export function withBlobs(
  place: Place,
  tree: string,
  files: [path: string, blob: Blob | undefined][],
): Promise<string> {
  const absent = { mode: '0', id: '0'.repeat(tree.length) };
  const input = files.map(([path, { mode, id } = absent]) => `${mode} ${id}\t${path}\0`).join('');
  return editTree(place, tree, ['update-index', '-z', '--index-info'], input);
}

/** `tree` with one file as `source` has it. Mostly it has that already, and then no index is built. */
export async function withFileOf(place: Place, tree: string, path: string, source: string): Promise<string> {
  const [present, wanted] = await Promise.all([blobAt(place, tree, path), blobAt(place, source, path)]);
  return present?.id === wanted?.id && present?.mode === wanted?.mode ? tree : withBlobs(place, tree, [[path, wanted]]);
}

/** `tree` with these files as they are in the working tree now. The real index is not touched. */
export function withWorkingFiles(place: Place, tree: string, paths: string[]): Promise<string> {
  const input = paths.map((path) => `${path}\0`).join('');
  return editTree(place, tree, ['update-index', '--add', '--remove', '--replace', '-z', '--stdin'], input);
}

/** What a commit changes from its parent, binary files included. */
export async function patchOf(place: Place, commit: string): Promise<Buffer> {
  return (await runGit(place, ['diff-tree', '-r', '--binary', '--full-index', '--no-commit-id', commit])).stdout;
}

/** A child of `parent` with the patch applied. Throws when it does not apply. */
export async function commitWithPatch(place: Place, parent: string, patch: Buffer, message: string): Promise<string> {
  const tree = await editTree(place, parent, ['apply', '--cached', '--3way', '--whitespace=nowarn'], patch);
  return commitTree(place, tree, [parent], message);
}

async function editTree(place: Place, tree: string, edit: string[], input: string | Buffer): Promise<string> {
  const folder = mkdtempSync(join(tmpdir(), 'slipway-index-'));
  try {
    const env = { GIT_INDEX_FILE: join(folder, 'index') };
    await git(place, ['read-tree', tree], { env });
    await git(place, edit, { env, input });
    return await git(place, ['write-tree'], { env });
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

export function changedFiles(place: Place, from: string, to: string): Promise<string[]> {
  return gitList(place, ['diff-tree', '-r', '-z', '--name-only', '--no-renames', from, to]);
}

export async function addedLines(place: Place, from: string, to: string, path: string): Promise<string[]> {
  const indicator = '--output-indicator-new=\u0001';
  const patch = await git(place, [
    'diff-tree',
    '-r',
    '-p',
    '--text',
    '-U0',
    indicator,
    from,
    to,
    '--',
    literally(path),
  ]);
  return patch.split('\n').flatMap((line) => (line.startsWith('\u0001') ? line.slice(1) : []));
}
