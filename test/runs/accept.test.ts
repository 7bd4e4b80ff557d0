import { describe, expect, test } from 'vitest';
import { makeWorld } from '../support/world.ts';

const LIST = '# Tasks\n\nNotes go here.\n\n- [ ] T001 One\n- [ ] T002 Two\n';
const TICKED = LIST.replaceAll('[ ]', '[x]');

async function finishedRun(agent = 'echo new > $SLIPWAY_TASK') {
  const world = makeWorld({ 'main.js': 'old' });
  world.write({ 'specs/pay/tasks.md': LIST, 'specs/pay/spec.md': 'The spec\n' });
  await world.slipway('run', 'specs/pay/tasks.md', '--agent-command', agent);
  return world;
}

describe('accept', () => {
  test('fast-forwards over the uncommitted plan, and leaves other changes alone', async () => {
    const world = await finishedRun();
    world.write({ 'main.js': 'mine' });
    expect((await world.slipway('accept', '--json')).json).toMatchObject({
      how: 'fast-forward',
      commit: world.git('rev-parse', 'slipway/pay'),
    });
    expect([world.read('specs/pay/tasks.md'), world.git('status', '--porcelain')]).toEqual([TICKED, ' M main.js']);
    expect((await world.slipway('accept', '--json')).json.how).toBe('nothing new');
  });

  test('keeps edits that were made to the plan meanwhile', async () => {
    const world = await finishedRun();
    world.write({
      'specs/pay/tasks.md': LIST.replace('# Tasks', '# My tasks'),
      'specs/pay/spec.md': 'A better spec\n',
    });
    expect((await world.slipway('accept')).stdout).toContain(
      'Your own edits to specs/pay/spec.md, specs/pay/tasks.md are still there',
    );
    expect([world.read('specs/pay/tasks.md'), world.read('specs/pay/spec.md')]).toEqual([
      TICKED.replace('# Tasks', '# My tasks'),
      'A better spec\n',
    ]);
    expect(world.show('HEAD', 'specs/pay/tasks.md')).toBe(TICKED);
  });

  test.each(['write', 'commit'])(
    'ticks a list that was edited beside its boxes (%s), but not a box that was reworded',
    async (how) => {
      const world = await finishedRun();
      world[how]({ 'specs/pay/tasks.md': `${LIST.replace('One', 'Uno')}- [ ] T003 Three\n` });
      expect((await world.slipway('accept')).code).toBe(0);
      expect(world.read('specs/pay/tasks.md')).toMatch(/- \[ \] T001 Uno\n- \[x\] T002 Two\n- \[ \] T003 Three\n$/);
    },
  );

  test('merges when the user has committed since, the plan included', async () => {
    const world = await finishedRun();
    world.commit({ 'main.js': 'mine' });
    expect((await world.slipway('accept', '--json')).json.how).toBe('merge');
    expect([
      world.read('specs/pay/tasks.md'),
      world.read('main.js'),
      world.read('T002'),
      world.git('status', '--porcelain'),
    ]).toEqual([TICKED, 'mine', 'new\n', '']);
  });

  test('takes an unfinished branch, and later the rest', async () => {
    const world = await finishedRun('touch $SLIPWAY_TASK; test $SLIPWAY_TASK$SLIPWAY_ATTEMPT != T0021');
    expect((await world.slipway('accept')).stdout).toContain('not finished: 1 of 2 tasks done');
    await world.slipway('resume', '--retry');
    await world.slipway('accept');
    expect([world.read('specs/pay/tasks.md'), world.git('status', '--porcelain')]).toEqual([TICKED, '']);
  });

  test.each([
    ['an untracked file in the way', (world) => world.write({ T001: 'mine' }), /changes T001, and so have you/],
    ['a conflicting commit', (world) => world.commit({ T001: 'mine' }), /conflict with the branch in T001/],
    [
      'an ignored file in the way',
      (world) => world.write({ '.git/info/exclude': 'T001', T001: 'mine' }),
      /would be overwritten/,
    ],
  ])('refuses %s, and changes nothing', async (_, meddle, cause) => {
    const world = await finishedRun();
    meddle(world);
    const look = () => [
      world.git('rev-parse', 'HEAD'),
      world.git('status', '--porcelain', '-uall'),
      world.read('specs/pay/tasks.md'),
    ];
    const before = look();
    expect(await world.slipway('accept')).toMatchObject({ code: 2, stderr: expect.stringMatching(cause) });
    expect(look()).toEqual(before);
  });
});

describe('clean', () => {
  const refs = (world) => world.git('for-each-ref', '--format=%(refname)', 'refs/slipway');

  test("removes a finished run's refs, and keeps its branch and its history", async () => {
    const world = await finishedRun();
    await world.slipway('clean');
    expect([refs(world), world.files('slipway/pay')]).toEqual(['', expect.arrayContaining(['T001', 'T002'])]);
    expect((await world.slipway('list', '--json')).json).toMatchObject([{ run: 'pay', status: 'done' }]);
    expect((await world.slipway('diff', 'T002')).stdout).toContain('+new');
  });

  test("removes a failed run's worktrees, and keeps the work that has not landed", async () => {
    const world = await finishedRun('echo precious > work; false');
    const [cleaned] = (await world.slipway('clean', '--json')).json;
    expect([cleaned.worktrees, world.git('worktree', 'list').split('\n').length]).toEqual([1, 1]);
    expect(world.show(cleaned.kept[0], 'work')).toBe('precious\n');
  });
});
