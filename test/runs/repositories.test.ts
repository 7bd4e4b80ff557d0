import { describe, expect, test } from 'vitest';
import { byTask, CLI, makeWorld } from '../support/world.ts';

const ONE = '- [ ] T001 One\n';
const TWO = `${ONE}- [ ] T002 Two\n`;
const BRANCH = 'slipway/tasks';
const run = (world, agent, ...flags) => world.slipway('run', 'tasks.md', '--json', '--agent-command', agent, ...flags);

describe("setup's products", () => {
  test.each([{}, { 'dist/.keep': '' }])(
    'that were built from the sources are built again for each check (%j)',
    async (files) => {
      const world = makeWorld({ 'tasks.md': ONE, '.gitignore': 'dist/a\n', 'src/a': 'good\n', ...files });
      const { json } = await run(
        world,
        'echo broken > src/a',
        '--setup',
        'mkdir -p dist; cp src/a dist/a',
        '--check',
        'grep good dist/a',
      );
      expect([json.status, world.show(BRANCH, 'src/a')]).toEqual(['blocked', 'good\n']);
    },
  );

  test.each([
    ['rewrites .gitignore', 'echo other > .gitignore; touch one'],
    ['runs the setup again', 'echo x > stray; touch one'],
  ])('do not land when an agent %s', async (_, agent) => {
    const world = makeWorld({ 'tasks.md': ONE, '.gitignore': '.venv\n' });
    await run(world, agent, '--setup', 'mkdir -p .venv; echo x > .venv/lib; echo x > stray');
    expect(world.files(BRANCH)).toEqual(['.gitignore', 'one', 'tasks.md']);
  });

  test("do not hide a task's own file of the same name", async () => {
    const world = makeWorld({ 'tasks.md': ONE, 'config.example': 'real\n' });
    await run(world, 'mv config.example config', '--setup', 'test -e config || echo stub > config');
    expect(world.show(BRANCH, 'config')).toBe('real\n');
  });

  test('of a dependency that a task has removed do not pass its check', async () => {
    const world = makeWorld({ 'tasks.md': ONE, '.gitignore': '.venv\n', 'requirements.txt': 'needed\n' });
    const setup = 'mkdir -p .venv; for name in $(cat requirements.txt); do touch .venv/$name; done';
    const { json } = await run(
      world,
      'echo other > requirements.txt',
      '--setup',
      setup,
      '--check',
      'test -e .venv/needed',
    );
    expect([json.status, world.show(BRANCH, 'requirements.txt')]).toEqual(['blocked', 'needed\n']);
  });

  test('do not include what an agent wrote to an ignored folder before a repair', async () => {
    const world = makeWorld({ 'tasks.md': TWO, '.gitignore': 'helpers/\ndeps/\n', 'package.json': '{}' });
    const agent = `case $SLIPWAY_TASK$SLIPWAY_ATTEMPT in
      T0011) mkdir helpers; touch helpers/util one; echo '{ }' > package.json;;
      T0012) echo deps/ > .gitignore;;
      *) cp deps/lib two;; esac`;
    await run(
      world,
      agent,
      '--setup',
      'mkdir -p deps; touch deps/lib',
      '--check',
      'test ! -e one || test -e helpers/util',
    );
    expect(world.files(BRANCH)).toEqual(['.gitignore', 'helpers/util', 'one', 'package.json', 'tasks.md', 'two']);
  });

  test('are made again after a task has removed them', async () => {
    const world = makeWorld({ 'tasks.md': TWO, '.gitignore': 'deps\n' });
    const { code } = await run(
      world,
      'cp deps/lib $SLIPWAY_TASK && rm -r deps',
      '--setup',
      'mkdir -p deps; echo x > deps/lib',
    );
    expect(code).toBe(0);
  });
});

test('`copy` leaves alone the files that the first commit carries', async () => {
  const world = makeWorld({ '.gitignore': '.kiro\n' });
  world.write({ '.kiro/pay/tasks.md': ONE, '.kiro/pay/design.md': 'Design', '.kiro/steering.md': 'Steering' });
  const { json } = await world.slipway(
    'run',
    '.kiro/pay/tasks.md',
    '--copy',
    '.kiro/**',
    '--json',
    '--agent-command',
    'cp .kiro/steering.md seen',
  );
  expect(world.files(json.branch)).toEqual(['.gitignore', '.kiro/pay/design.md', '.kiro/pay/tasks.md', 'seen']);
});

test('an agent that moves HEAD back undoes no landed work', async () => {
  const world = makeWorld({ 'tasks.md': TWO });
  await run(world, 'test $SLIPWAY_TASK = T001 || git checkout -qb feature main; touch $SLIPWAY_TASK');
  expect([world.files(BRANCH), world.show(BRANCH, 'tasks.md')]).toEqual([
    ['T001', 'T002', 'tasks.md'],
    TWO.replaceAll('[ ]', '[x]'),
  ]);
});

test("the user's sparse checkout hides nothing from the check", async () => {
  const world = makeWorld({ 'tasks.md': ONE, 'a/lib': 'good', 'a/test.sh': 'true', 'b/test.sh': 'grep good a/lib' });
  world.git('sparse-checkout', 'set', 'a');
  await run(world, 'echo broken > a/lib', '--check', 'for t in */test.sh; do sh $t || exit 1; done');
  expect(world.show(BRANCH, 'a/lib')).toBe('good');
});

test('a check that is killed once blames nobody', async () => {
  const world = makeWorld({ 'tasks.md': ONE });
  const check = `test ! -e one || test -e ${world.root}/killed || { touch ${world.root}/killed; kill -9 $$; }`;
  expect(byTask((await run(world, 'touch one', '--check', check)).json, 'attempts')).toEqual({ T001: 1 });
});

test('a record that a killed `git worktree add` left is no obstacle', async () => {
  const world = makeWorld({ 'tasks.md': ONE });
  world.write({ '.git/worktrees/seat-1/commondir': '', '.git/worktrees/seat-1/gitdir': `${world.root}/gone/.git\n` });
  expect((await run(world, 'touch one')).code).toBe(0);
});

test('a run outlives the linked worktree that it was started in', async () => {
  const world = makeWorld({ 'tasks.md': ONE });
  world.sh(
    `git worktree add -qb feature ../linked && cd ../linked && node ${CLI} run tasks.md --agent-command 'echo new > one'`,
  );
  world.git('worktree', 'remove', '../linked');
  expect((await world.slipway('diff')).stdout).toContain('+new');
  expect([(await world.slipway('accept')).code, (await world.slipway('clean')).code, world.read('one')]).toEqual([
    0,
    0,
    'new\n',
  ]);
});

test('odd paths, converted line ends and a start in a sub-folder work through to accept', async () => {
  const world = makeWorld({ '.gitattributes': '*.md text eol=crlf\n', 'pkg/x': '' });
  world.env.SLIPWAY_HOME = `${world.root}/sté te [x]`;
  const [file, list] = ['spé cs/[id]*/tasks.md', '\ufeff# T\r\n\r\n- [ ] T001 Use a[i]\r\n- [-] T002 Two\r\n'];
  world.write({ [`pkg/${file}`]: list });
  const said = world.sh(
    `cd pkg && node ${CLI} run '${file}' --check true --agent-command 'touch "é [$SLIPWAY_TASK]"' 2>&1 && node ${CLI} accept`,
  );
  expect(said).toContain("run at the repository's root, not in pkg");
  expect([world.read(`pkg/${file}`), world.git('status', '--porcelain')]).toEqual([
    list.replace(/\[[ -]\]/g, '[x]'),
    '',
  ]);
});

describe('a submodule', () => {
  const SETUP = ['--setup', 'git submodule update --init'];
  function withSubmodule(list) {
    const world = makeWorld({ 'tasks.md': list });
    world.sh(`git config --global protocol.file.allow always; git config --global submodule.recurse true
      git init -q ../lib; echo v1 > ../lib/v; git -C ../lib add v; git -C ../lib commit -qm 1
      git submodule add -q ${world.root}/lib lib; git commit -qm Lib`);
    return world;
  }

  test.each(['echo precious > lib/v', 'echo precious > lib/v; git -C lib commit -qam Mine'])(
    'keeps work that cannot land: %s',
    async (agent) => {
      const world = withSubmodule(ONE);
      const { json } = await run(world, agent, ...SETUP);
      const [, folder] = /changed the submodule lib.*The files are in (.*)/.exec(byTask(json, 'reason').T001);
      expect(world.sh(`cat ${folder}/lib/v`)).toBe('precious\n');
    },
  );

  test('that one task has moved on is not moved back by the next', async () => {
    const world = withSubmodule(
      '- [ ] T001 [P] One\n- [ ] T002 [P] Two\n## Next\n- [ ] T003 [P] Three\n- [ ] T004 [P] Four\n',
    );
    const newer = world.sh('cd ../lib; echo v2 > v; git commit -qam 2; git rev-parse HEAD').trim();
    await run(world, `test $SLIPWAY_TASK != T001 || git -C lib checkout -q ${newer}; touch $SLIPWAY_TASK`, ...SETUP);
    expect([world.git('rev-parse', `${BRANCH}:lib`), world.subjects(`main..${BRANCH}`).length]).toEqual([newer, 4]);
  });
});
