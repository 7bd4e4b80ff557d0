import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync, utimesSync } from 'node:fs';
import { connect, createSecureServer } from 'node:http2';
import { join } from 'node:path';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { hosted } from '../github/project.ts';
import { startMachines } from '../support/machines.mjs';
import { linkTools } from '../support/tools.mjs';
import { byTask, writeFiles } from '../support/world.ts';
import { EVENTUALLY, stage } from './stage.ts';

const machines = await startMachines();
afterAll(machines.close);

async function hire(flags, options = {}) {
  const worker = await machines.startWorker({ flags: flags.split(' '), bare: true, ...options });
  onTestFinished(() => worker.kill('SIGTERM'));
  return worker;
}

test('a task waits for a worker with its labels, which keeps to its slots across them', async () => {
  const plain = await hire('--slots 4 --label linux');
  const tasks = {
    both: { prompt: 'A', labels: ['linux', 'gpu'] },
    one: { prompt: 'B', labels: 'gpu' },
    any: { prompt: 'C' },
  };
  const world = await stage(machines, { workspace: 'temp', tasks });
  const run = world.run();
  await run.prints(`Workers: ${plain.name} slots=4 labels=linux`);
  await (await world.next('any')).finish();
  const hitch = 'It waits for a free worker with the label gpu, and none has asked for work lately.';
  await run.prints(`one is held up. ${hitch}`);
  expect((await world.slipway('why', 'one')).stdout).toContain(hitch);

  const able = await hire('--slots 1 --label gpu,linux');
  const [both, one] = ['both', 'one'].map(world.next);
  const first = await Promise.race([both, one]);
  await world.log(first.name);
  expect(world.names()).toEqual(['any', first.name]);
  await first.finish();
  const second = await (first.name === 'one' ? both : one);
  await second.finish();
  expect([first.env.HOME, second.env.HOME, (await run.ended).code]).toEqual([able.home, able.home, 0]);
});

test('a check does not wait for the slot that an agent has', async () => {
  await hire('--slots 1 --label one');
  const tasks = { a: { prompt: 'A' }, b: { prompt: 'B' } };
  const world = await stage(machines, { labels: 'one', check: 'true', tasks });
  const run = world.run();
  const [a, b] = ['a', 'b'].map(world.next);
  const first = await Promise.race([a, b]);
  await first.finish({ 'first.txt': '' });
  const second = await (first.name === 'a' ? b : a);
  await run.prints(`✓ ${first.name}`);
  await second.finish({ 'second.txt': '' });
  expect((await run.ended).code).toBe(0);
});

test('a task waits for a worker with its agent, which this machine need not have, and can be stopped meanwhile', async () => {
  await hire('--slots 1');
  const world = await stage(machines, { workspace: 'temp', tasks: { a: { prompt: 'A' } } });
  expect((await world.slipway('run', 'plan.json', ...world.where)).stderr).toContain(
    'Name the agent that the workers have',
  );
  const run = world.start('run', 'plan.json', '--agent', 'codex', '--json', ...world.where);
  await run.prints('It waits for a free worker with the agent codex');
  expect((await run.signal('SIGINT')).json.status).toBe('stopped');
});

test("ignored files and secrets are the worker's own, and a day later it has nothing left of the run", async () => {
  const worker = await hire('--label secrets', { env: { DEPLOY_TOKEN: 'of-the-worker-1' } });
  writeFiles(worker.home, { '.env': 'API_KEY=of-the-worker-2\n' });
  const tasks = { show: { run: 'echo $DEPLOY_TOKEN $ONLY_HERE; cat .env; grep -c worker .env > seen.txt' } };
  const world = await stage(machines, { labels: 'secrets', copy: '.env', tasks }, { '.gitignore': '.env\n' });
  world.write({ '.env': 'API_KEY=of-the-coordinator\n' });
  world.env.ONLY_HERE = 'here';
  expect((await world.run().ended).json.output).toBe('***\nAPI_KEY=***');
  expect(world.show('slipway/r', 'seen.txt')).toBe('1\n');

  await worker.kill('SIGTERM');
  const [runs, clones] = ['runs', 'clones'].map((name) => join(worker.home, 'state/workers/1', name));
  utimesSync(join(runs, readdirSync(runs)[0]), 0, 0);
  await hire('--label secrets', { home: worker.home });
  const inClone = (...args) => world.git('-C', join(clones, readdirSync(clones)[0]), ...args).split('\n');
  await expect.poll(() => inClone('worktree', 'list').length, EVENTUALLY).toBe(1);
  expect([readdirSync(runs), inClone('for-each-ref', '--format=%(refname)')]).toEqual([[], ['']]);
});

test.for([1, 2])(
  "a worker that cannot sandbox leaves a job of %i slots to one that can, where ~ is that one's home",
  async (slots) => {
    const label = `sandbox-${slots}`;
    const tasks = { a: { run: 'echo in > ~/cache/in; echo out > ~/out; true' } };
    const plan = { labels: label, slots, workspace: 'temp', sandbox: true, writable: '~/cache', tasks };
    const world = await stage(machines, plan);
    const PATH = join(world.root, 'no-bwrap');
    for (const folder of [PATH, join(world.env.HOME, 'cache')]) mkdirSync(folder);
    linkTools(PATH, ['git', 'sh']);
    const unable = await hire(`--slots 4 --label ${label}`, { env: { PATH } });
    const run = world.run();
    await run.prints(`The worker ${unable.name} cannot take the work: it asks for a sandbox. bwrap was not found.`);

    const home = join(world.root, 'able');
    mkdirSync(join(home, 'cache'), { recursive: true });
    await hire(`--label ${label}`, { home });
    expect((await run.ended).code).toBe(0);
    const written = [join(home, 'cache/in'), join(home, 'out'), join(unable.home, 'out')].map(existsSync);
    expect([written, readdirSync(join(world.env.HOME, 'cache'))]).toEqual([[true, false, false], []]);
  },
);

test("a run that uses GitHub withholds a worker's tokens from its tasks and checks, and no other run does", async () => {
  const names = ['GITHUB_TOKEN', 'GH_TOKEN', 'GITHUB_ENTERPRISE_TOKEN', 'GH_ENTERPRISE_TOKEN'];
  const env = Object.fromEntries(names.map((name) => [name, 'dummy-of-the-worker']));
  await hire('--label tokens', { env: { ...env, WHERE: 'worker' } });
  const tokens = names.map((name) => `\${${name}:+set}`).join('');
  const plan = { labels: 'tokens', tasks: { a: { run: `echo "$WHERE:${tokens}" > seen` } } };
  const { world } = await hosted({ 'plan.json': JSON.stringify(plan) });
  const seen = async (id, ...flags) => {
    const { code } = await world.slipway('run', 'plan.json', '--id', id, '--temporal', machines.address, ...flags);
    return [code, world.show(`slipway/${id}`, 'seen')];
  };
  expect(await seen('pr', '--pr', '--check', `test "$WHERE:${tokens}" = worker:`)).toEqual([0, 'worker:\n']);
  expect(await seen('plain', '--no-check')).toEqual([0, 'worker:setsetsetset\n']);
});

test('files that cannot travel block their task, and are kept', async () => {
  await hire('--label large');
  const world = await stage(machines, {
    labels: 'large',
    workspace: 'temp',
    tasks: { a: { prompt: 'A', produces: true } },
  });
  const run = world.run();
  const agent = await world.next('a');
  writeFiles(agent.env.SLIPWAY_PRODUCTS, { noise: randomBytes(2 << 20) });
  await agent.finish();
  expect(byTask((await run.ended).json, 'reason').a).toMatch(/too large to travel.*1 MB.*on the worker/);
  expect(existsSync(join(agent.env.SLIPWAY_PRODUCTS, 'noise'))).toBe(true);
});

/** Temporal as a cloud has it: behind TLS, for those with the key. */
async function guarded(folder, key) {
  const [cert, secret] = ['cert.pem', 'key.pem'].map((name) => join(folder, name));
  const subject = [
    '-subj',
    '/CN=temporal',
    '-addext',
    'subjectAltName=DNS:temporal',
    '-addext',
    'basicConstraints=CA:FALSE',
  ];
  execFileSync(
    'openssl',
    ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-out', cert, '-keyout', secret, ...subject],
    { stdio: 'ignore' },
  );
  const behind = connect(`http://${machines.address}`).on('error', () => {});
  const server = createSecureServer({ cert: readFileSync(cert), key: readFileSync(secret) });
  server.on('stream', (outer, headers) => {
    outer.on('error', () => {});
    const refusal = { 'content-type': 'application/grpc', 'grpc-status': 16, 'grpc-message': 'Wrong key' };
    if (headers.authorization !== `Bearer ${key}`) return outer.respond(refusal, { endStream: true });
    const inner = outer.pipe(behind.request({ ...headers, ':scheme': 'http' }).on('error', () => {}));
    const trailers = once(inner, 'trailers').catch(() => [{}]);
    outer.on('close', () => inner.close()).on('wantTrailers', async () => outer.sendTrailers((await trailers)[0]));
    inner.on('response', (answer) => {
      const isWhole = 'grpc-status' in answer;
      if (!outer.destroyed) outer.respond(answer, { endStream: isWhole, waitForTrailers: !isWhole });
      if (!isWhole) inner.pipe(outer);
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => behind.destroy(undefined, server.close()));
  const env = { TEMPORAL_API_KEY: key, TEMPORAL_TLS_SERVER_CA_CERT_PATH: cert, TEMPORAL_TLS_SERVER_NAME: 'temporal' };
  return { address: `127.0.0.1:${server.address().port}`, env };
}

test("TLS and an API key come from Temporal's own variables, and the key reaches no task", async () => {
  const tasks = {
    a: { run: 'echo "key: $TEMPORAL_API_KEY."' },
    b: { run: 'cat; echo "$TEMPORAL_API_KEY."', stdin: '${{ tasks.a.output }}', needs: 'a', workspace: 'here' },
  };
  const world = await stage(machines, { labels: 'cloud', workspace: 'temp', tasks });
  const { address, env } = await guarded(world.root, 'the-right-key');
  await hire(`--label cloud --temporal ${address}`, { env });
  Object.assign(world.env, env, { TEMPORAL_API_KEY: 'another-key' });
  expect(await world.run('--temporal', address).ended).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Wrong key'),
  });
  Object.assign(world.env, env);
  expect((await world.run('--temporal', address).ended).json.output).toBe('key: ..');
});

test('what would fail for every job is refused before the run begins', async () => {
  const world = await stage(machines, { tasks: { a: { run: 'true' } } });
  const refusal = async (...flags) => {
    const { code, json } = await world.run(...flags).ended;
    return code === 2 && json.error;
  };
  const closed = await machines.newCable();
  closed.cut();
  world.git('remote', 'add', 'gone', '../nothing.git');
  expect(await refusal('--temporal', 'http://localhost:7233')).toContain('takes HOST:PORT');
  expect(await refusal('--temporal', `127.0.0.1:${closed.port}`)).toContain('temporal server start-dev');
  expect(await refusal('--remote', 'other')).toContain('there is none named other');
  expect(await refusal('--remote', 'gone')).toContain('the remote gone, which does not take it');
  world.git('branch', 'slipway/r');
  expect([await refusal(), world.transit()]).toEqual([expect.stringContaining('exists'), []]);
  expect((await world.slipway('list', '--json')).json).toEqual([]);
  expect((await world.slipway('worker', '--agent', 'claude')).stderr).toContain(
    'not among the agents that are installed',
  );
});
