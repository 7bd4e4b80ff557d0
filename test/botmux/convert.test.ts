import { expect, test } from 'vitest';
import { byTask, makeWorld } from '../support/world.ts';
import { after, dagOf, GREEN, goal, loop, returning, WORKER, when } from './dag.ts';

const giving = (...results) => ({ goal: `Keep \${{ this }}:\n  # and this\n${JSON.stringify(results)}` });

const NODES = [
  goal('10', { ...returning({ n: { type: 'number' } }), ...giving({ n: 1 }, { n: 2 }) }),
  goal('9', { depends: [when('10', 'n', { lt: 2 })] }),
  goal('-x', { depends: [when('10', 'n', { gte: 2 })], humanGate: { prompt: 'Go?', options: ['1.10', 'no'] } }),
  loop('fix', {
    ...after('9', '-x'),
    triggerRule: 'one_success',
    body: {
      nodes: [
        goal('9'),
        goal('check', { ...after('9'), ...GREEN, ...giving({ green: true }, { green: false }, { green: true }) }),
      ],
    },
    feedback: ['check.result', '9.manifest'],
  }),
  goal('null', {
    ...after('fix'),
    revisitTo: ['10'],
    ...giving({ status: 'revisit', revisitTo: '10', reason: 'More.' }),
  }),
];

async function outcome(isConverted) {
  const world = makeWorld({ plan: dagOf(NODES), 'calls.log': '' }, { git: false });
  if (isConverted) world.write({ plan: (await world.slipway('convert', 'plan')).stdout });
  const first = await world.slipway('run', 'plan', '--agent-command', WORKER);
  await world.slipway('approve', '--', '-x');
  const { code, json } = await world.slipway('resume', '--json');
  const calls = world.read('calls.log').trim().split('\n').map(JSON.parse);
  return { codes: [first.code, code], statuses: byTask(json), output: json.output, calls };
}

test('a converted dag.json makes the same calls, with the same results', async () => {
  const [direct, converted] = await Promise.all([outcome(false), outcome(true)]);
  expect(converted).toEqual(direct);
  expect(direct).toMatchObject({
    codes: [3, 0],
    statuses: { 10: 'done', 9: 'skipped', '-x': 'done', fix: 'done', null: 'done' },
  });
  const rounds = (...numbers) => numbers.flatMap((n) => [`fix.i00${n}.9`, `fix.i00${n}.check`]);
  expect(direct.calls.map(({ id }) => id)).toEqual([
    '10',
    '9',
    ...rounds(1),
    'null',
    '10',
    '-x',
    ...rounds(1, 2),
    'null',
  ]);
});

test('slipway.yaml maps a bot to a program', async () => {
  const agents = {
    writer: { command: `echo writer >> bots.log; ${WORKER}` },
    default: { command: `echo default >> bots.log; ${WORKER}` },
  };
  const world = makeWorld({
    'dag.json': dagOf([goal('a', { bot: 'writer' }), goal('b', after('a'))]),
    'slipway.yaml': JSON.stringify({ agents }),
    'calls.log': '',
  });
  expect([(await world.slipway('run', 'dag.json')).code, world.read('bots.log')]).toEqual([0, 'writer\ndefault\n']);
});

test('a dag.json runs as a sub-plan, under its own runId, and its products reach native tasks', async () => {
  const show = { needs: 'sub', run: ['cat', '${{ tasks.sub.files[0].path }}'] };
  const world = makeWorld({
    'dag.json': dagOf([goal('a', giving({ n: 7 }))]),
    'plan.json': JSON.stringify({ name: 'outer', tasks: { sub: { plan: 'dag.json' }, show } }),
    'calls.log': '',
  });
  const { json } = await world.slipway('run', 'plan.json', '--json', '--agent-command', WORKER);
  expect([json.output, JSON.parse(world.read('calls.log'))]).toMatchObject(['{"n":7}', { id: 'a', run: 'flow' }]);
  expect((await world.slipway('logs', 'sub/a', '--prompt')).stdout).toContain('## How to complete this node');
});

test('in a native plan, a worker that misses a named product is told so in its next goal', async () => {
  const tasks = { a: { prompt: 'Do a.', protocol: 'botmux', produces: ['result', 'report'], repairs: 1 } };
  const world = makeWorld({ 'plan.json': JSON.stringify({ tasks }), 'calls.log': '' });
  const { json } = await world.slipway('run', 'plan.json', '--json', '--agent-command', WORKER);
  expect(json.tasks).toMatchObject([{ status: 'blocked', attempts: 2 }]);
  expect((await world.slipway('logs', 'a', '--prompt')).stdout).toContain(
    'because its manifest lists no product named "report".',
  );
});
