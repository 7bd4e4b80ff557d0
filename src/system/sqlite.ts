import { DatabaseSync, type DatabaseSyncInstance } from '@photostructure/sqlite';

export type Database = DatabaseSyncInstance;

/** `patience` is how long a statement waits for another process's lock, in milliseconds. */
export const openDatabase = (file: string, patience: number): Database => new DatabaseSync(file, { timeout: patience });

export const isBusy = (error: unknown): boolean => /database is locked/.test((error as Error).message);
