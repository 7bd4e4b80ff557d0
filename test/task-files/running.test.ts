import { expect, test } from 'vitest';
import { byTask, makeWorld } from '../support/world.ts';
import { ISSUES, issue, lines, pretty, TASKS, tagged, task } from './files.ts';

const AGENT = 'mkdir -p out; cat > "out/$SLIPWAY_TASK"';
const run = (world, file, agent = AGENT, ...more) =>
  world.slipway('run', file, '--agent-command', agent, '--json', ...more);

const done = (id, more = {}) => task(id, { ...more, status: 'done' });
const issuesIn = (text) => text.trim().split('\n').map(JSON.parse);
const statuses = (text) => Object.fromEntries(issuesIn(text).map(({ id, status }) => [id, status]));

test("a status changes with its task's work, a parent's with its last subtask, and no other byte does", async () => {
  const file = (first, second, third) =>
    `\ufeff${tagged(
      second(1, { subtasks: [first(1), second(2, { dependencies: [1] }), task(3, { status: 'cancelled' })] }),
      third(2, { dependencies: [1], description: 'Café' }),
      task(3, { status: 'deferred' }),
    ).replaceAll('\n', '\r\n')}`;
  const world = makeWorld({ [TASKS]: file(task, task, task) });
  const { code } = await run(world, TASKS, `${AGENT}; echo spoilt > ${TASKS}`);

  expect(code).toBe(0);
  expect(world.subjects('main..slipway/tasks')).toEqual(['1.1: Build part 1', '1.2: Build part 2', '2: Build part 2']);
  expect(['~2', '~1', ''].map((back) => world.show(`slipway/tasks${back}`, TASKS))).toEqual([
    file(done, task, task),
    file(done, done, task),
    file(done, done, done),
  ]);
  expect(world.show('slipway/tasks', 'out/2')).toContain('Slipway sets the status');
});

test('a task that changes and reports nothing stays open, in a file of one line', async () => {
  const file = (mark) => JSON.stringify({ tasks: [task(1), mark(2), mark(3, { subtasks: [done(1)] })] });
  const world = makeWorld({ [TASKS]: file(task) });
  const { code } = await run(world, TASKS, '[ $SLIPWAY_TASK = 1 ] || echo "OUTCOME: already done - in a.js"');
  expect([code, world.show('slipway/tasks', TASKS)]).toEqual([1, file(done)]);
});

test('each tag has runs of its own, and the current one is the default', async () => {
  const file = (api, master) => pretty({ master: { tasks: [master(1)] }, api: { tasks: [api(1)] } });
  const world = makeWorld({ [TASKS]: file(task, task), '.taskmaster/state.json': '{"currentTag":"api"}' });
  await run(world, TASKS);
  await run(world, TASKS, AGENT, '--input', 'tag=master', '--continue');
  expect([world.show('slipway/api', TASKS), world.show('slipway/tasks', TASKS)]).toEqual([
    file(done, task),
    file(task, done),
  ]);
});

test('an ignored Beads file is carried, closed as Beads would, and accepted', async () => {
  const world = makeWorld({ '.gitignore': '.beads/\n' });
  const text = lines(issue('a', {}, { epic: 'parent-child' }), issue('epic'), issue('z', { status: 'tombstone' }));
  world.write({ [ISSUES]: text });
  const start = new Date().toISOString();
  expect((await run(world, ISSUES)).code).toBe(0);

  const closed = world.show('slipway/issues', ISSUES);
  const [first] = issuesIn(closed);
  expect(first.closed_at >= start).toBe(true);
  const stamped = `"updated_at":"${first.closed_at}","closed_at":"${first.closed_at}"`;
  expect(closed).toBe(text.replace(/"open"(.*)"updated_at":"[^"]*"/g, `"closed"$1${stamped}`));
  expect(world.read(ISSUES)).toBe(text);
  expect((await world.slipway('accept')).code).toBe(0);
  expect(world.read(ISSUES)).toBe(closed);
});

test('`accept` gives statuses to the tasks that are still the same, wherever they are now', async () => {
  const world = makeWorld({ [TASKS]: tagged(task(1), task(2)) });
  await run(world, TASKS);
  const edited = (mark) => tagged(task(7), mark(1, { details: 'More' }), task(2, { title: 'Another' }));
  world.write({ [TASKS]: edited(task).slice(0, -9) });
  expect(await world.slipway('accept')).toMatchObject({ code: 2, stderr: expect.stringMatching(/not valid JSON/) });

  world.write({ [TASKS]: edited(task) });
  expect((await world.slipway('accept')).code).toBe(0);
  expect([world.read(TASKS), world.show('HEAD', TASKS)]).toEqual([edited(done), tagged(done(1), done(2))]);
});

test('a second `accept` leaves open what has been reopened since the first', async () => {
  const world = makeWorld({ [TASKS]: tagged(task(1), task(2)) });
  await run(world, TASKS, `[ $SLIPWAY_TASK = 1 ] || exit 1; ${AGENT}`);
  await world.slipway('accept');
  world.commit({ [TASKS]: tagged(task(1, { status: 'review' }), task(2)) });
  await world.slipway('attest', '2');
  await world.slipway('resume');
  expect((await world.slipway('accept')).code).toBe(0);
  expect(world.read(TASKS)).toBe(tagged(task(1, { status: 'review' }), done(2)));
});

test('`accept` gives no status to a replaced task, though git could merge the lines', async () => {
  const file = (title) => tagged({ id: 1, title, details: '', priority: 'low', status: 'pending' });
  const world = makeWorld({ [TASKS]: file('One') });
  await run(world, TASKS);
  world.commit({ [TASKS]: file('Another') });
  expect((await world.slipway('accept')).code).toBe(0);
  expect(world.read(TASKS)).toBe(file('Another'));
});

test.each([false, true])(
  '`--continue` applies a changed file, and keeps earlier times (accepted: %s)',
  async (accepts) => {
    const world = makeWorld({ [ISSUES]: lines(issue('b'), issue('c', { status: 'deferred' })) });
    await run(world, ISSUES);
    const [closed] = issuesIn(world.show('slipway/issues', ISSUES));
    if (accepts) await world.slipway('accept');
    world.write({ [ISSUES]: lines(issue('a', {}, { c: 'blocks' }), accepts ? closed : issue('b'), issue('c')) });
    const { code, json } = await run(world, ISSUES, AGENT, '--continue');

    expect([code, byTask(json, 'attempts')]).toEqual([0, { a: 1, b: 1, c: 1 }]);
    const after = world.show('slipway/issues', ISSUES);
    expect([statuses(after), issuesIn(after)[1]]).toEqual([{ a: 'closed', b: 'closed', c: 'closed' }, closed]);
    expect(world.subjects('slipway/issues').filter((subject) => subject.startsWith('Update'))).toHaveLength(1);
    expect((await world.slipway('accept')).code).toBe(0);
    expect([world.read(ISSUES), world.git('status', '--porcelain')]).toEqual([after, '']);
  },
);

test('`--continue` runs the subtasks that a failed task has been given', async () => {
  const world = makeWorld({ [TASKS]: tagged(task(1), task(2, { dependencies: [1] })) });
  const agent = `[ $SLIPWAY_TASK != 1 ] && ${AGENT.replace(';', ' &&')}`;
  expect((await run(world, TASKS, agent)).code).toBe(1);
  const file = (mark) => tagged(mark(1, { subtasks: [mark('1.1'), mark('1.2')] }), mark(2, { dependencies: [1] }));
  world.write({ [TASKS]: file(task) });
  expect((await run(world, TASKS, agent, '--continue')).code).toBe(0);
  expect(world.show('slipway/tasks', TASKS)).toBe(file(done));
});

test('single edits work, and the editor is refused with the way to go', async () => {
  const file = (mark) => tagged(mark(1), task(2), mark(3));
  const world = makeWorld({ [TASKS]: file(task), 'as.yaml': 'id: again\nprompt: Try again.\n' });
  await run(world, TASKS, `case $SLIPWAY_TASK in [123]) exit 1;; esac; ${AGENT}`);
  world.env.EDITOR = 'true';
  expect(await world.slipway('edit')).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/--continue --id tasks/),
  });

  const edits = ['retry 1 --as as.yaml', 'drop 2', 'attest 3', 'add extra More', 'resume'];
  for (const edit of edits) expect([edit, await world.slipway(...edit.split(' '))]).toMatchObject([edit, { code: 0 }]);
  expect(world.show('slipway/tasks', TASKS)).toBe(file(done));
});

test('`--watch` applies a save, and refuses one of another format', async () => {
  const world = makeWorld({ [TASKS]: tagged(task('bad')) });
  const watched = world.start(
    'run',
    TASKS,
    '--watch',
    '--agent-command',
    `[ $SLIPWAY_TASK != bad ] || exit 1; ${AGENT}`,
  );
  await watched.prints(/bad.*fail/);
  world.write({ [TASKS]: '- [ ] T1 A box\n' });
  await watched.prints(/is of the format taskmaster/);
  world.write({ [TASKS]: tagged(task('bad', { status: 'cancelled' }), task(2)) });
  expect((await watched.ended).code).toBe(0);
  expect(world.show('slipway/tasks', TASKS)).toBe(tagged(task('bad', { status: 'cancelled' }), done(2)));
});
