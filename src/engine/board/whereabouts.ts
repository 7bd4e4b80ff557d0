import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { RefusalError } from '../errors.ts';
import { findProject } from '../project/home.ts';
import type { Run } from '../run/index.ts';
import type { RunRecord } from '../run/record.ts';

/** A run outlives its project, which may have been moved or deleted since. */
export const isOrphan = ({ cwd, landing }: RunRecord): boolean => !existsSync(landing?.repository.commonDir ?? cwd);

export const whyOrphan = ({ cwd, landing }: RunRecord): string =>
  `This run's project is no longer at ${landing?.repository.root ?? cwd}. Put it back there for the run to go on or show its changes.`;

/** A folder in which a command finds this run, and not another project's of the same id. */
export async function folderFor({ record, layout }: Run): Promise<string> {
  const repository = record.landing?.repository;
  // It may have started in a linked worktree that has since been removed.
  for (const folder of [record.cwd, ...(repository ? [repository.root, dirname(repository.commonDir)] : [])])
    if (existsSync(folder) && (await findProject(folder)).folder === dirname(dirname(layout.folder))) return folder;
  throw new RefusalError(whyOrphan(record));
}
