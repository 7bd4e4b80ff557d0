import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { detectFormat } from '../../src/formats/detect.ts';
import { readPlan } from '../../src/formats/read.ts';
import { faultsOf, matching, read, scratchFolder, thrownBy } from './helpers.ts';

describe('content tells the format', () => {
  test.each([
    '# A plan\n---\nname: x\ntasks:\n  a: { run: x }\n',
    'tasks:\n  a:\n    prompt: |\n      ## Steps\n      - [ ] one\n',
    'tasks:\n  a:\n    prompt: |\n- [ ] not indented\n',
    'tasks:\n  a:\n    promt: |\n      - [ ] one\n',
    '## A comment\nname billing\ntasks:\n  a:\n    run: x\n',
    '  tasks:\n    a:\n      run: x\n',
    '---\ntasks:\n  a: { run: x }\n---\n# The end\n',
    'name: nothing else\n',
    'tasks:\n  a:\n    forEach:\n      - [1]\n    do: { run: x }\n',
    '\n{ "tasks": ',
  ])('native: %j', (text) => {
    expect(detectFormat(text)).toBe('native');
  });

  test.each([
    '- [ ] one\n',
    '---\ndescription: |\n  A list\ntasks: 3\n---\n- [ ] one\n',
    '---\r\ntitle: x\r\n---\r\n# Task 1\r\nDo it.\r\n',
    'Status: draft\ntasks:\n- [ ] one\n  run: npm test\n',
    'Status: draft\n\n## Task 1: Do it\n',
    '# List\n```yaml\ntasks:\n  a:\n    run: x\n```\n1. [x] one\n',
    '[Spec](spec.md)\n\n* [ ] one\n',
    'Only prose.\n',
    'Status: draft\ntasks:\n  total: 1\n\n- [ ] one\n',
  ])('checklist: %j', (text) => {
    expect(detectFormat(text)).toBe('checklist');
  });

  test('a checklist goes to its own reader', async () => {
    expect(await read('---\ntitle: x\n---\n- [ ] T001 Write it\n')).toMatchObject({
      checklist: expect.anything(),
      tasks: expect.arrayContaining([expect.objectContaining({ id: 'T001', line: 4 })]),
    });
  });

  test.each([
    '{ "project": { "tasks": [{ "id": 1, "name": "Set up" }] } }',
    '{ "tasks": [{ "id": 1, "label": "Set up", "dependencies": [] }], "meta": {} }',
    '[{ "id": "a" }]',
    '{"id":"a"}\n{"id":"b"}\n',
  ])("another tool's file gets one error: %j", async (text) => {
    expect(await faultsOf(text)).toEqual(matching(/^1: this is not a Slipway plan/));
  });
});

describe('files', () => {
  const plan = 'tasks:\n  a:\n    prompt: |\n      Café\n      au lait\n';

  test.each(['\r\n', '\r'])('a byte order mark and lines that end in %j change nothing', async (ending) => {
    expect((await read(`\ufeff${plan.replaceAll('\n', ending)}`)).tasks).toEqual((await read(plan)).tasks);
  });

  test.each([
    ['Latin-1', Buffer.from(plan, 'latin1'), /not UTF-8/],
    ['UTF-16', Buffer.from(`\ufeff${plan}`, 'utf16le'), /not UTF-8/],
    ['NUL bytes', Buffer.from('tasks:', 'utf16le'), /NUL bytes.*UTF-8/],
    ['nothing', ' \n', /empty/],
    ['too much', Buffer.alloc(16 * 2 ** 20 + 1, 'a'), /larger than 16 MB/],
  ])('a file of %s is refused with the cause', async (_, content, pattern) => {
    expect(await faultsOf(content)).toEqual(matching(pattern));
  });

  test('a missing file and a folder are told apart', async () => {
    const folder = scratchFolder();
    expect(await thrownBy(() => readPlan(folder))).toEqual(matching(/is a folder/));
    await expect(readPlan(join(folder, 'gone'))).rejects.toThrow(`${folder}/gone:1: there is no such file`);
  });
});
