import { expect, test } from 'vitest';
import { byTask, makeWorld } from '../support/world.ts';

const refusal = (pattern) => ({ code: 2, stderr: expect.stringMatching(pattern) });

test('a plan is found in another folder, and `plan` ends on the command for what it showed', async () => {
  const world = makeWorld({ 'specs/001/tasks.md': '- [ ] T001 One\n' });
  world.write({ 'specs/002/tasks.md': '- [ ] T001 One\n' });
  expect(await world.slipway('run', 'tasks.md')).toMatchObject(
    refusal(/did you mean specs\/002\/tasks\.md or specs\/001\/tasks\.md\?/),
  );
  expect((await world.slipway('plan', '--check', 'npm test', 'specs/001/tasks.md')).stdout).toContain(
    "To run it: slipway run --check 'npm test' specs/001/tasks.md",
  );
});

test('a change of mind about a run that waits', async () => {
  const plan = (last) => `inputs: { n: { type: number, default: 1 } }
tasks: { go: { ask: Go? }, a: { needs: go, run: "true" }, b: { needs: go, run: "true" }, c: { needs: go, run: ${last} } }`;
  const world = makeWorld({ 'plan.yaml': plan('pwd') });
  await world.slipway('run', 'plan.yaml', '--id', 'r');
  expect(await world.slipway('resume', 'plan.yaml')).toMatchObject(refusal(/is a plan, not a run.* r,/));
  expect(await world.slipway('status', 'go')).toMatchObject(refusal(/slipway why go/));
  expect((await world.slipway('accept')).stdout).toMatch(/0 of 4 tasks done, and it is waiting/);

  world.write({ 'plan.yaml': plan('ls') });
  expect((await world.slipway('resume', '--jobs', '2')).stderr).toMatch(/plan\.yaml --continue --id r[\s\S]*jobs: 2/);
  const again = (input) => world.slipway('run', 'plan.yaml', '--continue', '--input', input);
  expect(await again('n=2')).toMatchObject(refusal(/--input n cannot change/));
  expect(await again('n=1')).toMatchObject({ code: 3, stderr: expect.not.stringContaining('has changed,') });

  expect((await world.slipway('cancel', 'a', 'nobody')).code).toBe(2);
  await world.slipway('cancel', 'b', 'c');
  expect(byTask((await world.slipway('status', '--json')).json)).toMatchObject({
    a: 'pending',
    b: 'parked',
    c: 'parked',
  });

  expect(await world.slipway('clean', '--forget')).toMatchObject(refusal(/Name the run/));
  await world.slipway('clean', 'r', '--forget');
  expect((await world.slipway('inbox', '--json')).json).toEqual([]);
  expect(world.git('branch', '--list', 'slipway/*')).toContain('slipway/r');
});

test("a for-each's items are what is counted, and a long list of them is cut", async () => {
  const tasks = {
    first: { value: 'x' },
    none: { needs: 'first', forEach: [], do: { run: 'true' } },
    go: { ask: 'Go?' },
    each: { needs: 'first', forEach: Array.from({ length: 50 }, (_, at) => at), do: { ask: 'This one?' } },
    later: { forEach: Array.from({ length: 45 }, (_, at) => at), do: { value: 'x' } },
  };
  const world = makeWorld({ 'plan.json': JSON.stringify({ tasks }) }, { git: false });
  const { stdout, stderr } = await world.slipway('run', 'plan.json');
  expect(stderr).toContain('none had no items');
  expect(stderr).toContain('each has 50 items');
  expect(stdout).toContain('47 of 98 tasks done');

  await world.slipway('drop', 'go');
  expect((await world.slipway('list')).stdout).toContain('47 of 97 tasks done');
  const rowsOf = async (...flags) => (await world.slipway('status', ...flags)).stdout.match(/^ {2}[✓?] /gm).length;
  expect([await rowsOf(), await rowsOf('--all')]).toEqual([40 + 50, 47 + 50]);
});

test('doctor looks for a token where the remote is on GitHub', async () => {
  const world = makeWorld();
  world.git('remote', 'add', 'origin', 'git@github.com:acme/shop.git');
  expect((await world.slipway('doctor')).stdout).toMatch(/! github .*GITHUB_TOKEN/);
});

test('a run that fails its own `expect` is not told to resume', async () => {
  const world = makeWorld({ 'plan.yaml': 'expect: "false"\ntasks: { a: { value: x } }' }, { git: false });
  for (const args of [['run', 'plan.yaml'], ['inbox']]) {
    const { stdout } = await world.slipway(...args);
    expect(stdout).toMatch(/slipway run plan\.yaml .*correct the plan/);
    expect(stdout).not.toContain('resume');
  }
});

test('typing the same `run` again points to the run that has begun, unless the inputs differ', async () => {
  const world = makeWorld(
    { 'plan.yaml': 'inputs: { n: { type: number } }\ntasks: { a: { prompt: Hello }, b: { needs: a, ask: Go? } }' },
    { git: false },
  );
  const run = (input) => world.slipway('run', 'plan.yaml', '--agent-command', 'cat', '--input', input);
  await run('n=1');
  expect((await run('n=2')).stderr).not.toContain('again');
  expect(await run('n=1')).toMatchObject({ code: 3, stderr: expect.stringContaining('`slipway resume plan` goes on') });
});

test('a task that timed out is told of its limit', async () => {
  const world = makeWorld({ 'plan.yaml': 'tasks: { a: { run: sleep 60, timeout: 1s } }' }, { git: false });
  expect((await world.slipway('run', 'plan.yaml')).stdout).toMatch(/slipway edit .*raise its `timeout`/);
});

test('the work that a forgotten run leaves outlives a new run of the same id', async () => {
  const plan = (text) => `tasks: { a: { run: echo ${text} > made; false } }`;
  const world = makeWorld({ 'plan.yaml': plan('paid') });
  await world.slipway('run', 'plan.yaml', '--id', 'r');
  const [{ kept }] = (await world.slipway('clean', 'r', '--forget', '--json')).json;

  world.git('branch', '-D', 'slipway/r');
  world.commit({ 'plan.yaml': plan('later') });
  expect((await world.slipway('run', 'plan.yaml', '--id', 'r')).code).toBe(1);
  expect(world.show(kept[0], 'made')).toBe('paid\n');
});

test('a run is not forgotten while another has its products from the cache', async () => {
  const plan = `tasks:
  make: { cache: true, run: echo data > "$SLIPWAY_PRODUCTS/file", produces: [file] }
  go: { needs: make, ask: Go? }
  use: { needs: go, run: [cat, "\${{ tasks.make.files[0].path }}"] }`;
  const world = makeWorld({ 'plan.yaml': plan });
  for (const id of ['one', 'two']) await world.slipway('run', 'plan.yaml', '--id', id);
  expect(await world.slipway('clean', 'one', '--forget')).toMatchObject(refusal(/Forget two first/));
  await world.slipway('approve', 'go');
  expect((await world.slipway('resume', '--json')).json.output).toBe('data');

  for (const id of ['two', 'one']) await world.slipway('clean', id, '--forget');
  expect((await world.slipway('list', '--json')).json).toEqual([]);
});

test('several tasks are dropped in whatever order they are named', async () => {
  const plan = `tasks:
  go: { ask: Go? }
  a: { needs: go, value: x }
  b: { needs: a, value: "\${{ tasks.a.output }}" }
  c: { needs: go, value: x }
  d: { needs: c, value: x }`;
  const world = makeWorld({ 'plan.yaml': plan }, { git: false });
  await world.slipway('run', 'plan.yaml');
  expect(await world.slipway('drop', 'a', 'c')).toMatchObject(refusal(/unknown task "a"/));
  expect((await world.slipway('drop', 'a', 'b')).code).toBe(0);
  expect((await world.slipway('drop', 'c', 'd', '--with-dependents')).code).toBe(0);
  expect(byTask((await world.slipway('status', '--json')).json)).toEqual({ go: 'waiting' });
});

test('an edit of a title that several tasks have gives their ids', async () => {
  const plan = 'tasks: { a: { title: Ship, ask: Now? }, b: { title: Ship, ask: Here? } }';
  const world = makeWorld({ 'plan.yaml': plan }, { git: false });
  await world.slipway('run', 'plan.yaml');
  expect(await world.slipway('drop', 'Ship')).toMatchObject(refusal(/give an id: a, b/));
});
