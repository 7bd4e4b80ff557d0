import { expect, test } from 'vitest';
import { makeWorld } from '../support/world.ts';

/** An agent that writes its prompt to a file named after its task, and counts its calls outside the repository. */
function cachedWorld(files, options = undefined) {
  const world = makeWorld(files, options);
  const agent = `p=$(cat); echo "$SLIPWAY_TASK" >> ${world.root}/calls; echo "$p" > "$(echo "$p" | cut -c1).txt"; echo "said $p"`;
  const run = async (...flags) => {
    world.sh(`: > ${world.root}/calls`);
    const { json } = await world.slipway('run', 'plan.yaml', '--agent-command', agent, '--json', ...flags);
    expect(json.status).toBe('done');
    return { ...json, calls: world.sh(`sort ${world.root}/calls`).split('\n').filter(Boolean) };
  };
  return { ...world, run, why: async (task) => (await world.slipway('why', task)).stdout };
}

const chain = (second) => `
cache: true
check: test ! -e z.txt
tasks:
  one: { prompt: a first }
  two: { needs: one, prompt: ${second} }
  three: { needs: two, prompt: c third }
  apart: { prompt: d apart }`;

test('an edited plan reruns the changed task and what follows it, and the rest lands from the cache', async () => {
  const world = cachedWorld({ 'plan.yaml': chain('b second') });
  expect((await world.run()).calls).toEqual(['apart', 'one', 'three', 'two']);
  expect(await world.why('one')).toContain('no earlier run');

  world.commit({ 'plan.yaml': chain('e changed') });
  const { calls, branch, tasks, budget } = await world.run();
  expect(calls).toEqual(['three', 'two']);
  expect(tasks.filter((task) => task.cached).map((task) => task.id)).toEqual(['one', 'apart']);
  expect(world.files(branch)).toEqual(['a.txt', 'c.txt', 'd.txt', 'e.txt', 'plan.yaml']);
  expect(budget).toEqual([]);
  expect(await world.why('one')).toContain('came from the cache, where run plan left it');
  expect(await world.why('two')).toContain('its prompt changed since run plan');
  expect(await world.why('three')).toContain('the work before it changed since run plan');

  expect((await world.run()).calls).toEqual([]);
  expect((await world.run('--no-cache')).calls).toHaveLength(4);
});

test('a change to the repository is a miss, unless a fingerprint says what matters', async () => {
  const world = cachedWorld({
    'src/a.js': '1',
    'plan.yaml': `
      tasks:
        whole: { prompt: a, cache: true }
        some: { prompt: b, cache: { fingerprint: ["glob:src/**/*.js"] } }
        never: { prompt: c }`,
  });
  await world.run();
  world.commit({ 'README.md': 'new' });
  expect((await world.run()).calls).toEqual(['never', 'whole']);
  expect(await world.why('whole')).toContain('the repository changed');
  world.commit({ 'src/deep/b.js': '2' });
  expect((await world.run()).calls).toEqual(['never', 'some', 'whole']);
  expect(await world.why('some')).toContain('glob:src/**/*.js changed');
});

test('in a folder, each kind of fingerprint and the time to live has its own miss', async () => {
  const names = { file: 'file:in/one', folder: 'file:in', glob: 'glob:in/*.md', env: 'env:STAGE', git: 'git:HEAD' };
  const tasks = Object.entries(names).map(
    ([id, name]) => `  ${id}: { prompt: x, cache: { fingerprint: ["${name}"] } }`,
  );
  const world = cachedWorld({
    'in/one': '1',
    'in/first.md': '',
    'plan.yaml': `workspace: here\ntasks:\n${tasks.join('\n')}\n  brief: { prompt: x, cache: { ttl: 1ms } }`,
  });
  await world.run();
  expect((await world.run()).calls).toEqual(['brief']);
  expect(await world.why('brief')).toContain('past its `ttl`');
  world.write({ 'in/one': '2' });
  expect((await world.run()).calls).toEqual(['brief', 'file', 'folder']);
  world.write({ 'in/notes.md': '' });
  expect((await world.run()).calls).toEqual(['brief', 'folder', 'glob']);
  world.env.STAGE = 'live';
  world.commit({});
  expect((await world.run()).calls).toEqual(['brief', 'env', 'git']);
});

test('items are cached by value, rounds and rivals each by themselves, and a hit spends no call', async () => {
  const plan = (list, calls) => `
    cache: true
    budget: { calls: ${calls} }
    tasks:
      each: { forEach: ${list}, do: { prompt: "\${{ item }}" } }
      twice: { loop: { step: { prompt: same, readonly: true } }, rounds: 2 }`;
  const world = cachedWorld({ 'plan.yaml': plan('[a, b]', 4) });
  expect((await world.run()).calls).toEqual(['each/1', 'each/2', 'twice/1/step', 'twice/2/step']);
  world.commit({ 'plan.yaml': plan('[c, a, b]', 2) });
  const { calls, budget, branch } = await world.run('--jobs', '1');
  expect([calls, budget[0].used]).toEqual([['each/1'], 1]);
  expect(world.files(branch)).toEqual(['a.txt', 'b.txt', 'c.txt', 'plan.yaml']);
});

test('a cached change still has to pass the check, and is repaired when it does not', async () => {
  const world = makeWorld({ 'plan.yaml': 'cache: true\ntasks:\n  one: { prompt: Write }' });
  const agent = 'if grep -q "Repair needed"; then echo good > a; else echo bad > a; fi';
  await world.slipway('run', 'plan.yaml', '--agent-command', agent);
  const { json } = await world.slipway(
    'run',
    'plan.yaml',
    '--agent-command',
    agent,
    '--check',
    '! grep -s bad a',
    '--json',
  );
  expect([json.status, json.tasks[0].repairs, json.tasks[0].cached]).toEqual(['done', 1, undefined]);
  expect(world.show(json.branch, 'a')).toBe('good\n');
});

const copying = 'use: { needs: last, join: settled, run: cat made, readonly: true }';
const make = (more = '') => `run: [sh, -c, 'echo $0 > made', "\${{ inputs.v }}"]${more}`;

const UPSTREAM = {
  'another winner': `last: { tournament: { a: { run: echo a > made }, b: { run: echo b > made } }, judge: { value: "\${{ inputs.v }}" } }\n  ${copying}`,
  'a task before it on its paths': `first: { ${make(', paths: made')} }\n  use: { run: cat made, paths: made, readonly: true }`,
  'a skipped task in between': `first: { ${make()} }\n  last: { needs: first, if: "false", run: "true" }\n  ${copying}`,
  'an earlier generation': `first: { run: [sh, -c, 'test -e made && touch fix || echo $0 > made', "\${{ inputs.v }}"] }\n  last: { needs: first, gate: tasks.first.generation > 1, sendBack: first }\n  ${copying}`,
};

test.each(Object.keys(UPSTREAM))('a change that reaches a task through %s is a miss', async (way) => {
  const world = cachedWorld({
    'plan.yaml': `cache: true\ninputs: { v: { type: string } }\ntasks:\n  ${UPSTREAM[way]}`,
  });
  const outputs = [];
  for (const value of ['a', 'b']) outputs.push((await world.run('--input', `v=${value}`)).output);
  expect(outputs).toEqual(['a', 'b']);
});

test('what ran in the folder, the setup and a fingerprint that names nothing are misses, and equal items stay apart', async () => {
  const plan = (setup) => `
    cache: true
    setup: ${setup}
    tasks:
      ran: { run: "true", workspace: here, cache: false }
      after: { needs: ran, prompt: a, workspace: temp }
      trusting: { needs: ran, prompt: a, workspace: temp, cache: { fingerprint: [] } }
      mistyped: { prompt: b, readonly: true, cache: { fingerprint: ["glob:scr/**"] } }
      whole: { prompt: c, readonly: true, cache: { fingerprint: ["file:."] } }
      built: { prompt: d, readonly: true }
      votes: { forEach: [x, x], do: { run: echo $$, workspace: temp } }`;
  const world = cachedWorld({ 'plan.yaml': plan('echo 1') });
  const { output } = await world.run();
  expect(await world.run()).toMatchObject({ calls: ['after', 'mistyped'], output });
  expect(await world.why('mistyped')).toContain('glob:scr/** names no committed file');
  world.commit({ 'plan.yaml': plan('echo 2') });
  expect((await world.run()).calls).toEqual(['after', 'built', 'mistyped', 'whole']);
  expect(await world.why('whole')).toContain('file:. changed');
});
