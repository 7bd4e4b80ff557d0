import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CLI, makeWorld, writeFiles } from './support/world.ts';

const BRANCH = 'slipway/tabulate';
const TASKS = 'specs/001-tabulate/tasks.md';

function emptyWorld() {
  const world = makeWorld({}, { git: false });
  world.env.TMPDIR = world.root;
  rmSync(join(world.env.HOME, '.gitconfig'));
  const sh = (script) => execFileSync('sh', ['-ec', script], { cwd: world.repo, env: world.env, encoding: 'utf8' });
  return { ...world, sh };
}

test('builds a working program on a green, fully ticked branch, with one conflict repaired', async () => {
  const world = emptyWorld();
  const { code, stdout, stderr } = await world.slipway('demo', '.');

  expect(code, stderr).toBe(0);
  expect(stderr).toContain('agent: replay');
  expect(stderr).toMatch(/▸ T001 .*\n▸ T002 /);
  expect(stderr).toMatch(/✓ T003 .*merged, for a later check/);
  expect(stderr.match(/turned back.*/g)).toEqual([expect.stringMatching(/conflict.*src\/formats\/index\.js/)]);
  expect(stdout).toMatch(/Mars +6792 +24\.7 +Phobos, Deimos/);

  const { json } = await world.slipway('status', '--json');
  expect(json).toMatchObject({ status: 'done', check: 'node --test' });
  expect(json.output).toContain('OUTCOME: verified');
  const repaired = json.tasks.filter((task) => task.attempts > 1);
  expect(repaired).toMatchObject([{ id: expect.stringMatching(/T00[78]/), attempts: 2 }]);
  expect((await world.slipway('logs', repaired[0].id)).stdout).toContain('(replayed) Write src/formats/index.js');

  expect(world.show(BRANCH, TASKS)).toBe(world.read(TASKS).replaceAll('- [ ]', '- [x]'));
  expect(world.git('status', '--short')).toBe('?? specs/');

  expect((await world.slipway('accept')).code).toBe(0);
  expect(world.sh('node --test --test-reporter=tap')).toMatch(/# pass 9\n# fail 0/);
  expect(JSON.parse(world.sh('node src/cli.js --format json < planets.csv'))).toHaveLength(4);
});

test('makes a temporary repository, and ends with commands that work without slipway on the PATH', async () => {
  const world = emptyWorld();
  writeFiles(world.env.HOME, { '.gitconfig': '[merge]\nconflictStyle = diff3\n' });
  const { code, stdout, stderr } = await world.slipway('demo');

  expect(code, stderr).toBe(0);
  expect(readdirSync(world.repo)).toEqual([]);
  expect(readdirSync(world.root).filter((name) => name.startsWith('slipway-demo-'))).toHaveLength(1);
  expect(world.sh(stdout.split('Try it yourself')[1])).toContain('| Mars    |        6792 |');
});

test('says how to go on after Ctrl-C, and the replay finishes from there', async () => {
  const world = emptyWorld();
  symlinkSync(CLI, join(world.env.PATH, 'slipway'));
  const demo = world.start('demo', "it's new/tabulate");
  await demo.prints(/turned back/);
  const { code, stdout } = await demo.signal('SIGINT');

  expect(code).toBe(1);
  expect(stdout).not.toContain('slipway()');
  expect(world.sh(`exec 2>&1\n${stdout.split('To go on')[1]}`)).toContain('10 of 10 tasks done');
});

test.each([
  [['.'], 'is not an empty folder'],
  [['notes.txt'], 'is not an empty folder'],
  [['new', '--agent', 'claude'], 'npm install --global @anthropic-ai/claude-code'],
  [['new', '--agent', 'nobody'], 'claude, codex'],
])('refuses %j, and makes nothing', async (args, message) => {
  const world = emptyWorld();
  world.write({ 'notes.txt': 'mine' });
  const { code, stderr } = await world.slipway('demo', ...args);

  expect(code).toBe(2);
  expect(stderr).toContain(message);
  expect(readdirSync(world.repo)).toEqual(['notes.txt']);
  expect(existsSync(world.env.SLIPWAY_HOME)).toBe(false);
});
