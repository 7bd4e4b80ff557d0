import { readdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { estimatesFrom } from '../../src/planner/forecast/estimates.ts';
import { startPuppets } from '../support/puppets.ts';
import { makeWorld } from '../support/world.ts';

const PLAN = `
tasks:
  a: { prompt: A, tier: 1 }
  b: { prompt: B, tier: 3 }
  c: { prompt: C, tier: 2, needs: [a, b] }
`;
const times = ({ schedule }) => schedule.map(({ id, agent, start, end }) => [id, agent, start, end]);

async function simulated(plan, flags = '', files = {}) {
  const world = makeWorld({ plan, ...files });
  return (await world.slipway('simulate', 'plan', '--json', ...flags.split(' ').filter(Boolean))).json;
}

test('plays tiers and start-ups, names the critical path, and leaves nothing behind', async () => {
  const world = makeWorld({ plan: PLAN });
  const { json } = await world.slipway('simulate', 'plan', '--json');
  expect(times(json)).toEqual([
    ['a', 2, 45, 105],
    ['b', 1, 45, 285],
    ['c', 1, 285, 405],
  ]);
  expect(json).toMatchObject({ makespan: 405, agents: 2, criticalPath: ['b', 'c'] });
  expect([readdirSync(world.root).includes('state'), world.git('for-each-ref').split('\n').length]).toEqual([false, 1]);
});

test('the scheduler does not know the true durations', async () => {
  const json = await simulated(PLAN, '--jobs 1 --startup 0 --durations d.json', { 'd.json': '{"a": 1000, "b": 1}' });
  expect(times(json).map(([id, , start]) => [id, start])).toEqual([
    ['a', 1],
    ['b', 0],
    ['c', 1001],
  ]);
});

test('checks take time, and those that wait together are one', async () => {
  const plan = `check: npm test\ntasks: { ${['a', 'b', 'c'].map((id) => `${id}: { prompt: Do }`)} }`;
  const json = await simulated(plan, '--startup 0 --check-time 10 --durations d', { d: '{"a": 1, "b": 2, "c": 3}' });
  expect(json.checks).toEqual([
    { tasks: ['slipway/preflight'], start: 0, end: 10 },
    { tasks: ['a'], start: 11, end: 21 },
    { tasks: ['b', 'c'], start: 21, end: 31 },
  ]);
  expect(json.makespan).toBe(31);
});

test('says what more jobs would buy, in a timeline that fits', async () => {
  const world = makeWorld({ plan: `tasks: { ${[1, 2, 3, 4].map((n) => `task${n}: { prompt: Do, tier: 5 }`)} }` });
  const { stdout } = await world.slipway('simulate', 'plan', '--jobs', '2');
  expect(stdout).toMatch(/^agent 1 +░+[┝├]task1[━─]+[┝├]task3/);
  expect(stdout).toContain('About 24m05s with 2 jobs, and 2 agents started.');
  expect(stdout).toContain('More jobs: 4 would take 12m25s');
  expect(Math.max(...stdout.split('\n').map(({ length }) => length))).toBeLessThanOrEqual(100);
});

test('goes through questions and constructs, and lists what it had to guess', async () => {
  const json = await simulated(
    `
tasks:
  find: { prompt: List, readonly: true }
  each: { needs: find, forEach: tasks.find.result, do: { prompt: Do } }
  fixed: { forEach: [1, 2], do: { run: make } }
  polish: { needs: each, loop: { fix: { prompt: Fix } }, until: tasks.fix.result.clean }
  best: { needs: polish, tournament: { x: { prompt: X }, y: { prompt: Y } } }
  ship: { needs: best, if: tasks.best.result.ok, ask: Ship? }
  last: { needs: ship, prompt: Announce }
`,
    '--startup 0',
  );
  expect(json.schedule.map(({ id, end }) => [id, end / 240])).toEqual([
    ['find', 1],
    ['each', 2],
    ['fixed', 30 / 240],
    ['polish', 3],
    ['best', 5],
    ['ship', 5],
    ['last', 6],
  ]);
  expect(json.guesses.map((guess) => guess.split(':')[0])).toEqual(['each', 'polish', 'ship']);
});

test("a list from a command's output is guessed, not empty", async () => {
  const plan =
    'tasks: { find: { run: ls }, each: { needs: find, forEach: lines(tasks.find.output), do: { prompt: Do } } }';
  expect(await simulated(plan)).toMatchObject({ agents: 1, guesses: ['each: each task in it runs once'] });
});

test('of tasks that end together, the critical path has the one that is waited for', async () => {
  const plan = 'tasks: { a: { prompt: A }, b: { prompt: B }, c: { prompt: C, needs: a } }';
  expect((await simulated(plan)).criticalPath).toEqual(['a', 'c']);
});

test('a live run that is about to grow very large gets no forecast', async () => {
  const puppets = await startPuppets();
  const each = '{ needs: [find, hold], forEach: lines(tasks.find.output), do: { run: "true" } }';
  const find = `{ run: [node, -e, "console.log(Array.from(Array(2500).keys()).join(os.EOL))"] }`;
  const world = makeWorld({ plan: `tasks: { find: ${find}, hold: { prompt: Wait }, each: ${each} }` });
  await world.start('run', 'plan', '--agent-command', puppets.agent).prints('✓ find');
  const { json } = await world.slipway('status', '--json');
  expect([json.status, json.secondsLeft]).toEqual(['running', undefined]);
});

test('refuses durations and times that make no sense', async () => {
  const world = makeWorld({ plan: PLAN, d: '{\n"a": -1,\n"cc": 1\n}' });
  const { code, stderr } = await world.slipway('simulate', 'plan', '--durations', 'd');
  expect([code, stderr]).toEqual([2, expect.stringMatching(/d:2: .*"a" must be.*d:3: .*no task "cc"/s)]);
  expect((await world.slipway('simulate', 'plan', '--startup', 'soon')).code).toBe(2);
});

describe('estimates', () => {
  const prompt = (tier, seconds, wasNew = false) => ({ kind: 'prompt', agent: 'claude', tier, seconds, wasNew });

  test('follow the pace of earlier tasks, by tier once it has a few, and shrug off an odd one', () => {
    const slow = [prompt(2, 240), prompt(2, 330, true), prompt(2, 240), prompt(2, 40_000)];
    const { tiers, startup } = estimatesFrom([...slow, prompt(1, 30), prompt(1, 30), prompt(1, 30), prompt(3, 480)]);
    expect([tiers, startup]).toEqual([{ 1: 30, 2: 240, 3: 480, 4: 840, 5: 1400 }, 90]);
    expect(estimatesFrom([prompt(3, 1)]).tiers[3]).toBe(240);
  });

  test("come from this repository's runs of the same agent and check", async () => {
    const world = makeWorld({ plan: PLAN });
    const flags = ['--agent-command', 'touch $SLIPWAY_TASK', '--check', 'true'];
    await world.slipway('run', 'plan', ...flags);
    const samples = async (...others) => (await world.slipway('simulate', 'plan', '--json', ...others)).json;
    const learnt = await samples(...flags);
    expect([learnt.samples.tasks, learnt.samples.checks > 0, learnt.startup === 45]).toEqual([3, true, false]);
    expect(await samples('--agent', 'codex', '--check', 'other')).toMatchObject({ startup: 45, check: 30 });
  });
});

test('a live run shows the time that is left', async () => {
  const puppets = await startPuppets();
  const world = makeWorld({ plan: PLAN });
  const run = world.start('run', 'plan', '--agent-command', puppets.agent);
  await run.prints(/about \dm left/);
  const { secondsLeft } = (await world.slipway('status', '--json')).json;
  expect(secondsLeft).toBeGreaterThan(120);
  expect(secondsLeft).toBeLessThan(405);
  await run.signal('SIGTERM');
  expect((await world.slipway('status', '--json')).json).not.toHaveProperty('secondsLeft');
});

test('the time that is left has every round and item of the constructs that have yet to begin', async () => {
  const puppets = await startPuppets();
  const world = makeWorld({
    plan: `
      workspace: here
      tasks:
        hold: { run: [sh, -c, ${JSON.stringify(puppets.agent)}] }
        polish: { needs: hold, rounds: 3, loop: { edit: { prompt: Edit } } }
        each: { needs: polish, forEach: [1, 2], do: { prompt: Do } }`,
  });
  await world.start('run', 'plan', '--agent-command', 'true').prints('▸ hold');
  // Three rounds and the items, at four minutes each.
  expect((await world.slipway('status', '--json')).json.secondsLeft).toBeGreaterThanOrEqual(4 * 240);
});
