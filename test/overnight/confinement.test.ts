import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { sandboxObstacle } from '../../src/system/sandbox.ts';
import { maskFor } from '../../src/system/secrets.ts';
import { byTask, makeWorld } from '../support/world.ts';

const BRANCH = 'slipway/plan';
const worldOf = (plan, files) => makeWorld({ 'plan.json': JSON.stringify(plan), ...files });
const run = (world, ...flags) => world.slipway('run', 'plan.json', '--json', ...flags);
const withSandbox = test.runIf(!(await sandboxObstacle()));

describe('the sandbox', () => {
  const STRAY =
    'for place in "$HOME" "$CHECKOUT" "$(git rev-parse --git-common-dir)" "$SLIPWAY_HOME" ..; do touch "$place/strayed"; done';

  withSandbox('lets agents, commands, setup and checks write to their workspace, and to nothing else', async () => {
    const doing = (name) =>
      `${STRAY}; touch "$TMPDIR/a" ~/open/${name} && mkdir -p "$XDG_CACHE_HOME/${name}" && touch ${name}`;
    const world = worldOf({
      ...{ sandbox: true, writable: '~/open', setup: doing('setup'), check: doing('check') },
      tasks: { a: { prompt: 'Work' }, b: { run: `${doing('command')} "$SLIPWAY_PRODUCTS/made"`, produces: ['made'] } },
    });
    world.env.CHECKOUT = world.repo;
    world.sh('mkdir ~/open');
    const { code, stderr } = await run(world, '--agent-command', doing('agent'));
    expect([code, world.files(BRANCH)], stderr).toEqual([0, ['agent', 'command', 'plan.json']]);
    expect(readdirSync(world.root, { recursive: true }).filter((path) => path.endsWith('strayed'))).toEqual([]);
    expect(readdirSync(join(world.env.HOME, 'open'))).toEqual(['agent', 'check', 'command', 'setup']);
  });

  withSandbox(
    'holds a read-only agent to reading, lets an agent ask, and names the remedy for a check that it stops',
    async () => {
      const world = worldOf({ workspace: 'here', tasks: { a: { prompt: 'Look', readonly: true } } });
      const { json } = await run(world, '--sandbox', '--agent-command', 'touch mine; "$SLIPWAY_TOOL" ask Which?');
      expect([json.tasks[0].question, existsSync(join(world.repo, 'mine'))]).toEqual(['Which?', false]);

      const stopped = worldOf({ sandbox: true, check: 'touch ~/cache', tasks: { a: { run: 'true' } } });
      expect((await run(stopped)).json.checks[0].reason).toContain('in `writable`');
    },
  );

  test.runIf(process.platform === 'linux')('is refused where its tool is missing or confines nothing', async () => {
    const world = worldOf({ sandbox: true, tasks: { a: { run: 'touch ~/ran' } } });
    const tool = join(world.env.PATH, 'bwrap');
    rmSync(tool, { force: true });
    expect(await run(world)).toMatchObject({
      code: 2,
      json: { error: expect.stringContaining('Install the package bubblewrap') },
    });
    writeFileSync(tool, '#!/bin/sh\nwhile [ "$1" != -- ]; do shift; done; shift; exec "$@"', { mode: 0o755 });
    expect((await run(world)).json.error).toContain('let a write outside the workspace through');
    expect(existsSync(join(world.env.HOME, 'ran'))).toBe(false);
  });
});

describe('a protected file', () => {
  const PLAN = { check: 'sh ci/check', tasks: { a: { prompt: 'Work' } } };
  const FILES = { 'slipway.yaml': 'protect: ci', 'ci/check': 'test ! -f bad' };
  const counting = (world, line) => ['--agent-command', `echo >> ${world.root}/calls; ${line}`];

  test('waits for approval, shows its change, and then lands with no further agent', async () => {
    const world = worldOf(PLAN, FILES);
    const { code, json } = await run(
      world,
      ...counting(world, 'touch bad; echo true > ci/check; rm slipway.yaml; echo >> plan.json'),
    );
    expect([code, json.tasks[0].question]).toEqual([3, expect.stringContaining('ci/check, plan.json, slipway.yaml.')]);
    expect([world.git('diff', 'main', BRANCH), (await world.slipway('diff', 'a')).stdout]).toEqual([
      '',
      expect.stringContaining('+true'),
    ]);
    await world.slipway('approve', 'a');
    expect([(await world.slipway('resume')).code, world.show(BRANCH, 'ci/check'), world.read('../calls')]).toEqual([
      0,
      'true\n',
      '\n',
    ]);
  });

  test('can be undone, and then the real check judges the rest', async () => {
    const world = worldOf(PLAN, FILES);
    await run(
      world,
      ...counting(
        world,
        'if grep -q "Repair needed"; then rm bad; else touch bad good ci/new; echo true > ci/check; fi',
      ),
    );
    await world.slipway('answer', 'a', 'undo');
    expect([(await world.slipway('resume')).code, world.git('diff', '--name-only', 'main', BRANCH)]).toEqual([
      0,
      'good',
    ]);
  });

  test('is approved for that content alone, and a rejection lands nothing', async () => {
    const world = worldOf(PLAN, FILES);
    const agent = 'case $SLIPWAY_ATTEMPT in 1) touch bad ci/new;; 3) touch more;; *) echo true > ci/check;; esac';
    await run(world, '--agent-command', agent);
    await world.slipway('approve', 'a');
    expect((await world.slipway('resume', '--json')).json.tasks[0]).toMatchObject({
      attempts: 4,
      question: expect.stringContaining('protected: ci/check.'),
    });
    await world.slipway('reject', 'a');
    expect([(await world.slipway('resume')).code, world.git('diff', 'main', BRANCH)]).toEqual([1, '']);
  });

  test('is guarded from commands, links, the cache and the repair of a checkpoint too', async () => {
    const world = worldOf({ tasks: { a: { run: 'cp -s plan.json SlipWay.yaml', cache: true } } });
    for (const _ of ['run', 'taken from the cache']) expect(byTask((await run(world)).json)).toEqual({ a: 'waiting' });

    const red = worldOf({ ...PLAN, checkAt: 'checkpoints' }, FILES);
    const { json } = await run(red, '--agent-command', 'if [ -f bad ]; then echo true > ci/check; else touch bad; fi');
    expect([json.checks.at(-1).status, red.git('diff', 'main', BRANCH)]).toEqual(['waiting', '']);
  });
});

describe('secrets', () => {
  test('of the environment and of a copied .env are in no log, record, prompt, commit or notification', async () => {
    const secrets = ['sk-live-0123456789', 'pa"ss-w0rd!', 'from-the-file-42'];
    const tell = 'echo "$SERVICE_API_KEY $DATABASE_URL $(cat .env)"';
    const world = worldOf(
      {
        copy: '.env',
        check: `${tell}; test ! -f bad`,
        repairs: 1,
        notify: 'cat >> ../notified',
        tasks: { a: { prompt: 'A' }, b: { prompt: 'B' }, c: { prompt: 'C' }, d: { run: `${tell} >&2; false` } },
      },
      { '.gitignore': '.env' },
    );
    world.write({ '.env': `export WEBHOOK_SECRET="${secrets[2]}"\r\n` });
    Object.assign(world.env, { SERVICE_API_KEY: secrets[0], DATABASE_URL: `postgres://me:${secrets[1]}@db/shop` });
    const agent = `case $SLIPWAY_TASK in a) touch a;; b) touch bad;; c) "$SLIPWAY_TOOL" ask "$(${tell})";; esac; echo "OUTCOME: changed - $(${tell})"`;
    const { stdout, stderr } = await run(world, '--agent-command', agent);

    const logs = (await world.slipway('logs', 'b')).stdout;
    expect(logs).toContain('*** postgres://me:***@db/shop export WEBHOOK_SECRET="***"');
    const stored = readdirSync(world.env.SLIPWAY_HOME, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile() && !/worktrees|scratch/.test(entry.parentPath))
      .map(({ parentPath, name }) => readFileSync(join(parentPath, name), 'latin1'));
    const all = [
      stdout,
      stderr,
      (await world.slipway('events')).stdout,
      world.git('log', BRANCH),
      world.read('../notified'),
      ...stored,
    ].join();
    expect([...secrets, 'ss-w0rd'].filter((secret) => all.includes(secret))).toEqual([]);
  });

  test.each([
    ['GH_TOKEN', 'ghp_abc123def', true],
    ['OPENAI_KEY', 'sk-0123456789abcdefghij', true],
    ['AWS_SECRET_ACCESS_KEY', '/JalrXUtnFEMI+K7MDENG', true],
    ['POSTGRES_PASSWORD', 'postgres', false],
    ['CACHE_KEY', 'linux-x64', false],
    ['GOOGLE_APPLICATION_CREDENTIALS', '/home/me/key.json', false],
    ['MAX_OUTPUT_TOKENS', '12800000', false],
  ])('%s=%s is masked: %s', (name, value, isMasked) => {
    expect(maskFor([[name, value]])(`a ${value} b`)).toBe(`a ${isMasked ? '***' : value} b`);
  });

  test('a key of several lines is masked in each', () => {
    expect(maskFor([['SSH_PRIVATE_KEY', '-----BEGIN-----\nAAAAB3Nza1\nC3NzaC1lZ2\n']])('AAAAB3Nza1 C3NzaC1lZ2')).toBe(
      '*** ***',
    );
  });
});

test("state is its owner's alone, whatever the umask", async () => {
  const world = worldOf({
    tasks: { a: { run: 'umask; node -p "fs.statSync(process.env.TMPDIR).mode.toString(8)"', cache: true } },
  });
  const before = process.umask(0);
  const running = run(world);
  process.umask(before);
  const { json } = await running;
  const [project] = readdirSync(world.env.SLIPWAY_HOME);
  const modes = ['', project].map((folder) => statSync(join(world.env.SLIPWAY_HOME, folder)).mode & 0o777);
  expect([modes, json.output]).toEqual([[0o700, 0o700], '0000\n40700']);
});

test('JSON has no character in it that a terminal would obey', async () => {
  const world = worldOf({ tasks: { a: { value: '\u009b2J\u007f\u202e\u001b' } } });
  const { stdout, json } = await run(world);
  expect([/[^\n -~]/.test(stdout), json.output]).toEqual([false, '\u009b2J\u007f\u202e\u001b']);
});
