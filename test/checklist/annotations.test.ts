import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { withComments } from '../../src/formats/checklist/comments.ts';
import { planFromText } from '../../src/formats/read.ts';
import { lines, read } from './read.ts';

const note = (yaml) => `<!-- slipway: { ${yaml} } -->`;
/** Each entry is a heading, or a box with the keys of its annotation after a bar. */
const list = (...entries) =>
  entries
    .map((entry) => {
      const [text, yaml] = entry.split(' | ');
      const line = text.startsWith('#')
        ? text
        : text.replace(/^( *)(\[x\] )?/, (_, lead, x) => `${lead}- ${x ?? '[ ] '}`);
      return yaml === undefined ? line : `${line} ${note(yaml)}`;
    })
    .join('\n');

describe('reading', () => {
  test('the keys reach the task, and the comment reaches neither its title nor its prompt', () => {
    const bare = '## 1. A\n- [ ] 1.1 Edit `src/guess.ts` (P)\n  - a detail\n### Task 2: Write it ##\n- [ ] a step\n';
    const text = withComments(
      bare,
      new Map([
        [2, { tier: 2, paths: ['src/a.ts'], fresh: true }],
        [4, { tier: 5 }],
      ]),
    );
    const [before, after] = [read(bare), read(text)];
    expect(after.task('1.1')).toEqual({ ...before.task('1.1'), tier: 2, paths: ['src/a.ts'], fresh: true });
    expect(after.task('2')).toEqual({ ...before.task('2'), tier: 5 });
    expect(after.plan.notes).toEqual([]);
  });

  test('an id is taken as it is spelled', () => {
    expect(read(list('1.1 A', '1.10 B', '1.2 C | needs: 1.10')).needs('1.2')).toEqual(['1.10']);
  });

  test('a name finds a box without an id, wherever it moves', () => {
    const boxes = ['Parse | name: parser', 'Print | needs: [parser]'];
    expect(read(list('New', ...boxes)).stated('unnamed-3')).toEqual(['unnamed-2']);
  });

  test("a container's keys hold for its tasks, unless they have their own", () => {
    const { task } = read(list('1. A | tier: 4, paths: [lib]', '  1.1 B', '  1.2 C | tier: 1'));
    expect([task('1.1'), task('1.2')]).toMatchObject([
      { tier: 4, paths: ['lib'] },
      { tier: 1, paths: ['lib'] },
    ]);
  });

  test('one in code is a sample', () => {
    const sample = note('tier: 9');
    const { task, plan } = read(`- [ ] T1 Explain \`${sample}\` ${note('tier: 1')}\n  \`\`\`\n  ${sample}\n  \`\`\``);
    expect(task('T1')).toMatchObject({ tier: 1, title: `Explain ${sample}` });
    expect(task('T1').prompt.split(sample)).toHaveLength(3);
    expect(plan.notes).toEqual([]);
  });

  test('one that belongs to no task gets a note', () => {
    const text = `${list('T1 A', '  a step | tier: 1')}\n\n${note('tier: 1')}\n\n<!--\n${list('T2 B | tier: 1', 'T3 C')}\n-->`;
    expect(read(text).plan.notes).toEqual([
      expect.stringMatching(/^Line 2: .*no effect/),
      expect.stringMatching(/^Line 4: .*no effect/),
      expect.stringMatching(/^Line 7: .*ends the comment that begins at line 6/),
    ]);
  });

  test.each([
    [note('tier: 6'), /`tier` must be a whole number from 1 to 5/],
    [note('teir: 1'), /unknown field "teir"; did you mean "tier"/],
    [note('needs: [T11]'), /unknown task "T11"; did you mean "T1"/],
    [note('needs: [T2]'), /needs itself/],
    [note('name: T1'), /line 1 is called "T1" too/],
    [note('paths: [../x]'), /leaves the repository/],
    [note('paths: [a'), /not a YAML mapping/],
    ['<!-- slipway: { tier: 1 }', /has no -->/],
    [note('tier: 1') + note('test: true'), /has two/],
  ])('%s is refused with its line', async (comment, message) => {
    const error = await planFromText(`- [ ] T1 A\n- [ ] T2 B ${comment}`, 'list.md', '.').catch((thrown) => thrown);
    expect(error.problems).toEqual([{ file: 'list.md', line: 2, message: expect.stringMatching(message) }]);
  });

  test('any path comes back as it was written, inside one comment', () => {
    const part = fc.oneof(
      fc.constantFrom('-->', '--', '<!--', '`', '\n', '\u00a0', '\u2028', 'null', '1.10', ': ', '#'),
      fc.string({ unit: 'grapheme' }),
    );
    const path = fc.array(part, { minLength: 1 }).map((parts) => parts.join(''));
    fc.assert(
      fc.property(fc.array(path.filter((one) => one.trim() !== '')), (paths) => {
        const text = withComments('- [ ] T1 A ` tick\r\n', new Map([[1, { paths }]]));
        expect(text.match(/--|[\r\n]/g)).toEqual(['--', '--', '\r', '\n']);
        expect(read(text).task('T1').paths).toEqual(paths);
      }),
    );
  });
});

describe('order', () => {
  test('needs replace the written order within a section, and sections stay in order', () => {
    const { needs, stated, waitsFor } = read(
      list(
        '## A',
        '1.1 a | needs: []',
        '1.2 b | needs: []',
        '1.3 c | needs: [1.1]',
        '## B',
        '2.1 d | needs: []',
        '2.2 e | needs: [1.1]',
        '2.3 f | needs: [2.1]',
      ),
    );
    expect(['1.1', '1.2', '1.3', '2.3'].map(needs)).toEqual([[], [], ['1.1'], ['2.1']]);
    expect(stated('2.2')).toEqual(['1.1']);
    for (const id of ['2.1', '2.2']) expect(waitsFor(id).sort()).toEqual(['1.1', '1.2', '1.3', 'checkpoint-1']);
  });

  test('a task without needs still follows all above it, and needs in the text are kept', () => {
    const { needs } = read(list('T1 a', 'T2 b | needs: []', 'T3 c | tier: 1', 'T4 d (depends on T1) | needs: [T2]'));
    expect(['T2', 'T3', 'T4'].map(needs)).toEqual([[], ['T1', 'T2'], ['T1', 'T2']]);
  });

  test('a container with needs keeps its tasks in order, beside its neighbours', () => {
    const { needs } = read(list('1. a', '2. b | needs: []', '  2.1 c', '  2.2 d', '3. e'));
    expect(['2.1', '2.2', '3'].map(needs)).toEqual([[], ['2.1'], ['1', '2.2']]);
  });

  test('tests go last, unless they are written first or other work needs them', () => {
    const { task, waitsFor, checkpoints } = read(
      list(
        ...['## A', 'T1 Write failing tests | test: true', 'T2 b', 'T3 c | test: true', 'T4 d | test: true'],
        ...['## B', 'T5 e | needs: [T4]', '## C', 'T6 f | test: true, needs: []'],
      ),
    );
    expect(waitsFor('T5').sort()).toEqual(['T1', 'T2', 'T4', 'checkpoint-1']);
    for (const id of ['T3', 'T6']) expect(task(id).needs).toEqual([{ id: 'T5', inferred: 'tests go last' }]);
    expect(checkpoints).toEqual(['checkpoint-1']);
  });

  test('a test in a container goes last too', async () => {
    const text = list('1. a', '  1.1 b | test: true', '  1.2 c', '2. d');
    const [container] = (await planFromText(text, 'list.md', '.')).tasks;
    expect(container.tasks[0].needs).toEqual([{ id: '2', inferred: 'tests go last' }]);
  });

  test('two very wide sections do not get an edge for every pair', () => {
    const section = (number) => `## S${number}\n${lines(1000, (n) => list(`${number}.${n} a | needs: []`))}\n`;
    const { all, waitsFor } = read(section(1) + section(2));
    expect(all.flatMap((task) => task.needs).length).toBeLessThan(5000);
    expect(waitsFor('2.1000')).toEqual(expect.arrayContaining(['1.1', '1.1000']));
  });

  test('whatever is annotated, there is no cycle, and other work waits for the sections above', () => {
    const box = fc.record({
      opens: fc.boolean(),
      mark: fc.constantFrom('', '', '[x] '),
      tag: fc.constantFrom('', '[P] '),
      test: fc.boolean(),
      needs: fc.option(fc.array(fc.nat(), { maxLength: 2 })),
    });
    fc.assert(
      fc.property(fc.array(box, { minLength: 2, maxLength: 12 }), (boxes) => {
        const entries = boxes.flatMap(({ opens, mark, tag, test: isMarked, needs }, index) => {
          const earlier = needs?.flatMap((need) => (index > 0 ? `T${need % index}` : []));
          const yaml = `test: ${isMarked}${earlier ? `, needs: [${earlier}]` : ''}`;
          return [...(opens ? [`## Part ${index}`] : []), `${mark}T${index} ${tag}work | ${yaml}`];
        });
        const { ids, open, task, stated, waitsFor } = read(list(...entries));
        const isTest = ({ id }) => boxes[id.slice(1)].test;
        const goesLast = (one) => isTest(one) && !ids.some((id) => stated(id).includes(one.id));
        for (const one of open.map(task)) {
          const before = open.map(task).filter((other) => {
            const isAbove = other.line < one.line && `${other.section}` !== `${one.section}`;
            return !isTest(other) && (goesLast(one) || isAbove);
          });
          expect(waitsFor(one.id)).not.toContain(one.id);
          expect(waitsFor(one.id)).toEqual(expect.arrayContaining(before.map(({ id }) => id)));
        }
      }),
      { numRuns: 500 },
    );
  });
});
