import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Event, Input, Refusal } from '../core/events.ts';
import { type Database, openDatabase } from '../system/sqlite.ts';
import { decoded, encoded } from './entries.ts';

/** Raise it with every change to the tables, the events or a run's record, and add a migration. */
const FORMAT_VERSION = 7;

const TABLES = `
  CREATE TABLE run (record TEXT NOT NULL) STRICT;
  CREATE TABLE entries (seq INTEGER PRIMARY KEY, at INTEGER NOT NULL, events TEXT NOT NULL) STRICT;
  CREATE TABLE mail (id INTEGER PRIMARY KEY, input TEXT NOT NULL, reply TEXT) STRICT;
  CREATE INDEX unanswered ON mail (id) WHERE reply IS NULL;
  PRAGMA user_version = ${FORMAT_VERSION};`;

/** One transaction. */
export interface Entry {
  seq: number;
  at: number;
  events: Event[];
}

export type Reply = { accepted: true } | Refusal;

/** The journal is damaged, or of a newer format. It has not been written to. */
export class UnreadableError extends Error {}

const DAMAGE = /malformed|not a database|no such (table|column)|JSON|Broken invariant/;

/** One run's durable history, and the mail that other processes leave for its coordinator. */
export class Journal<RunRecord> {
  readonly #database: Database;
  readonly #statements = new Map<string, ReturnType<Database['prepare']>>();
  #isSound = false;

  constructor(readonly file: string) {
    this.#database = openDatabase(file, 30_000);
    if (this.reading(() => this.#version) > FORMAT_VERSION) {
      this.close();
      throw new UnreadableError(`${file} was written by a newer release of Slipway. Upgrade to open it.`);
    }
    // A WAL file reopens as NORMAL, which can lose the last commits to a power cut.
    this.#database.exec('PRAGMA synchronous = FULL');
  }

  /** Runs what reads the journal, and tells of damage in plain words. */
  reading<T>(read: () => T): T {
    try {
      return read();
    } catch (error) {
      const { message } = error as Error;
      throw error instanceof UnreadableError || !(error instanceof TypeError || DAMAGE.test(message))
        ? error
        : this.#damaged(message);
    }
  }

  /** A run exists from this commit on, and not at all before it. */
  create(record: RunRecord, at: number, events: Event[]): void {
    this.#database.exec('PRAGMA journal_mode = WAL');
    this.#transaction(() => {
      this.#database.exec(TABLES);
      this.#sql('INSERT INTO run VALUES (?)').run(JSON.stringify(record));
      this.#insert(at, events);
    });
  }

  record(): RunRecord | undefined {
    if (this.#version > 0) return this.reading(() => JSON.parse(this.#sql('SELECT record FROM run').get().record));
    // Looked at in this order, a run that is being made is not taken for one whose journal was emptied.
    if (existsSync(join(dirname(this.file), 'tasks')) && this.#version === 0) throw this.#damaged('it is empty');
    return undefined;
  }

  /** Returns the entry's number once it is on disk. */
  append(at: number, events: Event[], replies: ReadonlyMap<number, Reply>): number | undefined {
    this.#requireSound();
    return this.#transaction(() => {
      for (const [id, reply] of replies)
        this.#sql('UPDATE mail SET reply = ? WHERE id = ?').run(JSON.stringify(reply), id);
      // Each format only adds to the one before, so an older journal is migrated by saying so, which shuts older releases out.
      if (this.#version < FORMAT_VERSION) this.#database.exec(`PRAGMA user_version = ${FORMAT_VERSION}`);
      return events.length > 0 ? this.#insert(at, events) : undefined;
    });
  }

  *entriesAfter(last: number): Generator<Entry> {
    const query = 'SELECT seq, at, events FROM entries WHERE seq > ? ORDER BY seq LIMIT 1000';
    let read = last;
    const page = () => this.reading(() => this.#sql(query).all(read));
    for (let rows = page(); rows.length > 0; rows = page()) {
      for (const { seq, at, events } of rows) {
        if (seq !== ++read) throw this.#damaged(`entry ${read} is missing`);
        yield { seq, at, events: this.reading(() => decoded(events)) };
      }
    }
  }

  get lastEntry(): number {
    return this.reading(() => this.#sql('SELECT max(seq) AS seq FROM entries').get().seq);
  }

  /** The version that it is stored in. Its coordinator may be of a release that knows no later one. */
  get format(): number {
    return this.#version;
  }

  post(input: Input): number {
    this.#requireSound();
    return Number(this.#sql('INSERT INTO mail (input) VALUES (?)').run(JSON.stringify(input)).lastInsertRowid);
  }

  unanswered(): { id: number; input: Input }[] {
    const rows = this.#sql('SELECT id, input FROM mail WHERE reply IS NULL ORDER BY id').all();
    return rows.map(({ id, input }) => ({ id, input: JSON.parse(input) }));
  }

  reply(id: number): Reply | undefined {
    return JSON.parse(this.#sql('SELECT reply FROM mail WHERE id = ?').get(id).reply) ?? undefined;
  }

  close(): void {
    if (this.#database.isOpen) this.#database.close();
  }

  /** Before the first write, which would make the damage worse. */
  #requireSound(): void {
    if (this.#isSound) return;
    const { quick_check: finding } = this.reading(() => this.#sql('PRAGMA quick_check(1)').get());
    if (finding !== 'ok') throw this.#damaged(finding);
    this.#isSound = true;
  }

  #damaged(sign: string): UnreadableError {
    return new UnreadableError(
      `${this.file} is damaged (${sign}), and is left as it is. The run's branch and its refs under refs/slipway/ still hold the work. ` +
        'Restore the file, or move its folder away and run the plan again from that branch.',
    );
  }

  get #version(): number {
    return this.#sql('PRAGMA user_version').get().user_version;
  }

  #insert(at: number, events: Event[]): number {
    const { lastInsertRowid } = this.#sql('INSERT INTO entries (at, events) VALUES (?, ?)').run(at, encoded(events));
    return Number(lastInsertRowid);
  }

  #sql(text: string): ReturnType<Database['prepare']> {
    const statement = this.#statements.get(text) ?? this.#database.prepare(text);
    this.#statements.set(text, statement);
    return statement;
  }

  #transaction<T>(write: () => T): T {
    this.#database.exec('BEGIN IMMEDIATE');
    try {
      const result = write();
      this.#database.exec('COMMIT');
      return result;
    } catch (error) {
      if (this.#database.isTransaction) this.#database.exec('ROLLBACK');
      throw error;
    }
  }
}
