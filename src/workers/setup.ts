import { hash } from 'node:crypto';
import { lstatSync, readFileSync, readlinkSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { git, type Place } from '../git/git.ts';
import { removeUntracked, untrackedEntries, untrackedPaths } from '../git/worktree.ts';
import { readJson, writeJson } from '../system/files.ts';
import type { Bench } from './job.ts';
import type { Shift } from './process.ts';
import { type Failure, runStep } from './step.ts';

/** What `setup` made in a worktree. It is kept with git's record of that worktree, and goes with it. */
interface Stamp {
  /** The fingerprint of its inputs, for as long as its products can be trusted. */
  inputs?: string;
  /** Its products in few paths, and those of them that outlast a change of task. */
  made: string[];
  kept: string[];
  /** The same in detail: folders that were ignored, and other files by their content. */
  folders: string[];
  files: [path: string, digest: string][];
}

/** A setup that makes one of these, as an npm `prepare` script does, has read the sources too. */
const BUILD_OUTPUT = /(^|\/)(_?build|dist|gen|generated|lib|out)\/(?!.*(node_modules|__pycache__))/;

const stampFile = (worktree: Place) => join(worktree.gitDir ?? '', 'slipway-setup.json');
const stampOf = (worktree: Place) => readJson<Stamp>(stampFile(worktree));
const sha256 = (content: string | Buffer) => hash('sha256', content);
const statOf = ({ root }: Place, path: string) => lstatSync(join(root, path), { throwIfNoEntry: false });

export const keptProducts = (worktree: Place): string[] => stampOf(worktree)?.kept ?? [];

/** Runs the setup, unless its inputs are as they were the last time and its products are still there. */
export async function setUp(shift: Shift, bench: Bench, worktree: Place): Promise<Failure | undefined> {
  const { setup } = bench;
  if (!setup) return undefined;
  const inputs = await fingerprint(worktree, setup.inputs);
  const stamp = stampOf(worktree);
  if (stamp?.inputs === inputs && stamp.kept.every((path) => statOf(worktree, path))) return undefined;

  // On top of its old products, a setup that only adds would hide a dependency that a task has removed.
  await removeUntracked(worktree, stamp?.made ?? [], bench.copy);
  rmSync(stampFile(worktree), { force: true });
  const look = () => Promise.all([untrackedPaths(worktree), untrackedEntries(worktree)]);
  const [pathsBefore, entriesBefore] = await look();
  const hasTenantFiles = entriesBefore.some((entry) => !bench.copy.some((copied) => copied.startsWith(entry)));
  const notSetups = new Set(hasTenantFiles ? [...pathsBefore, ...entriesBefore] : []);

  const failure = await runStep(shift, bench, 'setup', setup.command);
  // What is checked and committed is the tree in git, not a lock file that setup rewrote.
  await git(worktree, ['checkout-index', '--all', '--force', '--index']);
  const [made = [], entries = []] = (await look()).map((paths) => paths.filter((path) => !notSetups.has(path)));
  const kept = setup.inputsAreGuessed ? made.filter((path) => !BUILD_OUTPUT.test(path)) : made;
  writeJson(stampFile(worktree), {
    inputs: failure || hasTenantFiles || kept.length < made.length ? undefined : inputs,
    made,
    kept,
    folders: entries.filter((path) => path.endsWith('/')),
    files: entries.filter((path) => !path.endsWith('/')).map((path) => [path, digest(worktree, path)]),
  } satisfies Stamp);
  return failure;
}

/** Tells whether a new file is setup's, and not the task's. */
export function productTest(worktree: Place): (path: string) => boolean {
  const { folders = [], files } = stampOf(worktree) ?? {};
  const digests = new Map(files);
  return (path) =>
    folders.some((folder) => `${path}/`.startsWith(folder)) ||
    (digests.has(path) && digests.get(path) === digest(worktree, path));
}

/** An agent that changed setup's inputs may have changed its products too. */
export async function distrustIfChanged({ setup }: Bench, worktree: Place): Promise<void> {
  const stamp = stampOf(worktree);
  if (!setup || !stamp?.inputs || stamp.inputs === (await fingerprint(worktree, setup.inputs))) return;
  writeJson(stampFile(worktree), { ...stamp, inputs: undefined });
}

async function fingerprint(worktree: Place, globs: string[]): Promise<string> {
  return sha256(
    globs.length > 0
      ? await git(worktree, ['ls-files', '--stage', '--', ...globs.map((glob) => `:(glob)${glob}`)])
      : '',
  );
}

function digest(worktree: Place, path: string): string {
  const stat = statOf(worktree, path);
  const file = join(worktree.root, path);
  return sha256(stat?.isSymbolicLink() ? readlinkSync(file) : stat?.isFile() ? readFileSync(file) : '');
}
