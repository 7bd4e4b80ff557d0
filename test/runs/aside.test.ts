import { expect, test } from 'vitest';
import { startPuppets } from '../support/puppets.ts';
import { byTask, makeWorld } from '../support/world.ts';

const AGENT = ['--check', 'true', '--agent-command', 'cat > "$SLIPWAY_TASK.txt"'];
const YOURS = '<!-- slipway: { kind: yours } -->';

const open = (world) => world.show('slipway/tasks', 'tasks.md').match(/(?<=\[ \]\*? )\S+/g) ?? [];
const worked = (world) => world.files('slipway/tasks').flatMap((file) => file.match(/.*(?=\.txt)/) ?? []);

test('what is set aside is neither run nor ticked, every box is accounted for, and attest ticks what is yours', async () => {
  const world = makeWorld({
    'tasks.md': `## Work
- [x] 1. Before
- [ ] 2. Holds only what is work
  - [ ] 2.1 Build
    - [ ] step
    - [ ] ~~struck step~~
  - [ ]* 2.2 Optional
  - [ ] 2.3 ~~No longer wanted~~
- [ ] 3. Holds yours
  - [ ] 3.1 Upload ${YOURS}
  - [ ] 3.2 Announce
## Progress
- [ ] Tracker
`,
  });
  const { code, stdout } = await world.slipway('run', 'tasks.md', ...AGENT);
  expect(code).toBe(0);
  expect(stdout).toMatch(/Yours to do\n.*3\.1 +Upload/);
  expect(stdout).toContain('11 boxes: 4 landed, 1 already done, 2 yours, 3 not work, 1 left out.');
  expect(open(world)).toEqual(['~~struck', '2.2', '2.3', '3.', '3.1', 'Tracker']);
  expect(worked(world)).toEqual(['2.1', '3.2']);
  expect(world.show('slipway/tasks', '2.1.txt')).toContain('leave them undone:\n- struck step');
  expect(byTask((await world.slipway('status', '--json')).json)).toMatchObject({
    2: 'done',
    3: 'skipped',
    3.1: 'skipped',
  });

  expect((await world.slipway('attest', '2.2')).code).toBe(2);
  expect((await world.slipway('attest', '3.1')).code).toBe(0);
  const { json } = await world.slipway('resume', '--json');
  expect(json).toMatchObject({ status: 'done', boxes: { total: 11, landed: 5, alreadyDone: 2, yours: 0 } });
  expect(open(world)).toEqual(['~~struck', '2.2', '2.3', 'Tracker']);
});

test.each(['attest', 'approve', 'tick'])('a box of yours holds only what needs it, until you %s it', async (way) => {
  const list = `- [ ] T1 Get a key ${YOURS}\n- [ ] T2 Other\n- [ ] T3 Use it (depends on T1)\n`;
  const world = makeWorld({ 'tasks.md': list });
  const { code, json } = await world.slipway('run', 'tasks.md', ...AGENT, '--json');
  expect([code, byTask(json)]).toEqual([3, { T1: 'waiting', T2: 'done', T3: 'pending' }]);
  expect((await world.slipway('inbox')).stdout).toContain('slipway attest T1');

  if (way === 'tick') world.write({ 'tasks.md': list.replace('[ ]', '[x]') });
  else await world.slipway(way, 'T1');
  expect((await world.slipway('run', 'tasks.md', '--continue')).code).toBe(0);
  expect([open(world), worked(world)]).toEqual([[], ['T2', 'T3']]);
});

test('an edit sets a working task aside and lets its followers go on, and another brings it back', async () => {
  const puppets = await startPuppets();
  const list = '- [ ] T1 One\n- [ ] T2 Two\n';
  const world = makeWorld({ 'tasks.md': list });
  const agent = `if [ $SLIPWAY_TASK = T1 ]; then ${puppets.agent}; fi; cat > $SLIPWAY_TASK.txt`;
  const run = world.start('run', 'tasks.md', '--agent-command', agent, '--json');
  await puppets.next('T1');
  world.write({ 'tasks.md': list.replace('One', `One ${YOURS}`) });
  await world.slipway('run', 'tasks.md', '--continue');
  const { code, json } = await run.ended;
  expect([code, byTask(json), open(world)]).toEqual([0, { T1: 'skipped', T2: 'done' }, ['T1']]);

  world.write({ 'tasks.md': list });
  const again = world.slipway('run', 'tasks.md', '--continue');
  await (await puppets.next('T1')).finish({ 'T1.txt': '' });
  expect([(await again).code, open(world), worked(world)]).toEqual([0, [], ['T1', 'T2']]);
});

const PHASES = '## Phase 1\n- [ ] T1 A\n## Phase 2\n- [ ] T2 B\n## Phase 3\n- [ ] T3 C\n';

test('a selection holds after edits, and --pause asks at each checkpoint that has work after it', async () => {
  const world = makeWorld({ 'tasks.md': PHASES });
  const first = await world.slipway('run', 'tasks.md', ...AGENT, '--skip', 'Phase 3', '--pause');
  expect([first.code, worked(world)]).toEqual([3, ['T1']]);
  expect(first.stdout).toMatch(/slipway approve checkpoint-1 +or reject it\n/);

  await world.slipway('approve', 'checkpoint-1');
  await world.slipway('add', 'extra', 'Do more');
  world.write({ 'tasks.md': `${PHASES}- [ ] T4 D\n` });
  const other = await world.slipway('run', 'tasks.md', '--continue', '--only', 'T3');
  expect([other.code, other.stderr]).toEqual([2, expect.stringContaining('--only cannot change')]);
  const { code, json } = await world.slipway('run', 'tasks.md', '--continue', '--json');
  expect([code, worked(world), open(world)]).toEqual([0, ['T1', 'T2', 'extra'], ['T3', 'T4']]);
  expect(json.boxes).toMatchObject({ total: 4, landed: 2, leftOut: 2 });
});

test('plan and simulate show a selection, and a name that fits nothing is refused', async () => {
  const world = makeWorld({ 'tasks.md': PHASES });
  const { tasks } = (await world.slipway('plan', 'tasks.md', '--only', 'T1,T3', '--json')).json;
  expect(tasks.map(({ aside, needs }) => aside?.kind ?? needs)).toEqual([[], 'left out', ['T1']]);
  const { schedule } = (await world.slipway('simulate', 'tasks.md', '--until', '1', '--json')).json;
  expect(schedule.map(({ agent, aside }) => aside ?? agent)).toEqual([1, 'left out', 'left out']);
  const { code, stderr } = await world.slipway('run', 'tasks.md', ...AGENT, '--only', 'Phase 4');
  expect([code, stderr]).toEqual([2, expect.stringContaining('names no task, section or story')]);
});

test('a box of yours is not taken along in the turn of its tiny neighbours', async () => {
  const world = makeWorld({ 'tasks.md': `- [ ] T1 A\n- [ ] T2 B ${YOURS}\n- [ ] T3 C (depends on T2)\n` });
  const { code } = await world.slipway('run', 'tasks.md', ...AGENT, '--boxes-per-turn', '8');
  expect([code, open(world)]).toEqual([3, ['T2', 'T3']]);
  expect(world.show('slipway/tasks', 'T1.txt')).not.toContain('T2');
});

test('a container stays open while a task in it is selected out', async () => {
  const world = makeWorld({ 'tasks.md': '- [ ] 1. Parent\n  - [ ] 1.1 One\n  - [ ] 1.2 Two\n' });
  const { code, json } = await world.slipway('run', 'tasks.md', ...AGENT, '--only', '1.1', '--json');
  expect([code, open(world), json.boxes.leftOut]).toEqual([0, ['1.', '1.2'], 2]);
});

test('a native plan runs in part, and pauses between numbered sections', async () => {
  const tasks = ['a', 'b', 'c'].map((id, at) => `  ${id}: { section: ${at + 1}, run: echo ${id} }`);
  const world = makeWorld({ 'plan.yaml': `tasks:\n${tasks.join('\n')}\n` });
  const first = await world.slipway('run', 'plan.yaml', '--until', 'b', '--pause', '--json');
  expect([first.code, byTask(first.json)]).toEqual([3, { a: 'done', b: 'pending', c: 'skipped' }]);
  await world.slipway('approve', 'slipway/checkpoint-1');
  const { code, json } = await world.slipway('resume', '--json');
  expect([code, json.aside]).toMatchObject([0, [{ id: 'c', kind: 'left out' }]]);
});
