import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readGenerated } from '../../src/formats/generated/index.ts';
import { planFromObject } from '../../src/formats/read.ts';
import { faultsOf, matching, read, scratchFolder, thrownBy } from './helpers.ts';

const FLOW = `{
  "name": "flow",
  "phases": [
    { "id": "first", "task": "See http://example.com /* as it is */" },
    { "id": "second", "task": "Go on", "dependsOn": ["first"] }
  ]
}
`;
const fenced = (text) => `\`\`\`json\n${text}\`\`\`\n`;

test.each([
  ['JSON', FLOW, 4],
  ['a byte order mark and CRLF', `\ufeff${FLOW.replaceAll('\n', '\r\n')}`, 4],
  [
    'comments and trailing commas',
    `/*\n- [ ] a note\n*/\n${FLOW.replace('"flow",', '"flow", // why').replace('] }', '], },')}`,
    7,
  ],
  ['a fence', fenced(FLOW), 5],
  ['Markdown', `# A flow\n\nStatus: draft\n\n${fenced('{ "other": 1 }\n')}\n${fenced(FLOW)}`, 13],
  ['Markdown that opens like YAML', `Status: draft\n\n${fenced(FLOW)}`, 7],
])("another tool's plan is read from %s, with its own lines", async (_, text, line) => {
  expect(await read(text)).toMatchObject({
    format: 'taskflow',
    tasks: [
      { id: 'first', line, prompt: expect.stringContaining('http://example.com /* as it is */') },
      { id: 'second', line: line + 1 },
    ],
  });
});

test.each(['- [ ] Write this flow', '## Task 1: Write this flow'])('a checklist stays one: %s', async (task) => {
  expect(await read(`${task}\n\n${fenced(FLOW)}`)).toHaveProperty('checklist');
});

test('a broken native plan is not taken for the flow in its prompt', async () => {
  const prompt = fenced(FLOW).replace(/^/gm, '      ');
  expect(await faultsOf(`tasks:\n  a:\n    title: a: b\n    prompt: |\n${prompt}`)).toEqual(
    matching(/^3: invalid YAML/),
  );
});

test('broken JSON is reported at its line, and absurd JSON is refused', async () => {
  expect(await faultsOf(FLOW.replace('*/" },', '*/" }'))).toEqual(matching(/^5: invalid JSON: comma expected/));
  expect(await faultsOf(`{ "phases": ${'['.repeat(1_000_000)}`)).toEqual(matching(/nest over/));
});

test("another tool's file can be a sub-plan", async () => {
  const folder = scratchFolder();
  writeFileSync(join(folder, 'flow.json'), FLOW);
  const { tasks } = await planFromObject({ tasks: { a: { plan: 'flow.json' } } }, folder);
  expect(tasks[0].plan).toMatchObject({ format: 'taskflow', tasks: [{ id: 'first' }, { id: 'second' }] });
});

test('a planner may answer in another format, within the same limits', async () => {
  const limits = { format: 'taskflow', maxTasks: 2, depth: 1, agents: ['executor', 'analyst'], pools: [] };
  const flow = FLOW.replaceAll('"task"', '"agent": "executor", "task"');
  expect((await readGenerated(fenced(flow), limits)).tasks).toHaveLength(2);
  expect(await thrownBy(() => readGenerated(flow, { ...limits, maxTasks: 1 }))).toEqual(matching(/may have 1/));
  for (const field of ['"cwd": "/"', '"cwd": "worktree"', '"type": "script", "run": "ls"']) {
    await expect(readGenerated(flow.replace('"id": "first"', `"id": "first", ${field}`), limits)).rejects.toThrow();
  }
});
