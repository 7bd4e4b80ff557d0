import { expect, test } from 'vitest';
import { startPuppets } from '../support/puppets.ts';
import { onTerminal } from '../support/terminal.ts';
import { makeWorld } from '../support/world.ts';

const onLinux = test.runIf(process.platform === 'linux');

onLinux('shows each running task with its latest activity, and Ctrl-C leaves a run that resumes', async () => {
  const puppets = await startPuppets();
  const world = makeWorld({ 'tasks.md': '- [ ] T001 [P] Add the table\n- [ ] T002 [P] Add the API\n' });
  const terminal = onTerminal(world, `run tasks.md --agent-command '${puppets.agent}'`);
  await terminal.shows('Enter starts');
  terminal.type('\n');
  const [one, two] = [await puppets.next('T001'), await puppets.next('T002')];
  two.print('reading the routes\n');
  await terminal.shows(/T002 Add the API +\d+s\s+reading the routes/);
  await one.finish({ table: '' });
  await terminal.shows('1/2 done');
  terminal.type('\u0003');
  await terminal.shows(/is stopped[\s\S]*slipway resume/);
  expect(await terminal.exit).toBe(1);
});

onLinux('offers the obvious check, and asks questions in place', async () => {
  const world = makeWorld({
    'package.json': '{"scripts":{"test":"true"}}',
    'plan.yaml': `
      tasks:
        name: { ask: Which name? }
        sure: { needs: name, ask: Sure? }
        write: { needs: sure, run: [touch, '\${{ tasks.name.output }}'] }`,
  });
  const terminal = onTerminal(world, 'run plan.yaml');
  await terminal.shows('No check was given. Use "npm test"');
  terminal.type('\n');
  await terminal.shows(/name \(y, n, or an answer\) > /);
  terminal.type('invoices\n');
  await terminal.shows(/sure \(y, n, or an answer\) > /);
  terminal.type('y\n');
  await terminal.shows('passes: npm test');
  expect(await terminal.exit).toBe(0);
  expect(world.files('slipway/plan')).toContain('invoices');
});

onLinux('asks before paying agents to work against a red check', async () => {
  const world = makeWorld({ 'tasks.md': '- [ ] T001 One\n', 'main.js': '' });
  const args = `run tasks.md --check 'echo needs one; test -f one' --agent-command 'touch one ${world.root}/paid'`;
  const declined = onTerminal(world, args);
  await declined.shows('Enter starts');
  declined.type('\n');
  await declined.shows(/needs one[\s\S]*Go on\? \[y\/N\]/);
  declined.type('n\n');
  expect([await declined.exit, world.sh('ls ..')]).toEqual([1, expect.not.stringContaining('paid')]);
  const accepted = onTerminal(world, args);
  await accepted.shows('Enter starts');
  accepted.type('\n');
  await accepted.shows('Go on?');
  accepted.type('y\n');
  expect(await accepted.exit).toBe(0);
});

onLinux('a faulty edit is opened again, and a changed plan offers to go on from its run', async () => {
  const plan = 'tasks:\n  a: { run: echo a >> log }\n';
  const editor = 'if grep -q nobody "$1"; then sed -i s/nobody/a/ "$1"; else cat addition >> "$1"; fi';
  const addition = '  b: { run: echo b >> log, needs: nobody }\n';
  const world = makeWorld({ 'plan.yaml': plan, editor, addition }, { git: false });
  world.env.VISUAL = 'sh editor';
  await world.slipway('run', 'plan.yaml');
  const editing = onTerminal(world, 'edit');
  await editing.shows(/nobody.*Open it again\?/s);
  editing.type('\n');
  expect(await editing.exit).toBe(0);

  world.write({ 'plan.yaml': `${plan}  c: { run: touch c }\n` });
  const running = onTerminal(world, 'run plan.yaml');
  await running.shows(/c is added.*Go on from that run/s);
  running.type('\n');
  expect(await running.exit).toBe(0);
  expect([world.read('log'), world.read('c')]).toEqual(['a\nb\n', '']);
});
