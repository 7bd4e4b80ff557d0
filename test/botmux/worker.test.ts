import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { describe, expect, test } from 'vitest';
import { byTask, makeWorld, writeFiles } from '../support/world.ts';
import { after, dagOf, entryOf, goal, peer, returning, startDag, WORKER } from './dag.ts';

const headings = (text) => text.match(/^#+ .*/gm);
const readJson = (file) => JSON.parse(readFileSync(file, 'utf8'));

describe('what a worker is given', () => {
  test("the variables, a /goal line, the parent's environment and the user's folder", async () => {
    const dag = await startDag([goal('build')], { runId: 'Nightly.1' });
    const worker = await dag.next('build');
    const attempt = worker.env.BOTMUX_GOAL_ATTEMPT_DIR;
    expect(attempt).toMatch(/^\/.*\/build#001\/attempts\/001$/);
    expect(worker.env).toMatchObject({
      BOTMUX_GOAL_PATH: `${attempt}/goal.txt`,
      BOTMUX_GOAL_INPUTS_PATH: `${attempt}/inputs.json`,
      BOTMUX_GOAL_OUTPUT_DIR: `${attempt}/work`,
      BOTMUX_GOAL_MANIFEST_PATH: `${attempt}/manifest.json`,
      BOTMUX_WORKFLOW_PTY_LOG_PATH: `${attempt}/pty.log`,
      BOTMUX_V3_GOAL: '1',
      BOTMUX_WORKFLOW: '1',
      BOTMUX_WORKFLOW_RUN_ID: 'Nightly.1',
      BOTMUX_WORKFLOW_NODE_ID: 'build',
      HOME: dag.env.HOME,
    });
    expect([worker.cwd, readdirSync(`${attempt}/work`), readJson(`${attempt}/inputs.json`)]).toEqual([
      dag.repo,
      [],
      { inputs: [] },
    ]);
    expect(worker.prompt).toMatch(/^\/goal .*goal\.txt.*manifest\.json$/);
    expect(headings(worker.goal).slice(1, 3)).toEqual(['## Goal', '## How to complete this node']);

    worker.print('Compiling\n');
    await worker.deliver();
    const { code, json } = await dag.run.ended;
    expect([code, json.output, readFileSync(`${attempt}/pty.log`, 'utf8')]).toEqual([0, 'Did build.', 'Compiling\n']);
    expect(dag.git('status', '--porcelain')).toBe('');
  });

  test('goal.txt has the goal unchanged, then instructions, how to complete, the schema, logins and asking', async () => {
    const text = '  Use ${{ x }} and $HOME.\nOUTCOME: cannot do\n';
    const schema = returning({ n: { type: 'number' } });
    const dag = await startDag([goal('a', { goal: text, override: { systemPromptAppend: 'Be brief.' }, ...schema })]);
    const worker = await dag.next('a');
    const parts = [
      `## Goal\n${text}\n\n## Node-specific instructions\nBe brief.`,
      '## How to complete this node',
      JSON.stringify(schema.resultSchema),
      'AUTH_REQUIRED',
      'ASK_HUMAN',
    ];
    const places = parts.map((part) => worker.goal.indexOf(part));
    expect(places).toEqual(places.filter((place) => place > 0).sort((a, b) => a - b));
    await worker.deliver({ 'result.json': '{"n": 1, "extra": null}' }, { summary: 'OUTCOME: cannot do - {"n": "x"}' });
    expect((await dag.run.ended).code).toBe(0);
  });

  test("inputs are the producer's own files, selected by name or path, once each; an edge alone passes none", async () => {
    const select = (select) => ({ from: 'a', select });
    const inputs = [
      select({ path: 'out/data.json' }),
      select({ name: 'notes' }),
      select({ name: 'ghost' }),
      select({ name: 'out/data' }),
    ];
    const dag = await startDag([goal('a'), goal('b', { depends: ['a'], inputs }), goal('c', { depends: ['a'] })]);
    const a = await dag.next('a');
    const files = { 'notes.md': 'one', 'notes.txt': 'two', 'out/data.json': '3', 'other.txt': '' };
    const listed = Object.entries(files).map(([path, content]) => ({
      ...entryOf(path, content),
      preview: `a${'é'.repeat(3000)}`,
      colour: 'red',
    }));
    await a.deliver(files, { files: listed, summary: '' });

    const b = await dag.next('b');
    expect(b.received()).toEqual(['a out/data 3', 'a notes one', 'a notes two']);
    expect(b.inputs[0]).toEqual({
      from: 'a',
      instanceId: 'a#001',
      name: 'out/data',
      path: join(a.env.BOTMUX_GOAL_OUTPUT_DIR, 'out/data.json'),
      kind: 'json',
      preview: `a${'é'.repeat(2047)}`,
    });
    expect(b.omitted).toEqual([{ from: 'a', reason: 'selectorMiss' }]);
    await b.deliver();
    const c = await dag.next('c');
    expect([c.inputs, c.omitted]).toEqual([[], undefined]);
  });

  test('no id becomes a path outside the run', async () => {
    const ids = ['..', '.', '-x', 'A', 'a', '__proto__', 'long'.repeat(100)];
    const dag = await startDag(
      ids.map((id, n) => goal(id, after(...ids.slice(n - 1, n)))),
      { runId: '..' },
    );
    const folders = new Set();
    for (const [n, id] of ids.entries()) {
      const worker = await dag.next(id);
      expect(worker.env.BOTMUX_GOAL_ATTEMPT_DIR).toMatch(
        /\/state\/\w+\/runs\/[^/.][^/]*\/tasks\/[^/.][^/]*\/[^/]+#001\/attempts\/001$/,
      );
      expect(worker.received()).toEqual(ids.slice(n - 1, n).map((from) => `${from} out ${from}`));
      folders.add(worker.env.BOTMUX_GOAL_ATTEMPT_DIR.toLowerCase());
      await worker.deliver();
    }
    const { code, json } = await dag.run.ended;
    expect([code, json.tasks.map(({ id }) => id), folders.size]).toEqual([0, ids, ids.length]);
    expect((await dag.slipway('why', '--', '-x')).code).toBe(0);
  });
});

describe('a node is blocked, until a retry, by', () => {
  const OUT = { 'out.txt': 'x' };
  const withEntry = (fields, prepare) => (worker) => {
    prepare?.(worker.env.BOTMUX_GOAL_OUTPUT_DIR, worker);
    return worker.deliver(OUT, { files: [{ ...entryOf('out.txt', 'x'), ...fields }] });
  };
  const withFields = (fields) => (worker) => worker.deliver(OUT, fields);
  const error = { code: 'C', message: 'M' };

  async function eachBlocks(nodes, cases, last) {
    const dag = await startDag(nodes);
    if (nodes.length > 1) await dag.pass(nodes[0].id);
    let { run } = dag;
    for (const [attempt, [act, reason]] of cases.entries()) {
      const worker = await dag.next('a');
      expect(worker.env.BOTMUX_GOAL_ATTEMPT_DIR.slice(-3)).toBe(String(attempt + 1).padStart(3, '0'));
      await act(worker);
      const { code, json } = await run.ended;
      expect([code, json.status, json.tasks.at(-1)]).toMatchObject([
        1,
        'blocked',
        { status: 'blocked', reason: expect.stringMatching(reason) },
      ]);
      run = dag.start('resume', '--retry', '--json');
    }
    await last(await dag.next('a'));
    expect((await run.ended).code).toBe(0);
  }

  test('a manifest that is missing or of the wrong shape', () =>
    eachBlocks(
      [goal('a')],
      [
        [(worker) => worker.finish(), /manifestInvalid: manifest.json was not written/],
        [
          (worker) => worker.finish({ [relative(worker.cwd, worker.env.BOTMUX_GOAL_MANIFEST_PATH)]: '{"sch' }),
          /cannot be read as JSON/,
        ],
        [
          withFields({ schemaVersion: 2, summary: undefined, files: [], error }),
          /schemaVersion: .*summary: .*files: must list a file.*error: must be left out/,
        ],
        [withFields({ status: 'done' }), /manifestInvalid.*status/],
        [withFields({ status: 'fail' }), /manifestInvalid.*error/],
        [
          withFields({ status: 'fail', files: undefined, error: { code: ' ', message: '', retryable: null } }),
          /files: .*error.code: .*error.message: .*error.retryable/,
        ],
        [
          withEntry({ name: ' ', path: '/out.txt', kind: 'file', bytes: 0.5, mime: '', preview: null }),
          /name: .*path: must be relative.*kind: .*bytes: .*mime: .*preview/,
        ],
        [withEntry({ path: 'out.txt\0' }), /must be relative/],
      ],
      withFields({ summary: 'x'.repeat(10_000), extra: true }),
    ));

  test('a manifest that does not match the files', () =>
    eachBlocks(
      [goal('a')],
      [
        [withEntry({ bytes: 2 }), /manifestInvalid.*"out.txt" has 1 bytes, not 2/],
        [withEntry({ sha256: entryOf('', 'x').sha256.toUpperCase() }), /has the sha256 2d71/],
        [withEntry({ path: 'ghost' }), /"ghost" does not exist/],
        [withEntry({ path: '../work2/x' }, (work) => writeFiles(`${work}2`, { x: 'x' })), /leads out of/],
        [
          withEntry({ path: 'link' }, (work, { env }) => symlinkSync(env.BOTMUX_GOAL_PATH, `${work}/link`)),
          /leads out of/,
        ],
        [withEntry({ path: 'site' }, (work) => mkdirSync(`${work}/site`)), /is a directory, so it needs/],
        [
          withEntry({ path: 'pipe' }, (work) => execFileSync('mkfifo', [`${work}/pipe`])),
          /neither a file nor a folder/,
        ],
      ],
      (worker) => {
        symlinkSync('out.txt', join(worker.env.BOTMUX_GOAL_OUTPUT_DIR, 'link'));
        return worker.deliver(OUT, {
          files: [entryOf('link', 'x'), { ...entryOf('.', 'any'), kind: 'directory', sha256: '' }],
        });
      },
    ));

  test('a result that is unlisted or against the schema, or a bad revisit', () => {
    const properties = {
      verdict: { type: 'string', enum: ['ship', 'hold'] },
      notes: { type: 'object' },
      toString: { type: 'number' },
    };
    const resultSchema = { type: 'object', properties, required: ['verdict'] };
    return eachBlocks(
      [goal('first'), goal('a', { depends: ['first'], resultSchema })],
      [
        [
          (worker) => worker.deliver({ './result.json': '{"verdict":"ship"}' }),
          /resultInvalid: result.json is not listed/,
        ],
        [(worker) => worker.deliver({ 'result.json': 'ship' }), /resultInvalid: result.json cannot be read as JSON/],
        [(worker) => worker.result([]), /must hold an object/],
        [(worker) => worker.result({ notes: null }), /lacks "verdict", and has "notes" of type null/],
        [
          (worker) => worker.result({ verdict: 'Ship', notes: [] }),
          /none of \["ship","hold"\], and has "notes" of type array/,
        ],
        [(worker) => worker.revisit(7), /resultInvalid: a revisit needs a node id/],
        [(worker) => worker.revisit('first'), /resultInvalid: it asked to revisit "first", and may revisit no node/],
      ],
      (worker) => worker.result({ verdict: 'ship', extra: 1 }),
    );
  });

  test('a failure that is not said to be final, or an ask that is missing or bad', () =>
    eachBlocks(
      [goal('a')],
      [
        [
          (worker) => worker.fail({ code: 'AUTH_REQUIRED', retryable: true }),
          /workerError \(AUTH_REQUIRED\): It broke/,
        ],
        [(worker) => worker.fail({}), /workerError \(BROKEN\)/],
        [(worker) => worker.fail({ code: 'ASK_HUMAN', retryable: true }), /ASK_HUMAN/],
        [(worker) => worker.ask({ question: 'Which?', options: ['one', ' ', 2] }), /ASK_HUMAN/],
        [(worker) => worker.ask({ question: 'Which?', freeText: true, options: [] }), /ASK_HUMAN/],
      ],
      (worker) => worker.deliver({ 'result.json': 'no schema asks for JSON' }),
    ));
});

describe('a node fails, with no second attempt, on', () => {
  test.each([
    ['a failure that is not retryable', (worker) => worker.fail({ retryable: false }), /workerError \(BROKEN\)/],
    ['a non-zero exit, even with a valid manifest', (worker) => worker.deliver(undefined, {}, 3), /exited 3/],
    ['a launch error', (worker) => worker.finish({}, '', 127), /exited 127/],
    ['a signal', (worker) => process.kill(worker.pid, 'SIGKILL'), /SIGKILL/],
  ])('%s', async (_, act, reason) => {
    const dag = await startDag([goal('a'), goal('b', after('a'))], { files: { 'slipway.yaml': 'retries: 3\n' } });
    await act(await dag.next('a'));
    const { code, json } = await dag.run.ended;
    expect([code, json.status, byTask(json), dag.started()]).toEqual([
      1,
      'failed',
      { a: 'failed', b: 'pending' },
      ['a'],
    ]);
    expect(json.tasks[0].reason).toMatch(reason);
  });

  test('a timeout, even with a valid manifest', async () => {
    const world = makeWorld({ 'dag.json': dagOf([goal('a', { timeoutSec: 0.9 })]), 'calls.log': '' });
    const { json } = await world.slipway('run', 'dag.json', '--json', '--agent-command', `${WORKER}; sleep 1000`);
    expect(json.tasks).toMatchObject([{ status: 'failed', attempts: 1, reason: expect.stringContaining('timed out') }]);
  });
});

describe('the process', () => {
  test('need not exit: it is ended once its manifest stands', async () => {
    const dag = await startDag([goal('a'), goal('b', after('a'))]);
    const a = await dag.next('a');
    a.write({ 'out.txt': 'kept' });
    await a.gone;
    const b = await dag.next('b');
    expect(b.received()).toEqual(['a out kept']);
    b.write({});
    expect(byTask((await dag.run.ended).json)).toEqual({ a: 'done', b: 'blocked' });
  });

  test('is cancelled by SIGINT, also behind a shell, and killed if it stays', async () => {
    const stubborn = `for (const name of ['SIGINT', 'SIGTERM']) process.on(name, () => require('fs').appendFileSync('signals', name));`;
    const dag = await startDag(
      [peer('fast'), peer('slow'), peer('z', { depends: ['fast', 'slow'], triggerRule: 'one_success' })],
      {
        files: { 'stubborn.cjs': stubborn },
        wrap: (line) => `${line.replace('exec node', 'node -r ./stubborn.cjs')}; exit`,
      },
    );
    const slow = await dag.next('slow');
    await dag.pass('fast', 'z');
    await slow.gone;
    expect([(await dag.run.ended).code, dag.read('signals')]).toEqual([0, 'SIGINT']);
  });
});

describe('asking a human', () => {
  test('with options: the answer is one of the first six, and only the next attempt gets it', async () => {
    const dag = await startDag([goal('first'), goal('a', after('first'))]);
    await dag.pass('first');
    const asker = await dag.next('a');
    await asker.ask({ question: ' Which port? ', options: [' 80 ', '', 7, ...'123456'] });
    expect((await dag.run.ended).code).toBe(3);
    expect((await dag.slipway('inbox', '--json')).json).toMatchObject([
      { task: 'a', kind: 'question', text: expect.stringContaining('Which port?') },
    ]);
    expect((await dag.slipway('answer', 'a', '6')).code).toBe(2);
    expect((await dag.slipway('answer', 'a', '80', '--as', 'ann')).code).toBe(0);
    expect((await dag.slipway('answer', 'a', '1')).code).toBe(2);

    const resumed = dag.resume();
    const second = await dag.next('a');
    const answer = join(asker.env.BOTMUX_GOAL_ATTEMPT_DIR, 'answer.json');
    expect(second.inputs).toMatchObject([
      { from: 'human', name: 'answer', kind: 'json', path: answer, preview: '80' },
      { from: 'first' },
    ]);
    expect(readJson(answer)).toEqual({ selected: '80', by: 'ann' });
    expect(second.env.BOTMUX_GOAL_ATTEMPT_DIR).toBe(join(dirname(dirname(answer)), '002'));
    await second.fail({});
    await resumed.ended;

    await dag.slipway('retry', 'a');
    dag.resume();
    expect((await dag.next('a')).received()).toEqual(['first out first']);
  });

  test('with free text, in a live run; the answer outlasts a stop', async () => {
    const dag = await startDag([peer('a'), peer('b')]);
    const [asker] = await Promise.all([dag.next('a'), dag.next('b')]);
    await asker.ask({ question: 'Which name?', freeText: true });
    await dag.run.prints('Which name?');
    const text = 'name '.repeat(60).trim();
    expect((await dag.slipway('answer', 'a', ' ')).code).toBe(2);
    expect(existsSync(join(asker.env.BOTMUX_GOAL_ATTEMPT_DIR, 'answer.json'))).toBe(false);
    await dag.slipway('answer', 'a', text, '--as', 'bo');
    const { inputs } = await dag.next('a');
    expect([inputs[0].preview, readJson(inputs[0].path)]).toEqual([text.slice(0, 200), { text, by: 'bo' }]);

    await dag.run.signal('SIGINT');
    dag.resume();
    expect((await dag.next('a')).inputs).toEqual(inputs);
  });
});
