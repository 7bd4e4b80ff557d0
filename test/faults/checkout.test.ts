import { existsSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { startPuppets } from '../support/puppets.ts';
import { byTask, makeWorld } from '../support/world.ts';

const LIST = '- [ ] T001 One\n- [ ] T002 Two\n';

/** The first task has landed, and the agent of the second is at work. The list is not committed. */
async function midway() {
  const puppets = await startPuppets();
  const world = makeWorld({ 'main.js': 'old' });
  world.commit({ base: '' });
  world.write({ 'tasks.md': LIST });
  const agent = `test $SLIPWAY_TASK = T001 && exec touch one; ${puppets.agent}`;
  const run = world.start('run', 'tasks.md', '--agent-command', agent, '--check', 'test -e base', '--json');
  const second = await puppets.next('T002');
  second.write({ two: 'half' });
  return { world, puppets, run, agent: second };
}

describe('a run goes on while the user', () => {
  test.each([
    ['stashes, cleans and switches', 'echo new > main.js; git stash -q; git clean -ffdxq; git switch -qc other HEAD~'],
    [
      "rewrites the base, deletes the run's branch and collects the garbage",
      `git reset -q --hard HEAD~; git branch -D slipway/tasks; git reflog expire --expire=now --all; git gc -q --prune=now`,
    ],
    ["holds git's locks", 'touch .git/index.lock .git/HEAD.lock .git/packed-refs.lock .git/config.lock'],
    [
      'removes every worktree',
      `for tree in $(git worktree list --porcelain | sed -n 's/^worktree //p'); do git worktree remove --force $tree; done; git worktree prune`,
    ],
  ])('%s', async (_, line) => {
    const { world, run, agent } = await midway();
    world.sh(line);
    const look = () =>
      world.sh('git --no-optional-locks status --porcelain --branch; git stash list; ls .git/*.lock; true');
    const before = look();
    await agent.finish();
    expect((await run.ended).code).toBe(0);
    expect(world.files('slipway/tasks')).toEqual(['base', 'main.js', 'one', 'tasks.md', 'two']);
    expect([look(), world.git('worktree', 'list').split('\n').length]).toEqual([before, 1]);
  });

  test('collects the garbage during the repair of a conflict', async () => {
    const puppets = await startPuppets();
    const world = makeWorld({ 'plan.yaml': 'tasks:\n  a: { prompt: A }\n  b: { prompt: B }' });
    const run = world.start('run', 'plan.yaml', '--agent-command', puppets.agent);
    const [a, b] = await Promise.all(['a', 'b'].map(puppets.next));
    await a.finish({ list: 'a\n' });
    await run.prints('✓ a');
    await b.finish({ list: 'b\n', more: '' });
    const repair = await puppets.next('b');
    world.git('gc', '--quiet', '--prune=now');
    await repair.finish({ list: 'a\nb\n' });
    expect([(await run.ended).code, world.show('slipway/plan', 'list')]).toEqual([0, 'a\nb\n']);
  });
});

test('a repository that is moved away costs no work, and the run goes on once it is back', async () => {
  const { world, puppets, run, agent } = await midway();
  renameSync(world.repo, `${world.repo}-moved`);
  await agent.finish();
  const { code, json } = await run.ended;
  const [, folder] = /The files are in (.*)/.exec(byTask(json, 'reason').T002);
  expect([code, existsSync(join(folder, 'two'))]).toEqual([1, true]);

  renameSync(`${world.repo}-moved`, world.repo);
  const resumed = world.start('resume', '--retry');
  await (await puppets.next('T002')).finish({ two: '' });
  expect((await resumed.ended).code).toBe(0);
});

describe('accept', () => {
  async function finished() {
    const world = makeWorld();
    world.commit({ secret: '' }, 'Add a secret');
    world.write({ 'tasks.md': '- [ ] T001 One\n' });
    await world.slipway('run', 'tasks.md', '--agent-command', 'touch one');
    return world;
  }

  async function expectRefusal(world, cause) {
    const look = () => [
      world.sh('git --no-optional-locks status --porcelain; git rev-parse HEAD'),
      world.read('tasks.md'),
    ];
    const before = look();
    expect(await world.slipway('accept')).toMatchObject({ code: 2, stderr: expect.stringMatching(cause) });
    expect(look()).toEqual(before);
  }

  test('does not bring back a commit that the user has taken out', async () => {
    const world = await finished();
    const base = world.git('rev-parse', 'HEAD').slice(0, 12);
    world.git('reset', '--hard', 'HEAD~');
    await expectRefusal(world, `git rebase --onto HEAD ${base} slipway/tasks`);

    world.sh(`rm tasks.md; git rebase -q --onto HEAD ${base} slipway/tasks; git switch -q main`);
    expect([(await world.slipway('accept')).code, world.files('main')]).toEqual([0, ['one', 'tasks.md']]);
  });

  test('waits for the end of a rebase, and for a lock on the index', async () => {
    const world = await finished();
    world.git('-c', 'sequence.editor=echo break >>', 'rebase', '--interactive', 'HEAD~');
    await expectRefusal(world, 'in the middle of a rebase');
    world.git('rebase', '--abort');
    world.write({ '.git/index.lock': '' });
    await expectRefusal(world, 'index.lock');
    rmSync(join(world.repo, '.git/index.lock'));
    expect((await world.slipway('accept')).code).toBe(0);
  });
});
