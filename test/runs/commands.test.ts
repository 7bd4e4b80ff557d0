import { expect, test } from 'vitest';
import { makeWorld } from '../support/world.ts';

test('init writes the obvious settings, which doctor and run then use', async () => {
  const world = makeWorld({
    'package.json': '\ufeff{"scripts":{"test":"true"}}',
    'plan.yaml': 'tasks: { a: { run: touch a } }',
  });
  expect((await world.slipway('init')).code).toBe(0);
  expect(world.read('slipway.yaml')).toMatch(/^check: npm test /m);
  expect((await world.slipway('init')).code).toBe(2);
  expect((await world.slipway('run', 'plan.yaml', '--json')).json).toMatchObject({
    status: 'done',
    check: 'npm test',
    notes: [],
  });

  const { code, json } = await world.slipway('doctor', '--json');
  expect(code).toBe(1);
  expect(Object.fromEntries(json.findings.map(({ subject, level }) => [subject, level]))).toEqual({
    node: 'ok',
    git: 'ok',
    state: 'ok',
    repository: 'ok',
    settings: 'ok',
    claude: 'problem',
    codex: 'problem',
  });
});

test.each([
  [['run', 'tasks.md'], /No agent is installed[\s\S]*npm install --global @anthropic-ai\/claude-code/],
  [['run', 'tasks.md', '--agent', 'codex'], /Codex \(codex\) was not found/],
  [['run', 'tasks.md', '--agent', 'cluade'], /unknown agent.*claude/],
  [['run', 'tasks.md', '--jobs', '0'], /--jobs must be a whole number/],
  [['run', 'tasks.md', '--boxes-per-turn', '0'], /--boxes-per-turn must be a whole number/],
  [['run', 'tasks.md', '--check', ''], /--check is empty/],
  [['run', 'tasks.md', '--input', 'x'], /NAME=VALUE/],
  [['run', 'missing.md'], /missing\.md:1: there is no such file/],
  [['run', 'tasks.md', '--jbos', '2'], /unknown option/],
  [['resume'], /There is no run here yet/],
])('%j is refused with the remedy, as JSON too', async (args, message) => {
  const world = makeWorld({ 'tasks.md': '- [ ] T001 One\n' });
  const { code, stderr, json } = await world.slipway(...args, '--json');
  expect([code, stderr, json.error]).toEqual([2, expect.stringMatching(message), expect.stringMatching(message)]);
  expect(world.git('for-each-ref', '--format=%(refname)')).toBe('refs/heads/main');
});

test('a checklist outside git is refused', async () => {
  const world = makeWorld({ 'tasks.md': '- [ ] T001 One\n' }, { git: false });
  expect(await world.slipway('run', 'tasks.md', '--agent-command', 'true')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('git init'),
  });
});

test('commands take the latest run, or the one that is named', async () => {
  const world = makeWorld({ 'plan.yaml': 'tasks: { build: { run: echo $SLIPWAY_RUN > out; cat out } }' });
  await world.slipway('run', 'plan.yaml', '--id', 'one');
  await world.slipway('run', 'plan.yaml', '--id', 'two');
  expect((await world.slipway('run', 'plan.yaml', '--id', 'one')).stderr).toContain('slipway resume one');
  expect((await world.slipway('list', '--json')).json.map(({ run }) => run)).toEqual(['two', 'one']);
  expect((await world.slipway('diff')).stdout).toContain('+two');
  expect((await world.slipway('logs', 'build', '--run', 'one')).stdout).toContain('one');
  expect((await world.slipway('status', 'one')).stdout).toContain('slipway accept one');
  expect(await world.slipway('why', 'biuld')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Did you mean build?'),
  });
});

test("a command agent's cost is unknown, never zero", async () => {
  const world = makeWorld({
    'plan.yaml': 'agent: mine\nagents: { mine: { command: cat } }\ntasks: { a: { prompt: Hello } }',
  });
  expect((await world.slipway('run', 'plan.yaml')).stdout).toContain('cost unknown');
  expect((await world.slipway('status', '--json')).json.usage.usd).toBeNull();
});

test("no control character of a plan's or an agent's reaches the terminal", async () => {
  const world = makeWorld({ 'tasks.md': '- [ ] T001 A \u001b[31mtitle\u0007\n' });
  const failed = await world.slipway(
    'run',
    'tasks.md',
    '--agent-command',
    String.raw`printf '\033]52;c;x\007\033[2Jwhy\r\010' >&2; false`,
  );
  const outputs = [
    failed,
    ...(await Promise.all(
      [['plan', 'tasks.md'], ['status'], ['why', 'T001'], ['logs', 'T001']].map((args) => world.slipway(...args)),
    )),
  ];
  for (const { stdout, stderr } of outputs) expect(stdout + stderr).not.toMatch(/[^\P{Cc}\n]/u);
});
