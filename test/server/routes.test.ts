import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, renameSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { get } from 'node:http';
import { connect } from 'node:net';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { serve } from '../support/dashboard.ts';
import { startPuppets } from '../support/puppets.ts';
import { CLI, makeWorld } from '../support/world.ts';

const statuses = ({ nodes }) =>
  Object.fromEntries(nodes.flatMap(({ id, status, isOwn }) => (isOwn ? [] : [[id, status]])));

async function served(plan, ...flags) {
  const world = makeWorld({ 'plan.json': JSON.stringify(plan) });
  await world.slipway('run', 'plan.json', ...flags);
  const server = await serve(world);
  return { world, ...server, route: await server.routeOf('plan') };
}

/** Each call gives the next message of that name. */
async function streamOf({ url, token }, path) {
  const reply = await fetch(`${url.origin}${path}${path.includes('?') ? '&' : '?'}token=${token}`);
  const reader = reply.body.pipeThrough(new TextDecoderStream()).getReader();
  let text = '';
  return async (name) => {
    for (;;) {
      const found = new RegExp(`event: ${name}\ndata: (.*)\n`).exec(text);
      if (found) {
        text = text.slice(found.index + found[0].length);
        return JSON.parse(found[1]);
      }
      text += (await reader.read()).value;
    }
  };
}

describe('the server', () => {
  test('gives no data and takes no order without its token, nor to another host or origin', async () => {
    const { world, url, token, route } = await served({ tasks: { a: { ask: 'Secret question?' } } });
    const statusOf = async (path, headers, method = 'GET') => {
      const [reply] = await once(get(url.origin + path, { headers, method }), 'response');
      reply.destroy();
      return reply.statusCode;
    };
    const signed = { authorization: `Bearer ${token}` };
    const reading = [
      '',
      '/live',
      '/task?task=a',
      '/log?task=a',
      '/log/live?task=a',
      '/diff',
      '/product?task=a&index=0',
    ];
    for (const path of ['/api/runs', ...reading.map((rest) => route + rest)])
      expect([await statusOf(path, {}), await statusOf(path, { authorization: 'Bearer wrong' })], path).toEqual([
        401, 401,
      ]);
    for (const action of ['answer', 'retry', 'grant', 'edit', 'stop', 'resume'])
      expect(await statusOf(`${route}/${action}`, {}, 'POST')).toBe(401);
    for (const headers of [
      { host: 'rebound.test' },
      { host: 'localhost.rebound.test' },
      { origin: 'http://other.test' },
      { origin: 'http://127.0.0.1:1' },
      { origin: 'null' },
    ])
      expect([await statusOf('/', headers), await statusOf(route, { ...signed, ...headers })]).toEqual([403, 403]);
    expect(await statusOf(route, { ...signed, host: 'localhost:8000', origin: 'http://localhost:8000' })).toBe(200);

    expect(await (await fetch(url.origin)).text()).not.toMatch(new RegExp(`Secret question|${token}`));
    expect(statSync(join(world.env.SLIPWAY_HOME, 'ui-token')).mode & 0o777).toBe(0o600);
  });

  test('listens on loopback alone, and refuses a port that is in use', async () => {
    const world = makeWorld();
    const { url, call } = await serve(world);
    expect((await call('/api/runs')).json).toEqual({ runs: [], unreadable: [] });
    const own = Object.values(networkInterfaces())
      .flat()
      .find(({ internal, family }) => !internal && family === 'IPv4');
    if (own) await expect(once(connect(Number(url.port), own.address), 'connect')).rejects.toThrow();
    expect(await world.slipway('ui', '--no-open', '--port', url.port)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('is in use'),
    });
  });

  test("serves a run's own products, and no other file", async () => {
    const { world, call, route, url, token } = await served({
      tasks: { a: { run: 'echo "<b>made</b>" > "$SLIPWAY_PRODUCTS/page.html"', produces: true } },
    });
    const product = () => fetch(`${url.origin}${route}/product?task=a&index=0&token=${token}`);
    const reply = await product();
    expect([
      await reply.text(),
      reply.headers.get('content-type'),
      reply.headers.get('x-content-type-options'),
    ]).toEqual(['<b>made</b>\n', 'application/octet-stream', 'nosniff']);

    const file = join(world.env.SLIPWAY_HOME, route.split('/')[3], 'runs/plan/tasks/1-a/1/products/page.html');
    rmSync(file);
    symlinkSync(join(world.env.HOME, '.gitconfig'), file);
    expect([(await product()).status, (await call(`${route}/task?task=a`)).json.products]).toEqual([
      400,
      [{ name: 'page.html', kind: 'file', bytes: 12 }],
    ]);
    for (const path of [
      '/api/runs/..%2F..%2Frepo/plan',
      route.replace(/plan$/, '..%2Fruns%2Fplan'),
      `${route}?at=0`,
      `${route}/task?task=b`,
    ])
      expect((await call(path)).status, path).toBe(400);
  });

  test('lists the runs of every project, and resumes one in its own folder', async () => {
    const [first, second] = [0, 1].map(() =>
      makeWorld({ 'plan.yaml': 'tasks: { a: { ask: Sure? }, b: { needs: a, run: touch b } }' }),
    );
    second.env.SLIPWAY_HOME = first.env.SLIPWAY_HOME;
    await first.slipway('run', 'plan.yaml', '--id', 'first');
    await second.slipway('run', 'plan.yaml', '--id', 'second');
    const server = await serve(first);
    const { runs } = (await server.call('/api/runs')).json;
    expect(runs).toMatchObject(
      [second, first].map(({ repo }) => ({ folder: repo, status: 'waiting', cards: [{ task: 'a' }] })),
    );

    const route = await server.routeOf('second');
    const next = await streamOf(server, `${route}/live`);
    await server.call(`${route}/answer`, { stamp: runs[0].cards[0].stamp, decision: 'approve' });
    while ((await next('board')).status !== 'done');
    expect(second.files('slipway/second')).toContain('b');
    expect((await server.call('/api/runs')).json.runs.map(({ status }) => status)).toEqual(['done', 'waiting']);
  });

  test('refuses to steer a run whose project has gone, and leaves its own run of that id alone', async () => {
    const [own, gone] = [0, 1].map(() =>
      makeWorld({ 'plan.yaml': 'tasks: { a: { ask: Sure? }, b: { needs: a, run: touch b } }' }),
    );
    gone.env.SLIPWAY_HOME = own.env.SLIPWAY_HOME;
    for (const world of [own, gone]) await world.slipway('run', 'plan.yaml');
    await own.slipway('approve', 'a');
    const { call, routeOf } = await serve(own);
    const route = await routeOf('plan');
    const listed = async () => (await call('/api/runs')).json.runs.map(({ status, cards }) => [status, cards.length]);
    const { stamp } = (await call(route)).json.cards[0];

    renameSync(gone.repo, `${gone.repo}-moved`);
    const refused = { status: 400, json: { error: expect.stringContaining(`no longer at ${gone.repo}`) } };
    expect(await call(`${route}/answer`, { stamp, decision: 'approve' })).toEqual(refused);
    expect([await call(`${route}/resume`, {}), await call(`${route}/diff`)]).toEqual([refused, refused]);
    expect(await listed()).toEqual([
      ['waiting', 0],
      ['stopped', 0],
    ]);
    renameSync(`${gone.repo}-moved`, gone.repo);
    expect((await listed())[0]).toEqual(['waiting', 1]);
  });

  test('resumes a run whose linked worktree has been removed, and passes over a stray file among the runs', async () => {
    const world = makeWorld({ 'plan.yaml': 'tasks: { a: { ask: Sure? }, b: { needs: a, run: touch b } }' });
    const linked = `${world.repo}-linked`;
    world.git('worktree', 'add', linked);
    spawnSync(process.execPath, [CLI, 'run', 'plan.yaml'], { cwd: linked, env: world.env });
    world.git('worktree', 'remove', linked);
    const elsewhere = makeWorld();
    elsewhere.env.SLIPWAY_HOME = world.env.SLIPWAY_HOME;
    const server = await serve(elsewhere);
    const route = await server.routeOf('plan');
    writeFileSync(join(world.env.SLIPWAY_HOME, route.split('/')[3], 'runs/.DS_Store'), '');

    const { stamp } = (await server.call('/api/runs')).json.runs[0].cards[0];
    const next = await streamOf(server, `${route}/live`);
    await server.call(`${route}/answer`, { stamp, decision: 'approve' });
    while ((await next('board')).status !== 'done');
  });
});

test('a card is refused once it has been answered, or the work that it approves has been done again', async () => {
  const tasks = {
    build: { run: 'echo $SLIPWAY_ATTEMPT > built' },
    ship: { needs: 'build', ask: 'Ship?', sendBack: 'build' },
  };
  const { world, call, route } = await served({ tasks });
  const [old] = (await call(route)).json.cards;
  expect([old.approves, (await call(`${route}/diff?task=build`)).json.diff]).toEqual([
    ['build'],
    expect.stringContaining('+1'),
  ]);
  await world.slipway('reject', 'ship');
  const refused = { status: 400, json: { error: expect.stringContaining('out of date') } };
  expect(await call(`${route}/answer`, { stamp: old.stamp, decision: 'approve' })).toEqual(refused);
  await world.slipway('resume');
  expect(await call(`${route}/answer`, { stamp: old.stamp, decision: 'approve' })).toEqual(refused);

  const { json } = await call(route);
  expect([statuses(json).ship, json.nodes.find(({ id }) => id === 'ship').sendsBack]).toEqual([
    'waiting',
    [{ to: 'build', times: 1 }],
  ]);
  expect((await call(`${route}/task?task=build`)).json.attempts).toMatchObject([{ generation: 1 }, { generation: 2 }]);
});

test('a failure has one card, at its cause, and a competitor that is out of an open contest has none', async () => {
  const { call, route } = await served({
    workspace: 'here',
    tasks: {
      short: { plan: { expect: 'false', tasks: { a: { run: 'true' } } } },
      outer: { plan: { tasks: { inner: { run: 'false' } } } },
      contest: {
        tournament: { x: { run: 'true' }, y: { run: 'true' }, out: { run: 'false' } },
        judge: { ask: 'Which?' },
      },
    },
  });
  const failed = (await call(route)).json.cards.flatMap(({ kind, task }) => (kind === 'failed' ? task : []));
  expect(failed.sort()).toEqual(['outer/inner', 'short']);
});

test('a stream sends the whole board, then only what changes, with the queue and a forecast', async () => {
  const puppets = await startPuppets();
  const world = makeWorld({ 'plan.yaml': 'tasks: { a: { prompt: A }, b: { prompt: B }, c: { needs: a, prompt: C } }' });
  world.start('run', 'plan.yaml', '--agent-command', puppets.agent, '--check', puppets.check);
  await (await puppets.next('check')).finish();
  const [a] = await Promise.all(['a', 'b'].map(puppets.next));
  const server = await serve(world);
  const next = await streamOf(server, `${await server.routeOf('plan')}/live`);
  const whole = await next('board');
  expect([whole.isWhole, whole.nodes.set.length, whole.criticalPath.slice(-2)]).toEqual([true, 4, ['a', 'c']]);
  expect((await next('forecast')).flatMap(({ kind, task }) => (kind === 'work' ? task : []))).toEqual(['a', 'b', 'c']);

  await a.finish({ a: '' });
  const change = await next('board');
  expect([change.nodes.set, change.queues]).toMatchObject([
    [{ id: 'a', phase: 'checking' }],
    [{ checking: ['a'], waiting: [] }],
  ]);
});

test('the board tells the story of a repair, and shows the run as it was at any transaction', async () => {
  const agent = 'if grep -q "Repair needed"; then rm bad; else touch bad good; fi';
  const { call, route } = await served(
    { rechecks: 0, check: '! ls bad', tasks: { a: { prompt: 'Work' } } },
    '--agent-command',
    agent,
  );
  const { spans, version, models } = (await call(route)).json;
  const story = spans
    .filter(({ row, kind }) => row === 1 && kind !== 'wait')
    .map(({ kind, isBad }) => (isBad ? `bad ${kind}` : kind));
  expect([story, models]).toMatchObject([
    ['work', 'bad check', 'repair', 'check'],
    [{ name: 'command', usage: { usd: null } }],
  ]);
  expect((await call(`${route}/task?task=a`)).json.attempts).toMatchObject([
    { ending: 'objected', prompt: 'Work' },
    { ending: 'succeeded', prompt: expect.stringContaining('Repair needed') },
  ]);

  const phases = [];
  for (let at = 1; at <= version; at++) {
    const { status, phase } = (await call(`${route}?at=${at}`)).json.nodes.find(({ id }) => id === 'a');
    if (phases.at(-1) === (phase ?? status)) continue;
    phases.push(phase ?? status);
    if (phase === 'working')
      expect((await call(`${route}/task?task=a&at=${at}`)).json.why[0]).toContain('has just begun');
  }
  expect(phases).toEqual(['pending', 'working', 'checking', 'repairing', 'checking', 'done']);
  expect((await call(`${route}/log?task=a&at=1`)).json.lines).toEqual([]);
});

test('an edit is previewed without effect, takes YAML and words, and a faulty one is refused with its cause', async () => {
  const { world, call, route } = await served(
    { workspace: 'here', budget: { calls: 1 }, tasks: { a: { ask: 'Sure?' } } },
    '--agent-command',
    'true',
  );
  const commands = [{ op: 'add', node: 'retries: 2', words: { id: 'b', prompt: 'Use ${{ this }}', needs: ['a'] } }];
  expect((await call(`${route}/edit`, { commands, dryRun: true })).json).toMatchObject({
    state: 'dry run',
    changes: ['b is added, after a.'],
  });
  expect(statuses((await call(route)).json)).toEqual({ a: 'waiting' });
  await call(`${route}/edit`, { commands });
  expect(statuses((await call(route)).json)).toEqual({ a: 'waiting', b: 'pending' });

  expect((await call(`${route}/edit`, { commands: [{ op: 'add', node: 'a: [' }] })).json.error).toMatch(/^node:1/);
  const prose = [{ op: 'add', node: 'just words', words: { id: 'c' } }];
  expect((await call(`${route}/edit`, { commands: prose })).json.error).toMatch(/are a mapping/);
  expect((await call(`${route}/grant`, { calls: 'many' })).status).toBe(400);
  await call(`${route}/grant`, { calls: 4 });
  expect((await world.slipway('status', '--json')).json.budget).toMatchObject([{ limit: 5 }]);
});

test('a report masks the secrets in its diffs', async () => {
  const world = makeWorld({ 'plan.yaml': 'tasks: { a: { run: echo "key=$SHOP_TOKEN" > leaked } }' });
  world.env.SHOP_TOKEN = 'tok-0123456789';
  await world.slipway('run', 'plan.yaml');
  const html = readFileSync((await world.slipway('report', '-o', 'new/report.html', '--json')).json.file, 'utf8');
  expect([html.includes('+key=***'), html.includes(world.env.SHOP_TOKEN)]).toEqual([true, false]);
});

test('a failed run needs nobody once its plan has been run again', async () => {
  const { world, call } = await served({ workspace: 'here', tasks: { a: { run: 'exit 1' } } });
  await world.slipway('run', 'plan.json');
  const { runs } = (await call('/api/runs')).json;
  expect(runs.map(({ run, cards }) => [run, cards.length])).toEqual([
    ['plan-2', 1],
    ['plan', 0],
  ]);
});
