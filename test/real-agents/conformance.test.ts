import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, expect, onTestFinished, test } from 'vitest';
import { startPuppets } from '../support/puppets.ts';
import { byTask, makeWorld } from '../support/world.ts';
import { startHarness } from './harness.ts';

const COMMAND = `node ${fileURLToPath(new URL('command-agent.mjs', import.meta.url))}`;
const AGENTS = [
  { agent: 'claude', remembers: true, asks: true, priced: true, remedy: 'claude auth login' },
  { agent: 'codex', remembers: true, remedy: 'codex login' },
  { agent: 'gemini', remembers: true, asks: true, remedy: 'GEMINI_API_KEY' },
  { agent: 'opencode', remembers: true, asks: true, priced: true, remedy: 'opencode auth login' },
  { agent: 'command', remedy: 'Sign in first' },
];
const BRANCH = 'slipway/plan';
const DONE = { text: 'OUTCOME: changed - as asked' };
const write = (path) => ({ write: { path, content: 'new\n' } });

/** A plan for this agent, whose model plays `scripts[part of a prompt]`. */
async function project(agent, scripts, plan, files = {}) {
  const harness = await startHarness({ rules: Object.entries(scripts).map(([match, turns]) => ({ match, turns })) });
  const agents = { command: { command: COMMAND }, ...plan.agents };
  const world = makeWorld(
    { 'plan.json': JSON.stringify({ agent, ...plan, agents }), ...files },
    { env: { ...harness.env, CLAUDE_CODE_MAX_RETRIES: '1' } },
  );
  onTestFinished(() => harness.close());
  const asked = (part) =>
    harness.requests.map(({ body }) => JSON.stringify(body ?? '')).filter((body) => body.includes(part));
  return { world, asked, run: (...flags) => world.slipway('run', 'plan.json', '--json', ...flags) };
}

describe.each(AGENTS)('$agent', ({ agent, remembers, asks, priced, remedy }) => {
  test('edits, is heard in the log, and repairs a red check in the same conversation', async () => {
    const { world, asked, run } = await project(
      agent,
      {
        'Repair needed': [write('mended'), DONE],
        'Make it': [{ ...write('made'), text: 'Here it comes' }, DONE],
      },
      { check: 'test ! -f made || test -f mended', tasks: { a: { prompt: 'Make it' } } },
    );
    const { code, json, stderr } = await run();
    expect([code, world.files(BRANCH), json.tasks[0].attempts], stderr).toEqual([
      0,
      ['made', 'mended', 'plan.json'],
      2,
    ]);
    expect((await world.slipway('logs', 'a')).stdout).toMatch(/made.*as asked.*mended/s);
    expect(asked('Repair needed').some((body) => body.includes('Here it comes'))).toBe(remembers === true);
    expect([json.usage.outputTokens > 0, json.usage.usd > 0]).toEqual([agent !== 'command', priced === true]);
  });

  test('outlives its coordinator, leaves no process when it is stopped, and goes on with its work', async () => {
    const puppets = await startPuppets();
    const { world, asked } = await project(
      agent,
      {
        'was interrupted': [write('second'), DONE],
        'Make it': [{ ...write('first'), text: 'Here it comes' }, { shell: 'sh wait one' }, { shell: 'sh wait two' }],
      },
      { allow: ['sh wait'], tasks: { a: { prompt: 'Make it' } } },
      { wait: `${puppets.agent} $1 < /dev/null` },
    );
    const running = world.start('run', 'plan.json');
    const one = await puppets.next('one');
    await running.signal('SIGKILL');
    await one.finish();
    const two = await puppets.next('two');
    await world.slipway('stop');
    await two.gone;

    expect((await world.slipway('resume')).code).toBe(0);
    expect(world.files(BRANCH)).toEqual(['first', 'plan.json', 'second', 'wait']);
    expect(asked('was interrupted').some((body) => body.includes('Here it comes'))).toBe(remembers === true);
  });

  test('with a refused key, blocks the run once and names the remedy', async () => {
    const tasks = { a: { prompt: 'Make it' }, b: { prompt: 'Make it' } };
    const { run } = await project(
      agent,
      { 'Make it': [{ status: 401 }] },
      { jobs: 1, fallback: 'other', agents: { other: { command: 'true' } }, tasks },
    );
    const { json } = await run();
    expect([json.status, byTask(json, 'attempts'), json.problems]).toEqual([
      'blocked',
      { a: 1, b: 0 },
      [expect.stringContaining(remedy)],
    ]);
  });

  test('at a rate limit, is paused with no retry spent, and the fallback takes over', async () => {
    const limited = { status: 429, headers: { 'retry-after-ms': '10' } };
    const { world, run } = await project(
      agent,
      { 'Make it': [limited] },
      { fallback: 'other', agents: { other: { command: 'touch theirs' } }, tasks: { a: { prompt: 'Make it' } } },
    );
    const { code, stderr } = await run();
    expect([code, world.files(BRANCH)], stderr).toEqual([0, ['plan.json', 'theirs']]);
    expect(stderr).toContain(`The agent ${agent} is paused`);
  });

  test.runIf(process.platform === 'linux')(
    'in the sandbox, edits, calls its tools, and writes nowhere else',
    async () => {
      const tool = {
        name: agent === 'claude' ? 'mcp__slipway__note_write' : 'note_write',
        input: { key: 'k', value: 'noted' },
      };
      const { world, run } = await project(
        agent,
        { 'Make it': [write('made'), { shell: 'sh stray' }, { tool }, DONE] },
        {
          ...{ sandbox: true, allow: ['sh stray'], tools: ['notes'] },
          tasks: { a: { prompt: 'Make it' }, b: { needs: 'a', readonly: true, agent: 'reader', prompt: 'Read' } },
          agents: { reader: { command: '"$SLIPWAY_TOOL" note_read k' } },
        },
        { stray: 'touch "$HOME/strayed"; touch tried' },
      );
      const { code, json, stderr } = await run();
      expect([code, world.files(BRANCH)], stderr).toEqual([0, ['made', 'plan.json', 'stray', 'tried']]);
      expect([json.output, existsSync(join(world.env.HOME, 'strayed'))]).toEqual([
        expect.stringContaining('noted'),
        false,
      ]);
    },
  );

  test.runIf(asks)('is denied what it may not do, and a person can allow a command from the inbox', async () => {
    const { world, run } = await project(
      agent,
      {
        'A person has allowed': [{ shell: 'sh build' }, DONE],
        'Make it': [write('../outside'), { shell: 'sh build' }, { text: 'OUTCOME: cannot do - no build' }],
      },
      { tasks: { a: { prompt: 'Make it' } } },
      { build: 'test -f ../outside || touch built' },
    );
    expect((await run()).code).toBe(3);
    expect((await world.slipway('inbox', '--json')).json).toMatchObject([{ task: 'a', commands: ['sh build'] }]);
    await world.slipway('approve', 'a');
    expect([(await world.slipway('resume')).code, world.files(BRANCH)]).toEqual([0, ['build', 'built', 'plan.json']]);
  });

  test.runIf(agent !== 'command')('with read access, changes nothing', async () => {
    const { world, run } = await project(
      agent,
      { 'Look at it': [write('made'), { shell: 'touch touched' }, { text: 'Seen' }] },
      { workspace: 'here', tasks: { a: { prompt: 'Look at it', readonly: true } } },
    );
    expect([(await run()).json.output, world.git('status', '--porcelain')]).toEqual(['Seen', '']);
  });
});

test('any ACP program can be named, and is set to the model of the plan', async () => {
  const mine = {
    use: 'acp',
    program: 'opencode',
    args: ['acp'],
    model: 'anthropic/claude-haiku-4-5',
    instructions: 'Be brief',
  };
  const { asked, run } = await project(
    'mine',
    { 'Make it': [write('made'), DONE] },
    { agents: { mine }, tasks: { a: { prompt: 'Make it' } } },
  );
  expect((await run()).code).toBe(0);
  expect(asked('made').at(-1)).toMatch(/"model":"claude-haiku-4-5.*Be brief/s);
});

test('Claude Code is held to the budget within a turn, and goes on after a grant', async () => {
  // Each reply costs $0.30.
  const steps = Array.from({ length: 12 }, (_, index) => ({
    ...write(`file-${index}`),
    usage: { input: 100_000, output: 0 },
  }));
  const { world, run } = await project(
    'claude',
    { 'Make it': [...steps, DONE] },
    { model: 'claude-sonnet-4-5', jobs: 2, budget: { usd: 1.4 }, tasks: { a: { prompt: 'Make it' } } },
  );
  const { json } = await run();
  expect([json.problems, json.usage.usd]).toEqual([[expect.stringContaining('budget is spent')], expect.closeTo(1.5)]);
  // A share counts from the start of its turn, whatever the conversation has cost: four replies, then two, then one.
  await world.slipway('grant', '--usd', '2');
  const { tasks, usage } = (await world.slipway('resume', '--json')).json;
  expect([tasks[0].attempts - json.tasks[0].attempts, usage.usd]).toEqual([3, expect.closeTo(3.6)]);
  await world.slipway('grant', '--usd', '20');
  expect([(await world.slipway('resume')).code, world.files(BRANCH)]).toEqual([
    0,
    [...steps.map((step) => step.write.path).sort(), 'plan.json'],
  ]);
});
