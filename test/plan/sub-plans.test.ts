import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { planFromObject, readPlan } from '../../src/formats/read.ts';
import { agentProblems, poolProblems } from '../../src/plan/validation/names.ts';
import { matching, scratchFolder } from './helpers.ts';

const uses = (...files) => `tasks:\n${files.map((file, index) => `  s${index}: { plan: ${file} }\n`).join('')}`;
const LEAF = 'tasks:\n  a: { run: x }\n';

function folderWith(files) {
  const folder = scratchFolder();
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

async function faultsIn(folder) {
  const { message } = await readPlan(join(folder, 'top')).catch((error) => error);
  return message.replaceAll(`${folder}/`, '').split('\n');
}

test('a path is relative to the file that holds it, or to the folder given for a plan built in code', async () => {
  const folder = folderWith({ top: uses('sub/middle'), 'sub/middle': uses('leaf', 'leaf'), 'sub/leaf': LEAF });
  const leaf = { plan: { file: join(folder, 'sub/leaf'), tasks: [{ id: 'a', line: 2 }] } };
  expect((await readPlan(join(folder, 'top'))).tasks).toMatchObject([{ plan: { tasks: [leaf, leaf] } }]);
  expect((await planFromObject({ tasks: { a: { plan: 'sub/leaf' } } }, folder)).tasks).toMatchObject([leaf]);
});

test('faults of every file come together, each once, with its own file and line', async () => {
  const folder = folderWith({
    top: uses('bad', 'bad', 'broken', 'gone', 'sub', '"${{ inputs.x }}"'),
    bad: 'inputs: { n: { type: integer, default: 1 } }\ntasks:\n  a: { run: x, needs: b, retry: 1 }\n',
    broken: 'tasks:\n\ta: {}\n',
    'sub/leaf': LEAF,
  });
  expect(await faultsIn(folder)).toEqual(
    matching(
      /^bad:3: task "a": unknown field "retry"/,
      /^bad:3: task "a": needs unknown task "b"/,
      /^broken:2: invalid YAML/,
      /^top:5: task "s3": there is no plan file ".*gone"/,
      /^top:6: .*is not a file/,
      /^top:7: .*not expanded in `plan`/,
    ),
  );
});

test('a plan that is part of itself is refused, also through a link', async () => {
  const folder = folderWith({ top: uses('middle'), middle: uses('link') });
  symlinkSync('top', join(folder, 'link'));
  expect(await faultsIn(folder)).toEqual(matching(/^middle:2: .*is part of itself/));
});

test.each([
  [10, 10, /over 1000 files/],
  [20, 1, /nest over 16 deep/],
])('%i files that each use the next %i times are refused', async (length, times, pattern) => {
  const level = (n) => [n || 'top', uses(...Array(times).fill(`"${n + 1}"`))];
  const files = Object.fromEntries(Array.from({ length }, (_, n) => level(n)));
  expect(await faultsIn(folderWith({ ...files, [length]: LEAF }))).toEqual(matching(pattern));
});

test('settings of the whole run are dropped, with a note', async () => {
  const folder = folderWith({ top: uses('inner'), inner: `check: x\njobs: 2\nbudget: { usd: 1 }\n${LEAF}` });
  const { tasks, notes } = await readPlan(join(folder, 'top'));
  expect(tasks[0].plan.settings).toEqual({ jobs: 2 });
  expect(notes).toEqual(matching(/"s0" sets `budget`, `check`. That is ignored/));
});

test('a checklist is a sub-plan without boxes', async () => {
  const folder = folderWith({ top: uses('tasks.md'), 'tasks.md': '- [x] T001 Old\n- [ ] T002 New\n' });
  const { tasks, notes } = await readPlan(join(folder, 'top'));
  expect(tasks[0].plan.tasks).toMatchObject([{ id: 'T001', done: true }, { id: 'T002' }]);
  expect(JSON.stringify(tasks)).not.toMatch(/"(box|checklist)":/);
  expect(notes).toEqual(matching(/tasks.md: .*boxes are not ticked/));
});

test("a sub-plan knows its own agents and pools and the outer plan's, which does not know its", async () => {
  const folder = folderWith({
    top: `agents: { outer: {} }\n${uses('inner')}  b: { prompt: x, agent: inner, uses: disk }\n`,
    inner: `agents: { inner: {} }
pools: { disk: 1 }
agent: nobody
tasks:
  a: { prompt: x, agent: outer, uses: [disk, gpu] }
  b: { loop: { c: { prompt: x, agent: iner, uses: dsk } } }
`,
  });
  const plan = await readPlan(join(folder, 'top'));
  const settings = { ...plan.settings, pools: { gpu: 1 } };
  const problems = [...agentProblems(plan, settings), ...poolProblems(plan, settings)];
  expect(problems.map(({ file, line, message }) => `${file.slice(folder.length + 1)}:${line}: ${message}`)).toEqual(
    matching(
      /^top:4: task "b": unknown agent "inner"/,
      /^inner:3: unknown agent "nobody"/,
      /^inner:6: task "b\/c": unknown agent "iner"; did you mean "inner"/,
      /^top:4: .*unknown pool "disk"; give it a size/,
      /^inner:6: .*unknown pool "dsk"; did you mean "disk"/,
    ),
  );
});
