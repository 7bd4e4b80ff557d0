import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { byTask, makeWorld, writeFiles } from '../support/world.ts';
import { classified, fenced, packet, started } from './lists.ts';

const THREE = [classified('1.1'), classified('2.1'), classified('3.1')];
const REPLANNER = 'slipway/replan-1';
const suggesting = (id) => fenced(packet(id, { replan: `${id} found a cache` }));

function replan(world, sections, ...flags) {
  world.write({ 'replan.json': JSON.stringify(sections, null, 2) });
  return world.slipway('replan', 'replan.json', ...flags);
}

async function editsOf(world) {
  const { stdout } = await world.slipway('events');
  const events = JSON.parse(`[${stdout.trim().split('\n').join()}]`);
  return events.flatMap(({ type, author, commands }) => (type === 'edited' ? `${author} ${commands[0].op}` : []));
}

test('a replan changes, adds and drops the tasks of the sections that it names, and no others', async () => {
  const { world, puppets, run, does } = await started([
    classified('1.1'),
    ...['2.1', '2.2', '2.3'].map((id) => classified(id)),
    classified('2.9', { isTestTask: true }),
    classified('3.1', { dependsOn: ['2.1', '2.2'] }),
    classified('4.1'),
    classified('4.9', { isTestTask: true }),
  ]);
  const first = await puppets.next('1.1');
  await world.slipway('amend', '2.1', 'Use tabs.');
  const sections = [
    { group: 2, tasks: [classified('2.1', { description: 'Anew.' }), { id: '2.3' }, { id: 'n', prompt: 'Native.' }] },
    { section: 4, tasks: [] },
  ];
  const dry = await replan(world, sections, '--dry-run', '--json');
  expect(dry.json.changes).toEqual([
    '2.2 is dropped.',
    '4.1 is dropped.',
    '4.9 is dropped.',
    '2.1 is changed.',
    'n is added.',
    'This is replan 1 of 2.',
  ]);
  expect((await replan(world, sections, '--json')).json.changes).toEqual(dry.json.changes);

  await first.finish({ a: 'a' });
  expect((await does('2.1', fenced(packet('2.1')))).prompt).toMatch(/^Anew\.[\s\S]*Use tabs\./);
  await Promise.all([does('2.3'), does('n')]);
  expect((await does('3.1')).prompt).toContain('Summary of 2.1');
  await does('2.9');
  const { code, json } = await run.ended;
  expect(code).toBe(0);
  expect(json.replans).toBe(1);
  expect(puppets.names().slice(4)).toEqual(['3.1', '2.9']);
  expect(await editsOf(world)).toEqual(['planner amend', 'planner replan']);
});

test('a replan is checked like a plan, costs nothing when it is refused, and stays within its budget', async () => {
  const { world, puppets } = await started([
    classified('1.1'),
    classified('2.1'),
    classified('3.1'),
    classified('3.9', { isTestTask: true }),
  ]);
  await puppets.next('1.1');
  const two = (...tasks) => [{ group: 2, tasks }];
  const refusals = [
    [[], 'replan.json:1: a replan is a list'],
    [[{ group: 2.5, tasks: [] }], 'replan.json:3: revision 1: `group` must be a whole number'],
    [two({ id: '2.1' }, classified('2.2', { tier: 9 })), /replan\.json:12: tasks\[1\].*`tier`/],
    [two({ id: 'n', promt: 'x' }), /replan\.json:5: .*promt/],
    [two(classified('3.5')), 'says that it is in another'],
    [[...two(), { group: 1, tasks: [] }], 'section 1 has started, with 1.1'],
    [[{ group: 0, tasks: [classified('0.1')] }], 'would go before 1.1'],
    [two(classified('2.1')), 'it leaves every section as it is'],
    [[{ group: 7, tasks: [] }], 'there is no section 7'],
    [two(classified('3.1', { group: 2 })), 'there is a task "3.1" already'],
    [two(classified('2.2', { dependsOn: ['2.1'] })), '"2.1"'],
    [two(classified('2.1', { dependsOn: ['3.1'] })), 'of the later section 3'],
    [two(classified('2.1', { dependsOn: ['3.9'] })), 'a test task'],
  ];
  for (const [sections, reason] of refusals) {
    const { code, stderr } = await replan(world, sections);
    expect(stderr).toMatch(reason);
    expect(code).toBe(2);
  }

  const command = (id) => ({ op: 'replan', sections: two(classified(id)) });
  const send = (...commands) => {
    world.write({ 'edit.json': JSON.stringify({ version: 1, commands }) });
    return world.slipway('edit', '--file', 'edit.json');
  };
  expect((await send(...['2.2', '2.3', '2.4'].map(command))).stderr).toContain('Command 3 (replan) is refused');
  expect((await send(...['2.2', '2.3'].map(command))).stdout).toContain('This is replan 2 of 2.');
  expect((await replan(world, two())).stderr).toContain('no replan left');
  expect(
    Object.keys(byTask((await world.slipway('status', '--json')).json))
      .sort()
      .join(),
  ).toBe('1.1,2.3,3.1,3.9');
}, 120_000);

test('a revised task has its model clamped', async () => {
  const { world, puppets, does } = await started(THREE);
  const first = await puppets.next('1.1');
  await replan(world, [{ group: 2, tasks: [classified('2.2', { model: 'opus', tier: 3 })] }]);
  await first.finish({ a: 'a' });
  await does('2.2');
  const home = world.env.SLIPWAY_HOME;
  const jobs = readdirSync(home, { recursive: true })
    .filter((file) => file.endsWith('/job.json'))
    .map((file) => JSON.parse(readFileSync(join(home, file), 'utf8')));
  expect(jobs.find(({ task }) => task === '2.2').action.model).toBe('sonnet');
});

test('suggestions hold the unstarted sections for one agent, whose refused answer goes back to it', async () => {
  const { world, puppets, run, does } = await started([...THREE, classified('1.2')]);
  await does('1.1', suggesting('1.1'));
  await run.prints(/1\.1 suggests a replan/);
  await does('1.2', fenced({ id: '1.2', ok: true, replanSuggested: true }));
  const replanner = await puppets.next(REPLANNER);
  expect(replanner.prompt).toMatch(/From task 1\.1:\n> 1\.1 found a cache\n\nFrom task 1\.2:[\s\S]*> .*Do 2\.1\./);
  expect(replanner.read('1.2.txt')).toBe('1.2\n');
  expect((await world.slipway('why', '2.1')).stdout).toMatch(/slipway\/replan-1.*a replan was suggested/);

  await replanner.finish({}, fenced([{ section: 2, tasks: [{ id: 'sh', run: 'true' }] }]));
  const again = await puppets.next(REPLANNER);
  expect(again.prompt).toContain('cannot run commands');
  await again.finish({ stray: '' }, fenced([{ section: 2, tasks: [{ id: '2.2', prompt: 'Use the cache.' }] }]));
  await does('2.2');
  await does('3.1');
  const { code, json } = await run.ended;
  expect(code).toBe(0);
  expect(puppets.names().slice(2)).toEqual([REPLANNER, REPLANNER, '2.2', '3.1']);
  expect(world.files(json.branch)).not.toContain('stray');
  expect(await editsOf(world)).toEqual(['agent suggest', 'agent suggest', `${REPLANNER} replan`]);
});

test('declining and failing cost no replan and hold nothing up, and the last section asks nobody', async () => {
  const { puppets, run, does } = await started(THREE);
  await does('1.1', suggesting('1.1'));
  await does(REPLANNER, 'No need.\n```json\n[]\n```');
  await does('2.1', suggesting('2.1'));
  await (await puppets.next('slipway/replan-2')).finish({}, '', 1);
  await does('3.1', suggesting('3.1'));
  const { code, json, stderr } = await run.ended;
  expect(code).toBe(0);
  expect(json.replans).toBeUndefined();
  expect(stderr).toContain('The plan stays as it is');
  expect(puppets.names()).toHaveLength(5);
});

const NATIVE = (replans) => `
replans: ${replans}
handoff: true
tasks:
  a: { section: 1, prompt: A }
  b: { section: 1, prompt: B }
  c: { section: 2, prompt: C }
`;

test('with no replan left nobody is asked, not even a replanner that was waiting', async () => {
  const { world, puppets, run, does } = await started(NATIVE(1));
  const b = await puppets.next('b');
  expect((await does('a', suggesting('a'))).prompt).toContain('"replan"');
  await run.prints(/suggests a replan/);
  await replan(world, [{ section: 2, tasks: [{ id: 'd', prompt: 'D' }] }]);
  await b.finish({ b: 'b' }, suggesting('b'));
  expect((await does('d')).prompt).not.toContain('"replan"');
  expect((await run.ended).code).toBe(0);
  expect(puppets.names().sort()).toEqual(['a', 'b', 'd']);
});

test('a replanner outlasts the task that it waits for, and cannot take a person out of the run', async () => {
  const { world, puppets, run, does } = await started(`${NATIVE(2)}  ship: { section: 3, ask: "Ship it?" }`);
  await puppets.next('b');
  await does('a', suggesting('a'));
  await run.prints(/suggests a replan/);
  expect((await world.slipway('drop', 'b')).code).toBe(0);
  await does(REPLANNER, fenced([{ section: 3, tasks: [] }]));
  expect((await does(REPLANNER, '[]')).prompt).toContain('ship asks a person');
  await does('c');
  expect((await run.ended).code).toBe(3);
});

test('a suggestion and a revision are each applied once, though the coordinator dies at every commit', async () => {
  const world = makeWorld({ plan: JSON.stringify({ tasks: THREE.slice(0, 2) }) });
  writeFiles(world.root, {
    1.1: suggesting('1.1'),
    [REPLANNER]: fenced([{ group: 2, tasks: [classified('2.2')] }]),
    2.2: '',
  });
  const agent = `echo $SLIPWAY_TASK >> ${world.root}/ran; echo $SLIPWAY_TASK > file; cat ${world.root}/$SLIPWAY_TASK`;
  world.env.NODE_OPTIONS = `--import=${new URL('../support/crash.mjs', import.meta.url)}`;
  let { code } = await world.slipway('run', 'plan', '--agent-command', agent);
  while (code === null) ({ code } = await world.slipway('resume'));
  expect(code).toBe(0);
  expect(world.read('../ran')).toBe(`1.1\n${REPLANNER}\n2.2\n`);
  expect(await editsOf(world)).toEqual(['agent suggest', `${REPLANNER} replan`]);
}, 240_000);
