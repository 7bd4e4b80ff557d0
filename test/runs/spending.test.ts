import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { onTerminal } from '../support/terminal.ts';
import { byTask, makeWorld } from '../support/world.ts';

const STAND_IN = fileURLToPath(new URL('../support/claude-stand-in.mjs', import.meta.url));
const SUBSCRIBED = { loggedIn: true, authMethod: 'claude.ai' };
const PROJECT = {
  'package.json': '{"scripts":{"test":"true","lint":"true"}}',
  'tasks.md': '- [x] T000 Before\n- [ ] T001 Install it with `go install example.com/tool@latest`\n',
};
const planOf = (...ids) => ({
  'plan.yaml': `tasks:\n${ids.map((id) => `  ${id}: { prompt: Work, fresh: true }\n`).join('')}`,
});

function withClaude(files, behaviour = {}) {
  const world = makeWorld(files);
  writeFileSync(join(world.env.PATH, 'claude'), `#!/bin/sh\nexec node '${STAND_IN}' "$@"\n`, { mode: 0o755 });
  const behave = (how) => writeFileSync(join(world.env.HOME, 'claude.json'), JSON.stringify(how));
  behave(behaviour);
  return { ...world, behave, rules: (run) => JSON.parse(world.show(`slipway/${run}`, 'T001.json')).permissions.allow };
}

const onLinux = test.runIf(process.platform === 'linux');

onLinux('one screen shows the terms, takes changes, saves them, and starts with what it showed', async () => {
  const world = withClaude({ ...PROJECT, 'slipway.yaml': '# Mine\nretries: 1\n' }, { status: SUBSCRIBED });
  const terminal = onTerminal(world, 'run tasks.md --id r');
  await terminal.shows('Enter starts');
  expect(terminal.text()).toMatch(
    /claude, on a subscription.*1 to do · 1 ticked.*slipway draft.*about \d+m.*npm test {2}\(proposed\).*npm run lint.*go install.*no closing review/s,
  );
  for (const [line, reply] of [
    ['jobs many', 'whole number'],
    ['agent nobody', 'unknown agent'],
    ['jobs 2', /jobs +2.*Enter starts/s],
    ['budget', 'budget \\(such as'],
    ['$20, 2M', /\$20 notional · 2,000,000 tokens.*Enter starts/s],
    ['allow -go', /allow -go.*Enter starts/s],
    ['save', /Saved in.*Enter starts/s],
    ['', /is done.*\$1\.50 notional/],
  ]) {
    terminal.type(`${line}\n`);
    await terminal.shows(reply);
  }
  expect(await terminal.exit).toBe(0);
  expect(world.rules('r')).toContain('Bash(npm run lint *)');
  expect(world.rules('r')).not.toContain('Bash(go install *)');
  expect(world.read('slipway.yaml')).toMatch(/^# Mine\nretries: 1\ncheck: npm test\njobs: 2\nbudget:.*- npm run lint/s);
  expect((await world.slipway('status', '--json')).json).toMatchObject({
    usage: { usd: 1.5, notional: true },
    budget: [{ limit: 20, notional: true }, { limit: 2e6 }],
  });
});

onLinux.each(['q\n', '\u0003', '\u0004'])('%j at the screen leaves no run', async (keys) => {
  const world = withClaude(PROJECT, { status: { loggedIn: false } });
  const terminal = onTerminal(world, 'run tasks.md');
  await terminal.shows(/not signed in.*Enter starts/s);
  terminal.type(keys);
  expect(await terminal.exit).not.toBe(0);
  expect([(await world.slipway('list', '--json')).json, world.git('branch')]).toEqual([[], '* main']);
});

test('the proposed commands take --yes or init, and are otherwise only mentioned', async () => {
  const world = withClaude(PROJECT);
  expect((await world.slipway('run', 'tasks.md', '--id', 'bare')).stderr).toContain('--yes allows npm install');
  expect(world.rules('bare')).toEqual([]);
  await world.slipway('run', 'tasks.md', '--id', 'yes', '--yes');
  expect(world.rules('yes')).toContain('Bash(go install *)');
  await world.slipway('init');
  await world.slipway('run', 'tasks.md', '--id', 'init');
  expect(world.rules('init')).toContain('Bash(npm run lint *)');
});

test('--stop-at-limit spends no retry, and dollars are real once the run goes on with a key', async () => {
  const world = withClaude(planOf('a'), { status: SUBSCRIBED, limited: true });
  const { code, json } = await world.slipway('run', 'plan.yaml', '--stop-at-limit', '--json');
  expect([code, json.status, json.usage.notional]).toEqual([1, 'stopped', true]);
  expect(json.problems).toEqual([expect.stringMatching(/usage limit, which resets on Jun 1\d, 2999/)]);
  world.behave({ status: { loggedIn: true, authMethod: 'api_key' } });
  const resumed = await world.slipway('resume', '--json');
  expect([resumed.code, resumed.json.usage.notional]).toEqual([0, undefined]);
});

test('an answer for the run covers the tasks that wait with the same line, and hidden characters are shown', async () => {
  const sly = 'ls\nrm x \u202e\u001b[2K';
  const world = withClaude(planOf('a', 'b', 'c', 'd'), { wants: { a: 'make it', b: 'make it', c: sly } });
  const { code, json } = await world.slipway('run', 'plan.yaml', '--json');
  expect([code, byTask(json)]).toEqual([3, { a: 'waiting', b: 'waiting', c: 'waiting', d: 'done' }]);
  expect((await world.slipway('inbox')).stdout).toContain(String.raw`"ls\nrm x \u{202e}\u001b[2K"`);
  await world.slipway('answer', 'a', 'allow-run');
  await world.slipway('answer', 'c', 'deny');
  expect(byTask((await world.slipway('resume', '--json')).json)).toEqual({
    a: 'done',
    b: 'done',
    c: 'failed',
    d: 'done',
  });
});

test("a denial is asked about even if the agent calls the task a person's", async () => {
  const behaviour = { wants: { T001: 'make it' }, says: 'OUTCOME: yours - I may not run it' };
  const { code, json } = await withClaude(PROJECT, behaviour).slipway('run', 'tasks.md', '--json');
  expect([code, json.tasks[1].commands]).toEqual([3, ['make it']]);
});

test('a task that was under way when its command was allowed goes on without a question', async () => {
  const world = withClaude(planOf('a', 'b'));
  const pipe = join(world.root, 'pipe');
  world.sh(`mkfifo ${pipe}`);
  world.behave({ wants: { a: 'make it', b: 'make it' }, holds: { b: pipe } });
  const run = world.start('run', 'plan.yaml', '--json');
  await run.prints('a asks');
  await world.slipway('answer', 'a', 'allow-run');
  writeFileSync(pipe, '');
  const { code, json } = await run.ended;
  expect([code, byTask(json, 'attempts')]).toEqual([0, { a: 2, b: 2 }]);
});

onLinux('a denial is asked about in place, and y allows it', async () => {
  const world = withClaude(planOf('a'), { wants: { a: 'make it' } });
  const terminal = onTerminal(world, 'run plan.yaml --yes');
  await terminal.shows(/\$ make it.*allow-task, allow-run, deny\) > /s);
  terminal.type('y\n');
  expect(await terminal.exit).toBe(0);
});

onLinux('the demo shows no screen', async () => {
  const world = makeWorld({}, { git: false });
  const terminal = onTerminal(world, 'demo .');
  await terminal.shows(/Enter starts|Run tabulate/);
  expect(terminal.text()).not.toContain('Enter starts');
  await terminal.shows('T001');
  terminal.type('\u0003');
  await terminal.exit;
});
