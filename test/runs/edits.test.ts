import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { startPuppets } from '../support/puppets.ts';
import { byTask, makeWorld } from '../support/world.ts';

const run = (world, agent, ...flags) => world.start('run', 'plan.yaml', '--agent-command', agent, '--json', ...flags);

function edit(world, commands, more = {}, ...flags) {
  world.write({ '../envelope.json': JSON.stringify({ version: 1, commands, ...more }) });
  return world.slipway('edit', '--file', '../envelope.json', '--json', ...flags);
}

test('a live run takes an envelope whole: the dropped and the replaced stop, and their work is kept but never lands', async () => {
  const puppets = await startPuppets();
  const world = makeWorld({
    'plan.yaml': `
      tasks:
        old: { prompt: Old }
        api: { prompt: API }
        docs: { needs: [old, api], prompt: "Describe \${{ tasks.api.output }} as tasks.api.output" }
        late: { needs: docs, run: touch late }`,
  });
  const running = run(world, puppets.agent);
  const [old, api] = await Promise.all(['old', 'api'].map(puppets.next));
  old.write({ old: 'half' });
  api.write({ api: 'first try' });
  const commands = [
    { op: 'drop', id: 'old', dependents: 'detach' },
    { op: 'retry', id: 'api', node: { id: 'api-2', prompt: 'Again' } },
    { op: 'add', node: { id: 'lint', run: 'touch lint', needs: ['api-2'] } },
    { op: 'reparent', id: 'late', deps: ['lint'] },
    { op: 'amend', id: 'docs', text: 'Leave the changelog alone.' },
    { op: 'context', id: 'docs', note: 'The port is 8081.' },
    { op: 'complete', reason: '' },
  ];
  const refused = await edit(world, [...commands, { op: 'reparent', id: 'api-2', deps: ['late'] }]);
  expect([refused.code, refused.json.error]).toEqual([
    2,
    expect.stringMatching(/^Command 8 \(reparent\) is refused: dependency cycle/),
  ]);
  expect((await edit(world, commands, {}, '--dry-run')).json).toMatchObject({
    state: 'dry run',
    stops: ['old', 'api'],
  });
  expect((await edit(world, commands)).json).toMatchObject({ state: 'applied', reply: 1 });

  await Promise.all([old.gone, api.gone]);
  const again = await puppets.next('api-2');
  expect(again.read('api')).toBeUndefined();
  await again.finish({ api: 'second try' }, 'the API');
  const docs = await puppets.next('docs');
  expect(docs.prompt).toMatch(
    /^Describe the API as tasks.api.output\n\n## Amendment\n.*\n\nLeave the changelog alone.\n\n## Planner context\n.*\n\nThe port is 8081.$/,
  );
  await docs.finish({}, '', 1);
  await running.ended;
  const resumed = world.start('resume', '--retry', '--json');
  const retried = await puppets.next('docs');
  expect([retried.prompt.includes('changelog'), retried.prompt.includes('8081')]).toEqual([true, false]);
  await retried.finish();

  const { code, json } = await resumed.ended;
  expect([code, byTask(json)]).toEqual([0, { docs: 'done', late: 'done', 'api-2': 'done', lint: 'done' }]);
  expect(world.files('slipway/plan')).toEqual(['api', 'late', 'lint', 'plan.yaml']);
  await world.slipway('clean');
  expect(json.dropped.map(({ id, ref }) => world.show(ref, id))).toEqual(['half', 'first try']);
});

test('a task that is cancelled while its check runs does not land, and goes on from its work when requeued', async () => {
  const puppets = await startPuppets();
  const world = makeWorld({
    'plan.yaml': 'tasks:\n  unit: { tasks: { a: { prompt: First } } }\n  b: { needs: unit, run: "true" }',
  });
  const running = run(world, puppets.agent, '--check', `test ! -e slow || ${puppets.check}`);
  await (await puppets.next('a')).finish({ slow: '', kept: '' });
  const check = await puppets.next('check');
  expect((await world.slipway('cancel', 'unit')).stdout).toContain('unit is parked');
  await check.gone;
  const parked = await running.ended;
  expect([parked.code, byTask(parked.json), world.files('slipway/plan')]).toEqual([
    3,
    { unit: 'parked', a: 'parked', b: 'pending' },
    ['plan.yaml'],
  ]);
  expect((await world.slipway('why', 'b')).stdout).toContain('slipway requeue unit');

  await world.slipway('requeue', 'unit');
  await world.slipway('cancel', 'a');
  world.write({ '../amend.yaml': 'prompt: Second' });
  await world.slipway('requeue', 'a', '--amend', '../amend.yaml');
  const resumed = world.start('resume');
  const second = await puppets.next('a');
  expect([second.prompt.split('\n')[0], second.read('kept')]).toEqual(['Second', '']);
  await second.finish({ slow: null });
  expect([(await resumed.ended).code, world.files('slipway/plan')]).toEqual([0, ['kept', 'plan.yaml']]);
});

test('an attested box is ticked without its work, and a finished run takes a new task and is checked again', async () => {
  const world = makeWorld({ 'tasks.md': '- [ ] T001 One\n- [ ] T002 Two\n' });
  const agent = 'touch $SLIPWAY_TASK; test $SLIPWAY_TASK != T001';
  await world.slipway('run', 'tasks.md', '--agent-command', agent, '--check', `echo >> ${world.root}/checks`);
  expect((await world.slipway('attest', 'T001')).stdout).toContain('does not land');
  expect((await world.slipway('resume')).code).toBe(0);
  expect([world.files('slipway/tasks'), world.show('slipway/tasks', 'tasks.md')]).toEqual([
    ['T002', 'tasks.md'],
    '- [x] T001 One\n- [x] T002 Two\n',
  ]);

  await world.slipway('add', 'extra', 'Keep ${{ this }} as it is', '--needs', 'T002');
  await world.slipway('drop', 'T002');
  const { json } = await world.slipway('resume', '--json');
  expect([json.status, world.files('slipway/tasks')]).toEqual(['done', ['T002', 'extra', 'tasks.md']]);
  expect((await world.slipway('logs', 'extra', '--prompt')).stdout).toContain('Keep ${{ this }} as it is');
});

test('a task inside a construct can be amended and attested, and a blocking finding holds what follows until a verdict', async () => {
  const world = makeWorld(
    {
      'plan.yaml': `
        tasks:
          each: { forEach: [a, b], do: { prompt: Work } }
          after: { needs: each, value: x }`,
    },
    { git: false },
  );
  await run(world, 'grep Skip').ended;
  const { json } = await edit(world, [
    { op: 'amend', id: 'each/1', text: 'Skip it.' },
    { op: 'attest', ref: 'each/2' },
    { op: 'finding', id: 'each', message: 'The base has ${{ moved }}.', blocking: true },
  ]);
  expect(json.changes[2]).toContain('holds after');
  const held = await world.slipway('resume', '--retry', '--json');
  expect([held.code, byTask(held.json), held.json.findings.length]).toEqual([3, { each: 'done', after: 'pending' }, 1]);
  expect((await world.slipway('inbox')).stdout).toContain('The base has ${{ moved }}.');
  await world.slipway('amend', 'after', 'An edit alone releases nothing.');
  await edit(world, [{ op: 'add', node: { id: 'later', value: 'x', needs: ['each'] } }]);
  expect((await world.slipway('resume')).code).toBe(3);
  await world.slipway('reject', 'slipway/finding-1');
  expect(byTask((await world.slipway('resume', '--json')).json)).toMatchObject({ after: 'pending', later: 'pending' });
  expect((await edit(world, [], { message: 'Go on.' })).json.state).toBe('delivered');
  expect((await world.slipway('resume')).code).toBe(0);
});

test('the node validator sees each new node, and fails closed', async () => {
  const script =
    '#!/bin/sh\nnode=$(cat); echo "$node" >> seen\ncase $node in *bad*) printf "no\\n\\033 good" >&2; exit 1;; *mute*) exit 7;; *slow*) sleep 600;; esac';
  const world = makeWorld({ 'plan.yaml': 'tasks: { a: { ask: Go? } }', vet: script }, { git: false });
  world.sh('chmod +x vet');
  await run(world, 'true', '--node-validator', './vet', '--node-validator-timeout', '5').ended;
  const add = async (id) => (await edit(world, [{ op: 'add', node: { id, prompt: 'Do', needs: ['a'] } }])).json.error;
  expect(await add('fine')).toBeUndefined();
  expect(world.read('seen')).toBe('{"id":"fine","needs":["a"],"prompt":"Do"}\n');
  expect(await add('bad')).toMatch(/The edit is refused: the node validator says no: no +good/);
  expect(await add('mute')).toContain('it exited 7');
  expect(await add('slow')).toContain('gave no answer in 5s');
  await edit(world, [{ op: 'cancel', id: 'fine' }]);
  expect((await edit(world, [{ op: 'requeue', id: 'fine', amend: { instructions: 'bad' } }])).code).toBe(2);
  world.write({ vet: null });
  expect(await add('gone')).toContain('could not be run');
  expect(byTask((await world.slipway('status', '--json')).json)).toEqual({ a: 'waiting', fine: 'parked' });
});

test.each(['with', 'without'])(
  'twenty processes that edit one run at once, %s a coordinator, lose nothing',
  async (way) => {
    const puppets = await startPuppets();
    const world = makeWorld({ 'plan.yaml': 'tasks: { first: { prompt: Hold } }' }, { git: false });
    const running = run(world, puppets.agent);
    const first = await puppets.next('first');
    if (way === 'without') await running.signal('SIGKILL');
    world.write({ 'task.yaml': 'value: x' });
    const ids = Array.from({ length: 20 }, (_, at) => `t${at}`);
    const edits = await Promise.all(
      ids.map((id) => world.slipway('add', id, '--file', 'task.yaml', '--needs', 'first', '--json')),
    );
    expect(edits.map(({ json }) => json.reply).sort((a, b) => a - b)).toEqual(ids.map((_, at) => at + 1));
    await first.finish();
    await running.ended;
    const { json } = await world.slipway('resume', '--json');
    expect([json.status, json.tasks.map(({ id }) => id).sort()]).toEqual(['done', ['first', ...ids].sort()]);
  },
);

test('an agent that has outlived its coordinator is stopped by an edit all the same', async () => {
  const puppets = await startPuppets();
  const world = makeWorld({ 'plan.yaml': 'tasks: { a: { prompt: Work } }' }, { git: false });
  const running = run(world, puppets.agent);
  const agent = await puppets.next('a');
  await running.signal('SIGKILL');
  await world.slipway('cancel', 'a');
  await agent.gone;
  expect((await world.slipway('resume')).code).toBe(3);
  expect((await world.slipway('inbox', '--json')).json).toMatchObject([{ task: 'a', kind: 'parked' }]);
});

test("a replacement that keeps an inner id takes nothing from the attempt under way, and the plan's output follows it", async () => {
  const puppets = await startPuppets();
  const world = makeWorld({
    'plan.yaml': 'output: ${{ tasks.g.status }}\ntasks: { g: { tasks: { a: { prompt: Old } } } }',
  });
  const running = run(world, puppets.agent);
  (await puppets.next('a')).write({ old: '' });
  await edit(world, [{ op: 'retry', id: 'g', node: { id: 'g2', tasks: { a: { prompt: 'New' } } } }]);
  await (await puppets.next('a')).finish({ new: '' });
  const { json } = await running.ended;
  expect([json.status, json.output, world.files('slipway/plan')]).toEqual(['done', 'done', ['new', 'plan.yaml']]);
  expect((await edit(world, [{ op: 'drop', id: 'g2', dependents: 'drop' }])).json.changes[0]).toMatch(/stays.*output/);
});

test('edits that keep only their change and edits that keep the whole plan add up, each in a process of its own', async () => {
  const world = makeWorld({
    'plan.yaml': `
      tasks:
        go: { ask: Go? }
        a: { needs: go, prompt: First }
        f: { needs: go, run: touch f, paths: [f] }
        b: { needs: go, run: touch b }`,
  });
  const agent = 'cat > $SLIPWAY_TASK';
  await run(world, agent).ended;
  const kept = () =>
    readdirSync(world.env.SLIPWAY_HOME, { recursive: true }).filter((file) => /deliveries\/./.test(file));
  const plansAfter = async (command) => {
    expect((await edit(world, [command])).json).toMatchObject({ state: 'applied' });
    return kept().length;
  };
  expect([
    await plansAfter({ op: 'add', node: { id: 'c', prompt: 'Third', needs: ['a'] } }),
    await plansAfter({ op: 'amend', id: 'a', text: 'Briefly.' }),
    await plansAfter({ op: 'reparent', id: 'b', deps: ['a'] }),
    await plansAfter({ op: 'reparent', id: 'f', deps: ['a'] }),
    await plansAfter({ op: 'add', node: { id: 'e', run: 'touch e', needs: ['b'] } }),
    await plansAfter({ op: 'drop', id: 'b', dependents: 'drop' }),
    await plansAfter({ op: 'context', id: 'c', note: 'The port is 8081.' }),
    await plansAfter({ op: 'add', node: { id: 'd', run: 'cp c d', needs: ['c'] } }),
  ]).toEqual([1, 1, 1, 2, 2, 2, 2, 2]);
  expect((await edit(world, [{ op: 'add', node: { id: 'c', run: 'true' } }])).json.error).toMatch(/\bc\b.*already/);
  expect((await edit(world, [{ op: 'reparent', id: 'a', deps: ['d'] }])).json.error).toMatch(/cycle/);

  await world.slipway('approve', 'go');
  const { code, json } = await world.slipway('resume', '--json');
  expect([code, byTask(json)]).toEqual([0, { go: 'done', a: 'done', c: 'done', d: 'done', f: 'done' }]);
  expect([world.show('slipway/plan', 'a'), world.show('slipway/plan', 'd')]).toEqual([
    expect.stringContaining('Briefly.'),
    expect.stringContaining('8081'),
  ]);
});
