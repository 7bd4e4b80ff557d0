import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readPlan } from '../../src/formats/read.ts';
import { faultsOf, matching, read, scratchFolder } from './helpers.ts';

// What a newcomer writes, and what they are told.

const json = (value) => JSON.stringify(value, null, 1);

test.each([
  ['depends: []', 'needs'],
  ['blocked_by: []', 'needs'],
  ['retires: 1', 'retries'],
  ['name: x', 'title'],
  ['description: x', 'title'],
  ['timeout-minutes: 1', 'timeout'],
])('%s beside a prompt is taken for `%s`', async (field, meant) => {
  expect(await faultsOf(`tasks:\n  a: { prompt: x, ${field} }\n`)).toEqual(matching(`did you mean "${meant}"`));
});

test.each([
  ['tasks:\n  a: { task: x }\n', /did you mean "prompt"/],
  ['tasks:\n  a: { description: x }\n', /did you mean "prompt"/],
  ['parallel: 2\ntasks:\n  a: { run: x }\n', /did you mean "jobs"/],
  ['steps:\n  a: { run: x }\n', /did you mean "tasks"/, /no tasks/],
  ['tasks:\n  - add a login page\n', /^1: `tasks` is a list/],
  ['tasks:\n  - { id: a, prompt: x, deps: [] }\n', /^1: `tasks` is a list/],
  ['tasks:\na:\n  prompt: x\n', /no tasks/, /^2: "a" looks like a task; indent it under `tasks`/],
  ['tasks:\n  a:\n  prompt: x\n', /^2: .*it is empty/, /^3: .*indent it further/],
  ['tasks:\n  a:\n    run: x\n    b:\n      run: y\n', /^4: .*"b" looks like another task/],
  ['tasks:\n  a: { run: x }\n  check: npm test\n', /^3: .*move it to the top level/],
  ['tasks:\n  a: { run: x, check: y }\nneeds: a\n', /^2: .*for the whole plan/, /^3: `needs` is for a task/],
  ['tasks:\n  a:\n    prompt:\u00a0x\n', /put a plain space after the colon/],
  ['tasks:\n  a: { prompt: "" }\n', /must be text, but it is blank/],
  ['name: x\nphases:\n  - { id: a, task: x }\n', /taskflow file; write it as JSON/],
  [json({ name: 'x', phases: [{ id: 'a', prompt: 'x', needs: [] }] }), /mean "task"/, /mean "dependsOn"/],
  ['schema_version: 3\ntasks:\n  - { id: a, persona: p, task: x, depends_on: [] }\n', /mean "deps"/],
])('%j', async (text, ...patterns) => {
  expect(await faultsOf(text)).toEqual(matching(...patterns));
});

const classified = { id: '1', group: 1, description: 'x', tier: 1, model: 'haiku', isTestTask: false };

test.each([
  [json({ runId: 'r', nodes: [{ id: 'a', type: 'goal', goal: 'x', needs: [] }] }), /^Line 8: .*mean "depends"/],
  [json({ tasks: [{ ...classified, depends_on: [] }] }), /^Line 10: .*mean "dependsOn"/],
  [json({ master: { tasks: [{ id: 1, title: 'x', dependsOn: [] }] } }), /^Line 7: .*mean "dependencies"/],
  ['inputs: { a: { type: string } }\ntasks:\n  a:\n    prompt: Use {{ inputs.a }}\n', /write \$\{\{ inputs.a \}\}/],
])('a slip that the format allows gets a note: %j', async (text, pattern) => {
  expect((await read(text)).notes).toEqual(matching(pattern));
});

test('a wrong path is answered with the file that is there', async () => {
  const folder = scratchFolder();
  const list = join(folder, 'tasks.md');
  writeFileSync(list, '- [ ] One\n');
  await expect(readPlan(folder)).rejects.toThrow(`such as ${list}`);
  await expect(readPlan(join(folder, 'task.md'))).rejects.toThrow(`did you mean ${list}?`);
});

test.each(['"', "'"])('a %s that is never closed is reported where it opens', async (quote) => {
  expect(await faultsOf(`tasks:\n  a:\n    prompt: ${quote}Do it\n  b:\n    run: x\n  c:\n    run: y\n`)).toEqual([
    expect.stringMatching(/^3: invalid YAML: a quote is never closed/),
  ]);
});
