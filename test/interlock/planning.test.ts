import { describe, expect, test } from 'vitest';
import { mermaidOf } from '../../src/cli/print/plan/mermaid.ts';
import { vet } from '../../src/engine/project/settings.ts';
import { planView } from '../../src/engine/views/plan.ts';
import { wavesView } from '../../src/engine/views/waves.ts';
import { convertPlan } from '../../src/formats/convert.ts';
import { mergeSettings } from '../../src/plan/defaults.ts';
import { overlap } from '../../src/plan/overlap.ts';
import { faultsOf, matching, read, thrownBy } from '../plan/helpers.ts';
import { classified } from './lists.ts';

const listOf = (tasks, more = {}) => JSON.stringify({ tasks, ...more }, null, 1);
const aTest = (id, more) => classified(id, { isTestTask: true, ...more });
const many = (length, more) => Array.from({ length }, (_, at) => classified(`1.${at + 1}`, more));

async function loaded(text, flags = {}) {
  const plan = await read(Array.isArray(text) ? listOf(text) : text);
  const settings = mergeSettings(plan.defaults ?? {}, plan.settings, flags);
  vet(plan, settings, undefined, false);
  return [plan, settings];
}
const viewOf = async (text, flags) => planView(...(await loaded(text, flags)));
const field = ({ tasks }, name) => Object.fromEntries(tasks.map((task) => [task.id, task[name]]));
const ofKind = ({ adjustments }, kind) => adjustments.filter((one) => one.kind === kind);

describe('a classified list', () => {
  test('reports every bad field at once, with its index, id and line', async () => {
    const tasks = [classified('1.1', { tier: 6, model: 'gpt' }), { ...classified('1.2'), isTestTask: undefined }, 7];
    expect(await faultsOf(listOf([...tasks, classified('1.1'), classified(' ', { group: 1 })]))).toEqual(
      matching(
        /^7: tasks\[0\] \("1.1"\): `tier` must be a whole number from 1 to 5, but it is 6/,
        /^8: .*`model` must be haiku, sonnet or opus/,
        /tasks\[1\] \("1.2"\): `isTestTask` must be true or false, but it is missing/,
        /tasks\[2\]: a task must be an object/,
        /tasks\[3\] \("1.1"\): duplicate id, first used at line 3/,
        /tasks\[4\].*`id` must be text that is not blank/,
      ),
    );
  });

  test('keeps unknown fields out of the way, and text as text', async () => {
    const [plan] = await loaded([classified('1.1', { owner: 'me', description: 'Print ${{ 1 }}' })]);
    expect([plan.format, plan.tasks[0].title]).toEqual(['interlock', expect.stringMatching(/^Print \$\{\{/)]);
  });

  test('has canonical paths, and reports those that are unusable', async () => {
    const paths = [' ./src\\a//b/../c.ts ', 'src/a/c.ts', '', '/etc/x', 'C:x', 'C:\\x', '../up', '.', 'a/..', 'lib/'];
    const view = await viewOf([classified('1.1', { paths })]);
    expect(view.tasks[0].paths).toEqual(['src/a/c.ts', 'lib']);
    expect(view.notes.filter((note) => note.includes('names no file'))).toHaveLength(6);
  });

  test('converts to a native plan that is planned alike', async () => {
    const tasks = [classified('2.1', { model: 'opus' }), aTest('1.2'), classified('1.1', { paths: ['a.md'] })];
    const { text } = convertPlan(await read(listOf(tasks, { recommendedMode: 'waves' })), 'yaml');
    const [direct, converted] = [await viewOf(tasks), await viewOf(text)];
    expect(converted.adjustments).toEqual(direct.adjustments);
    for (const name of ['needs', 'model', 'effort']) expect(field(converted, name)).toEqual(field(direct, name));
  });
});

describe('edge errors', () => {
  const needing = (id, ...dependsOn) => classified(id, { dependsOn });
  test.for([
    [[needing('1.1', '9.9')], /"9.9"/],
    [[needing('1.1', '1.1')], /itself|cycle/],
    [[needing('1.1', '1.2'), needing('1.2', ' 1.1 ')], /cycle.*1\.1.*1\.2/],
    [[needing('1.1', '2.1'), classified('2.1')], /"1.1": it is in section 1 and needs "2.1", of the later section 2/],
    [[aTest('1.1'), needing('2.1', '1.1')], /"2.1": .* a test task, and tests run last.*--red-section/],
    [[aTest('1.1', { dependsOn: ['2.1'] }), classified('2.1')], /"1.1": .*later section 2/, { redSection: 1 }],
    [[aTest('1.1', { dependsOn: ['2.1'] }), aTest('2.1')], /"1.1": .*a test task/, { redSection: 1 }],
    [[classified('1.1'), aTest('2.1'), needing('3.1', '2.1')], /a test task/, { redSection: 2 }],
  ])('%#: are never repaired', async ([tasks, fault, flags]) => {
    expect(await thrownBy(() => loaded(tasks, flags))).toEqual(matching(fault));
  });

  test('hold for a native plan, also through a task with no section, but not with --order needs', async () => {
    const plan = 'tasks: { a: { run: x, section: 1, needs: b }, b: { run: x, needs: c }, c: { run: x, section: 2 } }';
    expect(await thrownBy(() => loaded(plan))).toEqual(matching(/"a": .* needs "c" \(through "b"\)/));
    expect(await thrownBy(() => loaded(plan, { order: 'needs' }))).toEqual([]);
    const nested = 'tasks: { g: { tasks: { a: { run: x, section: 1 } } } }';
    expect(await thrownBy(() => loaded(nested))).toEqual(matching(/"a": .*give it to the group/));
  });
});

describe('tiers', () => {
  const choices = (view) => view.tasks.map(({ model, effort }) => [model, effort].join(' ').trim());
  const native = (settings = '') =>
    `${settings}\ntasks:\n${[1, 2, 3, 4, 5].map((tier) => `  t${tier}: { prompt: Do, tier: ${tier} }`).join('\n')}`;

  test('choose model and effort', async () => {
    expect(choices(await viewOf(native()))).toEqual(['haiku low', 'sonnet low', 'sonnet', 'sonnet', 'opus xhigh']);
    expect(choices(await viewOf(native('agent: codex')))).toEqual(['low', 'low', '', '', 'xhigh']);
  });

  test('clamp opus below tier 5, raise nothing, and say so', async () => {
    const asked = [
      [4, 'opus'],
      [1, 'opus'],
      [5, 'haiku'],
      [5, 'sonnet'],
      [1, 'sonnet'],
    ];
    const view = await viewOf(asked.map(([tier, model], at) => classified(`1.${at}`, { tier, model })));
    expect(choices(view)).toEqual(['sonnet', 'sonnet low', 'haiku xhigh', 'sonnet xhigh', 'sonnet low']);
    expect(ofKind(view, 'clamped')).toMatchObject([{ tasks: ['1.0', '1.1'] }]);
    expect(view.notes).toContain(ofKind(view, 'clamped')[0].text);
  });

  test("go through each agent's own table, which also stands for the three names", async () => {
    const tiers = { 1: { model: 'mini' }, 4: { model: 'mid', effort: 'high' }, 5: { model: 'max' } };
    const flags = { agent: 'codex', agents: { codex: { tiers } } };
    expect(choices(await viewOf(native(), flags))).toEqual(['mini low', 'low', '', 'mid high', 'max xhigh']);
    const list = [classified('1.1', { tier: 3, model: 'haiku' }), classified('1.2', { tier: 4, model: 'opus' })];
    expect(choices(await viewOf(list, flags))).toEqual(['mini', 'mid high']);
  });

  test('give way to a model that is named, and leave a task without a tier alone', async () => {
    const view = await viewOf(native(), { model: 'mine' });
    expect(new Set(view.tasks.map(({ model }) => model))).toEqual(new Set(['mine']));
    expect(ofKind(view, 'model')).toHaveLength(1);
    const plan =
      'tasks: { a: { prompt: Do, model: opus }, b: { prompt: Do, tier: 1, model: other }, c: { prompt: Do } }';
    expect(choices(await viewOf(plan))).toEqual(['opus', 'other low', '']);
  });
});

describe('order', () => {
  const list = [aTest('1.9'), classified('2.1'), classified('1.1'), classified('2.2', { dependsOn: ['2.1'] })];

  test('keeps sections in order and tests last, however they are written', async () => {
    const view = await viewOf(list);
    expect(field(view, 'needs')).toEqual({ 1.1: [], 2.1: ['1.1'], 2.2: ['2.1', '1.1'], 1.9: ['2.1', '2.2'] });
    expect(ofKind(view, 'deferred')).toMatchObject([{ tasks: ['1.9'] }]);
  });

  test('with `needs` keeps only what is stated, and shared paths, in a checklist too', async () => {
    const view = await viewOf(list, { order: 'needs' });
    expect([field(view, 'needs'), view.checkpoints]).toEqual([{ 1.1: [], 2.1: [], 2.2: ['2.1'], 1.9: [] }, []]);
    const boxes =
      '## 1. A\n- [ ] 1.1 Edit a.ts\n- [ ] 1.2 B\n## 2. B\n- [ ] 2.1 Edit a.ts\n- [ ] 2.2 D (depends on 1.2)\n';
    const loose = await viewOf(boxes, { order: 'needs' });
    expect([field(loose, 'needs'), loose.checkpoints]).toEqual([{ 1.1: [], 1.2: [], 2.1: [], 2.2: ['1.2'] }, []]);
    expect(field(loose, 'after')['2.1']).toEqual(['1.1']);
  });

  test('puts tests after tasks that have no section', async () => {
    const view = await viewOf('tasks: { t: { prompt: T, test: true }, a: { prompt: A }, z: { prompt: Z, needs: t } }');
    expect(field(view, 'needs')).toEqual({ t: ['a'], a: [], z: ['t'] });
  });

  test('parts tasks on one file, folder or glob, and names the path', async () => {
    const paths = [['src/a.ts'], ['.\\src\\a.ts'], ['src'], ['src/*.ts'], ['lib/b.ts']];
    const view = await viewOf(paths.map((own, at) => classified(`1.${at}`, { paths: own })));
    expect(view.tasks.map(({ after }) => after.at(-1))).toEqual([
      undefined,
      '1.0',
      '1.1',
      expect.any(String),
      undefined,
    ]);
    expect(ofKind(view, 'collision')[0].text).toBe('1.1 shares paths, so it goes after 1.0 (src/a.ts).');
    expect([overlap('src\\a.ts', 'src/a.ts'), overlap('src\\*.ts', 'src/a.js')]).toEqual([true, false]);
  });

  test.for([
    [9, 'there is no such section'],
    [1, 'it has no test task'],
    [2, 'it is not the first'],
  ])('ignores red section %i, because %s', async ([redSection, cause]) => {
    const view = await viewOf([classified('1.1'), aTest('2.1')], { redSection });
    expect([ofKind(view, 'red')[0].text, field(view, 'red')['2.1']]).toEqual([expect.stringContaining(cause), false]);
  });
});

describe('checkpoints', () => {
  const skips = ({ checkpoints }) =>
    checkpoints.map(({ skipped }) => skipped?.match(/docs|first|stake|solo/)[0] ?? 'check');

  test('are skipped after docs alone, but not after a task that names no path', async () => {
    const docs = (id) => classified(id, { paths: ['README.MD', 'site/Docs/x.png'] });
    const view = await viewOf([docs('1.1'), docs('2.1'), classified('2.2'), classified('3.1')]);
    expect(skips(view)).toEqual(['docs', 'check']);
    expect(view.notes).toContain('Check after section 1 is skipped: only docs change in it.');
    expect(skips(await viewOf('## A\n- [ ] 1.1 Write docs/a.md\n## B\n- [ ] 2.1 Code\n'))).toEqual(['docs']);
  });

  test('wait for all that turns the red tests green', async () => {
    const rest = (more) => [aTest('1.1'), classified('2.1'), classified('3.1', more), classified('4.1'), aTest('4.2')];
    expect(skips(await viewOf(rest({ dependsOn: ['1.1'] }), { redSection: 1 }))).toEqual([
      'first',
      'first',
      'check',
      'check',
    ]);
    expect(skips(await viewOf(rest(), { redSection: 1 }))).toEqual(['first', 'first', 'first', 'check']);
  });

  test('go where most is at stake, and not to the first three boundaries', async () => {
    const view = await viewOf([1, 1, 5, 1, 5, 5, 1].map((tier, at) => classified(`${at + 1}.1`, { tier })));
    expect(skips(view)).toEqual(['stake', 'stake', 'check', 'stake', 'check', 'check']);
  });
});

describe('solo mode', () => {
  const recommended = (length) => listOf(many(length), { recommendedMode: 'solo', modeReason: ' One seam. ' });

  test('is taken on recommendation up to 20 tasks, and promotes them', async () => {
    const view = await viewOf(recommended(20));
    expect(new Set(view.tasks.map(({ model }) => model))).toEqual(new Set(['opus']));
    expect(ofKind(view, 'promoted')[0].tasks).toHaveLength(20);
    expect(view.notes[0]).toBe('The list recommends solo mode: One seam.');
  });

  test('is refused above that, unless it is forced, and a flag wins either way', async () => {
    const mode = async (length, flags) => {
      const view = await viewOf(recommended(length), flags);
      return [view.tasks[0].model, ofKind(view, 'solo')[0]?.text.startsWith('Warning')];
    };
    expect(await mode(21)).toEqual(['sonnet', true]);
    expect(await mode(21, { solo: true })).toEqual(['opus', true]);
    expect(await mode(3, { solo: false })).toEqual(['sonnet', undefined]);
  });
});

test('says when a plan is wider than jobs, or nearly serial', async () => {
  expect(ofKind(await viewOf(many(9)), 'shape')[0].text).toBe('9 tasks could work at once, and jobs lets 8.');
  const serial = [1, 2, 3].map((group) => classified(`${group}.1`));
  expect(ofKind(await viewOf(serial), 'shape')[0].text).toContain('nearly serial');
});

test('waves pack small tasks, part hard ones, fold a lone one, and end with the tests', async () => {
  const list = [
    ...[10, 9].map((number) => classified(`1.${number}`)),
    classified('1.3', { tier: 4 }),
    classified('2.1'),
    aTest('1.4'),
    aTest('1.5', { dependsOn: ['1.4'] }),
  ];
  expect(wavesView(...(await loaded(list)))).toEqual([
    { kind: 'work', section: 'section 1', batches: [[['1.3'], ['1.9', '1.10']], [['2.1']]] },
    { kind: 'tests', section: 'the tests', batches: [[['1.4']], [['1.5']]] },
  ]);
  const boxes = '## One\n- [ ] T1 [P] A\n- [ ] T2 [P] B\n- [ ] T3 C\n## Two\n- [ ] T4 [P] D\n- [ ] T5 [P] E\n';
  expect(wavesView(...(await loaded(boxes, { tasksPerAgent: 1 })))).toEqual([
    { kind: 'work', section: 'One', batches: [[['T1'], ['T2']], [['T3']]] },
    { kind: 'work', section: 'Two', batches: [[['T4'], ['T5']]] },
  ]);
});

test('the Mermaid graph has each edge, and no title can leave its label', async () => {
  const hostile = classified('1.1', { description: 'a"] --> x["<b>`%%', paths: ['a'] });
  const list = [hostile, classified('1.2', { paths: ['a'] }), classified('2.1', { dependsOn: ['1.1'] })];
  expect(
    mermaidOf(await viewOf(list))
      .split('\n')
      .map((line) => line.trim()),
  ).toEqual([
    'flowchart TD',
    'subgraph s0["Section 1"]',
    'n0["1.1 a#34;#93; --#62; x#91;#34;#60;b#62;#96;#37;#37;"]',
    'n1["1.2 Do 1.2."]',
    'end',
    'subgraph s1["Section 2"]',
    'n2["2.1 Do 2.1."]',
    'end',
    'n3{{"check"}}',
    'n0 -.-> n3',
    'n1 -.-> n3',
    'n3 -.-> n2',
    'n0 -. paths .-> n1',
    'n0 --> n2',
  ]);
});
