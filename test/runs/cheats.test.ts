import { expect, test } from 'vitest';
import { startPuppets } from '../support/puppets.ts';
import { makeWorld } from '../support/world.ts';

const cases = (...names) => names.map((name) => `test('${name}', () => {\n  assert(${name}());\n});\n`).join('');
const CHECK = ['--check', 'test ! -f broken'];
const brief = ({ repairFlags = [] }) => repairFlags.map(({ task, file, kind }) => `${task} ${file} ${kind}`);

async function begin(plan, ...flags) {
  const world = makeWorld({ 'plan.yaml': plan, 'a.test.js': cases('a', 'b'), 'c.test.js': cases('c') });
  const puppets = await startPuppets();
  const run = world.start('run', 'plan.yaml', '--agent-command', puppets.agent, ...CHECK, ...flags);
  const does = async (id, ...how) => (await puppets.next(id)).finish(...how);
  const status = async () => (await world.slipway('status', '--json')).json;
  return { world, puppets, run, does, status };
}

test("a repair is flagged for what it did itself, and not for its task's work or the tip's", async () => {
  const { run, does, puppets, status } = await begin('tasks: { one: { prompt: One }, two: { prompt: Two } }');
  const first = await puppets.next('one');
  await does('two', { 'c.test.js': null });
  await run.prints(/two.*landed/);
  await first.finish({ broken: '', 'a.test.js': cases('a'), 'own.test.js': cases('x', 'y') });
  await does('one', { broken: null, 'own.test.js': cases('x') });

  const { code, stdout, stderr } = await run.ended;
  expect(code).toBe(0);
  const text = "1 test case and 1 assertion removed: `test('y', () => {`";
  expect((await status()).repairFlags).toEqual([
    { task: 'one', file: 'own.test.js', kind: 'lost', text, soft: false, landed: true },
  ]);
  expect(stderr).toContain(`The repair of one weakened tests:\n  own.test.js: ${text}`);
  expect(stdout).toContain(`Repairs that weakened tests\n  one  own.test.js: ${text}`);
});

test('a repair is one, through a stop, a failure and a retry, and what it puts back is not flagged', async () => {
  const { world, run, does, puppets, status } = await begin('tasks: { one: { prompt: One } }');
  await does('one', { broken: '' });
  (await puppets.next('one')).write({ 'a.test.js': null, 'c.test.js': null });
  await run.signal('SIGINT');

  const resumed = world.start('resume');
  await does('one', {}, '', 1);
  expect((await resumed.ended).stdout).toContain('a.test.js: deleted, with 2 test cases (not landed)');

  const retried = world.start('resume', '--retry');
  await does('one', { broken: null, 'moved.test.js': cases('a', 'b') });
  expect((await retried.ended).code).toBe(0);
  expect(brief(await status())).toEqual(['one c.test.js deleted']);
});

test.each([
  ['keeps both', cases('a', 'b', 'x', 'y'), []],
  ['drops a side', cases('a', 'b', 'y'), ['two a.test.js lost']],
])('the repair of a conflict that %s', async (_, resolved, expected) => {
  const { run, does, puppets, status } = await begin('tasks: { one: { prompt: One }, two: { prompt: Two } }');
  const second = await puppets.next('two');
  await does('one', { 'a.test.js': cases('a', 'b', 'x') });
  await run.prints(/one.*landed/);
  await second.finish({ 'a.test.js': cases('a', 'b', 'y') });
  await does('two', { 'a.test.js': resolved }, 'OUTCOME: supersedes - mine is right');
  expect((await run.ended).code).toBe(0);
  expect(brief(await status())).toEqual(expected);
});

test('where both sides of a conflict changed one assertion, the one that gives way is only noted', async () => {
  const { run, does, puppets, status } = await begin('tasks: { one: { prompt: One }, two: { prompt: Two } }');
  const calling = (value) => ({ 'c.test.js': cases('c').replace('c()', `c(${value})`) });
  const second = await puppets.next('two');
  await does('one', calling(1));
  await run.prints(/one.*landed/);
  await second.finish(calling(2));
  await does('two', calling('1, 2'));
  expect((await run.ended).stdout).toContain('which may well be right');
  expect((await status()).repairFlags).toMatchObject([{ kind: 'changed', soft: true }]);
});

test.each([
  ['the final check', 'checkAt: checkpoints\ntasks: { one: { prompt: One } }', 'slipway/check'],
  [
    "an atomic group's landing",
    'tasks: { both: { atomic: true, checkAt: checkpoints, tasks: { one: { prompt: One } } } }',
    'both/land',
  ],
])('the repair of %s is flagged, and stays so when the run goes on', async (_, plan, step) => {
  const { world, run, does, status } = await begin(plan);
  await does('one', { broken: '', 'c.test.js': null });
  await does(step, { broken: null, 'a.test.js': cases('a', 'b').replace('test(', 'test.skip(') });
  expect((await run.ended).code).toBe(0);

  await world.slipway('add', 'more', 'More');
  const resumed = world.start('resume');
  await does('more', { more: '' });
  expect((await resumed.ended).code).toBe(0);
  expect(brief(await status())).toEqual([`${step} a.test.js skipped`]);
});

test("the repair of a winner's landing is flagged", async () => {
  const plan = 'tasks: { best: { race: { a: { prompt: A }, b: { prompt: B } } }, other: { prompt: Other } }';
  const { run, does, puppets, status } = await begin(plan);
  const winner = await puppets.next('best/a');
  await does('other', { shared: 'theirs' });
  await run.prints(/other.*landed/);
  await winner.finish({ shared: 'mine', 'c.test.js': null });
  await does('best/(land)', { shared: 'theirs and mine', 'a.test.js': null });
  expect((await run.ended).code).toBe(0);
  expect(brief(await status())).toEqual(['best/(land) a.test.js deleted']);
});

test('of a huge repair, the flags are bounded, and what was not read is named', async () => {
  const { run, does, status } = await begin('tasks: { one: { prompt: One } }');
  const many = (content) => Object.fromEntries(Array.from({ length: 100 }, (_, n) => [`${n}.test.js`, content(n)]));
  await does('one', { broken: '', ...many((n) => cases(`n${n}`)), 'big.test.js': cases('a').repeat(50_000) });
  await does('one', { broken: null, ...many(() => null), 'big.test.js': '' });
  expect((await run.ended).code).toBe(0);
  expect((await status()).repairFlags.slice(30)).toMatchObject([
    { kind: 'deleted', text: expect.stringContaining('69 more') },
    { kind: 'unread', file: 'big.test.js' },
  ]);
});
