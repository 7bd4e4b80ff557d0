import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { judgeError } from '../../src/agents/acp/verdict.ts';
import { makeWorld } from '../support/world.ts';

const STAND_IN = fileURLToPath(new URL('acp-stand-in.mjs', import.meta.url));

function project(args, more) {
  const agents = { mine: { use: 'acp', program: process.execPath, args: [STAND_IN, ...args] } };
  const world = makeWorld({
    'plan.json': JSON.stringify({ agents, tasks: { a: { agent: 'mine', prompt: 'Work', ...more } } }),
  });
  return { world, run: () => world.slipway('run', 'plan.json', '--json') };
}

test('a turn that was cancelled is unfinished, even if the agent says that it has ended', async () => {
  const { world, run } = project(['lingers'], { timeout: '4s' });
  expect([(await run()).json.tasks[0].reason, world.files('slipway/plan')]).toEqual([
    expect.stringContaining('timed out'),
    ['plan.json'],
  ]);
});

test('the answer of an agent that exits straight after it counts', async () => {
  const { json } = await project(['leaves'], { readonly: true }).run();
  expect([json.output, json.tasks[0].attempts]).toEqual(['Bye', 1]);
});

test.each([
  [429, 'Please retry in 403.5s', 'unavailable'],
  [-32603, 'Rate limit reached. Limit 30000, Used 29800, Requested 402. Please try again in 1.2s', 'unavailable'],
  [-32603, 'Too many requests: 404 in this minute', 'unavailable'],
  [429, 'insufficient_quota', 'unusable'],
  [403, 'No', 'unusable'],
])('the error %s "%s" makes the agent %s', (code, message, type) => {
  expect(judgeError({ code, message }, 'It', '').type).toBe(type);
});
