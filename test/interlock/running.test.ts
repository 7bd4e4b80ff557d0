import { expect, test } from 'vitest';
import { byTask, makeWorld } from '../support/world.ts';
import { classified, started } from './lists.ts';

const worldWith = (tasks, files) => makeWorld({ 'list.json': JSON.stringify({ tasks }), ...files });
const run = (world, agent, ...flags) => world.slipway('run', 'list.json', '--json', '--agent-command', agent, ...flags);

test('a warm agent takes the next task in its worktree, on its own model', async () => {
  const { run, does } = await started([
    classified('1.1', { tier: 3 }),
    classified('2.1', { tier: 1, model: 'haiku' }),
    classified('3.1', { tier: 5, model: 'opus' }),
  ]);
  const agents = [await does('1.1'), await does('2.1'), await does('3.1')];
  expect(agents.map(({ env }) => [env.SLIPWAY_LANE, env.SLIPWAY_MODEL, env.SLIPWAY_EFFORT])).toEqual([
    ['1', 'sonnet', ''],
    ['1', 'sonnet', 'low'],
    ['2', 'opus', 'xhigh'],
  ]);
  expect(agents[1].cwd).toBe(agents[0].cwd);
  expect((await run.ended).code).toBe(0);
});

test('a task starts as soon as its own needs have landed, and its section ends before the next', async () => {
  const list = [classified('1.1'), classified('1.2'), classified('1.3', { dependsOn: ['1.1'] }), classified('2.1')];
  const { world, puppets, run, does } = await started(list);
  const slow = await puppets.next('1.2');
  await does('1.1');
  await does('1.3');
  await run.prints(/✓ 1\.3/);
  expect((await world.slipway('why', '2.1')).stdout).toMatch(/1\.2 is on attempt 1/);
  await slow.finish({ slow: '' });
  expect((await does('2.1')).read('slow')).toBe('');
  expect((await run.ended).code).toBe(0);
});

test('nothing runs after its dependency has failed, all else does, and the run is not done', async () => {
  const world = worldWith([classified('1.1'), classified('2.1', { dependsOn: ['1.1'] }), classified('2.2')]);
  const { code, json } = await run(world, 'test $SLIPWAY_TASK != 1.1 && touch $SLIPWAY_TASK');
  expect([code, json.status, byTask(json)]).toEqual([1, 'failed', { 1.1: 'failed', 2.1: 'pending', 2.2: 'done' }]);
});

test('a lost agent costs no task of its lane', async () => {
  const world = worldWith([1, 2, 3, 4].map((group) => classified(`${group}.1`)));
  const agent = 'test $SLIPWAY_TASK-$SLIPWAY_ATTEMPT = 2.1-1 && kill -KILL $$; touch $SLIPWAY_TASK';
  const { code, json } = await run(world, agent);
  expect([code, byTask(json, 'attempts')]).toEqual([0, { 1.1: 1, 2.1: 2, 3.1: 1, 4.1: 1 }]);
});

test('the third failure halts the run, which says so and can go on', async () => {
  const world = worldWith([1, 2, 3, 4].map((number) => classified(`1.${number}`)));
  const { json } = await run(world, 'test -e "$HOME/mended" && touch $SLIPWAY_TASK', '--jobs', '1');
  expect(byTask(json)).toEqual({ 1.1: 'failed', 1.2: 'failed', 1.3: 'failed', 1.4: 'ready' });
  expect(json.problems).toEqual([expect.stringMatching(/^Halted: 3 tasks/)]);
  expect((await world.slipway('why', '1.4')).stdout).toContain('so many have failed: 1.1 (failed)');
  expect((await world.slipway('status')).stdout).toContain('slipway retry 1.1');
  world.sh('touch "$HOME/mended"');
  expect((await world.slipway('resume', '--retry')).code).toBe(0);
});

test('tasks that name no path are still kept from overwriting each other', async () => {
  const { puppets, run } = await started([classified('1.1'), classified('1.2')]);
  const [one, two] = [await puppets.next('1.1'), await puppets.next('1.2')];
  await one.finish({ shared: 'one\n' });
  await run.prints(/✓ 1\.1/);
  await two.finish({ shared: 'two\n' });
  const repair = await puppets.next('1.2');
  expect(repair.read('shared')).toMatch(/<<<<<<<.*one/s);
  await repair.finish({ shared: 'one\ntwo\n' });
  expect((await run.ended).code).toBe(0);
});

test('a red section goes first, and the checkpoint after its code has its fix attempts', async () => {
  const list = [classified('2.1', { dependsOn: ['1.1'] }), classified('1.1', { isTestTask: true }), classified('3.1')];
  const check = ['--check', 'test ! -e 1.1.txt || test -e fix', '--red-section', '1'];
  const { world, puppets, run, does } = await started(list, ...check);
  await does('1.1');
  await does('2.1');
  await (await puppets.next('slipway/checkpoint-2')).finish({ useless: '' });
  expect(world.files('slipway/r')).toEqual(['plan']);
  await (await puppets.next('slipway/checkpoint-2')).finish({ fix: '' });
  await does('3.1');
  const { code, json, stderr } = await run.ended;
  expect(code).toBe(0);
  expect(stderr).toContain('Check after section 1 is skipped: the tests that were written first cannot pass yet.');
  expect(json.checks.find(({ id }) => id === 'slipway/checkpoint-2').repairs).toBe(2);
});

test('a checkpoint that cannot be fixed holds the sections after it', async () => {
  const world = worldWith([classified('1.1'), classified('2.1')], { 'slipway.yaml': 'checkAt: checkpoints' });
  const { json } = await run(world, 'touch bug; echo x >> log', '--check', 'test ! -e bug');
  expect([json.status, byTask(json)]).toEqual(['blocked', { 1.1: 'done', 2.1: 'pending' }]);
});

test('jobs is 8 unless the user says, and is cut to 16', async () => {
  const world = worldWith([classified('1.1')], { 'slipway.yaml': 'jobs: 2' });
  const jobs = async (...flags) => (await world.slipway('simulate', 'list.json', '--json', ...flags)).json.jobs;
  expect([await jobs(), await jobs('--jobs', '40')]).toEqual([2, 16]);
  expect((await world.slipway('plan', 'list.json', '--jobs', '40')).stdout).toContain('jobs is cut from 40 to 16');
  world.write({ 'slipway.yaml': null });
  expect(await jobs()).toBe(8);
});

test('`validate` gives the faults of sections together with the others', async () => {
  const world = worldWith([classified('1.1', { dependsOn: ['2.1', '7'] }), classified('2.1')]);
  expect((await world.slipway('validate', 'list.json', '--json')).json.problems).toHaveLength(2);
  expect((await world.slipway('validate', 'list.json', '--json', '--order', 'needs')).json.problems).toHaveLength(1);
});

test('a sub-plan keeps its sections, and so does a list outside a repository', async () => {
  const list = JSON.stringify({
    tasks: [classified('2.1'), classified('1.2', { isTestTask: true }), classified('1.1')],
  });
  for (const git of [true, false]) {
    const world = makeWorld({ 'list.json': list, 'plan.yaml': 'tasks: { sub: { plan: list.json } }' }, { git });
    const agent = 'echo $SLIPWAY_TASK >> "$HOME/order"';
    expect((await world.slipway('run', 'plan.yaml', '--agent-command', agent)).code).toBe(0);
    expect(world.sh('cat "$HOME/order"')).toBe('sub/1.1\nsub/2.1\nsub/1.2\n');
  }
});

test('a checklist that runs with --order needs can still be edited', async () => {
  const list = '## One\n- [ ] T1 First\n## Two\n- [ ] T2 Second\n';
  const { world, puppets, run, does } = await started(list, '--order', 'needs', '--watch');
  const [one, two] = [await puppets.next('T1'), await puppets.next('T2')];
  world.write({ plan: `${list}## Three\n- [ ] T3 Third\n` });
  await does('T3');
  await Promise.all([one.finish({ one: '' }), two.finish({ two: '' })]);
  expect((await run.ended).code).toBe(0);
});
