import { expect, test } from 'vitest';
import { writeFiles } from '../support/world.ts';
import { stage } from './stage.ts';

const flowOf = (phases, more = {}) => ({ name: 'sample', ...more, phases });

test("a converted flow spawns flows, which find the run's saved ones and work in their caller's folder", async () => {
  const spawn = [{ subflow: [{ id: 's', type: 'flow', use: 'k' }] }, { plan: { tasks: { n: { prompt: 'native' } } } }];
  const world = stage(flowOf([{ id: 'x'.repeat(300), task: 'CALLER', cwd: 'temp' }], { contextSharing: true }), {
    replies: [{ match: 'CALLER', spawn }],
    files: { '.pi/taskflows/k.json': JSON.stringify({ name: 'k', phases: [{ id: 'a', task: 'saved' }] }) },
  });
  writeFiles(world.repo, { 'plan.yaml': (await world.slipway('convert', 'flow.json')).stdout });
  const { json, stderr } = await world.run('plan.yaml');
  expect(json?.status, stderr).toBe('done');
  expect(world.prompts()).toEqual(['CALLER', 'native', 'saved']);
  expect(new Set([world.repo, ...world.calls().map(({ cwd }) => cwd)]).size).toBe(2);
});

test("a `def` may have its flow's name, a graft is listed once and only in its own flow, and no check runs", async () => {
  const graft = (id, ...def) => ({ id, type: 'expand', expandMode: 'graft', def });
  const phases = [
    graft('e', { id: 'a', task: 'a' }, graft('b', { id: 'c', task: 'c' })),
    { id: 'e-a', task: 'own' },
    { id: 'f', type: 'flow', def: flowOf([graft('inner', { id: 'x', task: 'x' })]) },
  ];
  const { json } = await stage(flowOf(phases), { files: { 'slipway.yaml': 'check: exit 1' } }).run();
  expect([json.status, json.output, json.checks]).toEqual(['done', 'x', []]);
  expect(json.tasks.map(({ id }) => id).sort()).toEqual(['e', 'e-a', 'e-b', 'e-b-c', 'f']);
});

test('a transient error is found anywhere in stderr', async () => {
  const replies = [{ match: 'Go', fail: 1, error: `rate limit\n${'    at a frame\n'.repeat(1000)}` }];
  const flow = flowOf([{ id: 'a', task: 'Go', retry: { max: 0, backoffMs: 1 } }]);
  expect((await stage(flow, { replies }).run()).json.status).toBe('done');
});

test('an answer that begins like a rejection is an edit', async () => {
  const world = stage(flowOf([{ id: 'a', type: 'approval' }]));
  await world.run();
  await world.slipway('answer', 'a', 'rejected: ideas go last');
  expect((await world.slipway('resume', '--json')).json).toMatchObject({
    status: 'done',
    output: 'rejected: ideas go last',
  });
});

test('a generated plan can neither grow without end nor turn tools on', async () => {
  const each = (body) => ({ forEach: Array(200).fill(0), do: body });
  const planner = (task) => ({ planner: { value: JSON.stringify({ tasks: { a: task } }) } });
  const grown = planner(each(each({ if: 'false', value: 'x' })));
  const { json } = await stage({ tools: false, tasks: { grown, armed: planner({ prompt: 'x', tools: true }) } }).run();
  expect(json.tasks.map(({ status }) => status)).toEqual(['failed', 'failed']);
  const reasons = json.parts.map(({ reason }) => reason).join();
  expect(reasons).toContain('has grown past 5000 tasks');
  expect(reasons).toContain('tools that the run has turned off');
  expect(json.parts.length).toBeLessThan(5300);
});
