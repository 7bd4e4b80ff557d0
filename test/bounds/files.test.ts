import { join } from 'node:path';
import { beforeEach, describe, expect, test, vi } from 'vitest';
import { readEnvelope } from '../../src/engine/edits/envelope.ts';
import { planFromObject, readPlan, readSettings, readValue } from '../../src/formats/read.ts';
import { faultsOf, fileWith, matching, read, scratchFolder, thrownBy } from '../plan/helpers.ts';
import { writeFiles } from '../support/world.ts';
import { issue, lines, task } from '../task-files/files.ts';
import { SAMPLES } from './samples.ts';

const times = (length, make) => Array.from({ length }, (_, index) => make(index));
const json = JSON.stringify;

describe.each([
  ['a plan', readPlan],
  ['slipway.yaml', readSettings],
  ['an envelope', readValue],
])('%s', (_, reader) => {
  const bomb = times(12, (n) => `a${n + 1}: &a${n + 1} [${`*a${n},`.repeat(9)}]`).join('\n');
  const long = `a: &a ${'x'.repeat(100_000)}\nb: [${'*a,'.repeat(501)}]`;

  test.each([
    ['size', 'x'.repeat(16 * 2 ** 20 + 1), /^1: .*larger than 16 MB/],
    ['depth', `name: x\ntasks: ${'['.repeat(101)}`, /^2: .*nest over 100 levels/],
    ['aliased values', `a0: &a0 [x]\n${bomb}`, /aliases expand/],
    ['aliased text', long, /^2: aliases expand/],
  ])('is refused for its %s', async (_, text, pattern) => {
    expect(await thrownBy(() => reader(fileWith(text)))).toEqual(matching(pattern));
  });
});

test.each(Object.entries(SAMPLES).filter(([, text]) => text.startsWith('{')))(
  '%s is refused for its depth',
  async (_, text) => {
    const deep = text.replace('{', `{"x": ${'['.repeat(10_000)}${']'.repeat(10_000)},`);
    expect(await faultsOf(deep)).toEqual(matching(/^1: .*nest over 100 levels/));
  },
);

test('constructs nest no deeper than values', async () => {
  const nested = (depth) => `tasks:\n  a: ${'{ forEach: [1], do: '.repeat(depth)}{ run: x }${' }'.repeat(depth)}`;
  expect(await faultsOf(nested(30))).toEqual([]);
  expect(await faultsOf(nested(100))).toEqual(matching(/^2: .*nest over 100 levels/));
});

test.each([
  ['JSON', () => `{"tasks":\n[${'1,'.repeat(2_000_000)}1]}`, /^2: the plan has over 2,000,000 values/],
  ['YAML', () => `name: x\ntasks: [${'1,'.repeat(2_500_000)}1]`, /^2: the plan has over 5,000,000 values/],
])('%s of too many values is refused', async (_, text, pattern) => {
  expect(await faultsOf(text())).toEqual(matching(pattern));
});

test('a value that code puts in many places counts in each', async () => {
  const plan = { tasks: Array(5000).fill(Array(1000).fill(1)) };
  expect(await thrownBy(() => planFromObject(plan))).toEqual(matching(/over 5,000,000 values/));
});

test.each([
  ['brackets', `tasks: {}\n${']'.repeat(2_000_000)}`],
  ['commas', `name: x\ntasks: [${','.repeat(100_000)}]`],
])('a flood of %s is one fault', async (_, text) => {
  expect(await faultsOf(text)).toEqual(matching(/^2: invalid YAML/));
});

test('reading stops after 10,000 faults', async () => {
  const faults = await faultsOf(json({ runId: 'r', nodes: Array(20_000).fill(1) }));
  expect([faults.length, faults.at(-1)]).toEqual([10_001, expect.stringMatching(/stops after 10,000 faults/)]);
});

test('an envelope holds 1,000 commands', () => {
  const envelope = (length) => ({ version: 1, commands: times(length, () => ({ op: 'cancel', id: 'a' })) });
  expect(readEnvelope(envelope(1000)).commands).toHaveLength(1000);
  expect(() => readEnvelope(envelope(1001))).toThrow(/commands: .*1000/);
});

test.each([
  ['nest too deep', 17, 1, '', /nest over 16 deep/],
  ['are used too often', 4, 10, '', /over 1000 files/],
  ['come to too much', 1, 17, `# ${'x'.repeat(1_000_000)}\n`, /or 16 MB/],
])('sub-plans that %s are refused', async (_, depth, uses, padding, pattern) => {
  const folder = scratchFolder();
  const using = (level) => `tasks:\n${times(uses, (n) => `  t${n}: { plan: ./p${level + 1} }\n`).join('')}`;
  writeFiles(folder, Object.fromEntries(times(depth, (level) => [`p${level}`, using(level)])));
  writeFiles(folder, { [`p${depth}`]: `${padding}tasks:\n  a: { run: x }\n` });
  expect(await thrownBy(() => readPlan(join(folder, 'p0')))).toEqual(matching(pattern));
});

describe("a tracker's file", () => {
  test('is refused where parts and the needs of their parent multiply', async () => {
    const parent = task(2000, { dependencies: times(1000, (n) => n + 1), subtasks: times(1000, (n) => task(n + 1)) });
    const tasks = [...times(1000, (n) => task(n + 1)), parent];
    expect(await faultsOf(json({ tasks }))).toEqual(matching(/^1: there are over 1,000,000 dependencies/));
  });

  test('is refused where parents nest 100 deep', async () => {
    const issues = times(101, (n) => issue(`b${n}`, {}, n > 0 ? { [`b${n - 1}`]: 'parent-child' } : {}));
    expect(await faultsOf(lines(...issues))).toEqual(matching(/^101: task "b100": its parents nest 100 deep/));
  });

  test('may have thousands of twins', async () => {
    const { tasks } = await read(json({ tasks: [task('1_3'), ...times(3000, () => task(1))] }));
    expect([...tasks.slice(0, 4), tasks.at(-1)].map(({ id }) => id)).toEqual(['1_3', '1', '1_2', '1_4', '1_3001']);
  });

  test('may have thousands of cycles among its finished tasks', async () => {
    const tasks = times(3000, (n) => task(n + 1, { status: 'done', dependencies: [n || 2, n + 2] }));
    expect((await read(json({ tasks }))).tasks.flatMap(({ needs }) => needs)).toEqual([]);
  });
});

describe('a flow', () => {
  let folder: string;
  beforeEach(() => {
    folder = scratchFolder();
    vi.stubEnv('TASKFLOW_AGENT_DIR', folder);
    return () => vi.unstubAllEnvs();
  });
  const phases = (prefix, length, more) => times(length, (n) => ({ id: prefix + n, task: 'x', ...more?.(n) }));
  const faults = (all) => thrownBy(() => readPlan(fileWith(json({ name: 'top', phases: all })), folder));
  const using = (use, length) => times(length, (n) => ({ id: `u${n}`, type: 'flow', use }));
  const save = (name, all, more) =>
    writeFiles(folder, { [`taskflows/${name}.json`]: json({ name, phases: all, ...more }) });

  test('is refused where gates and phases multiply', async () => {
    const all = [...phases('g', 800, () => ({ type: 'gate' })), ...phases('p', 800, () => ({ dependsOn: ['g0'] }))];
    expect(await faults(all)).toEqual(matching(/^1: the flow is too large: .*over 500,000 dependencies/));
  });

  test('is refused where its order costs too much', async () => {
    const all = phases('p', 7000, (n) => n > 0 && { task: '{steps.p0.output}', dependsOn: [`p${n - 1}`] });
    expect(await faults(all)).toEqual(matching(/^1: the flow is too large: .*over 20,000,000 steps/));
  });

  test('is refused where saved flows multiply', async () => {
    save('inner', phases('p', 1));
    save('outer', using('inner', 100));
    expect(await faults(using('outer', 100))).toEqual(matching(/over 5,000 saved flows/));
  });

  test('is refused where saved flows come to too much', async () => {
    save('long', phases('p', 1), { description: 'x'.repeat(1_000_000) });
    expect(await faults(using('long', 17))).toEqual(matching(/over 16 MB of saved flows/));
  });

  test('is refused where saved flows nest too deep', async () => {
    for (const level of times(1000, Number)) save(`f${level}`, using(`f${level + 1}`, 1));
    expect(await faults(using('f0', 1))).toEqual(matching(/nest over 100 levels/));
  });
});
