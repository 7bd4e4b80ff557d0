import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { Journal } from '../../src/store/journal.ts';
import { isLocked, tryLock } from '../../src/system/lock.ts';
import { openDatabase } from '../../src/system/sqlite.ts';
import { makeWorld, writeFiles } from '../support/world.ts';

// The real function, watched for the connections that it opens.
vi.mock('../../src/system/sqlite.ts', { spy: true });

const FIXTURES = new URL('fixtures/', import.meta.url);
const scratch = (name) => join(makeWorld({}, { git: false }).root, name);

function sql(file, statements) {
  const database = openDatabase(file, 0);
  database.exec(statements);
  database.close();
}

test('what one connection commits, another reads in order, whatever characters it holds', () => {
  const file = scratch('journal.db');
  const [writer, reader] = [new Journal(file), new Journal(file)];
  expect(reader.record()).toBeUndefined();
  writer.create({ id: 'one' }, 1, [{ type: 'resumed' }]);
  const asked = { type: 'asked', id: 'a', question: "NUL \0, a quote ', and half a pair \ud800" };
  for (let at = 2; at <= 1200; at++) writer.append(at, [asked], new Map());

  expect(reader.record()).toEqual({ id: 'one' });
  const entries = [...reader.entriesAfter(1)];
  expect([entries.length, entries.at(-1)]).toEqual([1199, { seq: 1200, at: 1200, events: [asked] }]);
  expect(openDatabase(file, 0).prepare('PRAGMA journal_mode').get()).toEqual({ journal_mode: 'wal' });
});

test('every connection syncs in full, though a WAL file reopens without that', () => {
  const file = scratch('journal.db');
  new Journal(file).create({}, 1, []);
  new Journal(file).append(2, [{ type: 'resumed' }], new Map());
  const connection = vi.mocked(openDatabase).mock.results.at(-1).value;
  expect(connection.prepare('PRAGMA synchronous').get()).toEqual({ synchronous: 2 });
});

test('a reply and its events are stored together, or not at all', () => {
  const journal = new Journal(scratch('journal.db'));
  journal.create({}, 1, []);
  const ticket = journal.post({ type: 'stop' });
  const replies = new Map([[ticket, { accepted: true }]]);
  expect(() => journal.append('no time', [{ type: 'stopped' }], replies)).toThrow();
  expect([journal.reply(ticket), journal.unanswered().length]).toEqual([undefined, 1]);
  journal.append(2, [{ type: 'stopped' }], replies);
  expect([journal.reply(ticket), journal.unanswered()]).toEqual([{ accepted: true }, []]);
});

test('a journal of a newer format is refused', () => {
  const file = scratch('journal.db');
  sql(file, 'PRAGMA user_version = 8');
  expect(() => new Journal(file)).toThrow(/newer release/);
});

test('a lock has one holder, and looking at it does not take it away', () => {
  const file = scratch('lock');
  const lock = tryLock(file);
  expect([isLocked(file), tryLock(file), isLocked(file)]).toEqual([true, undefined, true]);
  lock.release();
  expect(isLocked(file)).toBe(false);
});

const fixture = (name) => readFileSync(new URL(name, FIXTURES), 'utf8');

/** A world with the run of that fixture in it. */
async function restored(format) {
  const world = makeWorld({ 'plan.yaml': 'tasks: { a: { run: "true" } }' }, { git: false });
  await world.slipway('run', 'plan.yaml');
  const [project] = readdirSync(world.env.SLIPWAY_HOME);
  const folder = join(world.env.SLIPWAY_HOME, project, 'runs', 'stored');
  mkdirSync(folder);
  sql(join(folder, 'journal.db'), fixture(`${format}.sql`));
  const files = `${format}.files.json`;
  if (existsSync(new URL(files, FIXTURES))) writeFiles(folder, JSON.parse(fixture(files)));
  return { ...world, journal: join(folder, 'journal.db') };
}

test.each(readdirSync(FIXTURES).flatMap((name) => /^(.*)\.sql$/.exec(name)?.[1] ?? []))(
  'a run of %s opens whole',
  async (format) => {
    const world = await restored(format);
    const stored = JSON.parse(fixture(`${format}.json`));
    expect((await world.slipway('status', 'stored', '--json')).json).toMatchObject(stored);
    const asking = [...stored.tasks, ...(stored.parts ?? [])].find(({ status }) => status === 'waiting');
    expect((await world.slipway('approve', asking.id, '--run', 'stored')).code).toBe(0);
    // Now that it holds today's events, an older release has to keep out.
    expect(openDatabase(world.journal, 0).prepare('PRAGMA user_version').get().user_version).toBe(7);
  },
);

test('a stored run can be edited from the format on that keeps its plan', async () => {
  const drop = async (format) => (await restored(format)).slipway('drop', 'fails', '--run', 'stored');
  expect((await drop('format-1')).stderr).toContain('cannot be edited');
  expect((await drop('format-2')).stdout).toContain('fails is dropped');
});

test('an edit of a run from before lanes leaves its tasks as they stand', async () => {
  const world = await restored('format-2');
  const before = (await world.slipway('status', 'stored', '--json')).json;
  expect((await world.slipway('context', 'late', 'A note', '--run', 'stored')).code).toBe(0);
  expect((await world.slipway('status', 'stored', '--json')).json.tasks).toEqual(before.tasks);
});

test('the edits of a stored run that kept only their change are in its plan', async () => {
  const world = await restored('format-6');
  expect((await world.slipway('drop', 'added', '--run', 'stored')).stdout).toContain('added is dropped');
});

test('an edit keeps the whole plan for as long as an earlier release may drive the run', async () => {
  const world = await restored('format-5');
  for (const note of ['First', 'Second']) await world.slipway('context', 'ci', note, '--run', 'stored');
  const journal = new Journal(world.journal);
  const edits = [...journal.entriesAfter(0)].flatMap(({ events }) => events).filter(({ type }) => type === 'edited');
  journal.close();
  expect(edits.map((edit) => ['plan', 'splice'].filter((field) => field in edit))).toEqual([['plan'], ['splice']]);
});
