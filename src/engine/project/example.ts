import { execFileSync } from 'node:child_process';
import { cpSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { stringify } from 'yaml';
import { git } from '../../git/git.ts';
import type { Settings } from '../../plan/plan.ts';

export const EXAMPLE = fileURLToPath(new URL('../../../examples/demo', import.meta.url));

/** A new repository with the example's project, and `cast` among its settings. */
export async function makeExample(root: string, cast: Settings): Promise<void> {
  cpSync(join(EXAMPLE, 'project'), root, { recursive: true });
  writeFileSync(
    join(root, 'slipway.yaml'),
    stringify({ setup: false, check: 'node --test', ...cast }, { lineWidth: 0 }),
  );

  const place = { root, anonymous: true };
  await git(place, ['init', '--initial-branch=main']);
  await git(place, ['add', '--force', '.']);
  await git(place, ['commit', '--no-gpg-sign', '--message=Start the project']);
  // Left uncommitted, as Spec Kit leaves them.
  cpSync(join(EXAMPLE, 'specs'), join(root, 'specs'), { recursive: true });
}

/** What Node prints for `args` in a copy of the branch. The checkout itself changes only on `accept`. */
export async function tryBranch(root: string, branch: string, args: string[]): Promise<string> {
  const copy = mkdtempSync(join(tmpdir(), 'slipway-demo-'));
  try {
    await git({ root }, ['clone', `--branch=${branch}`, '.', copy]);
    return execFileSync(process.execPath, args, { cwd: copy, encoding: 'utf8' });
  } finally {
    rmSync(copy, { recursive: true, force: true });
  }
}
