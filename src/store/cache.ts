import { type Database, openDatabase } from '../system/sqlite.ts';

const FORMAT_VERSION = 1;
const MOST_ENTRIES = 20_000;
const LONGEST_KEPT = 90 * 24 * 3_600_000;

const TABLES = `
  CREATE TABLE IF NOT EXISTS entries (
    key TEXT PRIMARY KEY, slot TEXT NOT NULL, at INTEGER NOT NULL, entry TEXT NOT NULL, patch BLOB) STRICT;
  CREATE INDEX IF NOT EXISTS by_slot ON entries (slot, at);
  CREATE INDEX IF NOT EXISTS by_age ON entries (at);
  PRAGMA user_version = ${FORMAT_VERSION};`;

export interface Cached<Entry> {
  at: number;
  entry: Entry;
  patch?: Uint8Array;
}

/** What a project's tasks came to in earlier runs. A slot is one task, and has an entry for each key that it ran with. */
export class CacheStore<Entry> {
  readonly #database: Database;

  constructor(file: string) {
    this.#database = openDatabase(file, 30_000);
    const { user_version: version } = this.#database.prepare('PRAGMA user_version').get();
    if (version > FORMAT_VERSION) {
      this.close();
      throw new Error(`${file} was written by a newer release of Slipway. Upgrade, or delete it.`);
    }
    if (version < FORMAT_VERSION) this.#database.exec(TABLES);
  }

  /** The entry with this key, or else the slot's latest. */
  closest(slot: string, key: string): Cached<Entry> | undefined {
    const query = 'SELECT at, entry, patch FROM entries WHERE slot = ? ORDER BY key = ? DESC, at DESC LIMIT 1';
    const row = this.#database.prepare(query).get(slot, key);
    return row && { at: row.at, entry: JSON.parse(row.entry), patch: row.patch ?? undefined };
  }

  put(slot: string, key: string, { at, entry, patch }: Cached<Entry>): void {
    this.#database
      .prepare('INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?, ?)')
      .run(key, slot, at, JSON.stringify(entry), patch ?? null);
    this.#database
      .prepare(
        'DELETE FROM entries WHERE at < max(?, coalesce((SELECT at FROM entries ORDER BY at DESC LIMIT 1 OFFSET ?), 0))',
      )
      .run(at - LONGEST_KEPT, MOST_ENTRIES);
  }

  close(): void {
    this.#database.close();
  }
}
