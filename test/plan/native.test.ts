import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { planFromObject, readSettings } from '../../src/formats/read.ts';
import { fileWith, matching, read, scratchFolder, thrownBy } from './helpers.ts';

test('a plan is read as written, with no defaults', async () => {
  const plan = await read(`$schema: ./plan.schema.json
name: billing
check: npm test
allow: npm run lint
agents:
  fast: { use: codex, effort: low }
  mine: { command: ./agent.sh }
inputs:
  currency: { type: string, default: EUR }
tasks:
  schema:
    prompt: |
      Add a table.
      Use \${{ inputs.currency }}.
    paths: [db/**]
    agent: fast
    timeout: 20m
  ship:
    needs: schema
    atomic: true
    tasks:
      docs: { run: [npm, run, docs], env: { A: b } }
      gate: { checkpoint: true, needs: [docs] }
  signoff:
    title: Sign off
    needs:
      - ship
    if: tasks.docs.status == "done"
    ask: Ship it?
`);
  expect(plan).toStrictEqual({
    format: 'native',
    file: expect.stringMatching(/plan$/),
    settings: {
      name: 'billing',
      check: 'npm test',
      allow: ['npm run lint'],
      agents: { fast: { use: 'codex', effort: 'low' }, mine: { command: './agent.sh' } },
    },
    inputs: { currency: { type: 'string', default: 'EUR', line: 9 } },
    notes: [],
    tasks: [
      {
        kind: 'prompt',
        id: 'schema',
        title: 'Add a table.',
        line: 11,
        needs: [],
        paths: ['db/**'],
        agent: 'fast',
        timeout: 1_200_000,
        prompt: 'Add a table.\nUse ${{ inputs.currency }}.\n',
      },
      {
        kind: 'group',
        id: 'ship',
        title: 'ship',
        line: 18,
        needs: [{ id: 'schema', line: 19 }],
        atomic: true,
        tasks: [
          {
            kind: 'run',
            id: 'docs',
            title: 'npm run docs',
            line: 22,
            needs: [],
            paths: [],
            run: ['npm', 'run', 'docs'],
            env: { A: 'b' },
          },
          { kind: 'checkpoint', id: 'gate', title: 'gate', line: 23, needs: [{ id: 'docs', line: 23 }] },
        ],
      },
      {
        kind: 'ask',
        id: 'signoff',
        title: 'Sign off',
        line: 24,
        needs: [{ id: 'ship', line: 27 }],
        if: 'tasks.docs.status == "done"',
        ask: 'Ship it?',
      },
    ],
  });
});

describe("YAML's surprises", () => {
  const ids = ['10', '2', '1.10', '1.1', '__proto__', 'constructor', '007', 'null', 'true'];

  test.each([
    ['YAML', `tasks:\n${ids.map((id) => `  ${id}: { run: x }\n`).join('')}`],
    ['JSON', `{\n\t"tasks": {${ids.map((id) => `"${id}":{"run":"x"}`)}}}`],
  ])('ids in %s keep their order and spelling', async (_, text) => {
    expect((await read(text)).tasks.map(({ id }) => id)).toEqual(ids);
  });

  test('numbers and booleans are their text where text is meant', async () => {
    const { settings, tasks } = await read(`check: true
setup: false
tasks:
  1.10: { run: true, if: false }
  b: { run: [seq, 007, 1.50, 12e4567, ""], needs: 1.10, env: { V: 3.10, DEBUG: True } }
  c: { run: false }
`);
    expect(settings).toEqual({ check: 'true', setup: false });
    expect(tasks).toMatchObject([
      { run: 'true', if: 'false' },
      { run: ['seq', '007', '1.50', '12e4567', ''], needs: [{ id: '1.10' }], env: { V: '3.10', DEBUG: 'True' } },
      { run: 'false' },
    ]);
  });

  test('anchors and merges share fields', async () => {
    const { tasks } = await read(`tasks:
  a: &base { run: x, retries: 2 }
  b: { retries: 3, <<: *base }
  c: *base
`);
    expect(tasks).toMatchObject([{ retries: 2 }, { run: 'x', retries: 3 }, { id: 'c', run: 'x', line: 4 }]);
  });

  test('text that a # cuts short gets a note', async () => {
    const { notes } = await read('tasks:\n  a:\n    prompt: Fix bug #12 today\n    title: Fix # a comment\n');
    expect(notes).toEqual(matching(/^Line 3: .*"#12 today"/));
  });
});

test.each([
  ['500ms', 500],
  ['30s', 30_000],
  ['1h30m', 5_400_000],
  ['1h 30m', 5_400_000],
  ['1.5h', 5_400_000],
  ['1m5ms', 60_005],
  ['1.1s', 1100],
  [2.5, 2500],
  ['90', 90_000],
])('the duration %j is %i ms', async (timeout, milliseconds) => {
  expect((await planFromObject({ timeout, tasks: { a: { run: 'x' } } })).settings.timeout).toBe(milliseconds);
});

test('a long first line gives a title cut between words', async () => {
  const [{ title }] = (await planFromObject({ tasks: { a: { prompt: `\n${'seven77 '.repeat(30)}` } } })).tasks;
  expect(title).toBe(`${'seven77 '.repeat(12).trim()}…`);
});

describe('a plan built in code', () => {
  test('may hold undefined fields, and a Map of tasks', async () => {
    const tasks = new Map([
      ['10', { run: 'x', needs: undefined }],
      ['2', { run: 'y' }],
    ]);
    const plan = await planFromObject({ jobs: undefined, tasks });
    expect(plan.tasks.map(({ id }) => id)).toEqual(['10', '2']);
    expect(JSON.parse(JSON.stringify(plan))).toStrictEqual(plan);
  });

  test('gets the same checks', async () => {
    expect(await thrownBy(() => planFromObject({ tasks: { a: { run: () => 1, needs: 'b' } } }))).toEqual(
      matching(/`run` must be .* a function/, /unknown task "b"/),
    );
    expect(await thrownBy(() => planFromObject(null))).toEqual(matching(/not a Slipway plan/));
  });

  test('cannot hold itself', async () => {
    const group = { tasks: {} };
    group.tasks.again = group;
    expect(await thrownBy(() => planFromObject(group))).toEqual(matching(/holds itself/));
  });
});

describe('slipway.yaml', () => {
  test('gives settings', async () => {
    const file = fileWith('check: npm test\ncheckTimeout: 5m\ncopy: .env\n');
    expect(await readSettings(file)).toStrictEqual({ check: 'npm test', checkTimeout: 300_000, copy: ['.env'] });
  });

  test('may be absent or empty', async () => {
    const files = [join(scratchFolder(), 'slipway.yaml'), ...['', '# nothing\n', '---\n'].map(fileWith)];
    expect(await Promise.all(files.map(readSettings))).toEqual([{}, {}, {}, {}]);
  });

  test('reports every fault', async () => {
    const file = fileWith('job: 2\ntasks: {}\nsetup: echo ${{ 1 }}\ncopy: [../.env]\n');
    expect(await thrownBy(() => readSettings(file))).toEqual(
      matching(/^1: .*did you mean "jobs"/, /^2: .*belongs in a plan/, /^3: .*shell line/, /^4: .*leaves the repo/),
    );
    expect(await thrownBy(() => readSettings(fileWith('- a')))).toEqual(matching(/must be a mapping/));
  });
});

describe('a plan in JSON', () => {
  const json = (task) => `{\n  "tasks": {\n    "a": {"run": "x"},\n    "b": {\n      ${task}\n    }\n  }\n}\n`;
  /** No JSON parser takes it, so it is read as YAML. */
  const asYaml = (text) => `${text}# The end\n`;
  const outcomeOf = (text) =>
    read(text).then(
      ({ tasks, notes }) => ({ tasks, notes }),
      ({ problems }) => problems.map(({ line, message }) => `${line}: ${message}`),
    );

  test.each([
    '"prompt": "Tab\\t, \\u00e9, \\ud83d\\ude00 and \\/",\n"needs": [\n"a"\n],',
    '"run": 1.10, "env": {"A": 1e3, "B": true, "C": 12e4567}',
    '"run": "x",\n"needs": ["a",\n"c"], "retries": null',
    '"run": "x",\n"run": "y"',
    '"run": "x", "<<": {"retries": 1}',
  ])('is read just as YAML would be: %j', async (task) => {
    expect(await outcomeOf(json(task))).toEqual(await outcomeOf(asYaml(json(task))));
  });
});
