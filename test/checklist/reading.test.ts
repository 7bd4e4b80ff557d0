import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { PlanError } from '../../src/plan/problem.ts';
import { lines, read } from './read.ts';

describe('boxes', () => {
  test('every mark but x is open, under any list marker', () => {
    const { boxes } = read('- [x] a\n* [X] b\n+ [ ] c\n\n1. [-] d\n2) [~] e\n\n- [ ]* f\n\n> - [ ] g\n\n- [x](link)');
    expect(boxes.map(({ title, ticked, line }) => [title, ticked, line])).toEqual([
      ['a', true, 1],
      ['b', true, 2],
      ['c', false, 3],
      ['d', false, 5],
      ['e', false, 6],
      ['f', false, 8],
      ['g', false, 10],
    ]);
  });

  test('boxes in fences and comments are samples', () => {
    const text = '```\n- [ ] a\n```\n~~~\n- [ ] b\n~~~\n<!--\n- [ ] c\n-->\n- [ ] T1 Real\n  ```\n  - [ ] d\n  ```\n';
    const { boxes, plan } = read(text);
    expect(boxes.map((box) => box.id)).toEqual(['T1']);
    expect(plan.notes).toEqual([]);
  });

  test.each([
    ['a fence that is indented', '   ```\n   - [ ] sample\n- [ ] sample\n   ```'],
    ['tildes in an item', '- Note\n    ~~~md\n    - [ ] sample\n    ~~~'],
    ['a fence around a shorter one', '````md\n```\n- [ ] sample\n```\n- [ ] sample\n````'],
  ])('a finished list has nothing to run or tick for a box in %s', (_, sample) => {
    const { boxes, open } = read(`${sample}\n\n- [x] T1 Real`);
    expect([boxes.map((box) => box.id), open]).toEqual([['T1'], []]);
  });

  test.each(['- [ ]', '1. [ ]', '+ [ ]', '- [-]', '- [~]', '- [ ]*'])('%s under a ticked parent is open', (box) => {
    const { boxes, task } = read(`- [x] 1. Parent\n  - [x] 1.1 a\n\n  ${box} 1.2 b`);
    expect(boxes.filter(({ ticked }) => !ticked).map(({ id }) => id)).toEqual(['1.2']);
    expect(task('1.2').done).toBeUndefined();
  });

  test.each([
    ['```', '```'],
    ['<!--', '-->'],
  ])('a long sample in %s stays one', (open, close) => {
    const { boxes } = read(`- [ ] T1 a\n\n${open}\n${lines(500, () => '- [ ] sample')}\n${close}\n\n- [ ] T2 b`);
    expect(boxes.map(({ id, line }) => [id, line])).toEqual([
      ['T1', 1],
      ['T2', 506],
    ]);
  });

  test('an unclosed fence gives a note', () => {
    const { ids, plan } = read('- [ ] T1 a\n\n```sh\nmake\n- [ ] T2 b');
    expect(ids).toEqual(['T1']);
    expect(plan.notes).toEqual([expect.stringMatching(/^Line 3: This code fence is never closed/)]);
  });

  test.each(['- [] b', '- [?] b', '-[ ] b', '- [ x] b', '- [\u00a0] b', '- [ ]', 'Text\n\n    - [ ] b'])(
    '%j is no box, and gives a note',
    (slip) => {
      const { boxes, plan } = read(`- [ ] a\n\n${slip}`);
      expect(boxes).toHaveLength(1);
      expect(plan.notes).toEqual([expect.stringContaining('looks like a box')]);
    },
  );
});

describe('labels', () => {
  test.each([
    ['T001 [P] [US1] Add `a.ts`', 'T001', 'Add a.ts'],
    ['**T015a** [P1] [US1, US2] Add **it**', 'T015a', 'Add it'],
    ['[P] `T-201`: Add [it](x.md)', 'T-201', 'Add it'],
    ['[T7] Add it [P]', 'T7', 'Add it'],
    ['**SC-001**: Add it', 'SC-001', 'Add it'],
    ['2. Add it', '2', 'Add it'],
    ['2.10 (P) Add\n  it', '2.10', 'Add it'],
    ['Task 3 — Add pkg/__init__.py', '3', 'Add pkg/__init__.py'],
    ['T1：追加する', 'T1', '追加する'],
    ['[US1] Add it', 'unnamed-1', 'Add it'],
    ['S3 bucket', 'unnamed-1', 'S3 bucket'],
    ['404 page', 'unnamed-1', '404 page'],
    ['1.5x faster', 'unnamed-1', '1.5x faster'],
    ['10:30 job', 'unnamed-1', '10:30 job'],
  ])('%j', (text, id, title) => {
    expect(read(`- [ ] ${text}`).all).toMatchObject([{ id, title }]);
  });

  test('a doubtful id is one where the file counts that way', () => {
    expect(read('- [ ] A1 a\n- [ ] A2 b\n- [ ] 7 c\n- [ ] 7.1 d').ids).toEqual(['A1', 'A2', '7', '7.1']);
  });

  test('repeated and missing ids become unique, and ticking keeps them', () => {
    const text = '- [ ] 4. a\n- [ ] 4. a\n- [ ] b\n  - [ ] c';
    const ids = ['4', '4_2', 'unnamed-1', 'unnamed-1-step-1'];
    expect(read(text).boxes.map((box) => box.id)).toEqual(ids);
    expect(read(text.replace('[ ]', '[x]')).boxes.map((box) => box.id)).toEqual(ids);
    expect(read(text).plan.notes).toEqual([expect.stringContaining('called 4_2')]);
  });

  test.each([
    ['- [ ] T001 a', 'speckit'],
    ['## 1. A\n- [ ] 1.1 a', 'openspec'],
    ['- [ ] 1. a\n- [ ] 1.1 b', 'kiro'],
    ['- [ ] a', 'checklist'],
  ])('%j is %s', (text, format) => expect(read(text).plan.format).toBe(format));
});

describe('nesting', () => {
  test.each(['  ', ''])('numbered children make a container (indent %j)', (indent) => {
    const { plan, needs } = read(`- [ ] 1. a\n- [ ] 2. b\n${indent}- [ ] 2.1 c\n${indent}- [ ] 2.2 d\n- [ ] 21. e`);
    expect(plan.tasks).toMatchObject([
      { id: '1' },
      { id: '2', kind: 'group', needs: [], tasks: [{ id: '2.1' }, { id: '2.2' }] },
      { id: '21' },
    ]);
    expect([needs('2.1'), needs('21')]).toEqual([['1'], ['2.2']]);
  });

  test('in a container, a box without an id is a task too', () => {
    expect(read('- [ ] 1. a\n  - [ ] b\n    - [ ] c\n- [ ] 1.1 d').open).toEqual(['unnamed-1', '1.1']);
  });

  test('a ticked parent runs for its open steps and children', () => {
    const { open, task } = read('- [x] 1. a\n  - [ ] b\n- [x] 2. c\n  - [ ] 2.1 d\n- [x] 3. e\n  - [x] f');
    expect(open).toEqual(['1', '2.1']);
    expect(task('2').done).toBeUndefined();
  });

  test('an open container of ticked tasks is not done, so that its box gets ticked', () => {
    const { open, task } = read('- [ ] 1. a\n  - [x] 1.1 b');
    expect([open, task('1').done]).toEqual([[], undefined]);
  });
});

describe('task headings', () => {
  test('own the unnumbered boxes below them', () => {
    const { all } = read('# Task 9: List\n## A\n### Task 1.1: a\n- [x] b\n### Task 1.2: c\n#### Steps\n- [ ] d');
    expect(all).toMatchObject([
      { id: '1.1', title: 'a', line: 3, done: true, section: ['A'], steps: [{ line: 4, ticked: true }] },
      { id: '1.2', steps: [{ title: 'd', ticked: false }] },
    ]);
    expect(all.filter((task) => task.box)).toEqual([]);
  });

  test('are sections over numbered boxes, and prose about a box with their id', () => {
    expect(read('## Task 1: a\n- [ ] T1 b\n## T1 in detail\nText').ids).toEqual(['T1']);
  });

  test('run when they have no boxes', () => {
    const { open, plan } = read('# List\n## T1 — a\nText\n## T2 — b\n## Notes');
    expect(open).toEqual(['T1', 'T2']);
    expect(plan.notes).toEqual([expect.stringContaining('no box')]);
  });
});

describe('refusals', () => {
  test.each([
    ['', /^nowhere\/list.md:1: this file has no tasks; write/],
    ['# Design\n## 1. Goals\n- fast', /no tasks/],
    ['Text\n```\n- [ ] a', /list.md:2: This code fence is never closed/],
    ['x'.repeat(2_000_001), /more than 2,000,000 characters/],
    ['\n'.repeat(50_000), /more than 50,000 lines/],
    ['- [ ] a\n'.repeat(10_001), /more than 10,000 boxes/],
    [`- [ ] a\n${'text\n'.repeat(3001)}`, /more than 3,000 lines/],
    [lines(200, (n) => `${'  '.repeat(n - 1)}- [ ] a`), /list.md:51: this item is nested/],
    [`${'- '.repeat(50_000)}[ ] a`, /nested/],
    [lines(400, (n) => `- [ ] T${n} (depends on T1-T400)`), /more than 100,000 stated dependencies/],
  ])('%#', (text, message) => {
    expect(() => read(text)).toThrow(PlanError);
    expect(() => read(text)).toThrow(message);
  });
});

describe('the same list, saved another way', () => {
  const clean = '## Setup\n- [x] T1 a\n- [ ] T2 [P] b\n- [ ] T3 [P] c\n## Core\n- [ ] T4 d\n     - depends on T2\n';
  const meaning = (text) =>
    JSON.stringify(read(text).all, (key, value) => (['line', 'prompt'].includes(key) ? undefined : value));

  test.each([
    ['CRLF', clean.replaceAll('\n', '\r\n')],
    ['blank lines', clean.replaceAll('\n', '  \n\n\n')],
    ['a title', `# Tasks\n\nText\n\n${clean}`],
    ['front matter', `---\nname: x\n---\n${clean}`],
    ['numbers', clean.replaceAll('- [', '1. [')],
    ['plus signs', clean.replaceAll('- [', '+ [')],
    ['indentation', clean.replaceAll('- [', '   - [')],
    ['no-break spaces', clean.replace(/ (?!\])/g, '\u00a0')],
    ['letter case', clean.replace('[x]', '[X]').replaceAll('[P]', '[p]').replace('depends on T', 'DEPENDS ON t')],
  ])('%s', (_, text) => expect(meaning(text)).toBe(meaning(clean)));
});

test.each([
  ['Add src/a.ts, `./lib/b.go:17-20` and **docs/c.md**.', ['src/a.ts', 'lib/b.go', 'docs/c.md']],
  ['Fill `db/` and test/**/*.ts (see .gitignore, README.md)', ['db', 'test/**/*.ts', '.gitignore', 'README.md']],
  ['Add app/(shop)/[id]/page.tsx and src\\win.cs', ['app/(shop)/[id]/page.tsx', 'src/win.cs']],
  ['場所はsrc/a.jsです\n  - _File: pkg/__init__.py_', ['src/a.js', 'pkg/__init__.py']],
  ['GET /api/a.json, https://a.com/b.js, github.com/a/b.js, ../a.ts, ~/a.log, runs/<id>/a.json', []],
  ['Read and/or `job.status` in Node.js 1.2, e.g. per data-model.md\n  ```\n  import "a/b.ts"\n  ```', []],
])('paths of %j', (text, paths) => expect(read(`- [ ] T1 ${text}`).task('T1').paths).toEqual(paths));

describe('documents', () => {
  function planBeside(...files) {
    const root = mkdtempSync(join(tmpdir(), 'checklist-'));
    onTestFinished(() => rmSync(root, { recursive: true }));
    for (const file of files) {
      const path = join(root, 'billing', file);
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, '');
    }
    return read('- [ ] T1 Follow contracts/api.md', join(root, 'billing', 'tasks.md')).plan;
  }

  test('are the known names beside the list', () => {
    expect(planBeside('tasks.md', 'SPEC.md', 'plan.md', 'notes.md', 'contracts/api.md', 'specs/a.md')).toMatchObject({
      checklist: { documents: ['SPEC.md', 'plan.md', 'contracts'] },
      settings: { name: 'billing' },
      tasks: [{ paths: [] }],
    });
  });

  test("include no folder at a repository's root", () => {
    const plan = planBeside('.git/HEAD', 'spec.md', 'contracts/Token.sol');
    expect([plan.checklist.documents, plan.settings]).toEqual([['spec.md'], {}]);
  });
});
