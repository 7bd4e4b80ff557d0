import { spawn, spawnSync } from 'node:child_process';
import { expect, onTestFinished, test } from 'vitest';
import { startPuppets } from '../support/puppets.ts';
import { onTerminal } from '../support/terminal.ts';
import { byTask, makeWorld } from '../support/world.ts';

const ps = (field, pid) => spawnSync('ps', ['-o', `${field}=`, '-p', String(pid)], { encoding: 'utf8' }).stdout.trim();
const isAlive = (pid) => /^[^Z]/.test(ps('stat', pid));
const onLinux = test.runIf(process.platform === 'linux');

/** Its first attempt leaves an orphan in a session of its own, which ignores SIGTERM and holds the agent's output open. */
const orphaning = (world) =>
  `test $SLIPWAY_ATTEMPT != 1 || (trap '' TERM; setsid sleep 600 & echo $! > ${world.root}/orphan)`;

onLinux.each([
  ['ends', '', ({ agent }) => agent.finish({ a: '' })],
  ['is cancelled', '', ({ world }) => world.slipway('cancel', 'a')],
  ['times out', ', timeout: 4s, retries: 0', () => {}],
  [
    'is killed with all of Slipway, which is started again',
    '',
    async ({ world, puppets, run, agent }) => {
      await run.signal('SIGKILL');
      process.kill(Number(ps('ppid', agent.pid)), 'SIGKILL');
      const resumed = world.start('resume');
      await (await puppets.next('a')).finish({ a: '' });
      await resumed.ended;
    },
  ],
])('an agent that %s leaves no process, and a namesake lives on', async (_, limits, end) => {
  const puppets = await startPuppets();
  const world = makeWorld({ 'plan.yaml': `tasks:\n  a: { prompt: Work${limits} }` });
  const namesake = spawn('sleep', ['600'], { env: world.env, cwd: world.repo });
  onTestFinished(() => void namesake.kill());
  const run = world.start('run', 'plan.yaml', '--agent-command', `${orphaning(world)}; ${puppets.agent}`);
  const agent = await puppets.next('a');
  const orphan = Number(world.read('../orphan'));
  expect(isAlive(orphan)).toBe(true);
  await end({ world, puppets, run, agent });
  await run.ended;
  expect([agent.pid, orphan, namesake.pid].map(isAlive)).toEqual([false, false, true]);
});

test('after a hangup the agent finishes, and resume lands its work', async () => {
  const puppets = await startPuppets();
  const world = makeWorld({ 'tasks.md': '- [ ] T001 One\n' });
  const run = world.start('run', 'tasks.md', '--agent-command', puppets.agent);
  const agent = await puppets.next('T001');
  await run.signal('SIGHUP');
  await agent.finish({ one: '' });
  expect([(await world.slipway('resume')).code, puppets.names()]).toEqual([0, ['T001']]);
  expect(world.files('slipway/tasks')).toContain('one');
});

onLinux('a setup, task or check that asks on the terminal gets no answer, and does not wait for one', async () => {
  const asks = '! cat /dev/tty && cat';
  const world = makeWorld({
    'plan.yaml': JSON.stringify({ setup: asks, check: asks, tasks: { a: { run: `${asks} && touch a` } } }),
  });
  expect(await onTerminal(world, 'run plan.yaml --yes').exit).toBe(0);
  expect(byTask((await world.slipway('status', '--json')).json)).toEqual({ a: 'done' });
});
