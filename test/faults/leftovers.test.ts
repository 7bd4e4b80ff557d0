import { execFileSync } from 'node:child_process';
import { existsSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { startPuppets } from '../support/puppets.ts';
import { byTask, CLI, makeWorld } from '../support/world.ts';

/** Commands that follow one another in one worktree. */
const chain = (...commands) =>
  `tasks:\n${commands.map((run, at) => `  t${at}: ${JSON.stringify({ run, needs: at > 0 ? [`t${at - 1}`] : [] })}`).join('\n')}`;

function worldWith(files, commandsFor) {
  const world = makeWorld(files);
  symlinkSync('/bin/ln', join(world.env.PATH, 'ln'));
  world.commit({ 'plan.yaml': chain(...commandsFor(world)) });
  return world;
}

test('edited and new files that could not be committed outlast a failure, a cancel and a clean', async () => {
  const puppets = await startPuppets();
  const world = makeWorld({
    'main.js': 'old',
    'plan.yaml': 'tasks:\n  fails: { prompt: Work, retries: 0 }\n  cancelled: { prompt: Work }',
  });
  const agent = `touch "$(git rev-parse --git-dir)/index.lock"; git commit -am Mine || ${puppets.agent}`;
  const run = world.start('run', 'plan.yaml', '--agent-command', agent);
  const [fails, cancelled] = await Promise.all(['fails', 'cancelled'].map(puppets.next));
  for (const one of [fails, cancelled]) one.write({ 'main.js': one.name, added: one.name });
  await fails.finish({}, '', 1);
  await world.slipway('cancel', 'cancelled');
  await run.ended;
  await world.slipway('clean', 'plan');

  const refs = byTask((await world.slipway('status', '--json')).json, 'ref');
  for (const { name, cwd } of [fails, cancelled])
    expect([existsSync(cwd), world.show(refs[name], 'main.js'), world.show(refs[name], 'added')]).toEqual([
      false,
      name,
      name,
    ]);
});

test("a task sees an unpushed branch and its needs' work, whatever origin has", async () => {
  const world = makeWorld({ 'plan.yaml': chain('echo first > first', 'cat feature first > seen') });
  world.sh(
    'git clone -q --bare . ../origin; git remote add origin ../origin; git fetch -q; git remote set-head origin main',
  );
  world.git('switch', '-qc', 'feature', '--track', 'origin/main');
  world.commit({ feature: 'unpushed\n' });
  await world.slipway('run', 'plan.yaml');
  expect(world.show('slipway/plan', 'seen')).toBe('unpushed\nfirst\n');
});

describe("what a task does with git reaches neither the next task nor the user's checkout", () => {
  test.each([
    ['hides a file from git', 'git update-index --assume-unchanged src/code'],
    ['makes its checkout sparse', 'git sparse-checkout set docs'],
    ["deletes the run's branch", 'git branch -D slipway/plan'],
    ['makes the repository bare', 'git config core.bare true'],
    ['has its worktree pruned', 'repo=$(git rev-parse --git-common-dir); rm .git; git -C $repo worktree prune'],
  ])('when it %s', async (_, command) => {
    const world = worldWith({ 'src/code': 'old\n' }, () => [`${command} && touch made`, 'echo new >> src/code']);
    expect((await world.slipway('run', 'plan.yaml')).code).toBe(0);
    expect(world.files('slipway/plan')).toEqual(['made', 'plan.yaml', 'src/code']);
    expect([world.show('slipway/plan', 'src/code'), world.git('status', '--porcelain')]).toEqual(['old\nnew\n', '']);
  });

  test("when it ends on the run's branch", async () => {
    const world = worldWith({}, () => ['git switch slipway/plan && touch made']);
    expect([(await world.slipway('run', 'plan.yaml')).code, world.files('slipway/plan')]).toEqual([
      0,
      ['made', 'plan.yaml'],
    ]);
  });

  test("when it pops the user's stash", async () => {
    const world = worldWith({ code: 'old\n' }, () => ['git stash; git stash pop; touch made']);
    world.sh('echo private >> code; git stash push -qm Mine');
    const stash = () => world.git('stash', 'list', '--format=%H %gs');
    const before = stash();
    const { json } = await world.slipway('run', 'plan.yaml', '--json');
    expect([byTask(json).t0, byTask(json, 'reason').t0]).toEqual(['blocked', expect.stringContaining('Mine')]);
    expect([stash(), world.show('slipway/plan', 'code')]).toEqual([before, 'old\n']);
  });

  test('and a stash that the user pops meanwhile stays popped', async () => {
    const world = worldWith({ code: 'old\n' }, ({ repo }) => [`git -C ${repo} stash pop; echo other >> code`]);
    world.sh('echo private >> code; git stash -q');
    expect([(await world.slipway('run', 'plan.yaml')).code, world.git('stash', 'list')]).toEqual([0, '']);
  });
});

describe('clean-up', () => {
  test('follows no link into the checkout, and no such link lands', async () => {
    const world = worldWith({ '.gitignore': 'deps/\ncache\n' }, ({ repo }) => [
      `ln -s ${repo}/deps deps; ln -s ${repo}/deps cache; ln -s plan.yaml alias`,
      `test ! -e deps && ln -s ${repo}/deps cache`,
    ]);
    world.write({ 'deps/package': 'mine' });
    expect((await world.slipway('run', 'plan.yaml')).code).toBe(0);
    expect([world.files('slipway/plan'), world.read('deps/package')]).toEqual([
      ['.gitignore', 'alias', 'plan.yaml'],
      'mine',
    ]);
  });

  test('does not take the checkout for a worktree that has become a link to it', async () => {
    const world = worldWith({}, ({ repo }) => [`cd ..; rm -rf $OLDPWD; ln -s ${repo} $OLDPWD`, 'true']);
    world.write({ private: 'mine' });
    const { json } = await world.slipway('run', 'plan.yaml', '--json');
    await world.slipway('clean', 'plan');
    expect(byTask(json, 'reason').t0).toContain('its worktree is gone');
    expect(world.git('status', '--porcelain')).toBe('?? private');
  });

  // Root may write anywhere, unless it gives that up.
  const asUser = process.getuid() === 0 ? ['/usr/bin/setpriv', '--bounding-set=-dac_override,-dac_read_search'] : [];

  test.runIf(asUser.length === 0 || existsSync(asUser[0]))('removes read-only folders, and no others', () => {
    const readOnly = ({ root }) =>
      `mkdir -p cache/mod; ln -s ${root}/outside cache/mod/link; chmod 500 cache/mod; chmod 0 cache`;
    const world = worldWith({ '.gitignore': 'cache\n' }, (place) => [
      readOnly(place),
      `test ! -e cache && ${readOnly(place)}`,
    ]);
    world.sh('mkdir -m 500 ../outside');
    const [program, ...args] = [...asUser, process.execPath, CLI, 'run', 'plan.yaml'];
    execFileSync(program, args, { cwd: world.repo, env: world.env, stdio: 'pipe' });
    expect(world.git('worktree', 'list').split('\n')).toHaveLength(1);
    expect(statSync(join(world.root, 'outside')).mode & 0o777).toBe(0o500);
  });
});
