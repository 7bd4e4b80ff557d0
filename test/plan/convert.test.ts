import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { convertPlan } from '../../src/formats/convert.ts';
import { planFromObject, readPlan } from '../../src/formats/read.ts';
import { taskSchemas } from '../../src/plan/schema.ts';
import { deepTasks } from '../../src/plan/task.ts';
import { documents } from './documents.ts';
import { matching, read, scratchFolder } from './helpers.ts';

/** A plan without where it came from. Keys are compared in any order, and tasks in the order written. */
function asRun(plan) {
  for (const inner of [plan, ...deepTasks(plan.tasks).flatMap((task) => task.plan ?? [])]) {
    Object.assign(inner, { file: '', format: '', notes: [] });
    for (const input of Object.values(inner.inputs)) delete input.line;
  }
  for (const task of deepTasks(plan.tasks)) for (const placed of [task, ...task.needs]) delete placed.line;
  return plan;
}

test.each(['yaml', 'json'])('any plan, printed as %s, reads back the same', async (syntax) => {
  const file = join(scratchFolder(), 'plan');
  const kinds = new Set();
  await fc.assert(
    fc.asyncProperty(documents, async (document) => {
      const plan = await planFromObject(document);
      const { text } = convertPlan(plan, syntax);
      expect(text).not.toMatch(/[^\P{Cc}\n\t]/u);
      writeFileSync(file, text);
      expect(asRun(await readPlan(file))).toStrictEqual(asRun(plan));
      for (const { kind } of deepTasks(plan.tasks)) kinds.add(kind);
    }),
    {
      seed: Number(process.env.CONVERT_SEED ?? 1),
      numRuns: Number(process.env.CONVERSIONS ?? 100),
      endOnFailure: true,
    },
  );
  expect(kinds.size).toBe(Object.keys(taskSchemas).length);
});

test('long prompts are blocks, short lists are inline, and what is a default is left out', async () => {
  const sentence = 'Say this at some length.';
  const plan = await planFromObject({
    timeout: 5400,
    tasks: {
      a: { prompt: 'First.\n\n  Second: "quoted".\n', cache: {} },
      b: { needs: 'a', prompt: Array(6).fill(sentence).join(' ') },
      c: { value: '', gate: { pass: 'true' } },
    },
  });
  expect(convertPlan(plan, 'yaml').text).toBe(`timeout: 1h30m
tasks:
  a:
    cache: true
    prompt: |
      First.

        Second: "quoted".
  b:
    needs: [a]
    prompt: >-
      ${`${sentence} `.repeat(4)}Say this at
      some length. ${sentence}
  c:
    gate: "true"
`);
});

test('a sub-plan from a file is printed in place', async () => {
  const folder = scratchFolder();
  writeFileSync(
    join(folder, 'inner.yaml'),
    'check: x\ntasks:\n  a: { prompt: "Read ${{ tasks.b.output }}", needs: b }\n  b: { run: x }\n',
  );
  writeFileSync(join(folder, 'list.md'), '- [ ] T001 Keep ${{ this }} as text\n');
  const plan = await planFromObject({ tasks: { one: { plan: 'inner.yaml' }, two: { plan: 'list.md' } } }, folder);
  const again = await read(convertPlan(plan, 'yaml').text);
  expect(asRun(again).tasks).toEqual(asRun(plan).tasks);
});

test('a checklist keeps its order, prompts and checkpoints, and says what it loses', async () => {
  const plan = await read('## One\n- [x] T001 Old\n- [ ] T002 Write src/a.ts\n## Two\n- [ ] T003 Use ${{ it }}\n');
  const { text, notes } = convertPlan(plan, 'yaml');
  const again = await read(text);
  const essence = ({ id, kind, title, needs, prompt, paths }) => [
    id,
    kind,
    title,
    needs.map((need) => need.id),
    prompt,
    paths,
  ];
  expect(again.tasks.slice(1).map(essence)).toEqual(plan.tasks.slice(1).map(essence));
  expect(again.tasks.map(({ kind }) => kind)).toEqual(['value', 'prompt', 'checkpoint', 'prompt']);
  expect(again.settings.workspace).toBe('worktree');
  expect(notes).toEqual(matching(/ticks nothing/, /commit what its prompts name/, /ticked task/, /checkpoints/));
});
