import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { byTask, makeWorld, writeFiles } from '../support/world.ts';

const METERED = fileURLToPath(new URL('metered-claude.mjs', import.meta.url));
const CHAIN = `
tasks:
  a: { prompt: A }
  b: { needs: a, prompt: B }
  c: { needs: b, prompt: C }`;

function withClaude(plan) {
  const world = makeWorld({ 'plan.yaml': plan });
  writeFileSync(join(world.env.PATH, 'claude'), `#!/bin/sh\nexec node '${METERED}' "$@"\n`, { mode: 0o755 });
  const turns = () => readFileSync(join(world.env.HOME, 'ledger'), 'utf8').trim().split('\n');
  /** The turns so far, as each task with the number of its conversation. */
  const ledger = () => {
    const conversations = [...new Set(turns().map((turn) => turn.split(' ')[1]))];
    return turns().map((turn) => turn.replace(/ (.*)/, (_, id) => conversations.indexOf(id) + 1));
  };
  return { ...world, ledger };
}

test.each([
  ['calls: 2', ['--calls', '1']],
  ['tokens: 220', ['--tokens', '1']],
  ['usd: 2', ['--usd', '1']],
])('a budget of %s counts each turn of a warm agent once, and a grant finds the agent warm', async (cap, more) => {
  const world = withClaude(`budget: { ${cap} }${CHAIN}`);
  const stopped = await world.slipway('run', 'plan.yaml', '--json');
  expect(byTask(stopped.json)).toMatchObject({ b: 'done', c: 'ready' });
  await world.slipway('grant', ...more);
  const { code, json } = await world.slipway('resume', '--json');
  expect([code, world.ledger()]).toEqual([0, ['a1', 'b1', 'c1']]);
  expect(json.usage).toMatchObject({ usd: 3, inputTokens: 300, outputTokens: 30 });
});

test('a reviewer that is added later sends work back to a warm agent, whose other tasks are not paid twice', async () => {
  const world = withClaude(CHAIN);
  await world.slipway('run', 'plan.yaml');
  world.write({ '../review.yaml': '{ prompt: Review, readonly: true, needs: c, sendBack: a }' });
  await world.slipway('add', 'review', '--file', '../review.yaml');
  const { code, json } = await world.slipway('resume', '--json');
  expect([code, world.ledger().length, json.usage.usd]).toEqual([0, 8, 8]);
});

test('the fallback takes over from a warm agent at its limit, and the turn that met it is paid once', async () => {
  const world = withClaude(`fallback: spare\nagents: { spare: { command: 'touch $SLIPWAY_TASK-spare' } }${CHAIN}`);
  writeFiles(world.env.HOME, { 'limit-b': '' });
  const { code, json } = await world.slipway('run', 'plan.yaml', '--agent', 'claude', '--json');
  expect([code, world.ledger(), json.usage.inputTokens]).toEqual([0, ['a1', 'b1'], 200]);
  expect(json.usage).toMatchObject({ knownUsd: 2 });
  expect(world.files('slipway/plan')).toEqual(['a', 'b', 'b-spare', 'c-spare', 'plan.yaml']);
});
