import { expect, test } from 'vitest';
import { startPuppets } from '../support/puppets.ts';
import { byTask, makeWorld } from '../support/world.ts';

const REVIEW = 'slipway/review';
const LIST =
  '## One\n- [x] 1 Old\n- [ ] 2 Both\n  - [ ] 2.1 Parse\n  - [ ] 2.2 Print\n\n## Two\n- [ ] 3 Document the printer\n';
const listed = (reasons) => Object.entries(reasons).map(([task, reason]) => ({ task, reason }));
const found = (unverified = {}, redo = {}) => JSON.stringify({ unverified: listed(unverified), redo: listed(redo) });

/** Runs the list until its tasks are done. */
async function begin(flags = ['--review'], files = {}) {
  const world = makeWorld({ 'tasks.md': LIST, 'spec.md': 'The spec', ...files });
  const puppets = await startPuppets();
  const run = world.start('run', 'tasks.md', '--agent-command', puppets.agent, '--check', 'test ! -f broken', ...flags);
  const does = async (id, ...how) => {
    const call = await puppets.next(id);
    await call.finish(...how);
    return call;
  };
  for (const id of ['2.1', '2.2', '3']) await does(id, { [id]: 'stub' }, `OUTCOME: changed - wrote ${id}`);
  const status = async () => (await world.slipway('status', '--json')).json;
  return { world, puppets, run, does, status };
}

test('the review sends tasks back alone, looks again, and lists what is unverified', async () => {
  const { world, puppets, run, does, status } = await begin();
  const first = await does(REVIEW, { stray: '' }, found({}, { 2.1: 'It parses nothing.', 3: 'It has no example.' }));
  const { commit } = (await status()).tasks.find(({ id }) => id === '2.2');
  expect(first.prompt).toContain(`### 2.2: Print\nOutcome: changed\nCommit: ${commit.slice(0, 12)}`);
  expect(first.prompt).toContain('- spec.md');
  expect(first.env.SLIPWAY_LANE).toBe('');

  const again = await does('2.1', { 2.1: 'real', broken: '' });
  expect(again.prompt).toContain('> It parses nothing.');
  expect(again.prompt).not.toContain('no example');
  await does('2.1', { broken: null });
  await does('3', { 3: 'real' });
  const second = await puppets.next(REVIEW);
  expect([second.read('2.1'), second.read('3'), second.read('stray')]).toEqual(['real', 'real', undefined]);
  expect(second.prompt).toContain('after this complaint:\n> It parses nothing.');
  await second.finish({}, found({ 2.2: 'No test prints.' }));

  const { code, stdout } = await run.ended;
  expect(code).toBe(0);
  expect(stdout).toContain('no test or check exercises them\n  2.2  No test prints.');
  expect(stdout).not.toContain('slipway review');
  expect(puppets.names().filter((name) => name === '2.2')).toHaveLength(1);
  expect(world.show('slipway/tasks', 'tasks.md')).toBe(LIST.replaceAll('[ ]', '[x]'));
  expect((await status()).review).toEqual({
    status: 'done',
    unverified: listed({ 2.2: 'No test prints.' }),
    redo: [],
    sentBack: [
      { task: '2.1', reason: 'It parses nothing.' },
      { task: '3', reason: 'It has no example.' },
    ],
  });
});

test('work that is sent back and merges unchecked meets the final check again', async () => {
  const { world, run, does } = await begin([], { 'slipway.yaml': 'review: true\ncheckAt: checkpoints' });
  await does(REVIEW, {}, found({}, { 3: 'Wrong.' }));
  await does('3', { broken: '' });
  await does('slipway/check', { broken: null, mended: '' });
  await does(REVIEW, {}, found());
  expect((await run.ended).code).toBe(0);
  expect(world.files('slipway/tasks')).toContain('mended');
});

test('with its send-backs spent, the run says what remains, and a grant sends that back', async () => {
  const { world, run, does, status } = await begin(['--review'], { 'slipway.yaml': 'sendBacks: 1' });
  await does(REVIEW, {}, found({}, { 3: 'Wrong.' }));
  await does('3', { 3: 'better' });
  await does(REVIEW, {}, found({}, { 2.2: 'A stub.' }));
  const { code, stdout } = await run.ended;
  expect(code).toBe(1);
  expect(stdout).toContain('wants them done again\n  2.2  A stub.');
  expect(stdout).toContain(`slipway grant ${REVIEW}`);
  expect(await status()).toMatchObject({ status: 'blocked', review: { redo: listed({ 2.2: 'A stub.' }) } });

  await world.slipway('grant');
  const resumed = world.start('resume');
  expect((await does('2.2', { 2.2: 'real' })).prompt).toContain('> A stub.');
  await does(REVIEW, {}, found());
  expect((await resumed.ended).code).toBe(0);
});

test('an answer that cannot be acted on is asked for again, and a reviewer that fails can be retried', async () => {
  const { world, run, does, status } = await begin();
  await does(REVIEW, {}, 'Looks fine.');
  expect((await does(REVIEW, {}, found({}, { 1: 'Old.' }))).prompt).toContain('it holds no JSON');
  expect((await does(REVIEW, {}, '', 7)).prompt).toContain('not among the ticked tasks: 1');
  expect((await run.ended).stdout).toContain(`slipway retry ${REVIEW}`);
  expect(await status()).toMatchObject({ status: 'failed', review: { status: 'failed' } });

  await world.slipway('retry', REVIEW);
  const resumed = world.start('resume');
  await does(REVIEW, {}, found());
  expect((await resumed.ended).code).toBe(0);
});

test('a review outlives a kill, and a task that is added is reviewed too', async () => {
  const { world, puppets, run, does } = await begin();
  const first = await puppets.next(REVIEW);
  await run.signal('SIGKILL');
  await first.finish({}, found({}, { 3: 'Wrong.' }));
  const resumed = world.start('resume');
  await does('3', { 3: 'real' });

  const outdated = await puppets.next(REVIEW);
  expect((await world.slipway('add', 'extra', 'Add a manual page.')).code).toBe(0);
  await outdated.gone;
  await does('extra', { extra: '' });
  expect((await does(REVIEW, {}, found())).prompt).toContain('It was asked:\n> Add a manual page.');
  expect((await resumed.ended).code).toBe(0);
});

test('a finished checklist offers a review, which can be had more than once', async () => {
  const { world, run, does } = await begin([]);
  expect((await run.ended).stdout).toMatch(/slipway review +have a fresh agent/);
  await world.slipway('clean');

  const reviewed = world.start('review', '--json');
  await does(REVIEW, {}, found({}, { 2.1: 'Wrong.' }));
  await does('2.1', { 2.1: 'real' });
  await does(REVIEW, {}, found({ 3: 'Only prose.' }));
  expect((await reviewed.ended).json).toMatchObject({ status: 'done', review: { unverified: [{ task: '3' }] } });
  expect(world.show('slipway/tasks', '2.1')).toBe('real');

  const repeated = world.start('review', '--json');
  await does(REVIEW, {}, found());
  expect((await repeated.ended).json).toMatchObject({ status: 'done', review: { unverified: [] } });
});

test("a native plan's tasks are the spec, and one in an atomic group lands again with its group", async () => {
  const world = makeWorld({
    'plan.yaml':
      'review: true\ntasks: { both: { atomic: true, tasks: { a: { prompt: Make A } } }, b: { needs: both, prompt: B } }',
  });
  world.env.ANSWER = found({}, { a: 'Wrong.' });
  world.env.CLEAN = found();
  const agent = `case $SLIPWAY_TASK$SLIPWAY_ATTEMPT in ${REVIEW}1) grep -q '> Make A' && echo "$ANSWER";; ${REVIEW}2) echo "$CLEAN";; *) echo $SLIPWAY_ATTEMPT > $SLIPWAY_TASK;; esac`;
  const { json } = await world.slipway('run', 'plan.yaml', '--json', '--agent-command', agent);
  expect(json.status).toBe('done');
  expect(byTask(json, 'attempts')).toMatchObject({ a: 2, b: 1 });
  expect(world.show('slipway/plan', 'a')).toBe('2\n');
});

test('a run in which no agent changes anything has nothing to review', async () => {
  const world = makeWorld({ 'plan.yaml': 'tasks: { a: { run: touch a } }' });
  expect((await world.slipway('run', 'plan.yaml', '--review')).code).toBe(0);
  expect(await world.slipway('review')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('nothing to review'),
  });
});
