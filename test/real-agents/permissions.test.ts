import { expect, onTestFinished, test } from 'vitest';
import { byTask, makeWorld } from '../support/world.ts';
import { startHarness } from './harness.ts';
import { startRelay } from './relay.ts';

const COMMAND = `node make.js 'a*' && node make.js "$(echo b)"`;
const GIVES_UP = { text: 'OUTCOME: cannot do - I WAS STOPPED' };
const MAKE = 'require("fs").writeFileSync("made-" + process.argv.slice(2).join("-"), "")';

/** Claude Code on `tasks`, with a model that plays `scripts[part of a prompt]`. */
async function scripted(tasks, scripts, files = {}) {
  const harness = await startHarness({ rules: Object.entries(scripts).map(([match, turns]) => ({ match, turns })) });
  const model = await startRelay(harness);
  onTestFinished(() => {
    model.close();
    return harness.close();
  });
  const plan = JSON.stringify({ agent: 'claude', check: false, repairs: 0, tasks });
  return { world: makeWorld({ 'plan.json': plan, 'make.js': MAKE, ...files }, { env: harness.env }), model };
}
const made = (world) => world.files('slipway/plan').filter((file) => file.startsWith('made-'));

test('a denial becomes a question, and the conversation goes on with that line and no other', async () => {
  const { world, model } = await scripted(
    { one: { prompt: 'FIRST' }, other: { run: 'touch other' }, two: { prompt: 'SECOND', needs: 'one', fresh: true } },
    {
      'has allowed these': [`${COMMAND} more`, "node make.js 'a*' c", COMMAND].map((shell) => ({ shell })),
      FIRST: [{ shell: COMMAND }, GIVES_UP],
      SECOND: [{ shell: COMMAND }, { text: 'No luck.' }],
    },
  );
  const asked = await world.slipway('run', 'plan.json', '--json');
  expect([asked.code, byTask(asked.json)]).toEqual([3, { one: 'waiting', other: 'done', two: 'pending' }]);
  expect((await world.slipway('inbox', '--json')).json).toMatchObject([
    { task: 'one', text: expect.stringContaining(COMMAND), commands: [COMMAND] },
  ]);

  await world.slipway('answer', 'one', 'allow-task');
  const { json } = await world.slipway('resume', '--json');
  expect(byTask(json)).toMatchObject({ one: 'done', two: 'waiting' });
  expect(made(world)).toEqual(['made-a*', 'made-b']);
  expect(model.answered.find((body) => body.includes('has allowed these'))).toContain('I WAS STOPPED');
});

test('a refusal is told, and what is refused or forbidden by a rule is not asked about', async () => {
  const tries = [{ shell: 'node make.js a' }, { shell: 'node secret.js' }, { shell: 'ls && node secret.js' }, GIVES_UP];
  const { world, model } = await scripted(
    { one: { prompt: 'FIRST' } },
    { FIRST: tries },
    { '.claude/settings.json': '{"permissions":{"deny":["Bash(node secret.js *)"]}}' },
  );
  expect(byTask((await world.slipway('run', 'plan.json', '--json')).json, 'commands')).toEqual({
    one: ['node make.js a'],
  });
  await world.slipway('reject', 'one');
  expect(byTask((await world.slipway('resume', '--json')).json)).toEqual({ one: 'blocked' });
  expect(model.answered.at(-1)).toContain('has refused these');
});

test("a subscriber's run stops at the usage limit, and its dollars are notional", async () => {
  const headers = {
    'anthropic-ratelimit-unified-status': 'rejected',
    'anthropic-ratelimit-unified-reset': String(Math.floor(Date.now() / 1000) + 3 * 24 * 3600),
    'anthropic-ratelimit-unified-representative-claim': 'seven_day',
  };
  const { world } = await scripted(
    { one: { prompt: 'FIRST' } },
    { FIRST: [{ status: 429, times: 1, headers }, { write: { path: 'a', content: 'a' } }, { text: 'Written.' }] },
  );
  Object.assign(world.env, { ANTHROPIC_API_KEY: undefined, CLAUDE_CODE_OAUTH_TOKEN: 'dummy' });
  const stopped = await world.slipway('run', 'plan.json', '--stop-at-limit');
  expect(stopped.stdout).toMatch(/usage limit, which resets on.*is stopped/s);
  const { code, json } = await world.slipway('resume', '--json');
  expect([code, json.usage.notional]).toEqual([0, true]);
});
