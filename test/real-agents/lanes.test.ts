import { expect, onTestFinished, test } from 'vitest';
import { makeWorld } from '../support/world.ts';
import { startHarness } from './harness.ts';

const PLAN = `
agents:
  codex: { tiers: { 1: { model: small }, 3: { model: middling }, 4: { model: middling }, 5: { model: large } } }
tasks:
  one: { prompt: JOB-one, tier: 1 }
  two: { prompt: JOB-two, tier: 3, needs: one }
  three: { prompt: JOB-three, tier: 4, needs: two }
  review: { prompt: JOB-review, tier: 3, needs: three, readonly: true }
  four: { prompt: JOB-four, tier: 5, needs: review }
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
