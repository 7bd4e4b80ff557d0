import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { startPuppets } from '../support/puppets.ts';
import { byTask, makeWorld } from '../support/world.ts';
import { after, dagOf, GREEN, goal, loop, peer, returning, startDag, when } from './dag.ts';

const ON = returning({ on: { type: 'boolean' } });
const ifOn = (from, equals = true) => when(from, 'on', { equals });
const statuses = async (run) => byTask((await run.ended).json);
const now = async (dag) => byTask((await dag.slipway('status', '--json')).json);

describe('a failed or blocked node', () => {
  test('stops all dispatch; peers at work are awaited, and failed takes precedence', async () => {
    const dag = await startDag([peer('a'), peer('b'), peer('c'), peer('d', after('c'))]);
    const [a, b, c] = await Promise.all(['a', 'b', 'c'].map(dag.next));
    await a.fail({});
    await dag.run.prints('BROKEN');
    await b.fail({ retryable: false });
    await c.deliver();
    const { json } = await dag.run.ended;
    expect([json.status, byTask(json), dag.started().length]).toMatchObject([
      'failed',
      { a: 'blocked', b: 'failed', c: 'done' },
      3,
    ]);
  });

  test('can be retried while a peer from before is still at work; a repeated retry changes nothing', async () => {
    const dag = await startDag([peer('a'), peer('b'), peer('z', after('a', 'b'))]);
    const [a, b] = await Promise.all(['a', 'b'].map(dag.next));
    await a.fail({});
    await dag.run.prints('BROKEN');
    await dag.slipway('retry', 'a');
    const again = await dag.next('a');
    expect((await dag.slipway('retry', 'a')).code).toBe(2);
    await Promise.all([again.deliver(), b.deliver(), dag.pass('z')]);
    const { code, json } = await dag.run.ended;
    expect([code, byTask(json, 'attempts')]).toEqual([0, { a: 2, b: 1, z: 1 }]);
  });

  test('fails the run if it is a racer, and no other has succeeded', async () => {
    const dag = await startDag([goal('a'), goal('b'), goal('z', { depends: ['a', 'b'], triggerRule: 'one_success' })]);
    await (await dag.next('a')).fail({ retryable: false });
    expect([(await dag.run.ended).json.status, dag.started()]).toEqual(['failed', ['a']]);
  });

  test.each([false, true])('holds nothing once its dependents can do without it (retryable: %s)', async (retryable) => {
    const dag = await startDag([peer('a'), peer('b'), peer('z', { ...after('a', 'b'), triggerRule: 'one_success' })]);
    const [a, b] = await Promise.all(['a', 'b'].map(dag.next));
    await a.fail({ retryable });
    await dag.run.prints('BROKEN');
    await b.deliver();
    const z = await dag.next('z');
    expect(z.omitted).toEqual([{ from: 'a', reason: 'earlyRelease' }]);
    await z.deliver();
    expect((await dag.run.ended).code).toBe(0);
  });
});

describe('conditional edges', () => {
  test('choose a branch; skips spread, and each edge that is not active is listed', async () => {
    const dag = await startDag([
      goal('a', ON),
      goal('no', { depends: [ifOn('a', false)] }),
      goal('no2', after('no')),
      goal('yes', { depends: [ifOn('a')] }),
      goal('z', {
        depends: [ifOn('a', false), 'no2', 'yes'],
        inputs: [{ from: 'a' }, { from: 'yes' }],
        triggerRule: 'one_success',
      }),
    ]);
    await (await dag.next('a')).result({ on: true });
    await dag.pass('yes');
    const z = await dag.next('z');
    expect(z.received()).toEqual(['yes out yes']);
    expect(z.omitted).toEqual([
      { from: 'a', reason: 'edgeInactive' },
      { from: 'no2', reason: 'sourceSkipped' },
    ]);
    await z.deliver();
    const { code, json } = await dag.run.ended;
    expect([code, byTask(json)]).toEqual([0, { a: 'done', no: 'skipped', no2: 'skipped', yes: 'done', z: 'done' }]);
  });

  test('fail the run when they skip every sink, but not while it is only blocked', async () => {
    const dag = await startDag([goal('a', ON), goal('b', { depends: [ifOn('a')] }), goal('c', after('b'))]);
    await (await dag.next('a')).fail({});
    expect((await dag.run.ended).json.status).toBe('blocked');
    await dag.slipway('retry', 'a');
    const resumed = dag.resume();
    await (await dag.next('a')).result({ on: false });
    const { code, json, stdout } = await resumed.ended;
    expect([code, json.status, stdout]).toEqual([1, 'failed', expect.stringContaining('allSinksSkipped')]);
  });
});

test('trigger rules follow the table', async () => {
  const RULES = { all: 'all_success', one: 'one_success', two: { quorum: 2 } };
  // For all, one and two: it runs, is skipped, or waits. Unlike botmux, `all` skips as soon as that is certain.
  const TABLE = {
    AAA: 'rrr',
    AAI: 'srr',
    AII: 'srs',
    III: 'sss',
    AAU: 'wrr',
    AIU: 'srw',
    AUU: 'wrw',
    IIU: 'sws',
    IUU: 'sww',
    UUU: 'www',
  };
  const nodes = Object.keys(TABLE).flatMap((row) =>
    Object.entries(RULES).map(([rule, triggerRule]) => {
      const depends = [...row].map((state, n) => (state === 'U' ? `u${n}` : ifOn(`s${n}`, state === 'A')));
      return goal(`${row}-${rule}`, { depends, triggerRule });
    }),
  );
  const sources = [0, 1, 2].flatMap((n) => [goal(`s${n}`, ON), goal(`u${n}`, { humanGate: { prompt: 'Go?' } })]);
  const expected = Object.entries(TABLE).flatMap(([row, verdicts]) =>
    Object.keys(RULES).map((rule, n) => [`${row}-${rule}`, { r: 'done', s: 'skipped', w: 'pending' }[verdicts[n]]]),
  );
  const dag = await startDag([...sources, ...nodes]);
  await Promise.all([
    ...['s0', 's1', 's2'].map(async (id) => (await dag.next(id)).result({ on: true })),
    dag.pass(...expected.filter(([, status]) => status === 'done').map(([id]) => id)),
  ]);
  expect(await statuses(dag.run)).toMatchObject(Object.fromEntries(expected));
});

describe('an early start', () => {
  test('cancels the sources that nobody else needs, and ignores their late results', async () => {
    const dag = await startDag([
      ...['a', 'b', 'c'].map((id) => peer(id)),
      peer('first', { ...after('a', 'b', 'c'), triggerRule: 'one_success' }),
      peer('last', { ...after('b', 'first'), triggerRule: 'all_success' }),
    ]);
    const [a, b, c] = await Promise.all(['a', 'b', 'c'].map(dag.next));
    await a.deliver();
    const first = await dag.next('first');
    expect(first.received()).toEqual(['a out a']);
    expect(first.omitted).toEqual(['b', 'c'].map((from) => ({ from, reason: 'earlyRelease' })));
    c.write({ 'late.txt': '' });
    await c.gone;
    await Promise.all([b.deliver(), first.deliver(), dag.pass('last')]);
    const { code, json } = await dag.run.ended;
    expect([code, byTask(json)]).toEqual([0, { a: 'done', b: 'done', c: 'cancelled', first: 'done', last: 'done' }]);
  });

  test('succeeds though a loop fails, if nothing waits for that any more', async () => {
    const dag = await startDag([
      peer('a'),
      loop('fix'),
      goal('z', { ...after('a', 'fix'), triggerRule: 'one_success', bot: 'z' }),
    ]);
    const [a, edit] = await Promise.all(['a', 'fix.i001.edit'].map(dag.next));
    await a.deliver();
    await dag.pass('z');
    await edit.fail({ retryable: false });
    const { code, json } = await dag.run.ended;
    expect([code, byTask(json)]).toEqual([0, { a: 'done', fix: 'failed', z: 'done' }]);
  });

  test('leaves a cancelled source out for a later node, and never cancels a loop', async () => {
    const any = (...ids) => ({ ...after(...ids), triggerRule: 'one_success' });
    const dag = await startDag([
      peer('a'),
      peer('b'),
      loop('fix'),
      goal('y', { ...any('a', 'b', 'fix'), bot: 'z' }),
      goal('z', { ...any('a', 'b'), bot: 'z' }),
    ]);
    const [a, b, edit] = await Promise.all(['a', 'b', 'fix.i001.edit'].map(dag.next));
    await a.deliver();
    await Promise.all([b.gone, dag.pass('y')]);
    const z = await dag.next('z');
    expect(z.omitted).toEqual([{ from: 'b', reason: 'sourceCancelled' }]);
    await Promise.all([z.deliver(), edit.deliver()]);
    await (await dag.next('fix.i001.check')).result({ green: true });
    expect(await statuses(dag.run)).toEqual({ a: 'done', b: 'cancelled', fix: 'done', y: 'done', z: 'done' });
  });
});

describe('a revisit', () => {
  const CHAIN = [goal('a'), goal('b', after('a')), goal('c', { ...after('b'), ...ON, revisitTo: ['a', 'b'] })];

  test("runs the target and all after it as new instances, with the reason and both sides' files", async () => {
    const dag = await startDag([goal('0'), { ...CHAIN[0], ...after('0') }, ...CHAIN.slice(1)]);
    await dag.pass('0', 'a', 'b');
    await (await dag.next('c')).revisit('a', 'Too slow.', { 'profile.txt': 'hot' });
    const a = await dag.next('a');
    expect(a.env.BOTMUX_GOAL_ATTEMPT_DIR).toMatch(/\/a#002\/attempts\/001$/);
    expect(a.goal).toContain('## Goal\nDo a.\n\n## How to complete');
    expect(a.received()).toEqual([
      '0 out 0',
      'revisit reason Too slow.',
      expect.stringMatching(/^revisit source:result \{"status":"revisit"/),
      'revisit source:profile hot',
      'revisit previous:out a',
    ]);
    await a.deliver({ 'out.txt': 'faster' });
    const b = await dag.next('b');
    expect([b.received(), b.inputs[0].instanceId]).toEqual([['a out faster'], 'a#002']);
    await b.deliver();

    await (await dag.next('c')).revisit('b');
    const third = await dag.next('b');
    expect(third.inputs.map(({ name }) => name)).toEqual(['out', 'source:result', 'previous:out']);
    await third.deliver();
    await (await dag.next('c')).result({ on: true });
    expect([(await dag.run.ended).code, dag.started().join('')]).toEqual([0, '0abcabcbc']);
  });

  test('is allowed once for a pair; after a grant the requester must ask again', async () => {
    const dag = await startDag(CHAIN);
    await dag.pass('a');
    for (const _ of [1, 2]) {
      await dag.pass('b');
      await (await dag.next('c')).revisit('b');
    }
    expect(await statuses(dag.run)).toEqual({ a: 'done', b: 'done', c: 'blocked' });
    expect((await dag.slipway('grant', 'c')).code).toBe(0);
    const resumed = dag.resume();
    await (await dag.next('c')).revisit('b');
    await dag.pass('b');
    await (await dag.next('c')).revisit('b');
    expect([(await statuses(resumed)).c, dag.started().join('')]).toEqual(['blocked', 'abcbccbc']);
  });

  test('is allowed eight times in a run', async () => {
    const pairs = [...'123456789'];
    const dag = await startDag(
      pairs.flatMap((n) => [goal(`${n}a`), goal(`${n}b`, { depends: [`${n}a`], revisitTo: [`${n}a`] })]),
    );
    for (const n of pairs) {
      await dag.pass(`${n}a`);
      await (await dag.next(`${n}b`)).revisit(`${n}a`);
      if (n !== '9') await dag.pass(`${n}a`, `${n}b`);
    }
    expect(await statuses(dag.run)).toMatchObject({ '8b': 'done', '9b': 'blocked' });
    await dag.slipway('grant', '9b');
    const resumed = dag.resume();
    await (await dag.next('9b')).revisit('9a');
    await dag.pass('9a', '9b');
    expect((await resumed.ended).code).toBe(0);
  });

  test('revives a skipped branch, and ignores a superseded worker', async () => {
    const dag = await startDag([
      peer('a', ON),
      peer('off', { depends: [ifOn('a', false)] }),
      peer('on', { depends: [ifOn('a')] }),
      peer('review', { depends: ['a'], revisitTo: ['a'] }),
    ]);
    await (await dag.next('a')).result({ on: false });
    const off = await dag.next('off');
    await (await dag.next('review')).revisit('a');
    const a = await dag.next('a');
    await off.fail({ retryable: false });
    await a.result({ on: true });
    await dag.pass('on', 'review');
    expect(await statuses(dag.run)).toEqual({ a: 'done', off: 'skipped', on: 'done', review: 'done' });
  });

  test.each(['a', 'fix'])('of %s runs a finished loop again', async (target) => {
    const dag = await startDag([
      goal('a'),
      loop('fix', after('a')),
      goal('z', { ...after('fix'), revisitTo: [target] }),
    ]);
    await dag.pass('a', 'fix.i001.edit');
    await (await dag.next('fix.i001.check')).result({ green: true }, { 'log.txt': 'first' });
    await (await dag.next('z')).revisit(target, 'Again.');
    if (target === 'a') await dag.pass('a');
    const edit = await dag.next('fix.i001.edit');
    expect(edit.received().filter((input) => /^revisit (reason|previous:log)/.test(input))).toEqual(
      target === 'a' ? [] : ['revisit reason Again.', 'revisit previous:log first'],
    );
    await edit.deliver();
    await (await dag.next('fix.i001.check')).result({ green: true }, { 'log.txt': 'second' });
    const z = await dag.next('z');
    expect(z.received()).toContain('fix log second');
    await z.deliver();
    expect((await dag.run.ended).code).toBe(0);
  });
});

describe('a loop', () => {
  test("gives its body the loop's inputs and the feedback, and offers the output node's last files", async () => {
    const fix = loop('fix', {
      ...after('edit'),
      feedback: ['check.result', 'edit.manifest', 'edit.files'],
      output: { from: 'edit' },
    });
    const dag = await startDag([goal('edit'), fix, goal('z', after('fix'))]);
    await dag.pass('edit');
    const edit = await dag.next('fix.i001.edit');
    expect([edit.received(), edit.omitted]).toEqual([['edit out edit'], undefined]);
    expect(edit.env.BOTMUX_GOAL_ATTEMPT_DIR).toMatch(/\/fix\.i001\.edit\/attempts\/001$/);
    await edit.deliver({ 'patch.txt': 'one' });
    await (await dag.next('fix.i001.check')).result({ green: false }, { 'log.txt': 'red' });

    await (await dag.next('fix.i002.edit')).deliver({ 'patch.txt': 'two' });
    const check = await dag.next('fix.i002.check');
    expect(check.goal).toMatch(/## Goal\nDo check.\n\n## Loop context\n.*"fix", in iteration 2 of at most 3/);
    expect(check.received()).toEqual([
      'fix.i002.edit patch two',
      'edit out edit',
      'previous.check result {"green":false}',
      expect.stringMatching(/^previous.edit manifest \{"schemaVersion":1.*"patch.txt"/),
      'previous.edit patch one',
    ]);
    await check.result({ green: true });
    const z = await dag.next('z');
    expect(z.received()).toEqual(['fix patch two']);
    await z.deliver();
    expect((await dag.run.ended).code).toBe(0);
  });

  test('starts by its trigger rule, with nothing from an inactive edge', async () => {
    const depends = [ifOn('a'), 'b'];
    const dag = await startDag([
      goal('a', ON),
      goal('b'),
      loop('fix', { ...after('a', 'b'), depends, triggerRule: 'one_success' }),
      loop('never', { depends }),
    ]);
    await (await dag.next('a')).result({ on: false });
    await dag.pass('b');
    const edit = await dag.next('fix.i001.edit');
    expect([edit.received(), edit.omitted]).toEqual([['b out b'], [{ from: 'a', reason: 'edgeInactive' }]]);
    expect((await now(dag)).never).toBe('skipped');
  });

  test('blocks at its limit, and each grant buys one iteration, also past 20', async () => {
    const dag = await startDag([loop('fix', { maxIterations: 20, body: { nodes: [goal('check', GREEN)] } })]);
    const check = (n) => dag.next(`fix.i${String(n).padStart(3, '0')}.check`);
    for (let n = 1; n <= 20; n++) await (await check(n)).result({ green: false });
    expect(await statuses(dag.run)).toEqual({ fix: 'blocked' });
    for (const [n, green] of [
      [21, false],
      [22, true],
    ]) {
      expect((await dag.slipway('grant', 'fix')).code).toBe(0);
      const resumed = dag.resume();
      const worker = await check(n);
      expect(worker.goal).toContain(`iteration ${n} of at most ${n}`);
      await worker.result({ green });
      expect(await statuses(resumed)).toEqual({ fix: green ? 'done' : 'blocked' });
    }
  });

  test('retries a blocked body node within its iteration, and fails the run with a failed one', async () => {
    const dag = await startDag([loop('fix')]);
    await dag.pass('fix.i001.edit');
    await (await dag.next('fix.i001.check')).fail({});
    expect((await dag.run.ended).json.status).toBe('blocked');
    await dag.slipway('retry', 'fix/1/check');
    const resumed = dag.resume();
    const check = await dag.next('fix.i001.check');
    expect(check.received()).toEqual(['fix.i001.edit out fix.i001.edit']);
    await check.fail({ retryable: false });
    expect([(await resumed.ended).json.status, dag.started().length]).toEqual(['failed', 3]);
  });
});

describe('a gate', () => {
  const humanGate = {
    prompt: 'Ship ${{ it }}?',
    options: ['hold', 'canary', 'all'],
    approveOptions: ['canary', 'all'],
    approvers: ['ann'],
  };

  test('opens before the work, lets other branches go on, and takes one listed option from an approver', async () => {
    const dag = await startDag([goal('a'), goal('b', { ...after('a'), humanGate }), goal('c')]);
    const a = await dag.next('a');
    expect((await dag.slipway('answer', 'b', 'all', '--as', 'ann')).code).toBe(2);
    await a.deliver();
    await dag.pass('c');
    const { code, json } = await dag.run.ended;
    expect([code, byTask(json)]).toEqual([3, { a: 'done', b: 'waiting', c: 'done' }]);
    expect((await dag.slipway('inbox')).stdout).toContain(humanGate.prompt);

    const codes = [];
    for (const [option, person] of [
      ['some', 'ann'],
      ['all', 'bo'],
      ['canary', 'ann'],
      ['hold', 'ann'],
    ]) {
      codes.push((await dag.slipway('answer', 'b', option, '--as', person)).code);
    }
    expect(codes).toEqual([2, 2, 0, 2]);
    dag.resume();
    const b = await dag.next('b');
    expect(JSON.stringify([b.goal, b.inputs, b.env, b.prompt])).not.toContain('canary');
  });

  test.each([
    [{ prompt: 'Go?' }, ['reject', 'a']],
    [{ prompt: 'Go?', options: ['yes', 'no'] }, ['answer', 'a', 'no']],
    [humanGate, ['answer', 'a', 'hold', '--as', 'ann']],
  ])('fails its node on any option that does not approve: %j', async (gate, decision) => {
    const dag = await startDag([goal('a', { humanGate: gate })]);
    await dag.run.ended;
    expect((await dag.slipway(...decision)).code).toBe(0);
    expect([await statuses(dag.resume()), dag.started()]).toEqual([{ a: 'failed' }, []]);
  });

  test('stays approved through retries, and opens again for a new instance', async () => {
    const gated = { humanGate: { prompt: 'Go?' } };
    const dag = await startDag([
      goal('a', gated),
      goal('b', { depends: ['a'], revisitTo: ['a'] }),
      goal('c', { depends: ['a'], ...gated }),
    ]);
    await dag.run.ended;
    await dag.slipway('approve', 'a');
    const first = dag.resume();
    await (await dag.next('a')).fail({});
    await first.ended;
    await dag.slipway('retry', 'a');
    const second = dag.resume();
    await dag.pass('a');
    await (await dag.next('b')).revisit('a');
    expect(await statuses(second)).toEqual({ a: 'waiting', b: 'pending', c: 'pending' });
    expect((await dag.slipway('approve', 'c')).code).toBe(2);
  });
});

describe('concurrency', () => {
  const running = async (dag) =>
    Object.entries(await now(dag)).flatMap(([id, status]) => (status === 'running' ? id : []));

  test('is four for the run, in the order of the ids', async () => {
    const dag = await startDag([...'fedcba'].map((id) => peer(id)));
    const [a] = await Promise.all([...'abcd'].map(dag.next));
    expect(await running(dag)).toEqual([...'abcd']);
    await a.deliver();
    await dag.next('e');
    expect(await running(dag)).toEqual([...'bcde']);
  });

  test('is one for each bot and for the nodes with none, whatever --jobs says; a held node is passed over', async () => {
    const dag = await startDag(
      [goal('a'), goal('b'), goal('c', { bot: 'x' }), goal('d', { bot: 'x' }), ...[...'efg'].map((id) => peer(id))],
      { flags: ['--jobs', '9'] },
    );
    await Promise.all([...'acefg'].map(dag.next));
    expect(await running(dag)).toEqual([...'acefg']);
  });

  test('is two for each CLI', async () => {
    const puppets = await startPuppets();
    const world = makeWorld({
      'dag.json': dagOf([...'abcd'].map((id) => peer(id))),
      'slipway.yaml': 'agents: { d-bot: { use: codex } }',
    });
    for (const name of ['claude', 'codex'])
      writeFileSync(join(world.env.PATH, name), `#!/bin/sh\n${puppets.agent} </dev/null\n`, { mode: 0o755 });
    world.start('run', 'dag.json', '--agent', 'claude');
    await Promise.all([...'abd'].map(puppets.next));
    expect(await running(world)).toEqual([...'abd']);
  });
});

describe('after SIGKILL of the coordinator, resume', () => {
  test('joins a worker in flight, collects one that has finished, and keeps verdicts and the loop position', async () => {
    const dag = await startDag([
      peer('a', ON),
      peer('b', { depends: [ifOn('a')] }),
      peer('c', { depends: [ifOn('a', false)] }),
      loop('fix', { feedback: ['check.result'] }),
      peer('z', after('b', 'fix')),
    ]);
    await (await dag.next('a')).result({ on: true });
    await dag.pass('fix.i001.edit');
    await (await dag.next('fix.i001.check')).result({ green: false });
    const [b, edit] = await Promise.all(['b', 'fix.i002.edit'].map(dag.next));
    await dag.run.signal('SIGKILL');
    await edit.deliver();
    dag.write({ 'dag.json': '{}' });

    const resumed = dag.resume();
    const check = await dag.next('fix.i002.check');
    expect(check.received()).toEqual(['fix.i002.edit out fix.i002.edit', 'previous.check result {"green":false}']);
    await Promise.all([check.result({ green: true }), b.deliver(), dag.pass('z')]);
    expect(await statuses(resumed)).toEqual({ a: 'done', b: 'done', c: 'skipped', fix: 'done', z: 'done' });
    expect([(await dag.resume().ended).code, dag.started().length]).toEqual([0, 7]);
  });

  test('launches a node again whose processes all died', async () => {
    const dag = await startDag([goal('a')], { wrap: (line) => `SUPERVISOR=$PPID ${line}` });
    const a = await dag.next('a');
    await dag.run.signal('SIGKILL');
    process.kill(Number(a.env.SUPERVISOR), 'SIGKILL');
    const resumed = dag.resume();
    await Promise.all([a.gone, dag.pass('a')]);
    expect((await resumed.ended).code).toBe(0);
  });
});
