import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { openDatabase } from '../../src/system/sqlite.ts';
import { startPuppets } from '../support/puppets.ts';
import { byTask, CLI, makeWorld } from '../support/world.ts';

const canMount = spawnSync('unshare', ['-rm', 'true']).status === 0;

describe.runIf(canMount)('a full disk', () => {
  const FILL = '{ mkdir $DISK/filled && cat /dev/zero > $DISK/filled/zeros; }';

  /** The checkout and the state are on a small disk of their own, which is emptied between the run and its resumption. */
  function filled(agent, check) {
    const world = makeWorld({ 'tasks.md': '- [ ] T001 One\n- [ ] T002 Two\n' });
    const script = `mkdir $DISK; mount -t tmpfs -o size=40m small $DISK; cp -r . $DISK/repo; cd $DISK/repo
      export PATH=${world.env.PATH} SLIPWAY_HOME=$DISK/state
      node ${CLI} run tasks.md --agent-command "$1" --check "$2" 2> $DISK.log; echo $? >> $DISK.log
      node ${CLI} resume 2>> $DISK.log; rm $DISK/filled/zeros
      node ${CLI} resume --json && git fsck --no-dangling >&2 && git show slipway/tasks:T001 > $DISK.work`;
    const env = { ...world.env, PATH: '/usr/bin:/bin', DISK: join(world.root, 'disk') };
    const { status, stdout, stderr } = spawnSync('unshare', ['-rm', 'sh', '-c', script, 'sh', agent, check], {
      cwd: world.repo,
      env,
      encoding: 'utf8',
    });
    expect(status, stderr).toBe(0);
    expect(world.read('../disk.log')).toMatch(/is full, so the run is stopped. Make room.*\n1\n.*is full/s);
    return { json: JSON.parse(stdout), work: world.read('../disk.work') };
  }

  test.each([
    ['an agent that fails', `echo $SLIPWAY_ATTEMPT >> $SLIPWAY_TASK; ${FILL}; echo more > scratch`],
    [
      'an agent that works on',
      `echo $SLIPWAY_ATTEMPT >> $SLIPWAY_TASK; [ -d $DISK/filled ] || { ${FILL}; sleep 1000; }`,
    ],
  ])('stops %s, and the run resumes with its work', (_, agent) => {
    const { json, work } = filled(agent, 'true');
    expect([json.status, work]).toEqual(['done', '1\n2\n']);
  });

  test('during a check blames no task', () => {
    const { json } = filled('touch $SLIPWAY_TASK', `[ ! -f T001 ] || { ${FILL}; echo built > out; }`);
    expect([json.status, byTask(json, 'attempts')]).toEqual(['done', { T001: 1, T002: 1 }]);
  });
});

describe('a journal', () => {
  const sql = (statement) => (file) => {
    const database = openDatabase(file, 0);
    database.exec(statement);
    database.close();
  };
  const bytes = (change) => (file) => writeFileSync(file, change(readFileSync(file)));

  test.each([
    ['that is no database', bytes(() => 'x'.repeat(9000)), 'is damaged'],
    ['that is empty', bytes(() => ''), 'is damaged'],
    ['that is cut short', bytes((whole) => whole.subarray(0, 8192)), 'is damaged'],
    ['that has lost an entry', sql('DELETE FROM entries WHERE seq = 2'), 'entry 2 is missing'],
    [
      'with a garbled entry',
      sql(`UPDATE entries SET events = replace(events, '"id":"a"', '"id":"z"') WHERE seq > 1`),
      'is damaged',
    ],
    ['of a newer format', sql('PRAGMA user_version = 99'), 'newer release'],
  ])('%s gives a clear error, is not written to, and spoils no other run', async (_, damage, words) => {
    const world = makeWorld(
      { 'plan.yaml': 'tasks: { a: { run: "true" }, b: { needs: a, ask: Sure? } }' },
      { git: false },
    );
    for (const id of ['older', 'plan']) await world.slipway('run', 'plan.yaml', '--id', id);
    const [project] = readdirSync(world.env.SLIPWAY_HOME);
    const file = join(world.env.SLIPWAY_HOME, project, 'runs/plan/journal.db');
    sql('PRAGMA wal_checkpoint(TRUNCATE)')(file);
    damage(file);
    for (const ending of ['-wal', '-shm']) rmSync(file + ending, { force: true });
    const before = readFileSync(file);

    for (const { code, stderr } of await Promise.all(
      [['resume'], ['approve', 'b'], ['stop']].map((args) => world.slipway(...args)),
    ))
      expect([code, stderr]).toEqual([1, expect.stringMatching(`${file}.*${words}`)]);
    const { json, stderr } = await world.slipway('list', '--json');
    expect([json.map(({ run }) => run), stderr]).toEqual([['older'], expect.stringContaining(words)]);
    expect((await world.slipway('run', 'plan.yaml', '--json')).json).toMatchObject({
      run: 'plan-2',
      status: 'waiting',
    });
    expect([readFileSync(file).equals(before), statSync(`${file}-wal`, { throwIfNoEntry: false })?.size ?? 0]).toEqual([
      true,
      0,
    ]);
  });
});

test.runIf(process.platform === 'linux')(
  'an agent that prints 1 GB leaves the memory of the coordinator flat, and its log bounded',
  async () => {
    const puppets = await startPuppets();
    const flood = `const lines = Buffer.from(('x'.repeat(999) + '\\n').repeat(1000)), endless = Buffer.alloc(1e6, 'y');
    for (let count = 0; count < 1000; count++) if (!process.stdout.write(count < 900 ? lines : endless)) await require('events').once(process.stdout, 'drain');`;
    const world = makeWorld(
      {
        'flood.cjs': `(async () => { ${flood} })()`,
        'plan.json': JSON.stringify({
          tasks: {
            before: { run: puppets.agent },
            loud: { needs: 'before', prompt: 'Talk' },
            after: { needs: 'loud', run: puppets.agent },
          },
        }),
      },
      { git: false },
    );
    const running = world.start('run', 'plan.json', '--agent-command', 'node flood.cjs');
    const peak = () => Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${running.pid}/status`, 'utf8'))[1]) / 1024;
    const first = await puppets.next('before');
    const atStart = peak();
    await first.finish();
    const last = await puppets.next('after');
    expect(peak() - atStart).toBeLessThan(64);
    await last.finish();
    expect((await running.ended).code).toBe(0);
    expect((await world.slipway('logs', 'loud')).stdout.length).toBeLessThan(20e6);
  },
);
