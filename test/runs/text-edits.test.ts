import { existsSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startPuppets } from '../support/puppets.ts';
import { byTask, makeWorld, writeFiles } from '../support/world.ts';

const list = (...boxes) => boxes.map((box) => `- ${box.startsWith('[') ? '' : '[ ] '}${box}\n`).join('');
const WRITES_A_FILE = 'cat > "$SLIPWAY_TASK.txt"';

/** Makes the editor one that saves `text`, and keeps what it was shown. */
function typing(world, text) {
  writeFiles(world.root, { typed: text, 'editor.sh': `cp "$1" ${world.root}/shown; cp ${world.root}/typed "$1"` });
  world.env.EDITOR = `sh ${world.root}/editor.sh`;
  return () => readFileSync(join(world.root, 'shown'), 'utf8');
}

test('saves of a watched list add, drop, reword and attest, while a batch is in flight', async () => {
  const puppets = await startPuppets();
  const first = list('Parse the input', 'Store the rows', 'Print a report', 'Draw a chart', 'Write the manual');
  const world = makeWorld({ 'tasks.md': first });
  const run = world.start(
    'run',
    'tasks.md',
    '--watch',
    '--json',
    '--agent-command',
    puppets.agent,
    '--check',
    `test ! -e parse || test -e store || test -e licence || ${puppets.check}`,
  );
  const parse = await puppets.next('unnamed-1');

  world.write({ 'tasks.md': '' });
  await run.prints(/this file is empty/);
  world.write({ 'tasks.md': list('Parse the input') });
  await run.prints(/would drop 4 of the 5/);
  world.write({ 'tasks.md': first.slice(0, first.indexOf(' a chart')) });
  await run.prints(/breaks off/);

  await parse.finish({ parse: '' });
  const check = await puppets.next('check');
  const second = list(
    'Add a licence',
    'Parse the input',
    'Store the rows in SQLite',
    '[x] Print a report',
    'Write the manual',
  );
  world.write({ 'tasks.md~': second });
  renameSync(join(world.repo, 'tasks.md~'), join(world.repo, 'tasks.md'));
  const licence = await puppets.next('unnamed-6');
  expect(licence.prompt).toMatch(/Do task unnamed-6.*Add a licence/s);
  await check.finish();
  await (await puppets.next('check')).finish();
  await licence.finish({ licence: '' });

  const store = await puppets.next('unnamed-2');
  expect(store.prompt).toContain('in SQLite');
  expect(store.read('tasks.md')).toBe(second.replace(/\[ \](?= Add| Parse)/g, '[x]'));
  const third = second.replace('SQLite', 'Postgres');
  world.write({ 'tasks.md': third });
  const again = await puppets.next('unnamed-2');
  expect(again.prompt).toContain('in Postgres');
  await again.finish({ store: '' });
  await (await puppets.next('unnamed-5')).finish({ manual: '' });

  const { code, json } = await run.ended;
  expect(code).toBe(0);
  expect(puppets.names().filter((name) => name !== 'check')).toEqual([1, 6, 2, 2, 5].map((at) => `unnamed-${at}`));
  expect(byTask(json)['unnamed-3']).toBe('done');
  const ticked = third.replaceAll('[ ]', '[x]');
  expect(world.show('slipway/tasks', 'tasks.md')).toBe(ticked);

  world.write({ 'tasks.md': `${third}- [ ] One more\n` });
  expect((await world.slipway('accept')).code).toBe(0);
  expect(world.git('show', 'HEAD:tasks.md')).toBe(ticked.trimEnd());
  expect(world.read('tasks.md')).toBe(`${ticked}- [ ] One more\n`);
});

test('a finished list goes on after renumbering, and edits in the editor and in the file both last', async () => {
  const crlf = (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`;
  const world = makeWorld({ 'tasks.md': crlf(`## One\n${list('T1 Parse', 'T2 Store')}## Two\n${list('T3 Print')}`) });
  await world.slipway('run', 'tasks.md', '--check', 'true', '--agent-command', WRITES_A_FILE);

  const ticked = crlf(`## One\n${list('[x] T1 Parse', '[x] T2 Store')}## Two\n${list('[x] T3 Print')}`);
  const shown = typing(world, `${ticked}- [ ] T9 Publish\r\n`);
  const dry = await world.slipway('edit', '--dry-run', '--json');
  expect(shown()).toBe(ticked);
  expect(dry.json).toMatchObject({ state: 'dry run', changes: [expect.stringContaining('T9')] });
  expect((await world.slipway('edit')).stdout).toContain('slipway resume tasks');

  world.write({ 'tasks.md': crlf(`## One\n${list('T1 Parse', 'T2 Check', 'T3 Store')}## Two\n${list('T4 Print')}`) });
  const { code, json, stderr } = await world.slipway('run', 'tasks.md', '--continue', '--json');
  expect(code).toBe(0);
  expect(stderr).toContain('T2 is T2_2');
  expect(byTask(json, 'attempts')).toEqual({ T1: 1, T2_2: 1, T2: 1, T3: 1, T9: 1 });
  expect(world.show('slipway/tasks', 'T2_2.txt')).toContain('T2 Check');
  const all = crlf(
    `## One\n${list('T1 Parse', 'T2 Check', 'T3 Store')}## Two\n${list('T4 Print', 'T9 Publish')}`,
  ).replaceAll('[ ]', '[x]');
  expect(world.show('slipway/tasks', 'tasks.md')).toBe(all);

  world.write({ 'tasks.md': world.read('tasks.md').replace('Parse', 'Parse it twice') });
  expect((await world.slipway('run', 'tasks.md', '--continue')).stderr).toContain('T1 is T1_2');
  expect(world.show('slipway/tasks', 'T1_2.txt')).toContain('Parse it twice');

  // Nothing lands after this one.
  world.write({ 'tasks.md': world.read('tasks.md').replace('## One', '## First') });
  await world.slipway('run', 'tasks.md', '--continue');
  const last = all.replace('Parse', 'Parse it twice').replace('## One', '## First');
  expect(world.show('slipway/tasks', 'tasks.md')).toBe(last);
  await world.slipway('accept');
  expect(world.read('tasks.md')).toBe(last);
  expect(world.git('status', '--porcelain')).toBe('');
});

test('a plan file is mended in the editor and by running it again, and neither undoes the other', async () => {
  const plan = (tasks, head = '') => `${head}tasks:\n${tasks.map((task) => `  ${task}\n`).join('')}`;
  const [a, b, c] = [
    'a: { run: echo a >> log }',
    'b: { run: "false", needs: a }',
    'c: { run: echo c >> log, needs: b }',
  ];
  const world = makeWorld({ 'plan.yaml': plan([a, b, c]) }, { git: false });
  expect((await world.slipway('run', 'plan.yaml')).code).toBe(1);

  const faulty = plan([a, b, c, 'd: { run: echo d >> log, needs: nobody }']);
  typing(world, faulty);
  const refused = await world.slipway('edit');
  const [, draft] = /kept in (.*)/.exec(refused.stderr);
  expect(refused.code).toBe(2);
  expect(refused.stderr).toContain(`${draft}:5:`);
  expect(readFileSync(draft, 'utf8')).toBe(faulty);
  typing(world, plan([a, b, c.replace('echo c', 'echo C'), 'd: { run: echo d >> log, needs: c }']));
  expect((await world.slipway('edit', '--json')).json).toMatchObject({ state: 'applied', notes: [] });

  const changed = [
    a.replace('echo a', 'echo A'),
    b.replace('"false"', 'echo b >> log'),
    c.replace('needs: b', 'needs: e'),
  ];
  world.write({ 'plan.yaml': plan([...changed, 'e: { run: echo e >> log, needs: b }'], 'jobs: 2\n') });
  const { code, stderr } = await world.slipway('run', 'plan.yaml', '--continue');
  expect(stderr).toMatch(/`jobs` is not applied.*a is finished/s);
  expect(code).toBe(0);
  expect(world.read('log')).toBe('a\nb\ne\nC\nd\n');

  world.write({ 'plan.yaml': plan(['z: { run: touch z }']) });
  const fresh = await world.slipway('run', 'plan.yaml');
  expect(fresh.stderr).toMatch(/--continue --id plan`.*Run plan-2/s);
  expect(existsSync(join(world.repo, 'z'))).toBe(true);
});

test('a watched run that has failed waits for the save that mends it', async () => {
  const world = makeWorld({ 'plan.yaml': 'tasks:\n  a: { run: "false" }\n' }, { git: false });
  const run = world.start('run', 'plan.yaml', '--watch');
  await run.prints(/Nothing more can run/);
  world.write({ 'plan.yaml': 'tasks:\n  a: { run: "true" }\n' });
  expect((await run.ended).code).toBe(0);
});

test('a watched run does not end while its last save stands refused', async () => {
  const puppets = await startPuppets();
  const world = makeWorld({ 'tasks.md': list('T1 Parse') });
  const run = world.start('run', 'tasks.md', '--watch', '--agent-command', puppets.agent, '--check', 'true');
  const parse = await puppets.next('T1');
  world.write({ 'tasks.md': '' });
  await run.prints(/was not applied/);
  await parse.finish({ parse: '' });
  await run.prints(/Nothing more can run/);
  world.write({ 'tasks.md': list('T1 Parse', 'T2 Store') });
  await (await puppets.next('T2')).finish({ store: '' });
  expect((await run.ended).code).toBe(0);
});

test('a list that is edited after a crash keeps its containers, checkpoints and replaced tasks right', async () => {
  const puppets = await startPuppets();
  const text = (first, second) => `## One\n- [ ] 1. Model\n${first.replace(/^-/gm, '  -')}## Two\n${second}`;
  const world = makeWorld({ 'tasks.md': text(list('1.1 Table', '1.2 Index'), list('2. Serve', '3. Ship')) });
  const check = `test ! -e table || test -e view || ${puppets.check}`;
  const run = world.start('run', 'tasks.md', '--agent-command', puppets.agent, '--check', check);
  await (await puppets.next('1.1')).finish({ table: '' });
  const checking = await puppets.next('check');
  await run.signal('SIGKILL');

  const edited = `Intro\n\n${text(list('1.1 Table', '1.3 View'), `${list('2. Serve', '3. Ship')}  - [ ] 3.1 Tag\n`)}`;
  world.write({ 'tasks.md': edited });
  const resumed = world.start('resume', '--watch', '--json');
  await resumed.prints(/Resuming/);
  await checking.finish();
  await (await puppets.next('check')).finish();
  await (await puppets.next('1.3')).finish({ view: '' });
  await (await puppets.next('2')).finish({}, '', 1);
  writeFiles(world.root, { 'node.yaml': 'id: again\nprompt: Serve it' });
  expect((await world.slipway('retry', '2', '--as', join(world.root, 'node.yaml'))).code).toBe(0);
  await (await puppets.next('again')).finish({ serve: '' });
  await (await puppets.next('3.1')).finish({ tag: '' });
  expect((await resumed.ended).code).toBe(0);
  expect(puppets.names().filter((name) => name === '1.1' || name === '1.2' || name === '3')).toEqual(['1.1']);
  expect(world.show('slipway/tasks', 'tasks.md')).toBe(edited.replaceAll('[ ]', '[x]'));
});

test.each([
  ['question', (id, words) => `${id}: { ask: ${words} }`],
  ['approval', (id, words) => `${id}: { value: yes, approval: ${words} }`],
])('a reworded %s that waits says that the old one stands, and another id asks anew', async (_, task) => {
  const world = makeWorld({ 'plan.yaml': `tasks:\n  ${task('go', 'Old?')}\n` });
  const questions = async () => (await world.slipway('inbox', '--json')).json.map(({ text }) => text);
  await world.slipway('run', 'plan.yaml');

  typing(world, `tasks:\n  ${task('go', 'New?')}\n`);
  expect((await world.slipway('edit')).stdout).toMatch(/go has asked already.*another id/);
  expect(await questions()).toEqual(['Old?']);

  typing(world, `tasks:\n  ${task('again', 'New?')}\n`);
  await world.slipway('edit');
  await world.slipway('resume');
  expect(await questions()).toEqual(['New?']);
});
