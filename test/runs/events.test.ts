import { expect, test } from 'vitest';
import { startPuppets } from '../support/puppets.ts';
import { makeWorld } from '../support/world.ts';

const parse = (text) => text.split('\n').filter(Boolean).map(JSON.parse);
const brief = (events) => events.map(({ type, task, status }) => [type, task, status].filter(Boolean).join(' '));
const planOf = (plan) => JSON.stringify({ workspace: 'here', ...plan });
const NOTIFY = 'cat >> ../told';

test('the history is followed live, caught up with, and told once, by whichever process made it', async () => {
  const puppets = await startPuppets();
  const world = makeWorld({
    'slipway.yaml': `notify: ${NOTIFY}`,
    'inner.json': planOf({ notify: 'touch ../inner', tasks: { x: { value: 'x' } } }),
    'plan.json': planOf({
      budget: { calls: 1 },
      tasks: {
        a: { prompt: 'A' },
        b: { prompt: 'B', needs: 'a' },
        sub: { plan: 'inner.json', needs: 'b' },
        ship: { ask: 'Ship \u009b $(it)?', options: ['now', 'later'], needs: 'sub' },
      },
    }),
  });
  const run = world.start('run', 'plan.json', '--id', 'r', '--agent-command', puppets.agent);
  const a = await puppets.next('a');
  const follower = world.start('events', '--follow');
  await follower.prints(/"started"/);
  await a.finish();
  await run.ended;
  const first = parse((await follower.ended).stdout);
  expect(brief(first)).toEqual(['driven', 'started a', 'settled a done', 'spent', 'rested blocked']);
  expect(first[1]).toEqual({
    seq: expect.any(Number),
    time: expect.stringMatching(/Z$/),
    run: 'r',
    type: 'started',
    task: 'a',
    attempt: 1,
  });
  expect(parse(world.read('../told'))).toEqual(first.slice(-2));

  await world.slipway('grant', '--calls', '1');
  const resumed = world.start('resume');
  await (await puppets.next('b')).finish();
  expect((await resumed.ended).code).toBe(3);
  await world.slipway('resume');
  const finding = { op: 'finding', message: 'The base has moved.', blocking: false };
  const added = { op: 'add', node: { id: 'c', value: 'c' } };
  for (const [author, command] of [
    ['planner', { op: 'complete', reason: '' }],
    ['planner', finding],
    ['monitor', added],
  ]) {
    world.write({ '../edit.json': JSON.stringify({ version: 1, author, commands: [command] }) });
    await world.slipway('edit', 'r', '--file', '../edit.json');
  }
  await world.slipway('resume');
  await world.slipway('answer', 'ship', 'now', '--as', 'ann');
  expect(parse(world.read('../told')).slice(2)).toMatchObject([
    { type: 'asked', task: 'ship' },
    { type: 'edited', author: 'planner', commands: [finding] },
    { type: 'edited', author: 'monitor', commands: [added] },
    { type: 'rested', status: 'done' },
  ]);
  expect(world.sh('ls ..')).not.toContain('inner');

  const { stdout } = await world.slipway('events', 'r', '--follow', '--after', String(first.at(-1).seq));
  const rest = parse(stdout);
  expect(stdout).not.toContain('\u009b');
  expect(rest.find(({ type }) => type === 'asked')).toMatchObject({
    text: 'Ship \u009b $(it)?',
    options: ['now', 'later'],
  });
  expect(rest.find(({ type }) => type === 'answered')).toMatchObject({ task: 'ship', text: 'now', by: 'ann' });
  expect(parse((await world.slipway('events')).stdout)).toEqual([...first, ...rest]);
  expect((await world.slipway('events', '--after', 'x')).code).toBe(2);
});

test('a notify command that fails or hangs is a warning, and holds up no task', async () => {
  const puppets = await startPuppets();
  const asks = Object.fromEntries(['q1', 'q2', 'q3'].map((id) => [id, { ask: 'Well?' }]));
  const world = makeWorld({
    'plan.json': planOf({ tasks: { ...asks, a: { prompt: 'A' }, b: { prompt: 'B', needs: 'a' } } }),
  });
  const notify = `${NOTIFY}; if grep -q q3 ../told; then echo no line >&2; exit 7; else ${puppets.check}; fi`;
  const run = world.start('run', 'plan.json', '--agent-command', puppets.agent, '--notify', notify);
  const hung = await puppets.next('check');
  await (await puppets.next('a')).finish();
  await (await puppets.next('b')).finish();
  const { code, stderr } = await run.ended;
  await hung.gone;
  expect(code).toBe(3);
  expect(stderr).toMatch(/notify was still running after 10s.*notify exited 7: no line/s);
  expect(brief(parse(world.read('../told')))).toEqual(['asked q1', 'asked q3']);
});
