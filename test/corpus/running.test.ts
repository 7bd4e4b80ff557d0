import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { makeWorld } from '../support/world.ts';

const FILES = new URL('../../../shared/formats/tasklists/files/', import.meta.url);
const read = (name) => readFileSync(new URL(name, FILES), 'utf8');
const expected = JSON.parse(read('expected.json'));
const lists = Object.keys(expected).filter((name) => name.endsWith('.md'));

test('`plan` has one entry for each box of every list, and its needs name entries', async () => {
  const world = makeWorld();
  for (const name of lists) {
    world.write({ 'tasks.md': read(name) });
    const { tasks } = (await world.slipway('plan', 'tasks.md', '--json')).json;
    const ids = new Set(tasks.map((task) => task.id));
    if (expected[name].tasks > 0)
      expect([name, ids.size, tasks.filter((task) => task.done).length]).toEqual([
        name,
        expected[name].tasks,
        expected[name].done,
      ]);
    expect([name, tasks.flatMap((task) => task.needs).filter((id) => !ids.has(id))]).toEqual([name, []]);
  }
});

// The first has 30 or more open boxes as it stands. The others have their boxes opened.
test.each([
  ['openspec-04.md', read('openspec-04.md')],
  ['speckit-06.md', read('speckit-06.md').replace(/\[[xX]\]/g, '[ ]')],
  ['kiro-04.md', read('kiro-04.md').replace(/\[[xX]\]/g, '[ ]')],
])('%s runs to a fully ticked branch with a command agent', async (name, list) => {
  const world = makeWorld({ 'main.js': '' });
  world.write({ 'specs/real/tasks.md': list });
  const { tasks } = (await world.slipway('plan', 'specs/real/tasks.md', '--json')).json;
  expect(tasks.filter((task) => !task.done).length).toBeGreaterThanOrEqual(name === 'kiro-04.md' ? 20 : 30);

  const agent = 'mkdir -p done; cat > "done/$SLIPWAY_TASK"';
  const { code, json } = await world.slipway(
    'run',
    'specs/real/tasks.md',
    '--optional',
    '--check',
    'node main.js',
    '--agent-command',
    agent,
    '--json',
  );
  expect([code, json.status]).toEqual([0, 'done']);
  expect(world.show('slipway/real', 'specs/real/tasks.md')).toBe(list.replace(/- \[[ ~-]\]/g, '- [x]'));
  const work = json.tasks.filter((task) => task.kind === 'task');
  expect(
    world
      .files('slipway/real')
      .filter((file) => file.startsWith('done/'))
      .sort(),
  ).toEqual(work.map(({ id }) => `done/${id}`).sort());
  expect(work.every((task) => task.attempts === 1)).toBe(true);
});
