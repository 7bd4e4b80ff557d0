import { expect, test } from 'vitest';
import { startPuppets } from '../support/puppets.ts';
import { byTask, makeWorld } from '../support/world.ts';

const RETURNS = 'returns: { type: object, required: [risk], properties: { risk: { enum: [low, high] } } }';

test('a result that does not fit goes back to the agent, and the one that does is passed on', async () => {
  const puppets = await startPuppets();
  const world = makeWorld({
    'plan.yaml': `
      tasks:
        review: { prompt: Review, readonly: true, ${RETURNS} }
        signoff: { needs: review, if: tasks.review.result.risk == "high", ask: Ship it anyway? }`,
  });
  const run = world.start('run', 'plan.yaml', '--agent-command', puppets.agent, '--json');
  const first = await puppets.next('review');
  expect(first.prompt).toContain('"required":["risk"]');
  await first.finish({}, '{"risk":"grave"}');
  const second = await puppets.next('review');
  expect(second.prompt).toContain('/risk must be equal to one of the allowed values');
  await second.finish({}, 'I see, so:\n```json\n{"risk":"high"}\n```');
  const { code, json } = await run.ended;
  expect([code, byTask(json)]).toEqual([3, { review: 'done', signoff: 'waiting' }]);
});

test('nothing lands without a fitting result: an agent is blocked, and a command fails', async () => {
  const world = makeWorld({
    'plan.yaml': `tasks:\n  agent: { prompt: Work, ${RETURNS} }\n  command: { run: 'touch b; echo {}', ${RETURNS} }`,
  });
  const { json } = await world.slipway('run', 'plan.yaml', '--agent-command', 'touch a; echo Fine.', '--json');
  expect(json.tasks).toMatchObject([
    { status: 'blocked', attempts: 3, reason: expect.stringContaining('it holds no JSON') },
    { status: 'failed', attempts: 1, reason: expect.stringContaining("required property 'risk'") },
  ]);
  expect(world.files('slipway/plan')).toEqual(['plan.yaml']);
});

test('a budget that lifts the cap of a file says so, and one that only changes it does not', async () => {
  const world = makeWorld({
    'slipway.yaml': 'budget: { usd: 5, calls: 9 }',
    'plan.yaml': 'budget: { tokens: 9000, calls: 3 }\ntasks: { a: { value: x } }',
  });
  const { stderr } = await world.slipway('run', 'plan.yaml', '--budget', '50 calls');
  expect(stderr.match(/the cap of .* does not hold/g)).toEqual([
    'the cap of 5 usd in slipway.yaml does not hold',
    'the cap of 9000 tokens in the plan does not hold',
  ]);
});

test('a spent budget blocks the run, and a grant goes on from where it stopped', async () => {
  const world = makeWorld({
    'slipway.yaml': 'budget: { calls: 1, usd: 5 }',
    'tasks.md': '- [ ] T001 [P] One\n- [ ] T002 [P] Two\n',
  });
  const blocked = await world.slipway('run', 'tasks.md', '--agent-command', 'touch $SLIPWAY_TASK');
  expect(blocked.stderr).toContain('the agent command reports no usd');
  expect([blocked.code, blocked.stdout]).toEqual([
    1,
    expect.stringMatching(/budget is spent \(1 call of 1 call\)[\s\S]*slipway grant --calls N/),
  ]);
  expect((await world.slipway('why', 'T002')).stdout).toMatch(/waits for a grant[\s\S]*slipway grant --calls N/);
  expect((await world.slipway('inbox')).stdout).toContain('slipway grant --calls N --run tasks');
  expect((await world.slipway('inbox', '--json')).json).toMatchObject([{ run: 'tasks', kind: 'grant' }]);
  for (const flags of [[], ['--calls', 'many'], ['--tokens', '5']])
    expect((await world.slipway('grant', ...flags)).code).toBe(2);

  expect((await world.slipway('grant', '--calls', '1')).stdout).toContain('slipway resume tasks');
  const { code, json } = await world.slipway('resume', '--json');
  expect([code, byTask(json, 'attempts'), json.problems]).toEqual([0, { T001: 1, T002: 1 }, []]);
});
