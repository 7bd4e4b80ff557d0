import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Place } from '../git/git.ts';
import { borrowSubmodules } from '../git/submodules.ts';
import { addWorktree, checkOut, existingWorktree } from '../git/worktree.ts';
import { readJson, writeJson } from '../system/files.ts';
import type { Bench } from './job.ts';
import { keptProducts } from './setup.ts';

export const checkoutOf = (bench: Pick<Bench, 'checkout' | 'repository'>): string =>
  bench.checkout ?? bench.repository.root;

const tenantFile = (worktree: Place) => join(worktree.gitDir ?? '', 'slipway-tenant.json');

/** A pooled worktree that shows `commit`, with the copied files and whatever setup has made there before. */
export async function takeBench(bench: Bench, commit: string): Promise<Place> {
  // One that an agent has left beyond repair holds nothing unsaved, so it is simply made anew.
  const worktree = (await reuse(bench, commit).catch(() => undefined)) ?? (await create(bench, commit));
  if (bench.tenant !== tenantOf(worktree)) writeJson(tenantFile(worktree), { tenant: bench.tenant });
  for (const file of bench.copy) {
    const original = join(checkoutOf(bench), file);
    if (existsSync(original)) cpSync(original, join(worktree.root, file), { recursive: true, dereference: true });
  }
  return worktree;
}

const tenantOf = (worktree: Place) => readJson<{ tenant?: string }>(tenantFile(worktree))?.tenant;

async function reuse(bench: Bench, commit: string): Promise<Place | undefined> {
  const worktree = existingWorktree(bench);
  // A checkout does not move submodules, and a stale one would be committed as the next task's change.
  if (!worktree || existsSync(join(bench.path, '.gitmodules'))) return undefined;
  await checkOut(
    worktree,
    commit,
    keptProducts(worktree),
    bench.tenant !== undefined && bench.tenant === tenantOf(worktree),
  );
  return worktree;
}

async function create(bench: Bench, commit: string): Promise<Place> {
  const worktree = await addWorktree(bench, commit);
  await checkOut(worktree, commit, []);
  if (!bench.setup?.command.includes('submodule')) await borrowSubmodules(worktree, checkoutOf(bench));
  return worktree;
}
