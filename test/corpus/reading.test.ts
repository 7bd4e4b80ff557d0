import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { read } from '../checklist/read.ts';

const folder = fileURLToPath(new URL('../../../shared/formats/tasklists/files/', import.meta.url));
const textOf = (name) => readFileSync(folder + name, 'utf8');
const expected = Object.entries(JSON.parse(textOf('expected.json'))).filter(([name]) => name.endsWith('.md'));
const list = (name) => read(textOf(`${name}.md`));
const reopened = (name) => read(textOf(`${name}.md`).replace(/\[x\]/gi, '[ ]'));

describe.each(expected)('%s', (name, { format, tasks, done }) => {
  const text = textOf(name);

  test('has every box once, at its line', () => {
    const { boxes } = read(text);
    const source = text.split('\n');
    expect(boxes).toHaveLength(tasks);
    expect(boxes.filter((box) => box.ticked)).toHaveLength(done);
    expect(new Set(boxes.map((box) => box.line)).size).toBe(tasks);
    expect(new Set(boxes.map((box) => box.id)).size).toBe(tasks);
    for (const { id, line, ticked } of boxes) {
      expect(id).toMatch(/^\w[\w.-]*$/);
      expect(source[line - 1]).toMatch(ticked ? /^\s*- \[x\]/i : /^\s*- \[[ ~-]\]/);
    }
  });

  test('is told by its content', () => {
    // This one has no ids, tags or sections.
    expect(read(text).plan.format).toBe(name === 'speckit-11.md' ? 'checklist' : format);
  });

  test('has no cycle, and no note about a slip', () => {
    const { open, waitsFor, plan } = reopened(name.replace('.md', ''));
    expect(open.filter((id) => waitsFor(id).includes(id))).toEqual([]);
    expect(plan.notes.filter((note) => /looks like|never closed|No task is called/.test(note))).toEqual([]);
  });
});

test('ids come out of their dress', () => {
  expect(list('speckit-01').ids).toContain('T015a');
  expect(list('speckit-03').ids).toEqual(expect.arrayContaining(['T1.1', 'T3.10', 'SC-001']));
  expect(list('speckit-05').ids).toEqual(expect.arrayContaining(['T-201', 'R-001', 'T-001', 'T001']));
});

test('a priority is no parallel mark', () => {
  expect(list('speckit-03').needs('T1.2')).toEqual(['T1.1']);
});

test('dependency notes name only what is needed', () => {
  expect(list('speckit-02').stated('T025')).toEqual(['T023']);
  expect(list('speckit-04').stated('T012')).toEqual([]);
  expect(list('speckit-06').stated('T028')).toEqual(['T026', 'T027']);
  expect(list('speckit-07').stated('T012')).toEqual(['T006', 'T007', 'T008', 'T009']);
  expect(list('speckit-14').stated('T014')).toEqual(['T006', 'T007']);
});

test('requirements are not tasks', () => {
  for (const name of ['kiro-02', 'kiro-03', 'kiro-06']) {
    const { ids, stated } = list(name);
    expect(ids.flatMap(stated)).toEqual([]);
  }
});

test('open tasks keep their order across ticked ones', () => {
  expect(list('speckit-02').waitsFor('T038')).toEqual(expect.arrayContaining(['T021', 'T022']));
});

test('tests written first are red, and no checkpoint parts them from their code', () => {
  const older = list('speckit-04');
  expect(older.red).toEqual(['T004', 'T005', 'T006', 'T007', 'T008', 'T009']);
  expect(older.checkpoints).toEqual(['checkpoint-1']);
  expect(list('speckit-07').red).toEqual(['T001', 'T003', 'T004', 'T005', 'T013', 'T017']);
  expect(list('speckit-06').red).not.toContain('T019');
  for (const name of ['speckit-03', 'speckit-08', 'openspec-06', 'openspec-07']) expect(list(name).red).toEqual([]);
});

test('paths lose their line numbers', () => {
  expect(list('speckit-03').task('T1.1').paths).toEqual(['internal/storage/async_ops.go']);
});

test('files without boxes run by their headings', () => {
  expect(list('speckit-12').open).toHaveLength(10);
  expect(list('openspec-03').open).toHaveLength(12);
});

test('unnumbered boxes are steps, and indented ones need not be nested', () => {
  expect(list('openspec-02').task('1.3').steps).toHaveLength(5);
  expect(list('openspec-04').open).toHaveLength(10);
  expect(list('speckit-13').plan.tasks).toHaveLength(10);
});

test('children are found by indentation or by number', () => {
  expect(list('kiro-06').open).toHaveLength(22);
  expect(list('kiro-01').task('16').tasks).toHaveLength(7);
  expect(list('kiro-03').task('4_2').tasks).toHaveLength(2);
  expect(list('kiro-05').open).toContain('2.1');
});

test('(P) marks parallel tasks', () => {
  expect(['1.4', '1.5', '1.6'].map(list('kiro-02').needs)).toEqual([['1.3'], ['1.3'], ['1.4', '1.5']]);
});
