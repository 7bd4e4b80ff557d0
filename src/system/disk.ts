import { existsSync, statfsSync } from 'node:fs';
import { tmpdir } from 'node:os';

/** With less than this, work stops while it can still be saved. */
const LEAST_BYTES = 16 << 20;
const LEAST_FILES = 100;

export class DiskFullError extends Error {
  constructor(folder: string) {
    super(`The disk that holds ${folder} is full, so the run is stopped. Make room, and then: slipway resume`);
  }
}

/** The first of these folders, or the temporary one, whose disk is as good as full. */
export const fullDisk = (folders: string[]): string | undefined => [...new Set(folders), tmpdir()].find(isFull);

export function requireRoom(folders: string[]): void {
  const full = fullDisk(folders);
  if (full) throw new DiskFullError(full);
}

/** A file system that has no fixed size gives its totals as 0. */
function isFull(folder: string): boolean {
  if (!existsSync(folder)) return false;
  const { blocks, bavail, bsize, files, ffree } = statfsSync(folder);
  return (blocks > 0 && bavail * bsize < LEAST_BYTES) || (files > 0 && ffree < LEAST_FILES);
}
