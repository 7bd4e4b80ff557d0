import { setTimeout as sleep } from 'node:timers/promises';
import { effects } from '../../core/effects.ts';
import { DiskFullError, fullDisk, requireRoom } from '../../system/disk.ts';
import { isLocked } from '../../system/lock.ts';
import { jobFiles, stopJob } from '../../workers/folder.ts';
import { POLL, type Run } from '../run/index.ts';
import { folderOf } from './effects.ts';

const disksOf = ({ layout, record }: Run): string[] => [layout.folder, record.landing?.repository.root ?? record.cwd];

export const requireDisks = (run: Run): void => requireRoom(disksOf(run));

/** Whatever has gone wrong on a full disk is put down to that. Nothing of it is journaled, and the agents are stopped. */
export async function windUpIfFull(run: Run, error: Error): Promise<Error> {
  const isRefusedWrite = /ENOSPC|EDQUOT|disk is full/.test(error.message);
  const disk = fullDisk(disksOf(run)) ?? (isRefusedWrite ? run.layout.folder : undefined);
  if (!disk && !(error instanceof DiskFullError)) return error;
  const folders = effects(run.state)
    .flatMap((effect) => folderOf(run, effect) ?? [])
    .filter((folder) => isLocked(jobFiles(folder).lock));
  await Promise.allSettled(folders.map(async (folder) => stopJob(folder)));
  for (const folder of folders) while (isLocked(jobFiles(folder).lock)) await sleep(POLL);
  return disk ? new DiskFullError(disk) : error;
}
