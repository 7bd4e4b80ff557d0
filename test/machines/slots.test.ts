import { join } from 'node:path';
import { afterAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { stopJob } from '../../src/workers/folder.ts';
import { Fleet } from '../../src/workers/temporal/coordinator/fleet.ts';
import { atDesk } from '../../src/workers/temporal/coordinator/leg.ts';
import { relayJob } from '../../src/workers/temporal/coordinator/relay.ts';
import { Usher } from '../../src/workers/temporal/coordinator/usher.ts';
import { queueFor, ROLL } from '../../src/workers/temporal/wire.ts';
import { startMachines } from '../support/machines.mjs';
import { makeWorld } from '../support/world.ts';
import { EVENTUALLY, stage } from './stage.ts';

const machines = await startMachines();
afterAll(machines.close);

async function hire(flags) {
  const worker = await machines.startWorker({ flags: flags.split(' '), bare: true });
  onTestFinished(() => worker.kill('SIGTERM'));
  return worker;
}

const isInLine = (world, task) =>
  expect.poll(async () => (await world.log(task)).join(), EVENTUALLY).toMatch(/at least \d slots\./);

test('a heavy task says that no worker is large enough, can be stopped, and goes to one that is', async () => {
  await hire('--slots 2 --label size');
  const world = await stage(machines, { labels: 'size', slots: 3, check: 'true', tasks: { a: { prompt: 'A' } } });
  const run = world.run();
  // So the first check has passed, on the small worker.
  const hitch = 'It waits for a free worker with the label size and at least 3 slots, and none has asked for work';
  await run.prints(`a is held up. ${hitch}`);
  expect((await world.slipway('why', 'a')).stdout).toContain(hitch);
  expect((await world.slipway('status')).stdout).toContain('at least 3 slots');
  expect((await run.signal('SIGINT')).json.status).toBe('stopped');

  const resumed = world.start('resume', '--json');
  const large = await hire('--slots 3 --label size');
  const agent = await world.next('a');
  await agent.finish({ 'a.txt': '' });
  expect([agent.env.HOME, (await resumed.ended).code]).toEqual([large.home, 0]);
});

test('heavy tasks take turns, and a small one that comes later does not overtake them', async () => {
  await hire('--slots 3 --label turns');
  const tasks = {
    long: { prompt: 'L' },
    first: { prompt: 'F' },
    second: { prompt: 'S' },
    x: { prompt: 'X', slots: 3, needs: 'first' },
    y: { prompt: 'Y', slots: 3, needs: 'first' },
    late: { prompt: 'L', needs: 'second' },
  };
  const world = await stage(machines, { labels: 'turns', workspace: 'temp', tasks });
  const run = world.run('--jobs', '6');
  const [long, first, second] = await Promise.all(['long', 'first', 'second'].map(world.next));
  await first.finish();
  await Promise.all(['x', 'y'].map((task) => isInLine(world, task)));
  await second.finish();
  // Two slots are free, and kept.
  await expect.poll(async () => (await world.log('late')).join(), EVENTUALLY).toContain('waits for a free worker');
  expect(world.names()).toHaveLength(3);

  await long.finish();
  const [x, y] = ['x', 'y'].map(world.next);
  const one = await Promise.race([x, y]);
  await world.log(one.name);
  expect(world.names().slice(3)).toEqual([one.name]);
  await one.finish();
  const other = await (one.name === 'x' ? y : x);
  await world.log(other.name);
  expect(world.names().slice(3)).toEqual([one.name, other.name]);
  await other.finish();
  await (await world.next('late')).finish();
  expect((await run.ended).code).toBe(0);
});

test('a heavy task leaves its line for a worker that has room, and frees what was kept for it', async () => {
  const busy = await hire('--slots 2 --label move');
  const tasks = {
    long: { prompt: 'L' },
    first: { prompt: 'F' },
    heavy: { prompt: 'H', slots: 2, needs: 'first' },
  };
  const world = await stage(machines, { labels: 'move', workspace: 'temp', tasks });
  const run = world.run();
  const [long, first] = await Promise.all(['long', 'first'].map(world.next));
  await first.finish();
  await isInLine(world, 'heavy');
  const idle = await hire('--slots 2 --label move');
  const heavy = await world.next('heavy');

  const other = await stage(machines, { labels: 'move', workspace: 'temp', tasks: { small: { prompt: 'S' } } });
  const otherRun = other.run();
  const small = await other.next('small');
  expect([heavy.env.HOME, small.env.HOME]).toEqual([idle.home, busy.home]);
  await Promise.all([long, heavy, small].map((agent) => agent.finish()));
  expect([(await run.ended).code, (await otherRun.ended).code]).toEqual([0, 0]);
});

describe('the usher', () => {
  /** A coordinator's means, for jobs that take two slots. */
  function coordinator(label) {
    const terms = { address: machines.address, namespace: 'default', nonce: label, timeout: 30_000 };
    const fleet = new Fleet(terms, makeWorld({}, { git: false }).root);
    onTestFinished(() => fleet.close());
    const bookingOf = (folder) => ({ run: label, folder, queue: queueFor({ labels: [label] }), slots: 2 });
    return { fleet, bookingOf };
  }
  const isOnRoll = (fleet, { name }) =>
    expect.poll(async () => (await fleet.roster(ROLL)).join(), EVENTUALLY).toContain(name);

  test('waits only once for a dead worker that is still on the roll, and sees it return', async () => {
    const { fleet, bookingOf } = coordinator('roll');
    const dead = await machines.startWorker({ flags: ['--label', 'roll'], bare: true });
    await isOnRoll(fleet, dead);
    await dead.kill();
    const look = () => new Usher(fleet, bookingOf('job')).look();
    expect(await look()).toEqual({ isServed: false });

    // Asked before the look, and with less patience.
    const hurried = { client: fleet.client, terms: { ...fleet.terms, timeout: 4000 } };
    const unanswered = atDesk(hurried, dead.name, 'room', bookingOf('job'), false).catch(() => 'it waited');
    expect(await Promise.race([look(), unanswered])).toEqual({ isServed: false });

    const { kill } = await machines.startWorker({ flags: ['--label', 'roll'], bare: true, home: dead.home });
    onTestFinished(() => kill('SIGTERM'));
    await expect.poll(look, EVENTUALLY).toEqual({ desk: dead.name, isServed: true });
  });

  test('gives up the place of a job that is stopped just as its worker declines it', async () => {
    const { fleet, bookingOf } = coordinator('declined');
    const { name } = await hire('--slots 2 --label declined');
    const folder = join(fleet.root, 'job');
    const room = (job, isInLine) => atDesk(fleet, name, 'room', bookingOf(job), isInLine);
    const { activity } = fleet.client;
    const start = activity.start.bind(activity);
    vi.spyOn(activity, 'start').mockImplementation(async (type, options) => {
      if (type !== 'work') return start(type, options);
      // Another job gets ahead of it.
      await room('job', false);
      await room('other', true);
      await room('job', true);
      stopJob(folder);
      return start(type, options);
    });

    const action = { argv: ['true'] };
    const job = { type: 'attempt', task: 'a', action, env: {}, labels: ['declined'], slots: 2, workspace: { folder } };
    const report = await relayJob(fleet, folder, job, { brings: [], commits: [], tools: [], withheld: [] });
    expect([report.verdict, await room('other', false)]).toEqual([{ type: 'interrupted' }, 2]);
  });
});
