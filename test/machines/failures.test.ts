import { afterAll, expect, onTestFinished, test } from 'vitest';
import { startMachines } from '../support/machines.mjs';
import { byTask } from '../support/world.ts';
import { EVENTUALLY, stage } from './stage.ts';

const machines = await startMachines();
afterAll(machines.close);

/** Workers for this test alone. They have a label of its own, as a poll can outlast its worker. */
let tests = 0;
function team() {
  const label = `team-${++tests}`;
  async function hire(options = {}) {
    const worker = await machines.startWorker({ ...options, flags: ['--slots', '1', '--label', label] });
    onTestFinished(() => worker.kill());
    return worker;
  }
  return { labels: label, hire };
}

const IMPATIENT = ['--worker-timeout', '6'];
const hostOf = (agent, workers) => workers.find(({ home }) => home === agent.env.HOME);
const isSaved = (world) => expect.poll(() => world.transit().join(), EVENTUALLY).toContain('/out/');

test('a run outlives a worker, its coordinator and the server, killed in turn', async () => {
  const { labels, hire } = team();
  const workers = await Promise.all([hire(), hire(), hire()]);
  const tasks = { a: { prompt: 'A' }, b: { prompt: 'B', needs: 'a' }, c: { prompt: 'C', needs: 'a' } };
  const world = await stage(machines, { labels, check: 'true', tasks });
  const run = world.run('--worker-timeout', '15');

  const doomed = await world.next('a');
  doomed.write({ 'a.txt': 'half' });
  await isSaved(world);
  await hostOf(doomed, workers).kill();
  const heir = await world.next('a');
  expect([heir.read('a.txt'), heir.prompt]).toEqual(['half', expect.stringContaining('## Going on')]);
  await heir.finish({ 'a.txt': 'whole' });

  const [b, c] = await Promise.all(['b', 'c'].map(world.next));
  await run.signal('SIGKILL');
  const resumed = world.start('resume', '--json');
  await resumed.prints('Resuming');

  await machines.killServer();
  await b.finish({ 'b.txt': '' });
  await hostOf(b, workers).prints('Through with b');
  await machines.restartServer();
  await resumed.prints(/✓ b/);
  await c.finish({ 'c.txt': '' });

  const { json } = await resumed.ended;
  expect([json.status, byTask(json, 'attempts')]).toEqual(['done', { a: 2, b: 1, c: 1 }]);
  expect(world.files('slipway/r')).toEqual(['a.txt', 'b.txt', 'c.txt', 'plan.json']);
  expect(world.transit()).toEqual([]);
}, 600_000);

test('a worker that was cut off cannot land its stale result', async () => {
  const { labels, hire } = team();
  const workers = await Promise.all([hire(), hire()]);
  const world = await stage(machines, { labels, tasks: { a: { prompt: 'A' } } });
  const run = world.run(...IMPATIENT);
  const stale = await world.next('a');
  const host = hostOf(stale, workers);
  host.cable.cut();
  const fresh = await world.next('a');

  await stale.finish({ 'a.txt': 'stale', 'stale.txt': '' });
  host.cable.mend();
  await host.prints('Through with a');
  await fresh.finish({ 'a.txt': 'fresh' });
  expect((await run.ended).code).toBe(0);
  expect([world.files('slipway/r'), world.show('slipway/r', 'a.txt')]).toEqual([['a.txt', 'plan.json'], 'fresh']);
});

test('the agent of a worker that stays cut off is stopped', async () => {
  const { labels, hire } = team();
  const worker = await hire();
  const world = await stage(machines, { labels, tasks: { a: { prompt: 'A' } } });
  const run = world.run(...IMPATIENT);
  const agent = await world.next('a');
  worker.cable.cut();
  await agent.gone;
  await run.prints(/a is held up. The worker \S+ has fallen silent/);
});

test('a result that the remote refuses stays on its worker, through a stop, until it is taken', async () => {
  const { labels, hire } = team();
  await hire();
  const world = await stage(machines, { labels, tasks: { a: { prompt: 'A' } } });
  const run = world.run();
  const agent = await world.next('a');
  const setting = ['-C', machines.folderOf(world.git('remote', 'get-url', 'origin')), 'config'];
  world.git(...setting, 'receive.hideRefs', 'refs/slipway-transit');
  await agent.finish({ 'a.txt': '' });
  await run.prints('cannot hand the work back');
  expect((await run.signal('SIGINT')).code).toBe(1);
  world.git(...setting, '--unset', 'receive.hideRefs');
  expect(byTask((await world.slipway('resume', '--json')).json, 'attempts')).toEqual({ a: 1 });
  expect(world.files('slipway/r')).toContain('a.txt');
});

test('a stop ends the agents while the remote is away', async () => {
  const { labels, hire } = team();
  await hire();
  const world = await stage(machines, { labels, tasks: { a: { prompt: 'A' } } });
  const run = world.run();
  const agent = await world.next('a');
  agent.write({ 'a.txt': 'half' });
  await run.signal('SIGKILL');
  world.git('remote', 'set-url', 'origin', '../nothing.git');
  expect((await world.slipway('stop')).stderr).toContain('nothing.git');
  await agent.gone;
});

test('a worker that is started again takes up its job, whose agent has worked on', async () => {
  const { labels, hire } = team();
  const first = await hire({ bare: true });
  const world = await stage(machines, { labels, tasks: { a: { prompt: 'A' } } });
  const run = world.run('--worker-timeout', '15');
  const agent = await world.next('a');
  await first.kill();
  const second = await hire({ bare: true, home: first.home });
  await second.prints('Working on a');
  await agent.finish({ 'a.txt': '' });
  expect(byTask((await run.ended).json, 'attempts')).toEqual({ a: 1 });
  expect(world.files('slipway/r')).toContain('a.txt');
});

test('the agent of a killed worker is stopped, and a worker that is told to end hands its work on', async () => {
  const { labels, hire } = team();
  const killed = await hire({ bare: true });
  const world = await stage(machines, { labels, tasks: { a: { prompt: 'A' } } });
  const run = world.run(...IMPATIENT);
  const orphan = await world.next('a');
  await killed.kill();
  const leaving = await hire({ bare: true });
  await orphan.gone;

  (await world.next('a')).write({ 'a.txt': 'half' });
  expect(await leaving.kill('SIGTERM')).toBe(0);
  await hire();
  const last = await world.next('a');
  expect(last.read('a.txt')).toBe('half');
  await last.finish();
  expect((await run.ended).code).toBe(0);
});

test('a check whose worker dies is run by another', async () => {
  const { labels, hire } = team();
  const workers = await Promise.all([hire(), hire()]);
  const world = await stage(machines, { labels, tasks: { a: { run: 'touch a.txt' } } });
  const run = world.run(...IMPATIENT, '--check', `test ! -f a.txt || ${world.check}`);
  await hostOf(await world.next('check'), workers).kill();
  await (await world.next('check')).finish();
  expect(byTask((await run.ended).json, 'attempts')).toEqual({ a: 1 });
  expect(world.files('slipway/r')).toContain('a.txt');
});

test('a stop with the server away says so, and the run goes on later', async () => {
  const { labels, hire } = team();
  await hire();
  const world = await stage(machines, { labels, tasks: { a: { prompt: 'A' } } });
  const cable = await machines.newCable();
  const run = world.run('--temporal', `127.0.0.1:${cable.port}`);
  const agent = await world.next('a');
  cable.cut();
  expect(await run.signal('SIGINT')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('could not be recalled'),
  });
  await agent.finish({ 'a.txt': '' });
  cable.mend();
  expect(byTask((await world.slipway('resume', '--json')).json, 'attempts')).toEqual({ a: 1 });
  expect(world.files('slipway/r')).toContain('a.txt');
});

test('a worker that cannot reach the remote leaves the job to one that can', async () => {
  const { labels, hire } = team();
  const lost = await hire({ env: { GIT_ALLOW_PROTOCOL: 'file' } });
  const world = await stage(machines, { labels, tasks: { a: { run: 'touch a.txt' } } });
  const run = world.run();
  await lost.prints('cannot take the work');
  await hire();
  expect((await run.ended).code).toBe(0);
  expect((await world.log('a'))[0]).toContain(`The worker ${lost.name} cannot take the work`);
});
