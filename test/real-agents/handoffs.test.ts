import { expect, onTestFinished, test } from 'vitest';
import { fenced, packet } from '../interlock/lists.ts';
import { makeWorld } from '../support/world.ts';
import { startHarness } from './harness.ts';

const FIRST = 'Write the greeting.';
const AGAIN = 'Its handoff packet was refused';

test.each(['claude', 'codex'])('%s mends an overlong packet in a second turn of its conversation', async (agent) => {
  const overlong = fenced(packet('a', { summary: 'long '.repeat(500) }));
  const harness = await startHarness({
    rules: [
      { match: AGAIN, turns: [{ text: fenced(packet('a', { evidence: ['hello.txt:1'] })) }] },
      {
        match: FIRST,
        turns: [{ write: { path: 'hello.txt', content: 'hello\n' } }, { text: `${overlong}OUTCOME: changed - it` }],
      },
    ],
  });
  onTestFinished(() => harness.close());
  const world = makeWorld({ plan: `tasks:\n  a: { prompt: ${FIRST}, handoff: true }` }, { env: harness.env });

  const { code, json, stderr } = await world.slipway('run', 'plan', '--agent', agent, '--json');
  expect(code, stderr).toBe(0);
  expect(json.tasks).toMatchObject([
    {
      attempts: 1,
      outcome: 'changed',
      handoff: { packet: { summary: 'Summary of a' }, audit: { verdict: 'confirmed' } },
    },
  ]);
  // The model counts 100 and 20 for each of its three replies.
  expect(json.usage).toMatchObject({ inputTokens: 300, outputTokens: 60 });
  expect(json.usage.usd !== null).toBe(agent === 'claude');
  const second = harness.requests.map(({ body }) => JSON.stringify(body ?? '')).find((body) => body.includes(AGAIN));
  expect(second).toContain(FIRST);
});
