import { describe, expect, test } from 'vitest';
import { planView } from '../../src/engine/views/plan.ts';
import { convertPlan } from '../../src/formats/convert.ts';
import { planFromText } from '../../src/formats/read.ts';
import { mergeSettings } from '../../src/plan/defaults.ts';
import { allTasks } from '../../src/plan/task.ts';
import { issue, lines, pretty, tagged, task } from './files.ts';

async function read(text, inputs = {}) {
  const plan = await planFromText(text, '/nowhere/tasks/file', '/nowhere', { inputs });
  const view = planView(plan, mergeSettings());
  const tasks = allTasks(plan.tasks);
  const by = (field) => Object.fromEntries(view.tasks.flatMap((one) => (one[field] ? [[one.id, one[field]]] : [])));
  return {
    plan,
    ids: view.tasks.map(({ id }) => id),
    needs: by('needs'),
    leftOut: by('leftOut'),
    paths: by('paths'),
    done: Object.keys(by('done')),
    runs: tasks.flatMap(({ id, kind, done }) => (kind === 'prompt' && !done ? id : [])),
    prompt: (id) => tasks.find((one) => one.id === id).prompt,
  };
}

const faults = (text, inputs = {}) =>
  read(text, inputs).then(
    () => [],
    (error) => error.problems.map(({ line, message }) => `${line}: ${message}`),
  );

describe('Task Master', () => {
  test('tagged and legacy files are read alike', async () => {
    const tasks = [task(1, { status: 'done' }), task('2', { dependencies: ['1'], subtasks: [task(1), task('2.2')] })];
    for (const text of [tagged(...tasks), pretty({ tasks }), JSON.stringify({ tasks })]) {
      expect(await read(text)).toMatchObject({
        plan: { format: 'taskmaster', notes: [] },
        ids: ['1', '2', '2.1', '2.2'],
        done: ['1'],
        needs: { 2: ['1', '2.1', '2.2'], 2.1: ['1'], 2.2: ['1'] },
      });
    }
  });

  test("a subtask's bare number is a sibling if there is one, and otherwise a task", async () => {
    const subtasks = [task(1), task(2, { dependencies: [1, 7] }), task(3, { dependencies: ['3.2', '1.1', 3] })];
    const { needs } = await read(tagged(task(1, { subtasks: [task(1)] }), task(7), task(3, { subtasks })));
    expect([needs['3.1'], needs['3.2'], needs['3.3']]).toEqual([[], ['3.1', '7'], ['3.2', '1.1']]);
  });

  test('31.10 is not 31.1', async () => {
    const subtasks = [task(31.1), task('TEN'), task(31.11, { dependencies: ['TEN'] })];
    const { ids, needs } = await read(tagged(task(31, { subtasks })).replaceAll('"TEN"', '31.10'));
    expect([ids, needs['31.11']]).toEqual([['31', '31.1', '31.10', '31.11'], ['31.10']]);
  });

  test('an id that is used twice gives two tasks, each with its own subtasks', async () => {
    const { plan } = await read(tagged(task(1, { subtasks: [task(1)] }), task(1, { subtasks: [task(2)] })));
    expect(plan.tasks).toMatchObject([
      { id: '1', tasks: [{ id: '1.1' }] },
      { id: '1_2', tasks: [{ id: '1.2' }] },
    ]);
    expect(plan.notes).toEqual([expect.stringMatching(/used twice/)]);
  });

  test('the open subtasks of a done or cancelled task are listed, and do not run', async () => {
    const over = (id, status) => task(id, { status, subtasks: [task(1)] });
    expect(await read(tagged(over(1, 'done'), over(2, 'cancelled'), task(3, { dependencies: [1, 2] })))).toMatchObject({
      ids: ['1', '1.1', '2', '2.1', '3'],
      done: ['1'],
      runs: ['3'],
    });
  });

  test.each(['deferred', 'review', 'blocked'])(
    'a %s subtask holds its parent and all that needs that',
    async (status) => {
      const { runs, leftOut, needs } = await read(
        tagged(
          task(1),
          task(2, { dependencies: [1], subtasks: [task(1, { status }), task(2)] }),
          task(3, { dependencies: [2], subtasks: [task(1)] }),
        ),
      );
      expect([runs, needs['2.2']]).toEqual([['1', '2.2'], ['1']]);
      expect(leftOut).toEqual({
        2: 'its part 2.1 does not run',
        2.1: `its status is "${status}"`,
        3: 'it needs 2, which does not run',
        3.1: 'its parent 3 does not run',
      });
    },
  );

  test('a dependency that is not in the file gives a note', async () => {
    const { runs, plan } = await read(tagged(task(1, { dependencies: [8] })));
    expect([runs, plan.notes]).toEqual([['1'], [expect.stringMatching(/^Line 9: 1 needs "8", which is not/)]]);
  });

  test('priority orders the tasks', async () => {
    const { runs, plan } = await read(tagged(task(1, { priority: 'low' }), task(2), task(3, { priority: 'high' })));
    expect([runs, plan.defaults]).toEqual([['3', '2', '1'], { priority: 'written' }]);
  });

  test("a prompt has the task's words and its parent's, as text", async () => {
    const subtasks = [
      task(1, { details: 'Print ${{ x }} in src/a.ts; see .taskmaster/docs/prd.md', testStrategy: ['Run it'] }),
    ];
    const { prompt, paths } = await read(tagged(task(1, { description: 'The whole', subtasks })));
    expect(prompt('1.1')).toMatch(
      /### Details\nPrint .* in src[\s\S]*### Tests\n- Run it[\s\S]*part of task 1[\s\S]*The whole/,
    );
    expect(paths['1.1']).toEqual(['src/a.ts']);
  });

  test('an input chooses the tag', async () => {
    const tags = { api: { tasks: [task(5)] }, web: { tasks: [task(6)] } };
    expect((await read(pretty({ ...tags, master: { tasks: [task(1)] } }))).ids).toEqual(['1']);
    expect((await read(pretty({ api: tags.api }))).ids).toEqual(['5']);
    expect((await read(pretty(tags), { tag: 'web' })).ids).toEqual(['6']);
    expect(await faults(pretty(tags))).toEqual([expect.stringMatching(/"api", "web" with --input tag=NAME/)]);
    expect(await faults(pretty(tags), { tag: 'wbe' })).toEqual([expect.stringMatching(/there is no tag "wbe"/)]);
  });

  test('a cycle is a fault only among open tasks', async () => {
    const cycle = (status) => tagged(task(1, { dependencies: [2], status }), task(2, { dependencies: [1] }));
    expect(await faults(cycle('pending'))).toEqual([expect.stringMatching(/^\d+: dependency cycle/)]);
    expect((await read(cycle('done'))).runs).toEqual(['2']);
  });

  test('every fault has its line', async () => {
    const text = '{"tasks": [\n{"title": "a", "status": "done"},\n{"id": 2, "title": "b",\n"dependencies": 1},\n3]}';
    expect(await faults(text)).toEqual([
      '2: this task has no `id`; give it one',
      '4: `dependencies` must be a list, but it is 1',
      expect.stringMatching(/^5: a task must be an object/),
    ]);
    expect(await faults(tagged(task(1)).replace('"pending",', '"pending"'))).toEqual([
      expect.stringMatching(/^8: invalid JSON/),
    ]);
    expect(await faults(tagged())).toEqual(['1: there is no task to run; add one, or give one the status "pending".']);
  });

  test('its native form has the same tasks and needs', async () => {
    const first = await read(tagged(task(1), task(2, { dependencies: [1], subtasks: [task(1), task(2)] })));
    const again = await read(convertPlan(first.plan, 'yaml').text);
    expect([again.needs, again.plan.inputs]).toEqual([first.needs, {}]);
  });
});

describe('Beads', () => {
  test('one line is a file, and blank lines and other records are passed over', async () => {
    const memory = { _type: 'memory', key: 'k', value: 'v' };
    for (const text of [JSON.stringify(issue('a-1')), `\n${lines(memory)}\r\n${lines(issue('a-1'))}`])
      expect(await read(text)).toMatchObject({ plan: { format: 'beads' }, ids: ['a-1'] });
  });

  test('only blocking links are an order', async () => {
    const types = ['blocks', 'waits-for', 'discovered-from', 'related'];
    const { needs } = await read(lines(issue('a'), ...types.map((type) => issue(type, {}, { a: type }))));
    expect(types.map((type) => needs[type])).toEqual([['a'], ['a'], [], []]);
  });

  test('an epic holds its children, which wait for what blocks it', async () => {
    const { runs, needs } = await read(
      lines(
        issue('a'),
        issue('c', {}, { epic: 'parent-child', other: 'parent-child' }),
        issue('d', {}, { epic: 'parent-child' }),
        issue('epic', { issue_type: 'epic' }, { a: 'blocks', c: 'blocks' }),
        issue('other'),
      ),
    );
    expect(runs).toEqual(['a', 'c', 'd', 'other']);
    expect(needs).toMatchObject({ c: ['a'], d: ['a'], epic: ['a', 'c', 'd'], other: ['c'] });
  });

  test('the open child of a closed epic runs', async () => {
    const text = lines(issue('epic', { status: 'closed' }), issue('a', {}, { epic: 'parent-child' }));
    expect(await read(text)).toMatchObject({ runs: ['a'], done: ['epic'] });
  });

  test.each([
    [{ status: 'tombstone' }, ['b', 'c']],
    [{ pinned: true }, ['b', 'c']],
    [{ issue_type: 'message' }, ['b', 'c']],
    [{ status: 'deferred' }, ['c']],
    [{ issue_type: 'gate' }, ['c']],
    [{ defer_until: '2999-01-01T00:00:00Z' }, ['c']],
    [{ defer_until: '2001-01-01T00:00:00Z' }, ['a', 'b', 'c']],
    [{ status: 'in_progress' }, ['a', 'b', 'c']],
  ])('where b needs an issue with %j, %j run', async (fields, runs) => {
    const text = lines(issue('a', fields), issue('b', {}, { a: 'blocks' }), issue('c'));
    expect(await read(text)).toMatchObject({ runs, done: [], ids: ['a', 'b', 'c'] });
  });

  test('priority goes first, and then age', async () => {
    const at = (day) => ({ created_at: `2025-01-0${day}T00:00:00Z` });
    const text = lines(issue('a-10', at(2)), issue('a-2', at(1)), issue('a-3', { priority: 0, ...at(3) }));
    expect((await read(text)).runs).toEqual(['a-3', 'a-2', 'a-10']);
  });

  test('every fault has its line', async () => {
    const circle = [issue('a', {}, { b: 'parent-child' }), issue('b', {}, { a: 'parent-child' })];
    expect(await faults(`${lines(...circle)}=======\n${lines({ id: 'c' })}`)).toEqual([
      expect.stringMatching(/^1: .*circle/),
      expect.stringMatching(/^2: .*circle/),
      expect.stringMatching(/^3: invalid JSON/),
      '4: this task has no `title`; give it one',
    ]);
  });
});
