import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { WORKER } from '../botmux/dag.ts';
import { startMachines } from '../support/machines.mjs';
import { byTask, writeFiles } from '../support/world.ts';
import { EVENTUALLY, stage } from './stage.ts';

describe.each(['on one machine', 'on three workers'])('%s', (mode) => {
  let machines = null;
  beforeAll(async () => {
    if (mode === 'on one machine') return;
    machines = await startMachines();
    await Promise.all([1, 2, 3].map(() => machines.startWorker({ flags: ['--slots', '1'] })));
  });
  afterAll(() => machines?.close());

  test("a checklist lands, checked and ticked, under the user's name", async () => {
    const list =
      '- [ ] T001 [P] Write a.txt\n- [ ] T002 [P] Write b.txt\n- [ ] T003 [P] Write c.txt\n- [ ] T004 Sum up in d.txt\n';
    const world = await stage(machines, {}, { 'tasks.md': list, '.gitignore': 'ready\n' });
    const flags = ['--setup', 'touch ready', '--check', 'test -f ready', '--agent-command', world.agent, '--json'];
    const run = world.start('run', 'tasks.md', ...flags, ...world.where);
    const first = await Promise.all(['T001', 'T002', 'T003'].map(world.next));
    expect(new Set(first.map(({ env }) => env.HOME)).size).toBe(machines ? 3 : 1);
    await Promise.all(first.map((one, index) => one.finish({ [`${'abc'[index]}.txt`]: one.name }, `Did ${one.name}`)));
    const last = await world.next('T004');
    expect([last.read('b.txt'), last.read('ready'), last.prompt]).toEqual([
      'T002',
      '',
      expect.stringContaining('Did T003'),
    ]);
    await last.finish({ 'd.txt': 'all' });

    expect((await run.ended).code).toBe(0);
    expect(world.show('slipway/tasks', 'tasks.md')).toBe(list.replaceAll('[ ]', '[x]'));
    expect(world.git('log', '--format=%an', 'main..slipway/tasks').split('\n')).toEqual(Array(4).fill('Tester'));
    expect(world.git('fsck', '--no-dangling')).toBe('');
    if (machines) expect(world.transit()).toEqual([]);
  });

  test('a conflict and a red check go back to the agent', async () => {
    const plan = { check: '! grep -H bad shared.txt', tasks: { a: { prompt: 'A' }, b: { prompt: 'B' } } };
    const world = await stage(machines, plan, { 'shared.txt': 'start\n' });
    const run = world.run();
    const [a, b] = await Promise.all(['a', 'b'].map(world.next));
    await a.finish({ 'shared.txt': 'alpha\n' });
    await run.prints(/✓ a/);
    await b.finish({ 'shared.txt': 'beta\n' });
    const merging = await world.next('b');
    expect(merging.read('shared.txt')).toMatch(/<<<<<<<.*=======/s);
    await merging.finish({ 'shared.txt': 'alpha\nbeta\nbad\n' });
    const repairing = await world.next('b');
    expect(repairing.prompt).toContain('shared.txt:bad');
    await repairing.finish({ 'shared.txt': 'alpha\nbeta\n' });
    expect((await run.ended).code).toBe(0);
    expect(world.show('slipway/r', 'shared.txt')).toBe('alpha\nbeta\n');
  });

  test('products, prompts and answers that no payload would hold arrive whole', async () => {
    const large = randomBytes(2_400_000).toString('base64');
    const count = 'process.stdout.write(String(fs.readFileSync(process.argv[1]).length))';
    const tasks = {
      make: { prompt: 'Make', produces: ['large.txt'], readonly: true },
      take: { prompt: 'Take ${{ tasks.make.output }}'.repeat(3), needs: 'make', takes: 'make', workspace: 'temp' },
      count: { run: ['node', '-e', count, '${{ tasks.make.files[0].path }}'], needs: 'take', readonly: true },
    };
    const world = await stage(machines, { tasks });
    const run = world.run();
    const make = await world.next('make');
    writeFiles(make.env.SLIPWAY_PRODUCTS, { 'large.txt': large });
    await make.finish({}, large.slice(0, 1_000_000));
    const take = await world.next('take');
    expect(take.prompt.split(large.slice(0, 1_000_000)).length).toBe(4);
    const [, path] = /large\.txt: (.*)/.exec(take.prompt);
    expect([existsSync(path), path.startsWith(take.env.SLIPWAY_HOME)]).toEqual([true, true]);
    await take.finish();
    expect((await run.ended).json).toMatchObject({ status: 'done', output: String(large.length) });
  });

  test('a log can be read while it grows, and has every line once', async () => {
    const world = await stage(machines, { tasks: { talk: { prompt: 'Talk', readonly: true } } });
    const lines = Array.from({ length: 3000 }, (_, index) => `line ${index} ${'é'.repeat(200)}`);
    const said = async () => (await world.log('talk')).filter((text) => text.startsWith('line'));
    const run = world.run();
    const talk = await world.next('talk');
    talk.print(`${lines.slice(0, -1).join('\n')}\n`);
    await expect.poll(async () => (await said()).length, EVENTUALLY).toBe(2999);
    await talk.finish({}, lines.at(-1));
    await run.ended;
    expect(await said()).toEqual(lines);
    expect((await world.slipway('logs', 'talk', '--prompt')).stdout).toBe('Talk\n');
  });

  test('an agent asks, leaves a note and reports, by its tools', async () => {
    const agent = `case $SLIPWAY_TASK$SLIPWAY_ATTEMPT in
      first1) echo half > half.txt; "$SLIPWAY_TOOL" ask 'Which colour?' red teal;;
      first2) grep -q teal && test -f half.txt && "$SLIPWAY_TOOL" note_write colour teal;;
      second1) "$SLIPWAY_TOOL" note_read nothing || "$SLIPWAY_TOOL" report "It is $("$SLIPWAY_TOOL" note_read colour)";;
    esac`;
    const world = await stage(machines, {
      tasks: { first: { prompt: 'One' }, second: { prompt: 'Two', needs: 'first' } },
    });
    const { code, json } = await world.run('--agent-command', agent).ended;
    expect([code, json.tasks[0]]).toMatchObject([3, { question: 'Which colour?', options: ['red', 'teal'] }]);
    await world.slipway('answer', 'first', 'teal');
    expect((await world.slipway('resume', '--json')).json).toMatchObject({ status: 'done', output: 'It is teal' });
    expect(await world.log('second')).toContain(
      'slipway: There is no note nothing. Without a key, you get all that there are.',
    );
  });

  test('a cancel and a stop end the agent and keep its work', async () => {
    const world = await stage(machines, { tasks: { a: { prompt: 'A' }, b: { prompt: 'B' } } });
    const run = world.run();
    const [a, b] = await Promise.all(['a', 'b'].map(world.next));
    for (const one of [a, b]) one.write({ [`${one.name}.txt`]: 'half' });
    await world.slipway('cancel', 'a');
    await a.gone;
    const { json } = await run.signal('SIGINT');
    await b.gone;
    expect(byTask(json)).toEqual({ a: 'parked', b: 'ready' });
    expect(world.show(byTask(json, 'ref').a, 'a.txt')).toBe('half');

    const resumed = world.start('resume');
    const again = await world.next('b');
    expect(again.read('b.txt')).toBe('half');
    await again.finish();
    await resumed.ended;
    expect(world.files('slipway/r')).toEqual(['b.txt', 'plan.json']);
  });

  test('with the coordinator killed, one agent finishes, one is cancelled, and one is joined', async () => {
    const tasks = { early: { prompt: 'A' }, late: { prompt: 'B' }, unwanted: { prompt: 'C' } };
    const world = await stage(machines, { check: 'true', tasks });
    const run = world.run();
    const [early, late, unwanted] = await Promise.all(Object.keys(tasks).map(world.next));
    await run.signal('SIGKILL');
    expect((await world.slipway('status')).stdout).toContain('work goes on in 3 tasks');
    await early.finish({ 'early.txt': '' });
    await world.slipway('drop', 'unwanted');
    await unwanted.gone;

    const resumed = world.start('resume', '--json');
    await resumed.prints(/✓ early/);
    await late.finish({ 'late.txt': '' });
    expect((await resumed.ended).json.status).toBe('done');
    expect([world.files('slipway/r'), world.names().length]).toEqual([['early.txt', 'late.txt', 'plan.json'], 3]);
  });

  test("botmux's workers hand their files on", async () => {
    const node = { protocol: 'botmux', produces: true };
    const tasks = { a: { ...node, prompt: 'Say [{"n":1}]' }, b: { ...node, prompt: 'Read', needs: 'a', takes: 'a' } };
    const world = await stage(machines, { tasks }, { 'calls.log': '' });
    const { json } = await world.run('--agent-command', WORKER).ended;
    const calls = world
      .show(json.branch, 'calls.log')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    expect(calls.map(({ received }) => received)).toEqual([[], [['a#001', 'result', '{"n":1}']]]);
  });

  test('a task sees branches and tags, and what only this checkout ignores does not land', async () => {
    const world = await stage(machines, { tasks: { a: { run: 'touch a.txt mine.tmp; git describe --tags main' } } });
    world.write({ '.git/info/exclude': '*.tmp\n' });
    world.git('tag', 'v1');
    if (machines) world.git('push', '--quiet', 'origin', 'main', 'v1');
    expect((await world.run().ended).json.output).toBe('v1');
    expect(world.files('slipway/r')).toEqual(['a.txt', 'plan.json']);
  });

  test("a judge can read its entries' commits", async () => {
    const tournament = { one: { run: 'printf "%200000s" x > a' }, two: { run: 'echo two > a' } };
    const world = await stage(machines, { tasks: { best: { tournament, judge: { prompt: 'Pick' } } } });
    const judge = `git diff --quiet $(sed -n 's/.*All of it: git diff //p'); test $? = 1 && echo WINNER: two`;
    expect((await world.run('--agent-command', judge).ended).code).toBe(0);
    expect(world.show('slipway/r', 'a')).toBe('two\n');
  });

  test('a failure and a time limit are told, and work in place stays here', async () => {
    const tasks = {
      fails: { run: 'echo No such thing >&2; exit 3' },
      hangs: { run: 'sleep 600', timeout: '100ms' },
      here: { run: 'touch here.txt', workspace: 'here' },
    };
    const world = await stage(machines, { tasks });
    expect(byTask((await world.run().ended).json, 'reason')).toEqual({
      fails: expect.stringMatching(/exited 3.*No such thing/s),
      hangs: 'it timed out after 100ms',
    });
    expect(world.read('here.txt')).toBe('');
  });
});
