import { chmodSync, existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { byTask, makeWorld } from '../support/world.ts';

const chain = (...commands) =>
  `tasks:\n${commands.map((run, at) => `  t${at}: ${JSON.stringify({ run, needs: at > 0 ? [`t${at - 1}`] : [] })}`).join('\n')}`;

describe('a pooled worktree', () => {
  test('gets the setup once, and again when its inputs change; neither its products nor copied files land', async () => {
    const world = makeWorld({
      '.gitignore': 'deps/\n.env\nbuilt\n',
      'package.json': '{}',
      'plan.yaml': chain(
        'cat .env deps/list > one; touch built',
        'test ! -e built && echo "{ }" > package.json',
        'cp deps/list two',
      ),
    });
    world.write({ '.env': 'KEY=1\n' });
    const setup = `mkdir -p deps; cp package.json deps/list; touch not-ignored; basename $PWD >> ${world.root}/setups`;
    const { code, stderr } = await world.slipway(
      'run',
      'plan.yaml',
      '--setup',
      setup,
      '--check',
      'test -f .env -a -f deps/list',
      '--copy',
      '.env',
    );
    expect(code).toBe(0);
    expect(world.read('../setups')).toBe('check-0\nseat-1\ncheck-0\nseat-1\n');
    expect(world.files('slipway/plan')).toEqual(['.gitignore', 'one', 'package.json', 'plan.yaml', 'two']);
    expect([world.show('slipway/plan', 'one'), world.show('slipway/plan', 'two')]).toEqual(['KEY=1\n{}', '{ }\n']);
    expect(world.git('worktree', 'list').split('\n')).toHaveLength(1);
    expect(stderr).toMatch(/landed\n· removing the worktrees\n/);
  });

  test.each([
    ['commits by itself', 'touch made; git add made; git commit -qm mine; touch more'],
    ['switches to a branch', 'git switch -qc side; touch made more'],
    ['leaves a lock behind', 'touch made more "$(git rev-parse --git-dir)/index.lock"'],
    ['replaces .git', 'rm .git; git init -q; touch made more'],
  ])('survives an agent that %s', async (_, command) => {
    const world = makeWorld({
      'plan.yaml': chain(command, 'test -z "$(git status --porcelain)" && git log -1 --format=%s > next'),
    });
    expect((await world.slipway('run', 'plan.yaml')).code).toBe(0);
    expect(world.files('slipway/plan')).toEqual(['made', 'more', 'next', 'plan.yaml']);
    expect(world.subjects('main..slipway/plan')).toHaveLength(2);
    expect(world.show('slipway/plan', 'next')).toMatch(/^t0: /);
  });

  test("keeps an agent's ignored files for its repair, and not for the next task", async () => {
    const world = makeWorld({ '.gitignore': 'cache\n', 'tasks.md': '- [ ] T001 One\n- [ ] T002 Two\n' });
    const agent = 'echo x >> cache; cp cache $SLIPWAY_TASK';
    const check = 'test ! -f T001 || test $(wc -l < T001) = 2';
    expect((await world.slipway('run', 'tasks.md', '--agent-command', agent, '--check', check)).code).toBe(0);
    expect(['T001', 'T002'].map((file) => world.show('slipway/tasks', file))).toEqual(['x\nx\n', 'x\n']);
  });

  test('lands the files of a repository that was made inside it', async () => {
    const world = makeWorld({ 'plan.yaml': chain('git init -q app && echo hi > app/index.js') });
    expect((await world.slipway('run', 'plan.yaml')).code).toBe(0);
    expect(world.show('slipway/plan', 'app/index.js')).toBe('hi\n');
  });

  test('whose work git refuses is set aside, and the report names the place', async () => {
    const world = makeWorld({
      '.gitattributes': '*.bin filter=broken\n',
      'plan.yaml': chain('echo precious > work.bin'),
    });
    world.git('config', 'filter.broken.clean', 'false');
    world.git('config', 'filter.broken.required', 'true');
    const { json } = await world.slipway('run', 'plan.yaml', '--json');
    await world.slipway('clean');
    const [, folder] = /The files are in (.*)/.exec(byTask(json, 'reason').t0);
    expect(existsSync(join(folder, 'work.bin'))).toBe(true);
  });

  test("starts from the user's own commit, with no identity, failing hooks and variables that point git elsewhere", async () => {
    const world = makeWorld({ 'plan.yaml': chain('cat feature > seen; git add seen') });
    world.git('switch', '-qc', 'feature');
    world.commit({ feature: 'unpushed' });
    for (const hook of ['post-checkout', 'pre-commit', 'reference-transaction']) {
      world.write({ [`.git/hooks/${hook}`]: '#!/bin/sh\nexit 1\n' });
      chmodSync(join(world.repo, '.git/hooks', hook), 0o755);
    }
    rmSync(join(world.env.HOME, '.gitconfig'));
    world.git('config', 'user.useConfigOnly', 'true');
    Object.assign(world.env, { GIT_DIR: join(world.repo, '.git'), GIT_INDEX_FILE: join(world.repo, '.git/index') });
    expect((await world.slipway('run', 'plan.yaml')).code).toBe(0);
    expect(world.show('slipway/plan', 'seen')).toBe('unpushed');
    expect(world.git('status', '--porcelain')).toBe('');
  });
});

describe('the preflight', () => {
  const LIST = { 'tasks.md': '- [ ] T001 Add a feature\n', 'main.js': '' };
  const run = (world, ...flags) =>
    world.slipway('run', 'tasks.md', '--agent-command', `touch ${world.root}/paid feature`, ...flags);

  test.each([
    ['a setup that fails', {}, ['--setup', 'echo no registry; exit 1'], /the setup .* exited 1\n.*no registry/],
    ['a missing program', {}, ['--check', 'no-such-tool'], /no-such-tool.*not found/],
    [
      'a check that never ends',
      { 'slipway.yaml': 'checkTimeout: 100ms' },
      ['--check', 'tail -f main.js'],
      /still running after 100ms/,
    ],
    ['a mistyped npm command', { 'package.json': '{}' }, ['--check', 'npm tset'], /Unknown command/],
    ['a missing script', {}, ['--check', 'node check.js'], /Correct the check/],
    ['a missing npm script', { 'package.json': '{}' }, ['--check', 'npm test'], /Missing script/],
    [
      'packages that nothing installs',
      { 'package.json': '{"dependencies":{"a":"1"}}' },
      ['--check', `node -e "require('a')"`],
      /--setup "npm install"/,
    ],
  ])('stops at %s before any agent is paid', async (_, files, flags, cause) => {
    const world = makeWorld({ ...LIST, ...files });
    const { code, stdout } = await run(world, ...flags);
    expect([code, existsSync(join(world.root, 'paid'))]).toEqual([1, false]);
    expect(stdout).toMatch(cause);
  });

  test('is tried again on resume', async () => {
    const world = makeWorld(LIST);
    expect((await run(world, '--setup', `test -f ${world.root}/online`)).code).toBe(1);
    world.write({ '../online': '' });
    expect((await world.slipway('resume')).code).toBe(0);
  });

  test('gives way to a run with corrected settings', async () => {
    const world = makeWorld(LIST);
    await run(world, '--check', 'no-such-tool');
    expect((await run(world, '--check', 'true')).code).toBe(0);
    expect((await world.slipway('list', '--json')).json).toMatchObject([{ run: 'tasks', status: 'done' }]);
    await run(world, '--check', 'no-such-tool');
    await world.slipway('clean');
    expect(world.git('for-each-ref', '--format=%(refname)')).toBe('refs/heads/main\nrefs/heads/slipway/tasks');
    expect((await world.slipway('inbox', '--json')).json).toEqual([]);
  });

  test('lets a check be red at the start, and the branch waits for it', async () => {
    const world = makeWorld(LIST);
    const { code, stderr } = await run(world, '--check', 'test -f feature');
    expect([code, stderr]).toEqual([
      0,
      expect.stringContaining('Before any change, the check (test -f feature) exited 1'),
    ]);
    expect(world.files('slipway/tasks')).toContain('feature');
  });

  test('lets a list create its project', async () => {
    const world = makeWorld({
      'tasks.md': '## Phase 1\n- [ ] T001 Write the notes\n## Phase 2\n- [ ] T002 Add package.json\n',
    });
    const agent = `touch $SLIPWAY_TASK; test $SLIPWAY_TASK = T001 || echo '{"scripts":{"test":"true"}}' > package.json`;
    const { code, json } = await world.slipway(
      'run',
      'tasks.md',
      '--setup',
      'test -f package.json',
      '--check',
      'npm test',
      '--agent-command',
      agent,
      '--json',
    );
    expect([code, json.checks.filter((check) => check.attempts > 0)]).toEqual([0, []]);
    expect(world.files('slipway/tasks')).toEqual(['T001', 'T002', 'package.json', 'tasks.md']);
  });

  test("names the project's obvious check, and takes it with --yes", async () => {
    const world = makeWorld({ ...LIST, 'package.json': '{"scripts":{"test":"true"}}' });
    expect((await run(world)).stderr).toContain('the branch is unchecked. To have one, pass --check "npm test"');
    expect((await run(world, '--yes', '--json')).json.check).toBe('npm test');
  });
});
