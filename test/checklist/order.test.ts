import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { lines, read } from './read.ts';

describe('inferred order', () => {
  test('only neighbours marked parallel run together', () => {
    const { all, needs } = read('- [ ] T1 a\n- [ ] T2 [P] b\n- [ ] T3 (P) c\n- [ ] T4 [P1] d\n- [ ] T5 [P] e');
    expect(['T1', 'T2', 'T3', 'T4', 'T5'].map(needs)).toEqual([[], ['T1'], ['T1'], ['T2', 'T3'], ['T4']]);
    expect(all.flatMap((task) => task.needs).filter((need) => !need.inferred)).toEqual([]);
  });

  test.each(['### Next', '\n**Next**\n'])('%j ends a parallel run', (divider) => {
    expect(read(`- [ ] T1 [P] a\n${divider}\n- [ ] T2 [P] b`).needs('T2')).toContain('T1');
  });

  test('parallel containers run their tasks side by side', () => {
    const { needs } = read('- [ ] 1. (P) a\n  - [ ] 1.1 b\n  - [ ] 1.2 c\n- [ ] 2. (P) d\n  - [ ] 2.1 e\n- [ ] 3. f');
    expect(['1.2', '2.1', '3'].map(needs)).toEqual([['1.1'], [], ['1.2', '2.1']]);
  });

  test('an open task follows the open ones before the ticked ones', () => {
    const { needs } = read('- [ ] T1 a\n- [x] T2 b\n- [x] T3 c\n- [ ] T4 d');
    expect(['T3', 'T4'].map(needs)).toEqual([['T2'], ['T1', 'T3']]);
  });

  test('wide parallel runs keep their order with few edges', () => {
    const run = (letter) => `## ${letter}\n${lines(500, (n) => `- [ ] ${letter}${n} [P] a`)}\n`;
    const { all, waitsFor } = read(run('A') + run('B'));
    expect(all.flatMap((task) => task.needs).length).toBeLessThan(2000);
    expect(waitsFor('B500').filter((id) => id.startsWith('A'))).toHaveLength(500);
  });
});

describe('stated needs', () => {
  const earlier = lines(5, (n) => `- [ ] T00${n} [P] a`);

  test.each([
    ['(depends on T001, T003)', ['T001', 'T003']],
    ['[Depends on **T2**]', ['T002']],
    ['(T005 green; depends on T001 + T002)', ['T001', 'T002']],
    ['(depends on T001 and T002; makes T003 pass)', ['T001', 'T002']],
    ['(needs T001 (the model), T004)', ['T001', 'T004']],
    ['after T002–T004.', ['T002', 'T003', 'T004']],
    ['blocked by T001-002', ['T001', 'T002']],
    ['(depends\n  on T001,\n  T002)', ['T001', 'T002']],
    ['\n  - _Depends: T003_', ['T003']],
    ['for T001 after T002', ['T002']],
    ['(does not depend on T001)', []],
    ['(no dependency on T001)', []],
    ['（T001に依存しない）', []],
    ['needs OAuth2 (T001 green)', []],
    ['\n  ```\n  depends on T001\n  ```', []],
  ])('%j', (note, expected) => {
    const { stated, plan } = read(`${earlier}\n- [ ] T006 [P] Build it ${note}`);
    expect([stated('T006'), plan.notes]).toEqual([expected, []]);
  });

  test.each([
    ['\n  - _Requirements: 1.1, 2_', []],
    ['after 1.1 seconds', []],
    ['depends on 2 services', []],
    ['(after 1.1)', ['1.1']],
    ['needs task 2 first', ['2']],
    ['(depends on 1)', ['1.1', '1.2']],
  ])('among numbers, %j', (note, expected) => {
    const { stated } = read(`- [ ] 1. a\n- [ ] 1.1 b\n- [ ] 1.2 c\n- [ ] 2. d\n- [ ] 3. Build it ${note}`);
    expect(stated('3')).toEqual(expected);
  });

  test('closing prose counts where it names both sides', () => {
    const { stated, task } = read(
      `${earlier}\n## Order\n- T002/T003 need T001; T004 blocks T005\n- US2 depends on US1`,
    );
    expect(['T002', 'T003', 'T004', 'T005'].map(stated)).toEqual([['T001'], ['T001'], [], ['T004']]);
    expect(task('T005').needs).toEqual([{ id: 'T004', line: 7 }]);
  });

  test("a container's needs go to its tasks", () => {
    const { stated } = read('- [ ] 1. a\n- [ ] 2. b (depends on 1)\n  - [ ] 2.1 c\n  - [ ] 2.2 d (depends on 2)');
    expect(['2', '2.1', '2.2'].map(stated)).toEqual([[], ['1'], ['1']]);
  });

  test('a repeated id means the task in the same section', () => {
    expect(read('## A\n- [ ] T1 a\n## B\n- [ ] T1 b\n- [ ] T2 c (after T1)').stated('T2')).toEqual(['T1_2']);
  });

  test('an unknown task gives a note', () => {
    const { stated, plan } = read('- [ ] T1 a\n- [ ] T2 b (depends on T1, T9)');
    expect([stated('T2'), plan.notes]).toEqual([['T1'], [expect.stringMatching(/^Line 2: No task is called T9/)]]);
  });

  test('a task that needs a later one moves behind it', () => {
    const { needs } = read('- [ ] T1 a (depends on T3)\n- [ ] T2 b\n- [ ] T3 c\n- [ ] T4 d');
    expect(['T1', 'T2', 'T3', 'T4'].map(needs)).toEqual([['T3'], [], ['T2'], ['T1']]);
  });

  test('it keeps its place if that one is ticked, or runs beside it', () => {
    expect(read('- [ ] T1 a (after T3)\n- [ ] T2 b\n- [x] T3 c').needs('T2')).toEqual(['T1']);
    expect(read('- [ ] T1 [P] a (after T3)\n- [ ] T2 [P] b\n- [ ] T3 [P] c').needs('T1')).toEqual(['T3']);
  });

  test('a stated cycle is left for the validator', () => {
    expect(['T1', 'T2'].map(read('- [ ] T1 a (after T2)\n- [ ] T2 b (after T1)').stated)).toEqual([['T2'], ['T1']]);
  });
});

describe('checkpoints', () => {
  test('follow each section with open tasks but the last', () => {
    const text =
      '# List\n## A\n- [ ] T1 a\n- [x] T2 b\n## B\n- [x] T3 c\n## C\n- [ ] T4 d\n- [ ] T5 e\n## D\n- [x] T6 f';
    const { checkpoints, task, needs } = read(text);
    expect(checkpoints).toEqual(['checkpoint-1']);
    expect(task('checkpoint-1')).toMatchObject({ inferred: true, needs: [{ id: 'T1' }] });
    expect(['T4', 'T5'].map(needs)).toEqual([['T1', 'T3', 'checkpoint-1'], ['T4']]);
  });

  test('look past a heading that is above every task', () => {
    expect(read('## Tasks\n### A\n- [ ] T1 a\n### B\n- [ ] T2 b').checkpoints).toHaveLength(1);
  });
});

describe('tests written first', () => {
  test('lead their story, which then gets its checkpoint', () => {
    const { red, needs } = read(
      '## Story 1\n### Tests for story 1\n- [ ] T1 a\n### Code\n- [ ] T2 b\n### More tests\n- [ ] T3 c\n## End\n- [ ] T4 d',
    );
    expect([red, needs('checkpoint-1')]).toEqual([['T1'], ['T3']]);
  });

  test('in a section of their own rule out every later checkpoint', () => {
    const titles = ['Setup', 'Tests First (TDD)', 'Core (only after tests are failing)', 'Integration', 'Polish'];
    const { red, checkpoints } = read(lines(5, (n) => `## Phase 3.${n}: ${titles[n - 1]}\n- [ ] T${n} a`));
    expect([red, checkpoints]).toEqual([['T2'], ['checkpoint-1']]);
  });

  test('end where the implementation begins', () => {
    expect(read('## Tests\nThey must fail.\n- [ ] T1 a\n- [ ] T2 Implement b\n- [ ] T3 c').red).toEqual(['T1']);
  });

  test('can be single tasks', () => {
    expect(read('- [ ] T1 Write failing unit tests\n- [ ] T2 Fix failing tests').red).toEqual(['T1']);
  });
});

test('any list without a stated cycle is read whole, and runs in order', () => {
  const entry = fc.record({
    heading: fc.constantFrom('', '', '', '## Part\n', '### Tests\n', '\nProse\n\n'),
    mark: fc.constantFrom(' ', ' ', 'x', '-'),
    nested: fc.boolean(),
    step: fc.boolean(),
    parallel: fc.boolean(),
    rank: fc.nat(),
    wants: fc.option(fc.nat(), { freq: 2 }),
  });
  const property = fc.property(fc.array(entry, { minLength: 1, maxLength: 25, size: 'max' }), fc.boolean(), check);
  fc.assert(property, { seed: 1, numRuns: 400 });

  function check(entries, withNotes) {
    const write = (note) =>
      entries.map(({ heading, mark, nested, step, parallel }, index) => {
        const indent = nested && !heading && index > 0 && !entries[index - 1].nested ? '  ' : '';
        const box = `${indent}- [${mark}] T${index} ${parallel ? '[P] ' : ''}a${note(index)}\n`;
        return heading + box + (step ? `${indent}  - [ ] b\n` : '');
      });
    // Notes point from leaf to leaf and down a random ranking, so they reach both ways but never form a cycle.
    const bare = read(write(() => '').join(''));
    const wanted = (index) => {
      const { wants, rank } = entries[index];
      const target = wants % entries.length;
      const betweenLeaves = [index, target].every((n) => bare.task(`T${n}`).kind === 'prompt');
      return withNotes && wants !== null && betweenLeaves && entries[target].rank < rank ? [`T${target}`] : [];
    };
    const text = write((index) => wanted(index).map((id) => ` (depends on ${id})`)).join('');
    const { all, boxes, task, open, needs, stated, waitsFor } = read(text);

    const boxLines = text.split('\n').flatMap((line, index) => (line.includes('- [') ? [index + 1] : []));
    expect(boxes.map((box) => box.line).sort((a, b) => a - b)).toEqual(boxLines);
    expect(new Set(boxes.map((box) => box.id)).size).toBe(boxes.length);
    for (const index of entries.keys()) expect(stated(`T${index}`)).toEqual(wanted(index));

    for (const { id } of all) {
      const reached = new Set(needs(id));
      for (const other of reached) for (const next of needs(other)) reached.add(next);
      expect(reached).not.toContain(id);
      expect(needs(id).filter((other) => task(other).kind === 'group')).toEqual([]);
    }

    const inParallelRun = (id) => {
      const container = all.find((group) => group.tasks?.includes(task(id)));
      return [id, container?.id].some((name) => entries[name?.slice(1)]?.parallel);
    };
    const serial = open.filter((id) => !inParallelRun(id));
    for (const [index, id] of serial.entries()) {
      for (const earlier of serial.slice(0, index)) {
        const inOrder = waitsFor(id).includes(earlier);
        expect(inOrder || (withNotes && waitsFor(earlier).includes(id))).toBe(true);
      }
    }
  }
});
