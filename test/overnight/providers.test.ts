import { execFileSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { startPuppets } from '../support/puppets.ts';
import { byTask, makeWorld } from '../support/world.ts';

const parentOf = (pid) => Number(execFileSync('ps', ['-o', 'ppid=', '-p', String(pid)], { encoding: 'utf8' }));
const LIMIT = ['Retry-After: 36000\n', 75];

async function twoAgents(more) {
  const puppets = await startPuppets();
  const agents = {
    first: { command: `${puppets.agent} first-$SLIPWAY_TASK` },
    second: { command: `${puppets.agent} second-$SLIPWAY_TASK` },
  };
  return { puppets, world: makeWorld({ 'plan.json': JSON.stringify({ agent: 'first', agents, ...more }) }) };
}

describe('a usage limit', () => {
  test('pauses that agent alone, until its reset and across a restart, and spends no retry', async () => {
    const tasks = { a: { prompt: 'A' }, b: { prompt: 'B', agent: 'second' }, c: { prompt: 'C', needs: 'b' } };
    const { world, puppets } = await twoAgents({ tasks });
    const running = world.start('run', 'plan.json');
    await (await puppets.next('first-a')).finish({}, ...LIMIT);
    await running.prints(/agent first is paused for (9h59m|10h00m)/);
    await running.signal('SIGKILL');

    const resumed = world.start('resume');
    await (await puppets.next('second-b')).finish({ b: '' });
    await resumed.prints(/✓ b/);
    expect((await world.slipway('why', 'c')).stdout).toContain('its agent first is paused for 9h59m');
    const { json } = await world.slipway('status', '--json');
    expect([byTask(json), byTask(json, 'attempts')]).toEqual([
      { a: 'ready', b: 'done', c: 'ready' },
      { a: 1, b: 1, c: 0 },
    ]);
  });

  test('hands the work so far to the fallback, and the run ends without waiting for the reset', async () => {
    const { world, puppets } = await twoAgents({ tasks: { a: { prompt: 'A' }, b: { prompt: 'B', needs: 'a' } } });
    const running = world.start('run', 'plan.json', '--fallback', 'second');
    await (await puppets.next('first-a')).finish({ a: 'half' }, ...LIMIT);
    const relief = await puppets.next('second-a');
    expect([relief.read('a'), relief.env.SLIPWAY_AGENT]).toEqual(['half', 'second']);
    await relief.finish({ a: 'whole' });
    await (await puppets.next('second-b')).finish({ b: '' });
    expect([(await running.ended).code, world.show('slipway/plan', 'a')]).toEqual([0, 'whole']);
  });

  test('a fallback that is no program is refused, and exit 75 alone is a failure', async () => {
    const { world } = await twoAgents({ tasks: { a: { prompt: 'A' } } });
    expect((await world.slipway('run', 'plan.json', '--fallback', 'secnd')).stderr).toMatch(/as `fallback`.*second/);
    expect((await world.slipway('run', 'plan.json', '--agent-command', 'exit 75', '--json')).json.status).toBe(
      'failed',
    );
  });
});

describe('a silent agent', () => {
  const hurried = (world, job) =>
    Object.assign(world.env, {
      HURRY: job,
      NODE_OPTIONS: `--import=${new URL('../support/hurry.mjs', import.meta.url)}`,
    });

  test('that is frozen, and one that is killed, each end with their own reason and go on, beside a healthy one', async () => {
    const puppets = await startPuppets();
    const world = makeWorld({ 'tasks.md': '- [ ] T001 [P] One\n- [ ] T002 [P] Two\n- [ ] T003 [P] Three\n' });
    hurried(world, 'T002/1$');
    const agent = `[ $SLIPWAY_TASK.$SLIPWAY_ATTEMPT != T002.1 ] || { touch begun; kill -STOP $$; }; ${puppets.agent}`;
    const running = world.start('run', 'tasks.md', '--agent-command', agent, '--json');
    const [killed, healthy] = await Promise.all(['T001', 'T003'].map(puppets.next));
    process.kill(killed.pid, 'SIGKILL');
    await (await puppets.next('T001')).finish({ one: '' });
    await (await puppets.next('T002')).finish();
    await healthy.finish({ three: '' });

    const { code, json, stderr } = await running.ended;
    expect([code, byTask(json, 'attempts')]).toEqual([0, { T001: 2, T002: 2, T003: 1 }]);
    expect(stderr).toContain('T001 died: the agent was ended by SIGKILL');
    expect(stderr).toContain('T002 died: it showed no sign of life for 30m');
    expect(world.files('slipway/tasks')).toContain('begun');
  });

  test('that is a command, and computes, is left to its time limit', async () => {
    const world = makeWorld({ 'plan.yaml': 'timeout: 45m\ntasks: { a: { prompt: Think } }' });
    hurried(world, '.');
    const { json } = await world.slipway('run', 'plan.yaml', '--agent-command', 'while :; do :; done', '--json');
    expect(json.tasks).toMatchObject([{ attempts: 1, reason: 'it timed out after 45m00s' }]);
  });
});

test("a machine's sleep counts towards no time limit", async () => {
  const puppets = await startPuppets();
  const tasks = {
    asleep: { run: puppets.agent, timeout: '6s', idleTimeout: '6s' },
    awake: { run: puppets.agent },
    clock: { needs: 'awake', run: puppets.agent, timeout: '6s' },
  };
  const world = makeWorld({ 'plan.json': JSON.stringify({ tasks }) }, { git: false });
  const running = world.start('run', 'plan.json', '--json');
  const sleeper = await puppets.next('asleep');
  const supervisor = parentOf(sleeper.pid);
  process.kill(supervisor, 'SIGSTOP');
  await (await puppets.next('awake')).finish();
  await running.prints('clock failed: it timed out');
  await sleeper.finish();
  process.kill(supervisor, 'SIGCONT');
  expect(byTask((await running.ended).json).asleep).toBe('done');
});
