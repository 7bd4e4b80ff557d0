import { describe, expect, test } from 'vitest';
import { startPuppets } from '../support/puppets.ts';
import { byTask, makeWorld } from '../support/world.ts';

const prompts = (...ids) => ids.map((id) => `  ${id}: { prompt: Do ${id} }`).join('\n');

async function begin(plan, files = {}, check = undefined) {
  const puppets = await startPuppets();
  const world = makeWorld({ 'plan.yaml': plan, ...files });
  // Each tree that passes is noted, to show that the branch has only been at those.
  const noting = `(${check ?? puppets.check}) && git rev-parse HEAD^{tree} >> ${world.root}/passed`;
  const run = world.start('run', 'plan.yaml', '--agent-command', puppets.agent, '--check', noting, '--json');
  const expectAlwaysGreen = () => {
    const trees = world.git('reflog', '--format=%T', 'slipway/plan').split('\n');
    for (const tree of trees.slice(0, -1)) expect(world.read('../passed')).toContain(tree);
  };
  return { world, puppets, run, expectAlwaysGreen };
}

/** Waits until all of these are in the landing queue. */
async function queued(world, ids) {
  for (const id of ids) while (!/waits to land|being checked/.test((await world.slipway('why', id)).stdout));
}

describe('the queue', () => {
  test('checks those that wait together once, and no tree twice', async () => {
    const ids = ['a', 'b', 'c', 'd', 'e'];
    const { world, puppets, run, expectAlwaysGreen } = await begin(`jobs: 5\ntasks:\n${prompts(...ids)}`);
    await (await puppets.next('check')).finish();
    const agents = await Promise.all(ids.map(puppets.next));
    await agents[0].finish({ a: '' });
    const first = await puppets.next('check');
    for (const agent of agents.slice(1)) await agent.finish({ [agent.name]: '' });
    await queued(world, ids);
    await first.finish();
    const second = await puppets.next('check');
    expect(ids.map(second.read)).toEqual(['', '', '', '', '']);
    await second.finish();

    expect((await run.ended).code).toBe(0);
    expect(puppets.names().filter((name) => name === 'check')).toHaveLength(3);
    expect(world.subjects('main..slipway/plan').sort()).toEqual(ids.map((id) => `${id}: Do ${id}`));
    expectAlwaysGreen();
  });

  test('splits a red batch, and sends only the culprit back, with the evidence', async () => {
    const ids = ['a', 'b', 'c', 'd'];
    const { world, puppets, run, expectAlwaysGreen } = await begin(`tasks:\n${prompts(...ids)}`);
    await (await puppets.next('check')).finish();
    const agents = await Promise.all(ids.map(puppets.next));
    await agents[0].finish({ a: '' });
    const first = await puppets.next('check');
    for (const agent of agents.slice(1)) await agent.finish({ [agent.name]: agent.name === 'c' ? 'bug' : '' });
    await queued(world, ids);
    await first.finish();
    const judge = (check) => check.finish({}, 'c has a bug\n', check.read('c') === 'bug' ? 1 : 0);
    const keepJudging = () => puppets.next('check').then(judge).then(keepJudging);
    keepJudging();

    const repair = await puppets.next('c');
    expect(repair.prompt).toMatch(/Do c[\s\S]*c has a bug/);
    expect([repair.cwd, repair.read('c'), repair.read('a')]).toEqual([agents[2].cwd, 'bug', '']);
    await repair.finish({ c: 'mended' });
    const { code, json } = await run.ended;
    expect([code, byTask(json, 'attempts')]).toEqual([0, { a: 1, b: 1, c: 2, d: 1 }]);
    expectAlwaysGreen();
  });

  test('two changes that pass alone and break together never both land', async () => {
    const files = { 'lib.cjs': 'exports.old = () => 1', 'use.cjs': '' };
    const { world, puppets, run, expectAlwaysGreen } = await begin(
      `repairs: 1\ntasks:\n${prompts('rename', 'call')}`,
      files,
      'node use.cjs',
    );
    const [rename, call] = [await puppets.next('rename'), await puppets.next('call')];
    await rename.finish({ 'lib.cjs': 'exports.fresh = () => 1' });
    await run.prints('✓ rename');
    await call.finish({ 'use.cjs': "require('./lib.cjs').old()" });
    await (await puppets.next('call')).finish();

    const { code, json } = await run.ended;
    expect([code, json.status]).toEqual([1, 'blocked']);
    expect(byTask(json, 'reason').call).toMatch(/^after 1 repair, the check .* exited 1/);
    expect(world.show(byTask(json, 'ref').call, 'use.cjs')).toContain('old()');
    expect((await world.slipway('diff', 'call')).stdout).toContain("+require('./lib.cjs').old()");
    expect((await world.slipway('logs', 'call')).stdout).toContain('old is not a function');

    await world.slipway('clean');
    const resumed = world.start('resume', '--retry');
    const last = await puppets.next('call');
    expect([last.read('use.cjs'), last.prompt]).toEqual([
      expect.stringContaining('old()'),
      expect.stringContaining('old is not a function'),
    ]);
    await last.finish({ 'use.cjs': "require('./lib.cjs').fresh()" });
    expect((await resumed.ended).code).toBe(0);
    expectAlwaysGreen();
  });
});

describe('a conflict', () => {
  async function conflict() {
    const context = await begin(`tasks:\n${prompts('a', 'b')}`, { 'list.txt': 'top\n' }, 'true');
    const [a, b] = [await context.puppets.next('a'), await context.puppets.next('b')];
    await a.finish({ 'list.txt': 'top\nfrom a\n' });
    await context.run.prints('✓ a');
    await b.finish({ 'list.txt': 'top\nfrom b\n' });
    const repair = await context.puppets.next('b');
    expect(repair.cwd).toBe(b.cwd);
    return { ...context, repair };
  }

  test('goes back to its agent, in the middle of the merge', async () => {
    const { world, run, repair } = await conflict();
    expect(repair.prompt).toMatch(/conflicts in:\n- list\.txt/);
    expect(repair.read('list.txt')).toMatch(/<{7}.*\nfrom a\n={7}\nfrom b\n>{7}/);
    await repair.finish({ 'list.txt': 'top\nfrom a\nfrom b\n' });
    expect((await run.ended).code).toBe(0);
    expect(world.show('slipway/plan', 'list.txt')).toBe('top\nfrom a\nfrom b\n');
    expect(world.subjects('main..slipway/plan')).toEqual(['a: Do a', 'b: Do b']);
  });

  test.each([
    ['leaves the markers', {}, /conflict markers remain in list\.txt/],
    ["throws the other task's change away", { 'list.txt': 'top\nfrom b\n' }, /throwing away/],
  ])('does not land when the agent %s', async (_, files, reason) => {
    const { world, puppets, run, repair } = await conflict();
    await repair.finish(files);
    const again = await puppets.next('b');
    expect(again.prompt).toMatch(reason);
    await again.finish();
    const { json } = await run.ended;
    expect([byTask(json).b, byTask(json, 'reason').b]).toEqual(['blocked', expect.stringMatching(reason)]);
    expect(world.show('slipway/plan', 'list.txt')).toBe('top\nfrom a\n');
  });

  test('may be settled for one side, when the agent says why', async () => {
    const { world, run, repair } = await conflict();
    await repair.finish({ 'list.txt': 'top\nfrom b\n' }, 'OUTCOME: supersedes - the task replaces that line');
    expect((await run.ended).code).toBe(0);
    expect(world.git('log', '-1', '--format=%b', 'slipway/plan')).toContain('the task replaces that line');
  });

  test('makes a command run again on the new tip', async () => {
    const puppets = await startPuppets();
    const world = makeWorld({ 'plan.yaml': `tasks:\n  a: { run: ${puppets.agent} }\n  b: { run: ${puppets.agent} }` });
    const run = world.start('run', 'plan.yaml');
    const [a, b] = [await puppets.next('a'), await puppets.next('b')];
    await a.finish({ made: 'a' });
    await run.prints('✓ a');
    await b.finish({ made: 'b' });
    const again = await puppets.next('b');
    await again.finish({ made: `${again.read('made')}b` });
    expect((await run.ended).code).toBe(0);
    expect(world.show('slipway/plan', 'made')).toBe('ab');
  });
});

describe('tests written first', () => {
  const plan = `
    tasks:
      tests: { prompt: Write tests, red: true }
      docs: { prompt: Write docs, needs: tests }
      code: { prompt: Write code, needs: docs }
      stable: { checkpoint: true, needs: code }
      more: { prompt: Write more, needs: stable }`;

  test('hold the branch until a checkpoint passes, and a red one gets a repair', async () => {
    const { world, puppets, run, expectAlwaysGreen } = await begin(plan, {}, 'test ! -f tests || grep right code');
    await (await puppets.next('tests')).finish({ tests: '' });
    await (await puppets.next('docs')).finish({ docs: '' });
    await (await puppets.next('code')).finish({ code: 'wrong' });
    const repair = await puppets.next('stable');
    expect(world.files('slipway/plan')).toEqual(['plan.yaml']);
    expect((await world.slipway('status')).stdout).toMatch(
      /not on the branch until a check passes with it\n {2}✓ tests/,
    );
    await repair.finish({ code: 'right' });
    await (await puppets.next('more')).finish({ more: '' });

    const { code, json } = await run.ended;
    expect([code, byTask(json, 'attempts')]).toEqual([0, { tests: 1, docs: 1, code: 1, stable: 1, more: 1 }]);
    expect(world.files('slipway/plan')).toEqual(['code', 'docs', 'more', 'plan.yaml', 'tests']);
    expectAlwaysGreen();
  });

  test('that nothing turns green never give a finished run', async () => {
    const world = makeWorld({ 'plan.yaml': 'tasks: { tests: { run: touch tests, red: true } }' });
    const { code, json } = await world.slipway('run', 'plan.yaml', '--check', 'test ! -f tests', '--json');
    expect([code, json.status, byTask(json, 'onBranch')]).toEqual([1, 'blocked', { tests: false }]);
    expect(world.files('slipway/plan')).toEqual(['plan.yaml']);
    expect(world.files(json.tip)).toContain('tests');
    expect((await world.slipway('diff')).stderr).toContain(`git diff slipway/plan ${json.tip.slice(0, 12)}`);
  });

  test('a plan can ask for checkpoints only', async () => {
    const world = makeWorld({
      'plan.yaml': 'checkAt: checkpoints\ntasks: { a: { run: touch a }, b: { run: touch b, needs: a } }',
    });
    expect((await world.slipway('run', 'plan.yaml', '--check', `ls | wc -l >> ${world.root}/seen`)).code).toBe(0);
    expect(world.read('../seen').split(/\s+/).filter(Boolean)).toEqual(['1', '3']);
  });
});

describe('an atomic group', () => {
  const plan = `
    tasks:
      move:
        title: Move the API
        atomic: true
        checkAt: checkpoints
        tasks:
          remove: { prompt: Remove }
          add: { prompt: Add, needs: remove }
      other: { prompt: Other }`;

  test('lands as one commit, after a repair of its own if it conflicts', async () => {
    const { world, puppets, run, expectAlwaysGreen } = await begin(plan, { api: 'old\n' }, 'test -f api');
    await (await puppets.next('remove')).finish({ api: null, note: 'moved\n' });
    const add = await puppets.next('add');
    await (await puppets.next('other')).finish({ note: 'other\n' });
    await run.prints('✓ other');
    expect(world.show('slipway/plan', 'api')).toBe('old\n');
    await add.finish({ api: 'new\n' });
    await (await puppets.next('move/land')).finish({ note: 'other\nmoved\n' });

    const { code, json } = await run.ended;
    expect([code, byTask(json, 'onBranch')]).toEqual([0, { remove: true, add: true, other: true }]);
    expect(world.subjects('main..slipway/plan')).toEqual(['other: Other', 'move: Move the API']);
    expect([world.show('slipway/plan', 'api'), world.show('slipway/plan', 'note')]).toEqual([
      'new\n',
      'other\nmoved\n',
    ]);
    expectAlwaysGreen();
  });

  test('lands nothing while one of its tasks has failed', async () => {
    const { world, puppets, run } = await begin(plan, {}, 'true');
    await (await puppets.next('remove')).finish({ half: '' });
    await (await puppets.next('add')).finish({}, '', 1);
    await (await puppets.next('other')).finish({ other: '' });
    const { json } = await run.ended;
    expect([json.status, byTask(json, 'onBranch').remove]).toEqual(['failed', false]);
    expect(world.files('slipway/plan')).toEqual(['other', 'plan.yaml']);
  });
});

test('the branch is not moved under a user who has checked it out', async () => {
  const { world, puppets, run } = await begin(`tasks:\n${prompts('a')}`, {}, 'true');
  const agent = await puppets.next('a');
  world.git('switch', 'slipway/plan');
  await agent.finish({ a: '' });
  const { code, json } = await run.ended;
  expect([code, json.status, json.problems]).toEqual([1, 'blocked', [expect.stringContaining('is checked out in')]]);
  expect(world.git('status', '--porcelain')).toBe('');
  world.git('switch', 'main');
  expect((await world.slipway('resume')).code).toBe(0);
  expect(world.files('slipway/plan')).toContain('a');
});
