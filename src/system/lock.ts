import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Database, isBusy, openDatabase } from './sqlite.ts';

export interface Lock {
  release(): void;
}

// A collected handle would give its lock up silently. So would reading the file through `fs`: never do that.
const held = new Set<Database>();

/** An exclusive lock that the operating system releases when its process dies. */
export function tryLock(file: string): Lock | undefined {
  // The driver's defensive mode ignores OFF, and would make a file for the journal.
  const database = attempt(file, 'PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
  if (!database) return undefined;
  held.add(database);
  return { release: () => void (held.delete(database) && database.close()) };
}

/** Waits for the lock: for ever, or for `patience` milliseconds. */
export async function lock(file: string): Promise<Lock>;
export async function lock(file: string, patience: number): Promise<Lock | undefined>;
export async function lock(file: string, patience = Infinity): Promise<Lock | undefined> {
  const deadline = performance.now() + patience;
  for (;;) {
    const taken = tryLock(file);
    if (taken || performance.now() >= deadline) return taken;
    // Uneven, so that two who collided do not collide again.
    await sleep(10 + Math.random() * 30);
  }
}

export async function withLock<T>(file: string, action: () => Promise<T>): Promise<T> {
  const taken = await lock(file);
  try {
    return await action();
  } finally {
    taken.release();
  }
}

export function isLocked(file: string): boolean {
  if (!existsSync(file)) return false;
  const database = attempt(file, 'SELECT count(*) FROM sqlite_schema');
  database?.close();
  return !database;
}

function attempt(file: string, statement: string): Database | undefined {
  const database = openDatabase(file, 0);
  try {
    database.exec(statement);
    return database;
  } catch (error) {
    database.close();
    if (isBusy(error)) return undefined;
    throw error;
  }
}
