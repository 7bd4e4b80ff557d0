import { expect, onTestFinished, test } from 'vitest';
import { makeWorld } from '../support/world.ts';
import { startHarness } from './harness.ts';

const PLAN = `
agents:
  codex: { tiers: { 1: { model: small }, 3: { model: middling }, 4: { model: middling }, 5: { model: large } } }
tasks:
  one: { title: Work, prompt: JOB-one, tier: 1 }
  two: { title: Work, prompt: JOB-two, tier: 3, needs: one }
  three: { title: Work, prompt: JOB-three, tier: 4, needs: two }
  review: { title: Work, prompt: JOB-review, tier: 3, needs: three, readonly: true }
  four: { title: Work, prompt: JOB-four, tier: 5, needs: review }
`;
const IDS = ['one', 'two', 'three', 'review', 'four'];

test.for([
  ['claude', ['haiku', 'sonnet', 'sonnet', 'sonnet', 'opus']],
  ['codex', ['small', 'middling', 'middling', 'middling', 'large']],
])('%s gets the model of each tier, and goes on with a warm conversation', async ([agent, models]) => {
  const turns = (id) => [{ write: { path: `${id}.txt`, content: id } }, { text: 'OUTCOME: changed - done' }];
  const harness = await startHarness({
    rules: IDS.map((id) => ({ match: `JOB-${id}`, turns: id === 'review' ? [{ text: 'Fine.' }] : turns(id) })),
  });
  onTestFinished(() => harness.close());
  const world = makeWorld({ 'plan.yaml': PLAN }, { env: harness.env });
  const { code, json } = await world.slipway('run', 'plan.yaml', '--agent', agent, '--json');
  expect(code).toBe(0);

  const bodies = harness.requests.flatMap(({ body }) => (body?.tools?.length || body?.input ? body : []));
  const firsts = IDS.map((id) => bodies.find((body) => JSON.stringify(body).includes(`JOB-${id}`)));
  expect(firsts.map(({ model }) => model)).toEqual(models.map((model) => expect.stringContaining(model)));
  const heard = firsts.map((body) => IDS.filter((id) => JSON.stringify(body).includes(`JOB-${id}`)));
  expect(heard).toEqual([['one'], ['two'], ['two', 'three'], ['review'], ['four']]);
  expect(JSON.stringify(firsts[2])).toContain('Your last task is finished');
  expect(JSON.stringify(firsts[4])).toContain('"effort":"xhigh"');
  // Each task counts only its own replies.
  expect(json.tasks.map(({ usage }) => usage.outputTokens)).toEqual([40, 40, 40, 20, 40]);
});

test.for(['claude', 'codex'])('%s does tiny boxes in one turn, unasked', async (agent) => {
  const text = 'OUTCOME: changed - one\nOUTCOME 1.2: changed - two\nOUTCOME 1.3: already done - in a.txt';
  const turns = [{ write: { path: 'a.txt', content: 'a' } }, { text }];
  const harness = await startHarness({ rules: [{ match: '- Task 1.3: Third', turns }] });
  onTestFinished(() => harness.close());
  const list = '## 1. Small\n- [ ] 1.1 First\n- [ ] 1.2 Second\n- [ ] 1.3 Third\n';
  const world = makeWorld({ 'tasks.md': list }, { env: harness.env });
  const { json } = await world.slipway('run', 'tasks.md', '--agent', agent, '--json');
  expect(json.tasks.map(({ attempts, outcome }) => [attempts, outcome])).toEqual([
    [1, 'changed'],
    [0, 'changed'],
    [0, 'already done'],
  ]);
  expect(world.show('slipway/tasks', 'tasks.md')).toBe(list.replaceAll('[ ]', '[x]'));
});
