import {
  chmodSync,
  closeSync,
  existsSync,
  fstatSync,
  lstatSync,
  openSync,
  readdirSync,
  readFileSync,
  readSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';

/** Readers see the whole file or none of it, also after a crash. */
export function writeWhole(file: string, content: string, mode?: number): void {
  const draft = `${file}.${process.pid}`;
  writeFileSync(draft, content, { flush: true, mode });
  renameSync(draft, file);
}

export const writeJson = (file: string, value: unknown): void => writeWhole(file, JSON.stringify(value));

/** For files that Slipway wrote itself. */
export function readJson<T>(file: string): T | undefined {
  return existsSync(file) ? (JSON.parse(readFileSync(file, 'utf8')) as T) : undefined;
}

/** The bytes from `offset` on; a negative one counts from the end. A missing file has none. */
export function readFrom(file: string, offset: number): Buffer {
  if (!existsSync(file)) return Buffer.alloc(0);
  const descriptor = openSync(file, 'r');
  try {
    const { size } = fstatSync(descriptor);
    const start = offset < 0 ? Math.max(0, size + offset) : Math.min(offset, size);
    const bytes = Buffer.alloc(size - start);
    return bytes.subarray(0, readSync(descriptor, bytes, 0, bytes.length, start));
  } finally {
    closeSync(descriptor);
  }
}

/** A missing folder has none. */
export const namesIn = (folder: string): string[] => (existsSync(folder) ? readdirSync(folder) : []);

/** A link to one is none. */
export const isFolder = (path: string): boolean => lstatSync(path, { throwIfNoEntry: false })?.isDirectory() === true;

/** Follows no link. Some tools, such as Go, make their folders read-only. */
export function removeFolder(path: string): void {
  try {
    rmSync(path, { recursive: true, force: true });
  } catch {
    makeWritable(path);
    rmSync(path, { recursive: true, force: true });
  }
}

/** The same for one of many files. Deleting them waits for the disk, so several go at once. */
export async function removeLargeFolder(path: string): Promise<void> {
  await rm(path, { recursive: true, force: true }).catch(() => removeFolder(path));
}

function makeWritable(path: string): void {
  if (!isFolder(path)) return;
  try {
    chmodSync(path, 0o700);
    for (const name of readdirSync(path)) makeWritable(join(path, name));
  } catch (error) {
    // A removal that has failed may still be at work on other folders.
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
  }
}
