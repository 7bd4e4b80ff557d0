import { expect, test } from 'vitest';
import { startPuppets } from '../support/puppets.ts';
import { byTask, makeWorld } from '../support/world.ts';

const WRITES_A_FILE = 'cat > "$SLIPWAY_TASK.txt"';

test('ticks every box as its work lands, and changes no other byte', async () => {
  const list = [
    '\ufeff# Tâches  ',
    '',
    '- [ ] 1. Parent [ ] in the text',
    '  - [-] 1.1 Child 日本',
    '  - [X] 1.2 Finished',
    '  - [ ]* 1.3 Optional, with ${{ secrets.TOKEN }}',
    '- [x] 2. Ticked, with an open step',
    '  - [~] the step',
    '- [ ] 3. Open, though all its children are ticked',
    '  - [x] 3.1 Finished',
    '```',
    '- [ ] 4. Only an example',
    '```',
  ].join('\r\n');
  const world = makeWorld({ 'tasks.md': list });
  const { code } = await world.slipway(
    'run',
    'tasks.md',
    '--optional',
    '--check',
    'true',
    '--agent-command',
    WRITES_A_FILE,
  );
  expect(code).toBe(0);
  expect(world.show('slipway/tasks', 'tasks.md')).toBe(list.replace(/- \[[ ~-]\](?! 4)/g, '- [x]'));
  expect(world.files('slipway/tasks')).toEqual(['1.1.txt', '1.3.txt', '2.txt', 'tasks.md']);
  expect(world.show('slipway/tasks', '1.3.txt')).toContain('${{ secrets.TOKEN }}');
  expect(world.read('tasks.md')).toBe(list);
  expect(world.git('status', '--porcelain')).toBe('');
});

test('a container is not ticked while one of its tasks is unfinished', async () => {
  const world = makeWorld({ 'tasks.md': '- [ ] 1. Parent\n  - [ ] 1.1 One\n  - [ ] 1.2 Two\n' });
  await world.slipway('run', 'tasks.md', '--agent-command', 'touch one; test $SLIPWAY_TASK = 1.1');
  expect(world.show('slipway/tasks', 'tasks.md')).toBe('- [ ] 1. Parent\n  - [x] 1.1 One\n  - [ ] 1.2 Two\n');
});

test('agents that all edit the list neither conflict over it nor tick for others', async () => {
  const list = `${Array.from({ length: 6 }, (_, at) => `- [ ] T00${at + 1} [P] Task`).join('\n')}\n`;
  const world = makeWorld({ 'tasks.md': list });
  const agent = 'test $SLIPWAY_TASK != T006 && touch $SLIPWAY_TASK && echo "- [x] all by $SLIPWAY_TASK" > tasks.md';
  const { json } = await world.slipway('run', 'tasks.md', '--agent-command', agent, '--json');
  expect(Object.values(byTask(json, 'attempts'))).toEqual([1, 1, 1, 1, 1, 1]);
  expect(world.show('slipway/tasks', 'tasks.md')).toBe(list.replace(/\[ \](?! T006)/g, '[x]'));
});

test('the prompt has the task, its section, the documents and what its needs reported', async () => {
  const puppets = await startPuppets();
  const world = makeWorld({ 'README.md': 'Hello' });
  world.write({
    'specs/001-pay/tasks.md': '## Phase 1: Storage\n\n- [ ] T001 Add the table\n- [ ] T002 Add the API\n',
    'specs/001-pay/spec.md': 'The spec',
    'specs/001-pay/plan.md': 'The design',
    'notes.txt': 'Mine',
  });
  const run = world.start('run', 'specs/001-pay/tasks.md', '--agent-command', puppets.agent);
  await (await puppets.next('T001')).finish({ 'table.sql': '' }, 'The table is named invoices.');
  const second = await puppets.next('T002');
  for (const part of [
    'T002 Add the API',
    'Phase 1: Storage',
    'specs/001-pay/spec.md',
    'specs/001-pay/plan.md',
    'The table is named invoices.',
  ]) {
    expect(second.prompt).toContain(part);
  }
  expect([second.read('specs/001-pay/spec.md'), second.read('table.sql'), second.read('notes.txt')]).toEqual([
    'The spec',
    '',
    undefined,
  ]);
  await second.finish({ 'api.js': '' });

  const { stderr, stdout } = await run.ended;
  expect(stderr).toContain(
    'first commit holds these uncommitted files: specs/001-pay/plan.md, specs/001-pay/spec.md, specs/001-pay/tasks.md',
  );
  expect(stderr).toContain('will not see your uncommitted changes to notes.txt');
  expect(stdout).toContain('slipway/001-pay is unchecked');
  expect(world.subjects('main..slipway/001-pay')).toEqual([
    'Add the plan tasks.md',
    'T001: Add the table',
    'T002: Add the API',
  ]);
});

test.each([
  ['says only that it is ready', 'echo Ready to help', 'failed'],
  ['echoes its prompt', 'cat', 'failed'],
  ['claims a change that it did not make', 'echo "OUTCOME: changed - everything"', 'failed'],
  ['gives no evidence', 'echo "OUTCOME: verified"', 'failed'],
  ['only ticks its own box', 'echo "- [x] T001 Do it" > tasks.md', 'failed'],
  ['cannot do it', 'touch half; echo "OUTCOME: cannot do - no credentials"', 'blocked'],
  ['verified it', 'echo "**Outcome:** verified — ran the suite"', 'done'],
  ['found it done', 'printf "It is in src/a.js.\\nOUTCOME: already done"', 'done'],
])('the box of an agent that %s', async (_, agent, status) => {
  const world = makeWorld({ 'tasks.md': '- [ ] T001 Do it\n' });
  const { code, json } = await world.slipway('run', 'tasks.md', '--check', 'true', '--agent-command', agent, '--json');
  expect([code, json.status]).toEqual([status === 'done' ? 0 : 1, status]);
  expect(json.tasks[0].outcome !== undefined).toBe(status === 'done');
  expect(/reported a change, but/.test(json.tasks[0].reason)).toBe(agent.includes('OUTCOME: changed'));
  expect(world.show('slipway/tasks', 'tasks.md')).toBe(`- [${status === 'done' ? 'x' : ' '}] T001 Do it\n`);
});

test('a list with no boxes runs by its task headings, or is refused', async () => {
  const world = makeWorld({
    'tasks.md': '# Plan\n\n## T1 — First\n\nDo one.\n\n## T2 — Second\n\nDo two.\n',
    'prose.md': '# Thoughts\n\nNone.\n',
  });
  expect((await world.slipway('run', 'tasks.md', '--agent-command', WRITES_A_FILE)).code).toBe(0);
  expect(world.files('slipway/tasks')).toEqual(['T1.txt', 'T2.txt', 'prose.md', 'tasks.md']);
  expect((await world.slipway('run', 'prose.md', '--agent-command', WRITES_A_FILE)).code).toBe(2);
});

test('a list that is ignored, or outside the repository, is still ticked on the branch', async () => {
  const world = makeWorld({ '.gitignore': '.kiro/\n' });
  world.write({ '.kiro/specs/pay/tasks.md': '- [ ] 1. One\n', '../elsewhere.md': '- [ ] 1. One\n' });
  await world.slipway('run', '.kiro/specs/pay/tasks.md', '--agent-command', WRITES_A_FILE, '--id', 'ignored');
  await world.slipway('run', '../elsewhere.md', '--agent-command', WRITES_A_FILE, '--id', 'outside');
  expect(world.show('slipway/ignored', '.kiro/specs/pay/tasks.md')).toBe('- [x] 1. One\n');
  expect(world.show('slipway/outside', '.slipway/elsewhere.md')).toBe('- [x] 1. One\n');
  expect((await world.slipway('accept', 'ignored')).code).toBe(0);
  expect(world.read('.kiro/specs/pay/tasks.md')).toBe('- [x] 1. One\n');
});

test('`plan` has an entry for each box, and shows what was inferred', async () => {
  const world = makeWorld({
    'tasks.md': `## Phase 1
- [x] T001 Start
- [ ] T002 [P] Write src/a.js
  - [ ] a step
- [ ] T003 [P] Extend src/a.js
## Phase 2
- [ ] T004 Finish (depends on T002)
`,
  });
  const { json } = await world.slipway('plan', 'tasks.md', '--json');
  expect(json.tasks.map(({ id, needs, paths, done }) => [id, needs.toSorted(), paths, done])).toEqual([
    ['T001', [], [], true],
    ['T002', ['T001'], ['src/a.js'], false],
    ['T002-step-1', ['T001'], ['src/a.js'], false],
    ['T003', ['T001'], ['src/a.js'], false],
    ['T004', ['T002', 'T003'], [], false],
  ]);
  const { stdout } = await world.slipway('plan', 'tasks.md');
  expect(stdout).toMatch(/needs T002 · needs T003 \(inferred: /);
  expect(stdout).toContain('after T002 (paths overlap)');
  expect(stdout).toMatch(/T003[\s\S]*◆ checkpoint-1[\s\S]*Phase 2/);
});

test('a list is not run twice at once, and running it again later is pointed out', async () => {
  const puppets = await startPuppets();
  const world = makeWorld({ 'tasks.md': '- [ ] T001 One\n' });
  const first = world.start('run', 'tasks.md', '--agent-command', puppets.agent);
  const agent = await puppets.next('T001');
  const again = () => world.slipway('run', 'tasks.md', '--agent-command', WRITES_A_FILE);
  expect(await again()).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Run tasks is working on this list now'),
  });
  await agent.finish({ one: '' });
  await first.ended;
  expect(await again()).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('`slipway accept tasks` takes its work'),
  });

  world.git('merge', '--squash', 'slipway/tasks-2');
  world.commit({ 'tasks.md': `${world.read('tasks.md')}- [ ] T002 Two\n` });
  expect(await again()).toMatchObject({ code: 0, stderr: expect.not.stringContaining('every open task again') });
});

test('an open container whose tasks are all ticked is pointed out, and its tick is reported', async () => {
  const world = makeWorld({ 'tasks.md': '- [~] 1. Parent\n  - [x] 1.1 Child\n' });
  const { stderr, stdout } = await world.slipway('run', 'tasks.md');
  expect(stderr).toContain('1 is open, but all its tasks are ticked');
  expect(stdout).toMatch(/Landed on slipway\/tasks\n.*Parent[\s\S]*no task was left to do/);
});
