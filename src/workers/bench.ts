import { createHash } from 'node:crypto';
import { cpSync, existsSync, lstatSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { git, type Place } from '../git/git.ts';
import { addWorktree, checkOut, existingWorktree, snapshot, untrackedFiles, untrackedPaths } from '../git/worktree.ts';
import { formatDuration } from '../system/duration.ts';
import { readJson, writeJson } from '../system/files.ts';
import type { Bench } from './job.ts';
import { runProcess, type Shift, shellLine, withDeadline } from './process.ts';

/** A setup or check that did not pass. */
export interface Failure {
  step: 'setup' | 'check';
  command: string;
  code: number | null;
  reason: string;
  /** The end of what it printed. */
  output: string;
}

/** What `setup` did in a worktree. It is kept with git's record of that worktree, and goes with it. */
interface Stamp {
  /** The fingerprint of its inputs, if it passed. */
  inputs?: string;
  at: number;
  /** Its products, which outlast a change of task. */
  kept: string[];
  /** Those of them that git does not ignore. */
  stray: string[];
}

const EVIDENCE_KEPT = 12_000;

const stampFile = (worktree: Place) => join(worktree.gitDir ?? '', 'slipway-setup.json');
const tenantFile = (worktree: Place) => join(worktree.gitDir ?? '', 'slipway-tenant.json');
const stampOf = (worktree: Place) => readJson<Stamp>(stampFile(worktree));

/** Brings a pooled worktree to `commit`. Setup runs only when its inputs differ from the last time. */
export async function prepareBench(
  shift: Shift,
  bench: Bench,
  commit: string,
): Promise<{ worktree: Place; failure?: Failure }> {
  const worktree = (await reuse(bench, commit).catch(() => undefined)) ?? (await create(bench, commit));
  if (bench.tenant !== (readJson(tenantFile(worktree)) ?? undefined))
    writeJson(tenantFile(worktree), bench.tenant ?? null);
  for (const file of bench.copy) {
    const original = join(bench.repository.root, file);
    if (existsSync(original)) cpSync(original, join(worktree.root, file), { recursive: true, dereference: true });
  }
  const inputs = await fingerprint(worktree, bench);
  if (!bench.setup || stampOf(worktree)?.inputs === inputs) return { worktree };

  rmSync(stampFile(worktree), { force: true });
  const failure = await runStep(shift, bench, 'setup', bench.setup.command);
  // What is checked and committed is the tree in git, not a lock file that setup rewrote.
  await git(worktree, ['reset', '--quiet', '--hard', commit]);
  const [kept, stray] = await Promise.all([untrackedPaths(worktree), untrackedFiles(worktree)]);
  writeJson(stampFile(worktree), { inputs: failure ? undefined : inputs, at: Date.now(), kept, stray } satisfies Stamp);
  return { worktree, failure };
}

async function reuse(bench: Bench, commit: string): Promise<Place | undefined> {
  const worktree = existingWorktree(bench);
  if (!worktree) return undefined;
  const isOwn = bench.tenant !== undefined && readJson(tenantFile(worktree)) === bench.tenant;
  await checkOut(worktree, commit, stampOf(worktree)?.kept ?? [], isOwn);
  return worktree;
}

async function create(bench: Bench, commit: string): Promise<Place> {
  const worktree = await addWorktree(bench, commit);
  await checkOut(worktree, commit, []);
  return worktree;
}

async function fingerprint(worktree: Place, { setup }: Bench): Promise<string | undefined> {
  if (!setup) return undefined;
  const globs = setup.inputs.map((glob) => `:(glob)${glob}`);
  const files = globs.length > 0 ? await git(worktree, ['ls-files', '--stage', '--', ...globs]) : '';
  return createHash('sha256').update(files).digest('hex');
}

/** The tree of a task's work: all that is in the worktree, but for copied files and what setup made. */
export async function snapshotBench({ files }: Shift, bench: Bench): Promise<string> {
  const worktree = existingWorktree(bench);
  if (!worktree) throw new Error('its worktree is gone');
  const stamp = stampOf(worktree);
  const isUntouched = (file: string) =>
    Math.floor(lstatSync(join(worktree.root, file), { throwIfNoEntry: false })?.mtimeMs ?? Infinity) <=
    (stamp?.at ?? 0);
  const tree = await snapshot(worktree, [...bench.copy, ...(stamp?.stray.filter(isUntouched) ?? [])], files.rescued);
  // An agent that changed setup's inputs may have changed its products too.
  if (stamp?.inputs && stamp.inputs !== (await fingerprint(worktree, bench)))
    writeJson(stampFile(worktree), { ...stamp, inputs: undefined });
  return tree;
}

export async function runStep(
  shift: Shift,
  bench: Bench,
  step: Failure['step'],
  command: string,
): Promise<Failure | undefined> {
  shift.log({ type: 'tool', text: `${step}: ${command}` });
  let output = '';
  const take = (text: string) => {
    output = `${output}${stripVTControlCharacters(text.slice(-EVIDENCE_KEPT))}\n`.slice(-EVIDENCE_KEPT);
    shift.log({ type: 'output', text });
  };
  const { result: exit, expired } = await withDeadline(shift, bench.timeout, ({ signal }) =>
    runProcess(shift, { argv: shellLine(command), cwd: bench.path, signal, onStdout: take, onStderr: take }),
  );
  if (exit.code === 0) return undefined;
  shift.stop.throwIfAborted();
  const ending = exit.signal ? `was ended by ${exit.signal}` : `exited ${exit.code}`;
  const reason = `the ${step} (${command}) ${expired ? `was still running after ${formatDuration(bench.timeout)}` : ending}`;
  shift.log({ type: 'notice', text: reason });
  return { step, command, code: exit.code, reason, output: output.trimEnd() };
}

/** A failure in a few lines, for a reason that has no log beside it. */
export const withLastLines = ({ reason, output }: Failure): string =>
  [
    reason,
    ...output
      .split('\n')
      .filter((line) => line.trim())
      .slice(-6),
  ]
    .join('\n')
    .slice(0, 1500);
