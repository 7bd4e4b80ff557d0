import { existsSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { startPuppets } from '../support/puppets.ts';
import { makeWorld } from '../support/world.ts';

const BRANCH = 'slipway/tasks';
const TWO = { 'tasks.md': '- [ ] T001 One\n- [ ] T002 Two\n' };
const run = (world, agent, ...flags) => world.slipway('run', 'tasks.md', '--agent-command', agent, '--json', ...flags);
const has = (program) => process.env.PATH.split(':').some((folder) => existsSync(join(folder, program)));

describe.runIf(has('ssh-keygen'))('signed commits', () => {
  function signing() {
    const world = makeWorld();
    world.write(TWO);
    world.sh(`ssh-keygen -qt ed25519 -N '' -f ../key; printf 'tester@example.com %s\n' "$(cat ../key.pub)" > ../signers
      git config commit.gpgSign true; git config gpg.format ssh
      git config user.signingKey ${world.root}/key; git config gpg.ssh.allowedSignersFile ${world.root}/signers`);
    return world;
  }

  test("every commit of the branch, and accept's merge, has the user's signature", async () => {
    const world = signing();
    expect((await run(world, 'touch $SLIPWAY_TASK')).code).toBe(0);
    world.sh('touch mine; git add mine; git commit -qm Mine');
    await world.slipway('accept');
    expect(world.git('log', '--format=%G?').split('\n').sort()).toEqual(['G', 'G', 'G', 'G', 'G', 'N']);
  });

  test('a key that cannot sign is refused before anything starts, with a way out', async () => {
    const world = signing();
    rmSync(join(world.root, 'key'));
    expect(await run(world, 'touch $SLIPWAY_TASK')).toMatchObject({
      code: 2,
      json: { error: expect.stringContaining('--no-sign') },
    });
    expect((await run(world, 'touch $SLIPWAY_TASK', '--no-sign')).code).toBe(0);
  });
});

describe.runIf(has('git-lfs'))('Git LFS', () => {
  function large() {
    const world = makeWorld();
    world.sh('git lfs install --local; git lfs track "*.bin"');
    world.commit({ ...TWO, 'old.bin': 'old content' });
    return world;
  }

  test('tasks and checks see the files, and the branch gets pointers', async () => {
    const world = large();
    const agent = 'cat *.bin > seen; mv seen $SLIPWAY_TASK.bin';
    expect((await run(world, agent, '--check', '! grep -q oid *.bin')).code).toBe(0);
    expect(world.show(BRANCH, 'T002.bin')).toMatch(/^version .*\noid sha256/);
    await world.slipway('accept');
    expect([world.read('T002.bin'), world.git('lfs', 'fsck')]).toEqual(['old contentold content', 'Git LFS fsck OK']);
  });

  test('without its program, the run is refused', async () => {
    const world = large();
    rmSync(join(world.env.PATH, 'git-lfs'));
    expect(await run(world, 'true')).toMatchObject({
      code: 2,
      json: { error: expect.stringContaining('Install git-lfs') },
    });
  });
});

test("with no setup for them, submodules are filled from the user's checkout, at the commit that the tip names", async () => {
  const world = makeWorld(TWO);
  world.sh(`git init -q ../lib; echo v1 > ../lib/v; git -C ../lib add v; git -C ../lib commit -qm 1
    git -c protocol.file.allow=always submodule --quiet add ../lib lib; git commit -qm Lib
    echo v2 > lib/v; git -C lib commit -qam Mine; rm -rf ../lib`);
  expect((await run(world, 'cp lib/v $SLIPWAY_TASK', '--check', 'grep v1 lib/v')).code).toBe(0);
  expect([world.show(BRANCH, 'T002'), world.git('diff', '--name-only', 'main', BRANCH)]).toEqual([
    'v1\n',
    'T001\nT002\ntasks.md',
  ]);
});

test('a protected submodule that a task has moved on is put back by `undo`', async () => {
  const world = makeWorld({ 'tasks.md': '- [ ] T001 One\n' });
  world.sh(`git init -q ../lib; for n in 1 2; do git -C ../lib commit -qm $n --allow-empty; done
    git -c protocol.file.allow=always submodule --quiet add ../lib lib; git commit -qm Lib`);
  expect((await run(world, 'git -C lib checkout -q HEAD^; touch a', '--protect', 'lib')).code).toBe(3);
  await world.slipway('answer', 'T001', 'undo');
  await world.slipway('resume');
  expect(world.git('diff', '--name-only', 'main', BRANCH)).toBe('a\ntasks.md');
});

test('a shallow clone works through a conflict to accept', async () => {
  const world = makeWorld({ shared: 'start\n' });
  world.commit({ 'tasks.md': '- [ ] T001 [P] One\n- [ ] T002 [P] Two\n' });
  world.sh('git clone -q --depth 1 "file://$PWD" ../shallow; rm -rf .git; mv ../shallow/.git .');
  const agent = 'if grep -q "Repair needed"; then printf "T001\nT002\n" > shared; else echo $SLIPWAY_TASK > shared; fi';
  expect((await run(world, agent)).code).toBe(0);
  await world.slipway('accept');
  expect([world.read('shared'), world.git('rev-parse', '--is-shallow-repository')]).toEqual(['T001\nT002\n', 'true']);
});

test('a repository with no commit is refused with the remedy', async () => {
  const world = makeWorld(TWO, { git: false });
  world.git('init', '-q');
  expect(await run(world, 'true')).toMatchObject({
    code: 2,
    json: { error: expect.stringContaining('git commit --allow-empty') },
  });
});

test('tasks that work together, and their checks, have ports and a temporary folder of their own', async () => {
  const puppets = await startPuppets();
  const ids = ['T001', 'T002', 'T003', 'T004'];
  const world = makeWorld({
    'tasks.md': ids.map((id) => `- [ ] ${id} [P] Serve\n`).join(''),
    'serve.mjs': `
      import { execSync } from 'node:child_process';
      import { createServer } from 'node:http';
      const { SLIPWAY_PORT: port, SLIPWAY_TASK: id = 'check' } = process.env;
      createServer((_, reply) => reply.end(id)).listen(port, '127.0.0.1', async () => {
        if (process.argv[2]) execSync(process.argv[2]);
        process.exit(Number((await (await fetch('http://127.0.0.1:' + port)).text()) !== id));
      });`,
  });
  const running = world.start(
    'run',
    'tasks.md',
    '--agent-command',
    `node serve.mjs '${puppets.agent}'`,
    '--check',
    'node serve.mjs',
  );
  const agents = await Promise.all(ids.map(puppets.next));
  const ports = agents.flatMap(({ env }) =>
    Array.from(
      { length: env.SLIPWAY_LAST_PORT - env.SLIPWAY_PORT + 1 },
      (_, index) => Number(env.SLIPWAY_PORT) + index,
    ),
  );
  const folders = agents.map(({ env }) => env.TMPDIR);
  expect([new Set(ports).size, new Set(folders.filter(existsSync)).size]).toEqual([40, 4]);
  await Promise.all(agents.map((agent) => agent.finish({ [agent.name]: '' })));
  expect([(await running.ended).code, folders.filter(existsSync)]).toEqual([0, []]);
});

describe('a flaky check', () => {
  /** It fails the first time that it meets the file. */
  const failsOnce = (file, world) => `if [ -f ${file} ] && mkdir ${world.root}/met; then echo timing; exit 1; fi`;

  test('blames nobody, and is reported with what it printed', async () => {
    const world = makeWorld(TWO);
    const { code, json } = await run(world, 'touch $SLIPWAY_TASK', '--check', failsOnce('T001', world));
    expect([code, json.tasks[0].attempts, json.flakyChecks.map(({ tasks }) => tasks)]).toEqual([0, 1, [['T001']]]);
    expect(world.sh(`cat '${json.flakyChecks[0].log}'`)).toBe('timing');
    expect((await world.slipway('status')).stdout).toContain('The check is flaky: 1 landing');
  });

  test('does not make the start red, and with `rechecks: 0` counts as red', async () => {
    const first = makeWorld(TWO);
    const { stderr } = await run(first, 'touch $SLIPWAY_TASK', '--check', failsOnce('tasks.md', first));
    expect([stderr.includes('is flaky'), stderr.includes('Before any change')]).toEqual([true, false]);

    const strict = makeWorld({ ...TWO, 'slipway.yaml': 'rechecks: 0' });
    expect((await run(strict, 'touch $SLIPWAY_TASK', '--check', failsOnce('T001', strict))).json.tasks[0].repairs).toBe(
      1,
    );
  });

  test('is not what a check is called that is red twice, or that passes on what it left behind', async () => {
    const world = makeWorld({ 'tasks.md': '- [ ] T001 One\n' });
    const { json } = await run(world, 'touch bad', '--check', '[ ! -f bad ] || [ -f left ] || { touch left; exit 1; }');
    expect([json.status, json.flakyChecks]).toEqual(['blocked', undefined]);
  });
});

test('the temporary file of an unfinished write does not land', async () => {
  const world = makeWorld({ 'tasks.md': '- [ ] T001 One\n' });
  await run(world, 'touch a.ts a.ts.tmp.28565.cd639b5ea784 notes.tmp.1');
  expect(world.files(BRANCH)).toEqual(['a.ts', 'notes.tmp.1', 'tasks.md']);
});

test('a removal of worktrees that was killed is finished by the next command', async () => {
  const world = makeWorld(TWO);
  const git = join(world.env.PATH, 'git');
  const real = realpathSync(git);
  rmSync(git);
  const killer = `case "$*" in *'worktree remove'*) kill -9 $PPID; exit;; esac`;
  writeFileSync(git, `#!/bin/sh\n${killer}\nexec ${real} "$@"`, { mode: 0o755 });
  expect((await run(world, 'touch $SLIPWAY_TASK')).code).toBeNull();
  rmSync(git);
  symlinkSync(real, git);
  expect([(await world.slipway('resume')).code, world.git('worktree', 'list').split('\n').length]).toEqual([0, 1]);
});
